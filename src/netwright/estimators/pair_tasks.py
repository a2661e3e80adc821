"""How an encoder-decoder's examples are arranged in batches."""

import math

import numpy as np

from netwright import nn
from netwright.estimators.base import Task
from netwright.estimators.folds import Folds
from netwright.estimators.searching import DecoderLoss
from netwright.estimators.sequence_tasks import MOST_BYTES, batch_rows, haste
from netwright.options import DecoderOptions
from netwright.training import Examples
from netwright.training.ragged import (
    FINE_LADDER,
    Buckets,
    Lengths,
    Ragged,
    bucket_lengths,
    rows_in_batch,
)
from netwright.training.sources import Source

COMPILE_WORK = 1e11  # weights times steps that could be trained on while one program compiles
LONG = 2  # times the mean length


def in_buckets(
    settings: DecoderOptions, folds: Folds[Examples], network: nn.EncoderDecoder, *, may_thin: bool
) -> Task:
    """Batches whose targets, and sources if they are texts, are of like lengths.

    If it `may_thin` them, batches of long texts have fewer rows.
    """
    lengths = _lengths(folds.training)
    batch_size = batch_rows(settings, len(folds.training[0]))
    full_length = math.ceil(LONG * lengths.mean(1).max()) if may_thin else None
    n_passes = settings.max_epochs or 1
    compile_steps = haste(settings) * COMPILE_WORK / (n_passes * _step_work(network))

    def arranged(parts: list[Examples]) -> list[Source]:
        _check_memory(network.decoder, parts[0], batch_size, full_length)
        shapes = _shapes(_lengths(parts), batch_size, compile_steps)
        return [Buckets(part, shapes, full_length) for part in parts]

    # The few validation rows get shapes of their own, and so far fewer programs.
    validation = arranged(folds.validation) if folds.validation else None
    buckets = Folds(arranged(folds.training), validation)
    return Task(buckets, DecoderLoss(), float(lengths[-1].mean()))


def _lengths(parts: list[Examples]) -> Lengths:
    return np.hstack([_all_lengths(part)[:, part.positions()] for part in parts])


def _all_lengths(examples: Examples) -> Lengths:
    """(sides, examples), with the targets' last."""
    return np.array([side.lengths for side in examples.data if isinstance(side, Ragged)])


def _shapes(lengths: Lengths, batch_size: int, compile_steps: float) -> list[list[int]]:
    """One measure orders the examples: the longer side, with each side in units of its own mean."""
    proportions = np.maximum(lengths.mean(1), 1) / lengths[-1].mean()
    sizes = np.ceil((lengths / proportions[:, None]).max(0) - 1e-6).astype(np.int32)
    ends = bucket_lengths(sizes, batch_size, compile_steps, ladder=FINE_LADDER)
    return [np.maximum(lengths[:, sizes <= end].max(1), 1).tolist() for end in ends]


def _step_work(network: nn.EncoderDecoder) -> int:
    """About the multiplications for a token on each side, and what its loops cost besides."""
    decoder = network.decoder
    return 100_000 + 16 * decoder.cell.hidden_size**2 + decoder.head.weight.size


def _check_memory(
    decoder: nn.Decoder, examples: Examples, batch_size: int, full_length: int | None
) -> None:
    """Refuse a batch whose values, kept for the backward pass, would fill a usual machine."""
    lengths = _all_lengths(examples)
    longest = lengths.max(1).astype(float)
    batch_size = rows_in_batch(batch_size, int(longest.max()), full_length)
    per_step = 24 * decoder.cell.hidden_size + 3 * len(decoder.head.bias) + 8 * longest[0]
    if (needed := 4 * batch_size * longest.max() * per_step) > MOST_BYTES:
        raise ValueError(
            f"Row {lengths.max(0).argmax() + 1} has {longest.max():,.0f} tokens, and a batch of "
            f"such would need {needed / 2**30:,.0f} GB. Lower batch_size, or split the texts."
        )
