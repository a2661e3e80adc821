"""Forecasts from past origins, beside what then happened and the seasonal naive forecast."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.panel import Panel, Slots, key_texts

USUAL_ORIGINS, MOST_ORIGINS = 3, 1000

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Extent:
    """How far each series reached in training."""

    keys: list[str]
    last_ticks: Floats

    @staticmethod
    def of(panel: Panel) -> "Extent":
        """Where the series of `panel` end."""
        return Extent(key_texts(panel.keys), panel.clock.ticks(panel.references).astype(float))

    def n_new_steps(self, panel: Panel) -> Floats:
        """For each series, its steps after those of training; infinite for a new series."""
        last = pd.Series(self.last_ticks, self.keys).reindex(
            key_texts(panel.keys), fill_value=-np.inf
        )
        return np.rint((panel.clock.ticks(panel.references) - last.to_numpy()) / panel.clock.step)


def rolling_origins(
    panel: Panel, n_origins: int | None, n_new_steps: Floats, lookback: int
) -> Slots:
    """Origins a horizon apart, counted back from each series's end.

    By default there are as many as fit after the end of training, leaving a series its lookback
    or half of its steps; or a few, if the series is new or no series has gone on.
    """
    counts = np.full(len(panel.lengths), n_origins or USUAL_ORIGINS)
    least_history = 1 if n_origins else np.minimum(lookback, -(-panel.lengths // 2))
    if n_origins is None and (n_new_steps >= panel.room).any():
        fitting = n_new_steps.clip(0, MOST_ORIGINS * panel.room) // panel.room
        counts = np.where(np.isinf(n_new_steps), counts, fitting).astype(np.intp)
    counts = np.minimum(counts, (panel.lengths - least_history) // panel.room)
    owners = np.repeat(np.arange(len(counts)), counts)
    n_back = np.cumsum(counts)[owners] - np.arange(len(owners))
    return panel.ends[owners] - n_back * panel.room


def seasonal_naive(panel: Panel, origins: Slots, season: int) -> Floats:
    """(origins, horizon): the last value at the same point of a season, or else the last of all."""
    values = pd.Series(panel.values)
    in_phase = values.groupby([panel.owners, np.arange(len(values)) % season]).ffill().to_numpy()
    slots = origins[:, None] - season + np.arange(panel.room) % season
    exists = slots >= panel.starts[panel.owners[origins], None]
    seasonal = np.where(exists, in_phase[np.maximum(slots, 0)], np.nan)
    last = values.groupby(panel.owners).ffill().to_numpy()[origins - 1, None]
    return np.where(np.isnan(seasonal), last, seasonal)


def backtest_scores(panel: Panel, origins: Slots, forecasts: Floats, season: int) -> pd.DataFrame:
    """A row for each measure, with columns `model` and `baseline`, the seasonal naive forecast."""
    truth = panel.values[origins[:, None] + np.arange(panel.room)]
    both = {"model": forecasts, "baseline": seasonal_naive(panel, origins, season)}
    errors = pd.DataFrame({name: abs(values - truth).ravel() for name, values in both.items()})
    scores = {"mae": errors.mean(), "rmse": (errors**2).mean() ** 0.5}

    # Each series's errors over those of a seasonal step in its history before the first origin.
    firsts = pd.Series(origins).groupby(panel.owners[origins]).min()
    is_history = np.arange(len(panel.owners)) < firsts.reindex(panel.owners).to_numpy()
    steps = pd.Series(panel.values).groupby(panel.owners).diff(season).abs().where(is_history)
    usual = steps.groupby(panel.owners).mean()
    by_series = errors.groupby(np.repeat(panel.owners[origins], panel.room)).mean()
    scores["mase"] = by_series.div(usual[usual > 0], axis="index").mean()
    return pd.DataFrame(scores).T.dropna().rename_axis("measure")
