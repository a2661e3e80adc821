"""The presets for sequences and texts with one target each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from netwright.data.signals import SignalEncoding
from netwright.data.words import WordEncoding
from netwright.estimators.recipes import common
from netwright.options import SequenceOptions
from netwright.training.ragged import n_parts

LEAST_ROWS_TO_VALIDATE = 300  # with fewer, a split costs more than it gives
WORD_SIZE, WORD_SPREAD = 32, 0.05
N_FILTERS = 64
ENCODER_STEPS = 64  # the convolutions shorten a usual sequence to about this many
MOST_STEPS_READ = 1e8  # by all members' encoders together: about five minutes on two cores

type Encoding = SignalEncoding | WordEncoding


class Kernel(NamedTuple):
    """One convolution's shape."""

    size: int
    stride: int


def front_end(options: SequenceOptions, encoding: Encoding) -> list[Kernel]:
    """The convolutions before the encoder: two, or more for long signals."""
    if options.preset == "plain" or options.truncate or isinstance(encoding, WordEncoding):
        return []
    kernels: list[Kernel] = []
    length = float(encoding.usual_length)
    while len(kernels) < 2 or length > 1.5 * ENCODER_STEPS:
        stride = 1 if length <= ENCODER_STEPS else 2 if length <= 8 * ENCODER_STEPS else 4
        kernels.append(Kernel(max(5 if kernels else 7, 2 * stride), stride))
        length /= stride
    return kernels


def sequence_recipe(
    options: SequenceOptions, encoding: Encoding, lengths: NDArray[np.int32]
) -> dict[str, Any]:
    """The preset's choices for sequences of these lengths."""
    is_recurrent = options.encoder == "recurrent"
    if options.preset == "plain":
        pooling = {"pooling": "last" if is_recurrent else "mean"}
        return common.plain_recipe(options) | common.encoder_recipe(options, "lstm", 64) | pooling

    n_rows, is_text = len(lengths), isinstance(encoding, WordEncoding)
    if n_rows < LEAST_ROWS_TO_VALIDATE:
        n_members, hidden_size, batch_size = 6, 32, 16
    elif n_rows < 10_000:
        n_members, hidden_size, batch_size = 4, 32, 32
    else:
        n_members, hidden_size, batch_size = 2, 64, 128
    stride = np.prod([kernel.stride for kernel in front_end(options, encoding)])
    steps_read = max(1, lengths.sum(dtype=float) / stride)  # by one member in one epoch
    if options.max_time is not None or 10 * n_members * steps_read > MOST_STEPS_READ:
        n_members = 2

    n_pieces = int(n_parts(lengths, options.truncate).sum()) if options.truncate else n_rows
    per_epoch = common.steps_per_epoch(options, n_pieces, batch_size)
    # Words are soon learned by heart, so that texts take fewer epochs.
    n_epochs = (
        int(np.clip(-(-900 // per_epoch), 4, 30)) if is_text else max(25, -(-500 // per_epoch))
    )
    affordable = max(2, int(MOST_STEPS_READ / (n_members * steps_read)))
    n_epochs = options.max_epochs or min(n_epochs, 200, affordable)
    recipe = {
        **common.encoder_recipe(options, "gru", hidden_size),
        **common.tuned_optimizer(options, adam_rate=0.004, decay=0.1, n_steps=n_epochs * per_epoch),
        "init": "glorot",
        "pooling": "all",
        "n_members": n_members,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(2, n_epochs // 2),
        "clip_norm": 1.0,
        "averaging": 0.15,
    }
    if is_recurrent:
        recipe["bidirectional"] = not options.truncate
    if is_text:
        recipe["input_noise"] = 0.25  # a word then counts only once its vector outgrows the noise
    elif n_rows < LEAST_ROWS_TO_VALIDATE:  # with no validation to stop it, a fit needs a brake
        recipe |= {"input_noise": 0.1, "dropout": 0.2}
    return recipe
