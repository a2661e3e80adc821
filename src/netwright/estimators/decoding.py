"""What `Seq2Seq` and `Captioner` share: texts as targets, the decoder, and the search."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from netwright import nn
from netwright.data.phrases import Wording, as_phrases, learn_vocabulary
from netwright.data.splits import PATTERN_COUNT, Indices, copy_units, joined_units
from netwright.data.targets import target_names
from netwright.data.tokens import spell
from netwright.estimators import encoders, searching
from netwright.estimators.recipes import decoding as recipes
from netwright.estimators.recipes.common import log_shares
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.supervised import SupervisedEstimator
from netwright.nn.memory import Score
from netwright.options import DecoderOptions
from netwright.options.checks import check_value
from netwright.options.decoding import BEAM_SIZES, ScoreName
lazy from netwright.estimators.text_scores import text_scores


class Hypothesis(NamedTuple):
    """An output, and its log-probability over its length to the power `length_penalty`."""

    text: str
    score: float


class DecodingEstimator(DecoderOptions, SupervisedEstimator):
    """Writes a text for each input. In `y`, an input may have a list of right texts.

    `beam_size`, `length_penalty` and `max_length` may be changed after a fit.
    """

    target_: Wording

    _least_rows_to_validate = recipes.LEAST_ROWS_TO_VALIDATE
    _most_rows_to_validate = recipes.MOST_VALIDATION_ROWS
    _pattern_count: float = PATTERN_COUNT  # fewer rows of one input are its several right texts

    def predict(self, X: Any) -> list[str]:
        """The best text found for each input."""
        check_is_fitted(self)
        X = self._accept(X)
        return self._best_texts(X, self._encode(self.encoding_, X))

    def predict_n_best(self, X: Any, n: int) -> list[list[Hypothesis]]:
        """Up to `n` different texts for each input, best first, from a beam at least that wide."""
        check_is_fitted(self)
        check_value("n", n, BEAM_SIZES)
        X, results = self._accept(X), []
        for beam in self._search(X, self._encode(self.encoding_, X), n):
            scores: dict[str, float] = {}
            for tokens, score in beam:
                scores.setdefault(self.target_.vocabulary.decode(tokens), score)
            results.append([Hypothesis(*pair) for pair in scores.items()][:n])
        return results

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """Exact match, chrF and BLEU of `predict`, beside a baseline's.

        The rows of one input count once, with all their texts as references.
        """
        check_is_fitted(self)
        rows = self._rows(X, y)
        inputs, references = self._encode(self.encoding_, rows.X), defaultdict(list)
        copies = self._identities(rows.X, inputs)
        for copy, text in zip(copies.tolist(), rows.y, strict=True):
            references[copy].append(text)
        firsts = np.unique(copies, return_index=True)[1]
        outputs = {
            "model": self._best_texts(rows.X[firsts], inputs[firsts]),
            "baseline": self._baseline(rows.X[firsts], rows.y.tolist()),
        }
        return text_scores(outputs, list(references.values()))

    def score(self, X: Any, y: Any) -> float:
        """chrF, from 0 to 1."""
        return float(self.evaluate(X, y).loc["chrf", "model"] / 100)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _sizes(self, X: Any) -> NDArray[Any]:
        """For each accepted input, the size that an output's length may follow."""

    @abstractmethod
    def _baseline(self, X: Any, y: Sequence[str]) -> list[str]:
        """A text for each of `X` that takes no learning."""

    @abstractmethod
    def _block_size(self) -> int:
        """The most inputs to search for at a time."""

    @property
    def _thins_long_batches(self) -> bool:
        return self.preset == "tuned" and self.batch_size is None

    def _identities(self, X: Any, inputs: PyTree) -> Indices:
        """A number for each row, counted in order of first sight, that its copies share."""
        return copy_units(inputs, pattern_count=np.inf)

    def _units(self, content: PyTree, groups: Indices | None) -> Indices:
        copies = copy_units(content, pattern_count=self._pattern_count)
        return copies if groups is None else joined_units(copies, groups)

    def _rows(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        """A row for each text."""
        if y is None or isinstance(y, str | Mapping) or not hasattr(y, "__iter__"):
            raise ValueError(f"y must be a list of strings, not {y!r:.40}.")
        entries = np.asarray(y, object) if hasattr(y, "columns") else y
        entries = entries[:, 0] if getattr(entries, "shape", ())[1:] == (1,) else entries
        lists = [list(e) if isinstance(e, list | tuple | np.ndarray) else [e] for e in entries]
        counts = np.array(list(map(len, lists)), np.intp)
        if not counts.all():
            raise ValueError(f"Row {counts.argmin() + 1} of y has no text.")
        texts = as_phrases([text for its_texts in lists for text in its_texts], "Target")
        given = check_rows(self._accept(X), np.cumsum(counts) - counts, sample_weight, groups)
        if len(texts) > len(counts):
            n_texts = counts[given.positions]
            owners = np.arange(len(n_texts)).repeat(n_texts)
            ranks = np.arange(len(owners)) - (np.cumsum(n_texts) - n_texts)[owners]
            given = replace(given.take(owners), y=given.y[owners] + ranks)
        return replace(given, y=texts[given.y], target_names=target_names(y))

    def _learn_target(self, rows: Rows, encoding: Any, inputs: Any) -> Wording:
        texts = rows.y.tolist()
        vocabulary = learn_vocabulary(texts, self.target_tokens, self.n_subwords)
        return Wording.learn(texts, self._sizes(rows.X), vocabulary, rows.target_names)

    def _search(self, X: Any, inputs: PyTree, least_beam: int = 1) -> list[list[searching.Found]]:
        self._check_search()
        names = ("beam_size", "length_penalty")
        beam_size, penalty = (
            self.settings_[n] if getattr(self, n) is None else getattr(self, n) for n in names
        )
        limits = self.target_.limits(self._sizes(X))
        if self.max_length is not None:
            limits[:] = self.max_length
        how = searching.Search(int(max(beam_size, least_beam)), penalty, self.target_.may_write)
        return searching.search(self.members_, inputs, limits, how, self._block_size())

    def _best_texts(self, X: Any, inputs: PyTree) -> list[str]:
        return [self.target_.vocabulary.decode(beam[0].tokens) for beam in self._search(X, inputs)]

    def _aligned(self, one: Any) -> tuple[str, list[str], PyTree, NDArray[np.float32]]:
        """For one input: the best text, its tokens, the input encoded, and the attention."""
        check_is_fitted(self)
        X = self._accept([one])
        inputs, vocabulary = self._encode(self.encoding_, X), self.target_.vocabulary
        tokens = self._search(X, inputs)[0][0].tokens
        weights = searching.attention_weights(self.members_, inputs, tokens)
        return vocabulary.decode(tokens), spell(vocabulary, tokens), inputs, weights


def build_decoder(
    settings: DecoderOptions,
    target: Wording,
    width: int,
    scoring: ScoreName | None,
    rng: np.random.Generator,
    *,
    is_hard: bool = False,
) -> nn.Decoder:
    """An untrained decoder whose state is as wide as the encoder's vectors."""
    scheme, n_symbols = encoders.scheme(settings), len(target.counts)
    size, n_features = recipes.embedding_size(n_symbols, width), min(width, recipes.MOST_FEATURES)
    score: Score | None = scoring and nn.DotScore(is_scaled=scoring == "scaled_dot")
    if scoring == "additive":
        init = scheme if isinstance(settings.init, str) else "glorot"
        score = nn.AdditiveScore(width, min(width, recipes.MOST_SCORE_UNITS), rng=rng, init=init)
    head = nn.Dense.random(n_features, n_symbols, rng=rng, init=scheme)
    if settings.preset == "tuned":  # spares the rare tokens a slow start
        head = nn.Dense(head.weight, log_shares(target.counts))
    return nn.Decoder(
        bridge=nn.Dense.random(width, width, rng=rng, init=scheme),
        score=score,
        embedding=nn.Embedding(n_symbols, size, rng=rng, spread=recipes.EMBEDDING_SPREAD),
        cell=encoders.build_cell(settings, width + size, width, rng),
        readout=nn.Dense.random(2 * width, n_features, rng=rng, init=scheme),
        head=head,
        noise=encoders.hidden_noise(settings),
        smoothing=nn.Fixed(settings.label_smoothing or 0),
        guidance=nn.Fixed(recipes.GUIDANCE * (settings.preset == "tuned")) if is_hard else None,
    )
