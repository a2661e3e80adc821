"""What plain averages say about a window of a series: a first forecast, and how rough it is.

`z` is (batch, lookback), and counts only where `is_seen`.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

MOST_SEASONS = 3
STEP_FADING, SEASON_FADING = 0.6, 0.7  # the weight of one, over that of the next
DAMPING = 0.5  # of the trend, which is followed for one season


def seasonal_lags(lookback: int, horizon: int, season: int) -> Any:
    """(horizon, seasons): the steps of the window at the same point of a season as each to come."""
    n_seasons = min(MOST_SEASONS, lookback // season) if season > 1 else 0
    return lookback + np.arange(horizon)[:, None] % season - season * np.arange(1, n_seasons + 1)


def first_guess(
    z: Array, is_seen: Array, horizon: int, season: int
) -> Float[Array, "batch horizon"]:
    """The latest level, plus a damped trend, plus the part of a season's shape that recurs."""
    steps = np.arange(-z.shape[1], horizon)  # from the first to be forecast
    lags = seasonal_lags(z.shape[1], season, season)
    course = jnp.zeros((len(z), len(steps)))
    if lags.size:
        values, seen = z[:, lags], is_seen[:, lags]  # (batch, point of the season, seasons back)
        changes = (values[..., :-1] - values[..., 1:]).reshape(len(z), -1)
        slope = mean(changes, (seen[..., :-1] & seen[..., 1:]).reshape(len(z), -1)) / season
        shape = _recurring_shape(values - slope[..., None] * lags[None], seen)
        course = shape[:, steps % season] + DAMPING * slope * np.minimum(steps, season)[None]
    past, future = course[:, :-horizon], course[:, -horizon:]
    # Counted from the latest step seen, so that the weights do not vanish after a long gap.
    n_later = jnp.cumsum(is_seen[:, ::-1], 1)[:, ::-1]
    return mean(z - past, is_seen * STEP_FADING**n_later) + future


def roughness(z: Array, is_seen: Array, season: int) -> Float[Array, "batch 1"]:
    """The mean change from one season to the next, or from step to step; 1 if there is none."""
    lag = season if 2 * season <= z.shape[1] else 1
    pairs = is_seen[:, lag:] & is_seen[:, :-lag]
    return jnp.where(pairs.any(1, keepdims=True), mean(abs(z[:, lag:] - z[:, :-lag]), pairs), 1)


def mean(x: Array, weights: Array) -> Array:
    """Along the last axis, which is kept; 0 where nothing has weight."""
    total = weights.sum(-1, float, keepdims=True)
    weighted = jnp.where(weights > 0, weights * x, 0).sum(-1, keepdims=True)
    return weighted / jnp.where(total > 0, total, 1)


def _recurring_shape(values: Array, seen: Array) -> Float[Array, "batch season"]:
    """The seasons' mean shape, shrunk by the share of it that their disagreement would explain."""
    about_level = values - mean(values.mT, seen.mT).mT
    shape = mean(about_level, seen * SEASON_FADING ** np.arange(seen.shape[2])[None, None])
    counts = seen.sum(2)
    squares = jnp.where(seen, about_level - shape, 0) ** 2
    doubt = mean(squares.sum(2) / jnp.maximum(counts * (counts - 1), 1), counts > 1)
    size = mean(shape[..., 0] ** 2, counts > 0)
    return shape[..., 0] * jnp.maximum(1 - doubt / (size + 1e-12), 0)
