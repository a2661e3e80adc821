"""Where in time a forecaster is trained and validated, and the loss that it has there."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from netwright import nn
from netwright.data.forecasting import EncodedPanel, RelativeWindows
from netwright.data.panel import Panel, Slots
from netwright.training import Batch, Examples, Losses
from netwright.training.sources import Batches, Pass, Source

VALIDATION_FRACTION = 0.1
MOST_VALIDATION_ORIGINS = 4096
LARGEST_TARGET = 50.0  # in a window's units; a jump after a flat window could be any size
SPREAD_LEVEL = 0.8  # the share of errors within the spread
SPREAD_WEIGHT = 0.5
ROUGHNESS = (0.2, 2.0)  # the bounds within which it divides an error


@dataclass(frozen=True)
class ForecastLoss:
    """The median's absolute error, plus the spread's quantile loss on the size of that error.

    The first is over the window's roughness, so that a smooth series counts as a noisy one does.
    """

    def __call__(self, network: nn.ForecastNetwork, batch: Batch) -> Losses:
        inputs, truth = batch.data
        forecast = network.forecast(inputs, mask=batch.mask, key=batch.key)
        is_known = ~jnp.isnan(truth)
        target = jnp.where(is_known, (truth - forecast.centre) / forecast.scale, 0)
        if network.scales:
            target = target.clip(-LARGEST_TARGET, LARGEST_TARGET)
        error = abs(forecast.median - target)
        excess = jax.lax.stop_gradient(error) - forecast.spread
        spread_loss = excess * (SPREAD_LEVEL - (excess < 0))
        values = error / forecast.roughness.clip(*ROUGHNESS) + SPREAD_WEIGHT * spread_loss
        return Losses(values, is_known)


def cut_tails(panel: Panel, fraction: float | None) -> Slots:
    """Where each series's validation steps begin: a horizon back at least, unless it is short."""
    ends = panel.ends_after(panel.slots[np.isfinite(panel.values[panel.slots])])
    lengths = ends - panel.starts
    n_held = np.maximum(panel.room, np.rint((fraction or VALIDATION_FRACTION) * lengths))
    return ends - np.where(lengths - n_held > panel.room + 1, n_held, 0).astype(np.intp)


def validation_origins(data: EncodedPanel, cuts: Slots, lookback: int) -> Slots:
    """Origins from each cut on, up to the last with a whole horizon, thinned out evenly."""
    panel = data.panel
    slots = np.arange(len(panel.owners))
    cut, end = cuts[panel.owners], panel.ends[panel.owners]
    origins = np.flatnonzero(
        (slots >= cut) & (slots <= np.maximum(cut, end - panel.room)) & (slots < end)
    )
    origins = usable(data, origins, panel.ends, lookback)
    places = np.linspace(0, len(origins) - 1, min(len(origins), MOST_VALIDATION_ORIGINS))
    return origins[places.astype(np.intp)]


def examples_at(data: EncodedPanel, origins: Slots, lookback: int, truth: Any) -> Examples:
    """The windows before these origins, and the stretches of `truth` from them on."""
    ahead = RelativeWindows(truth, origins, data.panel.room, data.offsets(origins))
    return Examples((data.inputs(origins, lookback), ahead))


class TrainingWindows(Source):
    """Windows whose targets lie before the cuts: all of them, or `n_drawn` anew in each pass.

    A draw favours a series's later origins, which resemble its future more, and gives a short
    series nearly as many windows as a long one.
    """

    def __init__(self, data: EncodedPanel, cuts: Slots, lookback: int, n_drawn: int | None) -> None:
        self._data, self._lookback, self._n_drawn = data, lookback, n_drawn
        panel = data.panel
        is_before = np.arange(len(panel.owners)) < cuts[panel.owners]
        self._truth = np.where(is_before, panel.values, np.nan)
        self._origins = usable(data, np.flatnonzero(is_before), cuts, lookback)
        if not len(self._origins):
            raise ValueError(
                f"No two values of {panel.roles.target!r} are close enough to train on."
            )
        owners = panel.owners[self._origins]
        lengths = (cuts - panel.starts)[owners]
        lateness = (self._origins - panel.starts[owners]) / lengths
        self._cumulative = np.cumsum((0.1 + lateness) ** 2 / (lengths + lookback))

    def __len__(self) -> int:
        return self._n_drawn or len(self._origins)

    def batches(self, how: Pass) -> list[Batches]:
        origins = self._origins
        if self._n_drawn:
            # Evenly spaced marks, so that every origin comes up about as often as it should.
            shift = 0.5 if how.rng is None else how.rng.random()
            marks = (np.arange(self._n_drawn) + shift) * self._cumulative[-1] / self._n_drawn
            origins = origins.take(self._cumulative.searchsorted(marks), mode="clip")
        return list(examples_at(self._data, origins, self._lookback, self._truth).batches(how))


def usable(data: EncodedPanel, origins: Slots, ends: Slots, lookback: int) -> Slots:
    """Those with a value behind them, and one within the horizon ahead and before `ends`."""
    stops = np.minimum(origins + data.panel.room, ends[data.panel.owners[origins]])
    return origins[data.has_history(origins, lookback) & (data.count_values(origins, stops) > 0)]
