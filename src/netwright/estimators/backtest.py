"""Forecasts from past origins, beside what then happened and the seasonal naive forecast."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netwright.data.forecasting import EncodedPanel
from netwright.data.panel import Panel, Slots, key_texts
from netwright.estimators.forecasts import Forecasts
from netwright.estimators.origins import usable
from netwright.linalg import Floats
from netwright.options.checks import COUNT, check_value

USUAL_ORIGINS, MOST_ORIGINS = 3, 1000


@dataclass(frozen=True, eq=False)
class Extent:
    """How far each series reached in training."""

    keys: list[str]
    last_ticks: Floats

    @staticmethod
    def of(panel: Panel) -> Extent:
        """Where the series of `panel` end."""
        return Extent(key_texts(panel.keys), panel.clock.ticks(panel.references).astype(float))

    def n_new_steps(self, panel: Panel) -> Floats:
        """For each series, its steps after those of training; infinite for a new series."""
        last = pd.Series(self.last_ticks, self.keys).reindex(
            key_texts(panel.keys), fill_value=-np.inf
        )
        return np.rint((panel.clock.ticks(panel.references) - last.to_numpy()) / panel.clock.step)


def rolling_origins(
    data: EncodedPanel, trained: Extent, n_origins: int | None, lookback: int
) -> Slots:
    """Origins a horizon apart, counted back from each series's end.

    By default there are as many as fit after the end of training, leaving a series its lookback
    or half of its steps; or a few, if the series is new or no series has gone on.
    """
    if n_origins is not None:
        check_value("n_origins", n_origins, COUNT)
    panel = data.panel
    n_new_steps = trained.n_new_steps(panel)
    counts = np.full(len(panel.lengths), n_origins or USUAL_ORIGINS)
    least_history = 1 if n_origins else np.minimum(lookback, -(-panel.lengths // 2))
    if n_origins is None and (n_new_steps >= panel.room).any():
        fitting = n_new_steps.clip(0, MOST_ORIGINS * panel.room) // panel.room
        counts = np.where(np.isinf(n_new_steps), counts, fitting).astype(np.intp)
    counts = np.minimum(counts, (panel.lengths - least_history) // panel.room)
    owners = np.repeat(np.arange(len(counts)), counts)
    n_back = np.cumsum(counts)[owners] - np.arange(len(owners))
    origins = usable(data, panel.ends[owners] - n_back * panel.room, panel.ends, lookback)
    if not len(origins):
        raise ValueError(
            f"A backtest needs a horizon of {panel.room} steps and a history before it; the "
            f"longest, {panel.name(panel.lengths.argmax())}, has {panel.lengths.max()} in all."
        )
    if (n_back * panel.room > n_new_steps[owners]).any():
        message = "The backtest covers times that the model was fitted on, so it may flatter."
        warnings.warn(message, stacklevel=4)
    return origins


def seasonal_naive(forecasts: Forecasts, season: int) -> Floats:
    """(origins, horizon): the last value at the same point of a season, or else the last of all."""
    panel, origins = forecasts.panel, forecasts.origins
    values = pd.Series(panel.values)
    in_phase = values.groupby([panel.owners, np.arange(len(values)) % season]).ffill().to_numpy()
    slots = origins[:, None] - season + np.arange(panel.room) % season
    exists = slots >= panel.starts[panel.owners[origins], None]
    seasonal = np.where(exists, in_phase[np.maximum(slots, 0)], np.nan)
    last = values.groupby(panel.owners).ffill().to_numpy()[origins - 1, None]
    return np.where(np.isnan(seasonal), last, seasonal)


def scores(forecasts: Forecasts, season: int) -> pd.DataFrame:
    """A row for each measure, with columns `model` and `baseline`, the seasonal naive forecast."""
    panel, origins, truth = forecasts.panel, forecasts.origins, forecasts.truth
    both = {"model": forecasts.median, "baseline": seasonal_naive(forecasts, season)}
    errors = pd.DataFrame({name: abs(values - truth).ravel() for name, values in both.items()})
    measures = {"mae": errors.mean(), "rmse": (errors**2).mean() ** 0.5}

    # Each series's errors over those of a seasonal step in its history before the first origin.
    firsts = pd.Series(origins).groupby(panel.owners[origins]).min()
    is_history = np.arange(len(panel.owners)) < firsts.reindex(panel.owners).to_numpy()
    steps = pd.Series(panel.values).groupby(panel.owners).diff(season).abs().where(is_history)
    usual = steps.groupby(panel.owners).mean()
    by_series = errors.groupby(np.repeat(panel.owners[origins], panel.room)).mean()
    measures["mase"] = by_series.div(usual[usual > 0], axis="index").mean()
    table = pd.DataFrame(measures).T.dropna().rename_axis("measure")
    table.attrs["forecasts"] = len(origins)
    return table
