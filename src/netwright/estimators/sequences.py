"""Networks that give one answer for a whole sequence or text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from netwright import nn
from netwright.data.layouts import Layout
from netwright.data.sequences import Texts, as_sequences
from netwright.data.signals import SignalEncoding
from netwright.data.targets import Target
from netwright.data.words import WordEncoding
from netwright.estimators import encoders, sequence_tasks
from netwright.estimators.answering import AnsweringEstimator, criterion_for
from netwright.estimators.base import Task
from netwright.estimators.folds import Folds
from netwright.estimators.heads import Classifier, Regressor
from netwright.estimators.recipes import sequences as recipes
from netwright.estimators.recipes.sequences import Encoding
from netwright.options import SequenceOptions
from netwright.training import Examples, Run
from netwright.training.predicting import mean_outputs
from netwright.training.ragged import Ragged, bucket_lengths

BLOCK_STEPS = 2**13  # predicted at a time, which then stay in the cache
SHORTEST_PREDICTED = 16  # a shorter length is not worth a program of its own


class SequenceEstimator(SequenceOptions, AnsweringEstimator):
    """The part of `SequenceClassifier` and `SequenceRegressor` that deals with the sequences.

    Attributes
    ----------
    layout_
        How the command's training table held the sequences; None after a fit in Python.
    """

    layout_: Layout | None

    _architecture = (*encoders.ENCODER_SHAPE, "bidirectional", "pooling")
    _least_rows_to_validate = recipes.LEAST_ROWS_TO_VALIDATE

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.three_d_array = inputs.allow_nan = inputs.string = True
        return tags

    def _accept(self, X: Any) -> Ragged | Texts:
        return as_sequences(X)

    def _learn_encoding(self, X: Ragged | Texts) -> tuple[Encoding, Ragged]:
        if not isinstance(X, Ragged):
            return WordEncoding.learn(X)
        encoding = SignalEncoding.learn(X, scale=self.preset == "tuned")
        return encoding, encoding(X)

    def _encode(self, encoding: Encoding, X: Ragged | Texts) -> Ragged:
        return encoding(X)

    def _recipe(self, examples: Examples, encoding: Encoding, target: Target) -> dict[str, Any]:
        return recipes.sequence_recipe(self, encoding, examples.data[0].lengths)

    def _build(
        self, settings: Self, encoding: Encoding, target: Target, rng: np.random.Generator
    ) -> nn.SequenceNetwork:
        scheme, embedding = encoders.scheme(settings), None
        if isinstance(encoding, WordEncoding):
            width = recipes.WORD_SIZE
            embedding = nn.Embedding(encoding.n_codes, width, rng=rng, spread=recipes.WORD_SPREAD)
        else:
            width = encoding.width
        convolutions = []
        for kernel in recipes.front_end(settings, encoding):
            convolutions.append(nn.Conv1D(width, recipes.N_FILTERS, *kernel, rng=rng))
            width = recipes.N_FILTERS
        encoder = encoders.build_encoder(settings, width, rng)

        offered = ("last", "mean", "max") if settings.encoder == "recurrent" else ("mean", "max")
        pooling = tuple(name for name in offered if settings.pooling in (name, "all"))
        head = nn.Dense.random(len(pooling) * encoder.width, target.n_outputs, rng=rng, init=scheme)
        if settings.preset == "tuned" and not getattr(settings, "class_weight", None):
            head = nn.Dense(head.weight, target.baseline_outputs())
        noise = encoders.input_noise(settings)
        network = nn.SequenceNetwork(embedding, noise, tuple(convolutions), encoder, head, pooling)
        return encoders.with_given_weights(settings, network)

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Target) -> Task:
        make = sequence_tasks.in_pieces if settings.truncate else sequence_tasks.whole
        return make(settings, folds, network, criterion_for(target))

    def _keep_run(self, run: Run, settings: Self) -> None:
        super()._keep_run(run, settings)
        self.layout_ = None

    def _outputs(self, members: Sequence[Any], inputs: Ragged) -> NDArray[np.float64]:
        buckets = bucket_lengths(
            inputs.lengths.clip(SHORTEST_PREDICTED), 1, sequence_tasks.COMPILE_STEPS
        )
        places = np.searchsorted(buckets, inputs.lengths)
        parts = [
            mean_outputs(
                members,
                inputs[places == place].padded(length),
                self.target_.decode,
                largest_block=max(1, BLOCK_STEPS // length),
            )
            for place, length in enumerate(buckets)
        ]
        return np.concatenate(parts)[np.argsort(np.argsort(places, kind="stable"))]


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceClassifier(Classifier, SequenceEstimator):
    """A neural network that predicts a class for each sequence of numbers, or for each text.

    `X` is an array (sequences, time, channels), a list of arrays or frames (time, channels) of any
    lengths, or a list of strings. Its parameters are the fields of
    `netwright.options.SequenceOptions` and `ClassOptions`.
    """

    _saved = (*Classifier._saved, "layout_")


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceRegressor(Regressor, SequenceEstimator):
    """A neural network that predicts numbers for each sequence of numbers, or for each text.

    `X` is as for `SequenceClassifier`. Its parameters are the fields of
    `netwright.options.SequenceOptions`.
    """

    _saved = (*Regressor._saved, "layout_")
