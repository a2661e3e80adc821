"""An encoder-decoder from one text to another."""

from collections.abc import Sequence
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from sklearn.utils import Tags

from netwright import nn
from netwright.data.pair_files import PairLayout
from netwright.data.phrases import Wording, as_phrases, encode_phrases, learn_vocabulary
from netwright.data.splits import Indices
from netwright.data.tokens import Vocabulary, spell
from netwright.estimators import encoders, pair_tasks
from netwright.estimators.alignments import TextAlignment
from netwright.estimators.base import Task
from netwright.estimators.decoding import DecodingEstimator, build_decoder
from netwright.estimators.folds import Folds
from netwright.estimators.recipes import decoding as recipes
from netwright.options import Seq2SeqOptions
from netwright.training import Examples, Run
from netwright.training.ragged import Ragged

BLOCK_SOURCES = 32

type Texts = NDArray[np.object_]


class Seq2Seq(Seq2SeqOptions, DecodingEstimator):
    """A network that writes a target text for each source text.

    Its parameters are the fields of `netwright.options.Seq2SeqOptions`.

    Attributes
    ----------
    layout_
        Where the command's training file had its texts; None after a fit in Python.
    """

    encoding_: Vocabulary
    layout_: PairLayout | None

    _saved = (*DecodingEstimator._saved, "layout_")
    _architecture = (*encoders.ENCODER_SHAPE, "bidirectional")
    _encoding_options = ("source_tokens", "target_tokens", "n_subwords")

    def align(self, source: str) -> TextAlignment:
        """The output for `source`, and the attention behind each of its tokens."""
        if self.attention is None:
            raise ValueError("A model with attention=None has no alignment.")
        text, tokens, inputs, weights = self._aligned(source)
        [codes] = inputs
        return TextAlignment(text, tokens, spell(self.encoding_, codes), weights[:, : len(codes)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def _accept(self, X: Any) -> Texts:
        if isinstance(X, str) or not hasattr(X, "__iter__"):
            raise ValueError(f"X must be a list of strings, not one {type(X).__name__}.")
        if len(getattr(X, "shape", ())) > 1:
            if X.shape[1:] != (1,):
                raise ValueError(f"X must be one column of strings, not shaped {X.shape}.")
            X = np.asarray(X, object)[:, 0]
        if not len(texts := as_phrases(list(X), "Source")):
            raise ValueError("X holds no sources.")
        return np.array([normalize("NFC", text) for text in texts], object)

    def _learn_encoding(self, X: Texts) -> tuple[Vocabulary, Ragged]:
        if not any(X):
            raise ValueError("Every source is empty: there is nothing to learn from.")
        vocabulary = learn_vocabulary(X.tolist(), self.source_tokens, self.n_subwords)
        return vocabulary, self._encode(vocabulary, X)

    def _encode(self, encoding: Vocabulary, X: Texts) -> Ragged:
        return encode_phrases(encoding, X.tolist(), "Source")

    def _content(self, X: Texts) -> PyTree:
        return pd.factorize(X)[0]

    def _identities(self, X: Texts, inputs: Ragged) -> Indices:
        return pd.factorize(X)[0]

    def _sizes(self, X: Texts) -> NDArray[np.intp]:
        return np.fromiter(map(len, X), np.intp)

    def _baseline(self, X: Texts, y: Sequence[str]) -> list[str]:
        return X.tolist()

    def _block_size(self) -> int:
        return BLOCK_SOURCES

    def _recipe(self, examples: Examples, encoding: Vocabulary, target: Wording) -> dict[str, Any]:
        n_read, n_written = (int(side.lengths.sum()) for side in examples.data)
        return recipes.seq2seq_recipe(self, len(examples), n_read, n_written, len(target.counts))

    def _build(
        self, settings: Self, encoding: Vocabulary, target: Wording, rng: np.random.Generator
    ) -> nn.EncoderDecoder:
        assert settings.hidden_size is not None
        width = settings.hidden_size * (2 if settings.bidirectional else 1)
        size = recipes.embedding_size(len(encoding), width)
        embedding = nn.Embedding(len(encoding), size, rng=rng, spread=recipes.EMBEDDING_SPREAD)
        layers = encoders.build_encoder(settings, size, rng)
        encoder = nn.TextEncoder(embedding, encoders.input_noise(settings), layers)
        decoder = build_decoder(settings, target, width, settings.attention, rng)
        return encoders.with_given_weights(settings, nn.EncoderDecoder(encoder, decoder))

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Wording) -> Task:
        return pair_tasks.in_buckets(settings, folds, network, may_thin=self._thins_long_batches)

    def _keep_run(self, run: Run, settings: Self) -> None:
        super()._keep_run(run, settings)
        self.layout_ = None
