"""Networks that give one answer for a whole sequence or text."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from netwright import nn
from netwright.data.layouts import Layout
from netwright.data.sequences import Texts, as_sequences
from netwright.data.signals import SignalEncoding
from netwright.data.targets import Target
from netwright.data.words import WordEncoding
from netwright.estimators import encoders
from netwright.estimators.heads import Classifier, Regressor
from netwright.estimators.recipes import sequences as recipes
from netwright.estimators.supervised import Criterion, SupervisedEstimator, SupervisedLoss
from netwright.options import SequenceOptions
from netwright.training import Batch, Losses, Member, Run
from netwright.training.predicting import mean_outputs
from netwright.training.ragged import Buckets, Pieces, Ragged, bucket_lengths
from netwright.training.step import Loss

COMPILE_STEPS = 1e6  # the steps of sequences that could be trained on while one program compiles
BLOCK_STEPS = 2**15  # predicted at a time
MOST_BYTES = 8 * 2**30

Encoding = SignalEncoding | WordEncoding


@dataclass(frozen=True)
class PieceLoss:
    """`criterion` of the answer after each piece of a sequence; in validation, after the last."""

    criterion: Criterion

    def __call__(self, network: nn.SequenceNetwork, batch: Batch) -> Losses:
        inputs, targets, is_first, is_last = batch.data

        def restarted(fresh: Any, carried: Any) -> Any:
            return jnp.where(is_first.reshape(-1, *[1] * (fresh.ndim - 1)), fresh, carried)

        before = jax.tree.map(restarted, network.start(len(is_first)), batch.carry)
        outputs, after = network.read(inputs, before, mask=batch.mask, key=batch.key)
        return Losses(
            self.criterion(outputs, targets), is_last if batch.key is None else None, after
        )


class SequenceEstimator(SequenceOptions, SupervisedEstimator):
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

    def _recipe(self, n_rows: int, encoding: Encoding, inputs: Ragged) -> dict[str, Any]:
        return recipes.sequence_recipe(self, encoding, inputs.lengths)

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
        for n_filters, size, stride in recipes.front_end(settings, encoding):
            convolutions.append(nn.Conv1D(width, n_filters, size, stride, rng=rng))
            width = n_filters
        encoder = encoders.build_encoder(settings, width, rng)

        pooling: tuple[str, ...] = (str(settings.pooling),)
        if settings.pooling == "all":
            pooling = (
                ("last", "mean", "max") if settings.encoder == "recurrent" else ("mean", "max")
            )
        head = nn.Dense.random(len(pooling) * encoder.width, target.n_outputs, rng=rng, init=scheme)
        if settings.preset == "tuned" and not getattr(settings, "class_weight", None):
            head = nn.Dense(head.weight, target.baseline_outputs())
        noise = encoders.input_noise(settings)
        network = nn.SequenceNetwork(embedding, noise, tuple(convolutions), encoder, head, pooling)
        return encoders.with_given_weights(settings, network)

    def _train_on_targets(
        self, settings: Self, members: list[Member], criterion: Criterion, started: float
    ) -> Run:
        network, examples = members[0].network, members[0].data
        lengths = examples.data[0].lengths
        # No more rows in a batch than sequences to fill them.
        most = len(lengths) if settings.batch_size == "full" else settings.batch_size
        batch_size = min(int(most or 1), len(lengths) + -len(lengths) % 8)
        settings = dataclasses.replace(settings, batch_size=batch_size)

        loss: Loss
        if k := settings.truncate:
            arrange, loss, carry = (
                (lambda part: Pieces(part, k)),
                PieceLoss(criterion),
                network.start,
            )
            positions = float(k)
        else:
            _check_memory(settings, network, lengths)
            validated = [m.validation.data[0].lengths for m in members[:1] if m.validation]
            buckets = _buckets(settings, np.concatenate([lengths, *validated]), len(members))
            arrange, loss, carry = (
                (lambda part: Buckets(part, buckets)),
                SupervisedLoss(criterion),
                None,
            )
            positions = lengths.mean() / network.stride
        members = [
            dataclasses.replace(
                m, data=arrange(m.data), validation=m.validation and arrange(m.validation)
            )
            for m in members
        ]
        if network.embedding is not None:  # most of its vectors are not used, but all are summed
            positions = None
        return self._train(
            settings, members, loss, carry=carry, positions=positions, started=started
        )

    def _keep_run(self, run: Run, settings: Self) -> None:
        super()._keep_run(run, settings)
        self.layout_ = None

    def _outputs(self, members: Sequence[Any], inputs: Ragged) -> NDArray[np.float64]:
        buckets = bucket_lengths(inputs.lengths, 1, COMPILE_STEPS)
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


def _buckets(settings: SequenceOptions, lengths: NDArray[np.int32], n_members: int) -> list[int]:
    if not np.ptp(lengths):
        return [max(1, int(lengths[0]))]
    n_passes = (settings.max_epochs or 1) * n_members
    return bucket_lengths(lengths, int(settings.batch_size or 1), COMPILE_STEPS / n_passes)


def _check_memory(
    settings: SequenceOptions, network: nn.SequenceNetwork, lengths: NDArray[np.int32]
) -> None:
    """Refuse a batch whose values, kept for the backward pass, would fill a usual machine."""
    n_steps = int(lengths.max()) // network.stride
    per_step = 12 * network.encoder.width + 3 * (settings.n_heads or 0) * n_steps
    needed = 4 * int(settings.batch_size or 1) * (settings.n_layers or 1) * n_steps * per_step
    if needed > MOST_BYTES:
        raise ValueError(
            f"Sequence {lengths.argmax() + 1} has {lengths.max():,} steps, and a batch of such "
            f"would need {needed / 2**30:,.0f} GB. Lower batch_size, or set truncate on a "
            "recurrent encoder."
        )
