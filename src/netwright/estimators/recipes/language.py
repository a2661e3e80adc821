"""The presets for a language model."""

from typing import Any

import numpy as np

from netwright.estimators.recipes import common
from netwright.options import LanguageOptions

CHUNK = 64


def n_subwords(n_characters: int) -> int:
    """As many as the text shows often enough to learn."""
    return int(np.clip(n_characters // 1000, 100, 4000))


def language_recipe(options: LanguageOptions, n_tokens: int, n_symbols: int) -> dict[str, Any]:
    """The preset's choices for a text of this size."""
    if options.preset == "plain":
        sizes = {"truncate": CHUNK, "max_epochs": 20}
        return common.plain_recipe(options) | common.encoder_recipe(options, "lstm", 128) | sizes
    hidden_size, batch_size, n_epochs = 512, 32, 12
    n_steps = n_epochs * common.steps_per_epoch(options, n_tokens // CHUNK + 1, batch_size)
    return {
        **common.encoder_recipe(options, "lstm", hidden_size),
        **common.tuned_optimizer(options, adam_rate=0.004, decay=0.1, n_steps=n_steps, beta2=0.99),
        "init": "glorot",
        "n_members": 1,
        "truncate": CHUNK,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 2),
        "clip_norm": 1.0,
        "averaging": 0.1,
    }
