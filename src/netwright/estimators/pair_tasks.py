"""How an encoder-decoder's examples are arranged in batches."""

from functools import partial

import numpy as np

from netwright import nn
from netwright.estimators.fitting import Task
from netwright.estimators.folds import Folds
from netwright.estimators.searching import DecoderLoss
from netwright.estimators.sequence_tasks import AMPLE_SECONDS, MOST_BYTES
from netwright.options import DecoderOptions
from netwright.training import Examples
from netwright.training.ragged import FINE_LADDER, Buckets, Ragged, bucket_lengths

COMPILE_WORK = 2e11  # weights times steps that could be trained on while one program compiles


def in_buckets(
    settings: DecoderOptions, folds: Folds[Examples], network: nn.EncoderDecoder
) -> Task:
    """Batches whose targets, and sources if they are texts, are of like lengths."""
    given = [folds.training[0]]
    if folds.validation is not None and folds.fraction is None:
        given.append(folds.validation[0])
    lengths = np.hstack([[x.lengths for x in part.data if isinstance(x, Ragged)] for part in given])
    batch_size = len(folds.training[0])
    if settings.batch_size != "full":
        batch_size = min(batch_size, settings.batch_size or batch_size)
    _check_memory(network.decoder, lengths, batch_size)

    # One measure orders the examples: the longer side, with each side in units of its own mean.
    n_steps = float(lengths[-1].mean())
    proportions = np.maximum(lengths.mean(1), 1) / n_steps
    sizes = np.ceil((lengths / proportions[:, None]).max(0) - 1e-6).astype(np.int32)
    n_passes = (settings.max_epochs or 1) * len(folds.training)
    haste = max(1, AMPLE_SECONDS / (settings.max_time or AMPLE_SECONDS))
    compile_steps = haste * COMPILE_WORK / (n_passes * _step_work(network))
    ends = bucket_lengths(sizes, batch_size, compile_steps, ladder=FINE_LADDER)
    shapes = [np.maximum(lengths[:, sizes <= end].max(1), 1).tolist() for end in ends]
    return Task(folds.arranged(partial(Buckets, lengths=shapes)), DecoderLoss(), n_steps)


def _step_work(network: nn.EncoderDecoder) -> int:
    """About the multiplications for a token on each side, and what its loops cost besides."""
    decoder = network.decoder
    return 100_000 + 16 * decoder.cell.hidden_size**2 + decoder.head.weight.size


def _check_memory(decoder: nn.Decoder, lengths: np.ndarray, batch_size: int) -> None:
    """Refuse a batch whose values, kept for the backward pass, would fill a usual machine."""
    longest = lengths.max(1).astype(float)
    per_step = 24 * decoder.cell.hidden_size + 3 * len(decoder.head.bias) + 8 * longest[0]
    if (needed := 4 * batch_size * longest.max() * per_step) > MOST_BYTES:
        raise ValueError(
            f"Row {lengths.max(0).argmax() + 1} has {longest.max():,.0f} tokens, and a batch of "
            f"such would need {needed / 2**30:,.0f} GB. Lower batch_size, or split the texts."
        )
