"""The presets for the networks that write a text for a text or for an image."""

from typing import Any

import numpy as np

from netwright.estimators.recipes import common, images
from netwright.nn.image import Grid
from netwright.options import CaptionOptions, DecoderOptions, Seq2SeqOptions

LEAST_ROWS_TO_VALIDATE = 300  # with fewer, a split costs more than it gives
MOST_VALIDATION_ROWS = 2000
MOST_PRODUCTS = 1.2e13  # multiplications in the forward passes: 14 minutes on two slow cores
PRODUCTS_PER_SECOND, COMPILE_SECONDS = 2e10, 5  # fixed, so that the clock never picks the network
SIZES = (64, 96, 128)
USEFUL_EPOCHS, MOST_EPOCHS, LEAST_STEPS = 3, 15, 1000
MOST_EPOCHS_WITHOUT_DROPOUT = 5  # so few passes leave nothing to overfit
AMPLE_CAPTIONS, LEAST_CAPTION_EPOCHS = 80_000, 8  # to be seen in all
MOST_REGIONS = 100
MOST_FEATURES, MOST_SCORE_UNITS = 128, 64  # before the logits, and in the additive score
EMBEDDING_SPREAD = 0.3
GUIDANCE = 1.0  # alone, REINFORCE settles on the first region that tells it anything


def embedding_size(n_symbols: int, width: int) -> int:
    """Few symbols need only short vectors."""
    return min(width, 48 if n_symbols < 256 else 128)


def seq2seq_recipe(
    options: Seq2SeqOptions, n_pairs: int, n_read: int, n_written: int, n_symbols: int
) -> dict[str, Any]:
    """The preset's choices for so many pairs, of so many tokens in all, within a budget of work."""
    is_recurrent = options.encoder == "recurrent"
    if options.preset == "plain":
        return _plain(options) | common.encoder_recipe(options, "lstm", 64) | {"cell": "lstm"}

    def epoch_products(size: int) -> float:
        return n_read * 22 * size**2 + n_written * size * (38 * size + 2 * n_symbols)

    budget = MOST_PRODUCTS
    if options.max_time is not None:
        budget = PRODUCTS_PER_SECOND * max(options.max_time - COMPILE_SECONDS, options.max_time / 2)
    fitting = [
        n for n in SIZES if n**2 <= n_written / 10 and USEFUL_EPOCHS * epoch_products(n) <= budget
    ]
    size = max(fitting, default=SIZES[0])
    affordable = budget / epoch_products(options.hidden_size or size)
    batch_size = 32 if n_pairs < 5000 else 64 if n_pairs < 30_000 else 128
    recipe = {
        **common.encoder_recipe(options, "gru", size if is_recurrent else 2 * size),
        **_tuned(
            options,
            n_pairs,
            batch_size,
            MOST_EPOCHS,
            affordable,
            rate=0.004 if is_recurrent else 0.002,
        ),
    }
    if is_recurrent:
        recipe |= {"bidirectional": True, "n_layers": 1 if size == SIZES[0] else 2}
    return recipe


def caption_recipe(options: CaptionOptions, n_rows: int, image: Grid) -> dict[str, Any]:
    """The preset's choices for so many captions of images of this shape."""
    if options.preset == "plain":
        return _plain(options) | {"channels": images.PLAIN_CHANNELS, "hidden_size": 64}
    channels = images.channels_down_to(image, MOST_REGIONS, 16)
    affordable = MOST_PRODUCTS / (2 * n_rows * images.products(options, image, channels))
    n_epochs = int(np.clip(AMPLE_CAPTIONS / n_rows, LEAST_CAPTION_EPOCHS, MOST_EPOCHS))
    return {
        **_tuned(options, n_rows, 32, n_epochs, affordable, rate=0.004),
        "channels": tuple(channels),
        "hidden_size": 128,
        "norm": "batch",
        "augment": images.KEEP_LABELS,
    }


def _plain(options: DecoderOptions) -> dict[str, Any]:
    search = {"beam_size": 1, "length_penalty": 0.0}
    return common.plain_recipe(options) | search | {"cell": "lstm", "max_epochs": 20}


def _tuned(
    options: DecoderOptions,
    n_rows: int,
    batch_size: int,
    n_epochs: int,
    affordable: float,
    *,
    rate: float,
) -> dict[str, Any]:
    per_epoch = common.steps_per_epoch(options, n_rows, batch_size)
    wanted = min(max(n_epochs, -(-LEAST_STEPS // per_epoch)), 300)
    n_epochs = options.max_epochs or int(np.clip(round(affordable), 1, wanted))
    n_steps = n_epochs * per_epoch
    return {
        **common.tuned_optimizer(options, adam_rate=rate, decay=0.05, n_steps=n_steps, beta2=0.98),
        "init": "glorot",
        "cell": "gru",
        "n_members": 1,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 2),
        "clip_norm": 1.0,
        "averaging": 0.1,
        "dropout": 0.1 * (n_epochs > MOST_EPOCHS_WITHOUT_DROPOUT),
        "label_smoothing": 0.05,
        "beam_size": 4,
        "length_penalty": 0.6,
    }
