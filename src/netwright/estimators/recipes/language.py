"""The presets for a language model."""

import math
from typing import Any

import numpy as np

from netwright.estimators.recipes import common
from netwright.options import LanguageOptions

CHUNK = 64
SIZES = (64, 96, 128, 192, 256, 384, 512)
LEAST_STEPS = 400
MOST_PRODUCTS = 1.5e13  # multiplications in the forward passes: about six minutes on two cores
PRODUCTS_PER_SECOND, COMPILE_SECONDS = 2e10, 2  # fixed, so that the clock never picks the network
FAST_MACHINE = 2.5  # times that speed
USEFUL_EPOCHS, EPOCHS = 2, 10
SHORT_TEXT = 300_000


def n_subwords(n_characters: int) -> int:
    """As many as the text shows often enough to learn."""
    return int(np.clip(n_characters // 1000, 100, 4000))


def language_recipe(options: LanguageOptions, n_tokens: int, n_symbols: int) -> dict[str, Any]:
    """The preset's choices for a text of this size, within a budget of work."""
    if options.preset == "plain":
        sizes = {"truncate": CHUNK, "max_epochs": 20}
        return common.plain_recipe(options) | common.encoder_recipe(options, "lstm", 128) | sizes

    def epoch_products(size: int) -> float:
        return n_tokens * size * (3 * (size + 50) + n_symbols)

    budget, spare = MOST_PRODUCTS, 1.0
    if options.max_time is not None:
        # Too large a network loses much, and too small a one little; the clock cuts spare epochs.
        seconds = max(options.max_time - COMPILE_SECONDS, options.max_time / 2)
        budget, spare = PRODUCTS_PER_SECOND * seconds, FAST_MACHINE
    passes = min(USEFUL_EPOCHS, max(1, 2e6 / n_tokens))  # a long text needs no second reading
    fitting = [n for n in SIZES if n**2 <= n_tokens / 8 and passes * epoch_products(n) <= budget]
    hidden_size = max(fitting, default=SIZES[0])
    affordable = budget / epoch_products(options.hidden_size or hidden_size)
    # Several networks, averaged, beat one that is as large as all of them.
    n_members = max(n for n in (1, 2, 4) if n == 1 or n * EPOCHS <= affordable)

    # A small network remembers less, and bears larger steps.
    is_small = (options.hidden_size or hidden_size) <= 128
    length, rate = (CHUNK // 2, 0.014) if is_small else (CHUNK, 0.007)
    batch_size = 8 if n_tokens < 30_000 else 16 if n_tokens < SHORT_TEXT else 32
    per_epoch = common.steps_per_epoch(
        options, -(-n_tokens // (options.truncate or length)), batch_size
    )
    n_epochs = max(EPOCHS, -(-LEAST_STEPS // per_epoch))
    n_epochs = options.max_epochs or math.ceil(min(spare * affordable / n_members, n_epochs))
    n_steps = n_epochs * per_epoch
    recipe = {
        **common.encoder_recipe(options, "gru", hidden_size),
        **common.tuned_optimizer(options, adam_rate=rate, decay=0.06, n_steps=n_steps, beta2=0.99),
        "init": "glorot",
        "n_members": n_members,
        "truncate": length,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 2),
        "clip_norm": 1.0,
        "averaging": 0.1,
    }
    return recipe | {"dropout": 0.1} if n_tokens < SHORT_TEXT else recipe
