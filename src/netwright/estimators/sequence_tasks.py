"""How sequences with one target each are trained on: whole, or in pieces."""

from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from netwright import nn
from netwright.estimators.answering import Criterion, SupervisedLoss
from netwright.estimators.base import Task
from netwright.estimators.folds import Folds
from netwright.options import SequenceOptions, TrainingOptions
from netwright.training import Batch, Examples, Losses
from netwright.training.devices import HOSTS_ONLY
from netwright.training.ragged import Buckets, Lengths, Pieces, bucket_lengths

COMPILE_STEPS = 2e6  # the steps of sequences that could be trained on while one program compiles
STRETCH_PIECES, STRETCH_STEPS = 16, 512  # whichever is longer
AMPLE_SECONDS = 60  # under a smaller budget, compiling weighs more
MOST_BYTES = 8 * 2**30


@dataclass(frozen=True)
class PieceLoss:
    """`criterion` of the answer after each piece of a sequence; in validation, after the last."""

    criterion: Criterion

    def __call__(self, network: nn.SequenceNetwork, batch: Batch) -> Losses:
        inputs, targets, is_first, is_last = batch.data

        def restarted(fresh: Array, carried: Array) -> Array:
            return jnp.where(is_first.reshape(-1, *[1] * (fresh.ndim - 1)), fresh, carried)

        before = jax.tree.map(restarted, network.start(len(is_first)), batch.carry)
        outputs, after = network.read(inputs, before, mask=batch.mask, key=batch.key)
        counts = is_last if batch.key is None else None
        return Losses(self.criterion(outputs, targets), counts, after)


def in_pieces(
    settings: SequenceOptions,
    folds: Folds[Examples],
    network: nn.SequenceNetwork,
    criterion: Criterion,
) -> Task:
    """Truncated backpropagation through time."""
    assert settings.truncate is not None
    length = settings.truncate
    if settings.preset == "tuned":
        stretch = length * max(STRETCH_PIECES, STRETCH_STEPS // length)
        folds = replace(folds, training=[_in_stretches(part, stretch) for part in folds.training])
    pieces = folds.arranged(partial(Pieces, length=length))
    return Task(pieces, PieceLoss(criterion), _positions(network, length), network.start)


def whole(
    settings: SequenceOptions,
    folds: Folds[Examples],
    network: nn.SequenceNetwork,
    criterion: Criterion,
) -> Task:
    """Full backpropagation through time, in buckets of like lengths."""
    lengths = folds.training[0].data[0].lengths
    batch_size = batch_rows(settings, len(lengths))
    _check_memory(settings, network, lengths, batch_size)

    if folds.validation is not None and folds.fraction is None:
        lengths = np.append(lengths, folds.validation[0].data[0].lengths)
    buckets = [max(1, int(lengths[0]))]
    if np.ptp(lengths):
        n_passes = (settings.max_epochs or 1) * len(folds.training)
        buckets = bucket_lengths(lengths, batch_size, haste(settings) * COMPILE_STEPS / n_passes)
    positions = _positions(network, lengths.mean() / network.stride)
    return Task(
        folds.arranged(partial(Buckets, lengths=buckets)), SupervisedLoss(criterion), positions
    )


def batch_rows(settings: TrainingOptions, n_examples: int) -> int:
    """The examples in a batch, if there are so many in all."""
    if settings.batch_size == "full":
        return n_examples
    return min(n_examples, settings.batch_size or n_examples)


def haste(settings: TrainingOptions) -> float:
    """How many times more a compile weighs under this time budget."""
    return max(1, AMPLE_SECONDS / (settings.max_time or AMPLE_SECONDS))


def _in_stretches(examples: Examples, length: int) -> Examples:
    """Each stretch of a sequence as an example of its own.

    Over many updates towards one answer, the state would learn to hold that answer instead of
    reading it from the steps.
    """
    (sequences, targets), rows = examples.data, examples.positions()
    stretches, owners = sequences[rows].cut(length)
    weights = None if examples.weights is None else examples.weights[rows[owners]]
    return Examples((stretches, targets[rows[owners]]), weights)


def _positions(network: nn.SequenceNetwork, n_steps: float) -> float:
    """Devices would have to add up every word's vector, though a batch uses few of them."""
    return n_steps if network.embedding is None else HOSTS_ONLY


def _check_memory(
    settings: SequenceOptions, network: nn.SequenceNetwork, lengths: Lengths, batch_size: int
) -> None:
    """Refuse a batch whose values, kept for the backward pass, would fill a usual machine."""
    n_steps = int(lengths.max()) // network.stride
    per_step = 12 * network.encoder.width + 3 * (settings.n_heads or 0) * n_steps
    needed = 4 * batch_size * (settings.n_layers or 1) * n_steps * per_step
    if needed > MOST_BYTES:
        raise ValueError(
            f"Sequence {lengths.argmax() + 1} has {lengths.max():,} steps, and a batch of such "
            f"would need {needed / 2**30:,.0f} GB. Lower batch_size, or set truncate on a "
            "recurrent encoder."
        )
