"""The presets for a forecaster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.estimators.recipes import common
from netwright.options import ForecastOptions

N_SPANS = 3  # horizons, and seasons, in the lookback
SHORTEST_LOOKBACK, LONGEST_LOOKBACK = 16, 512
LONGEST_SEASON_IN_VIEW = 1500  # the calendar stands in for a longer one
FEW_STEPS = 1000
REFIT_SHARE = 0.75  # of the epochs that validation chose


def forecast_recipe(
    options: ForecastOptions, lengths: NDArray[np.intp], season: int
) -> dict[str, Any]:
    """The preset's choices for series of these lengths."""
    span = max(options.horizon, season if season <= LONGEST_SEASON_IN_VIEW else 1)
    lookback = np.clip(N_SPANS * span, SHORTEST_LOOKBACK, max(LONGEST_LOOKBACK, span))
    supported = max(options.horizon, lengths.max() // 2, span if span < lengths.max() else 1)
    window = {"lookback": int(min(lookback, supported))}
    if options.preset == "plain":
        return common.plain_recipe(options) | common.encoder_recipe(options, "lstm", 64) | window

    hidden_size, batch_size, n_batches = _sizes(int(lengths.sum()))
    n_epochs = options.max_epochs or 14
    rate = 0.001 if lengths.sum() < FEW_STEPS else 0.003
    return {
        **common.encoder_recipe(options, "gru", hidden_size),
        **common.tuned_optimizer(options, adam_rate=rate, decay=0.1, n_steps=n_epochs * n_batches),
        **window,
        "init": "glorot",
        "n_members": 8 if options.max_time is None else 2,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(2, n_epochs // 3),
        "averaging": 0.15,
    }


def windows_per_epoch(options: ForecastOptions, n_steps: int) -> int | None:
    """How many windows to draw; None for all. Neighbouring windows say much the same."""
    _, batch_size, n_batches = _sizes(n_steps)
    return None if options.preset == "plain" else batch_size * n_batches


def refit_epochs(best_epoch: int) -> int:
    """The epochs on all steps that follow those without the latest."""
    return int(REFIT_SHARE * best_epoch)


def _sizes(n_steps: int) -> tuple[int, int, int]:
    """The hidden size, the batch size and the batches in an epoch, for series of so many steps."""
    if n_steps < FEW_STEPS:
        return 16, 32, 20
    if n_steps < 30_000:
        return 32, 64, 40
    return 48, 256, int(np.clip(n_steps // 3000, 50, 500))
