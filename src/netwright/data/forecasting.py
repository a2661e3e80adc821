"""A panel of series as the windows that a forecasting network takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.clock import Clock
from netwright.data.columns import Category, LeftOut, Words
from netwright.data.kinds import learn_column
from netwright.data.panel import Panel, Slots
from netwright.data.roles import Roles
from netwright.data.scaling import Scaler, in_float32
from netwright.data.schema import Schema
from netwright.data.times import CYCLES, calendar_features
from netwright.nn.forecasting import Covariates, ForecastInputs
from netwright.training import Windows

# A flat window's scale is at least these shares of the series's mean step so far, and of its size.
LEAST_SCALE_OF_STEPS, LEAST_SCALE_OF_SIZE = 0.1, 1e-13


@dataclass(frozen=True, eq=False)
class CovariateEncoding:
    """Some columns as numbers, a flag for each that had gaps, and codes into one embedding."""

    schema: Schema
    scaler: Scaler | None
    with_gaps: NDArray[np.intp]

    @staticmethod
    def learn(rows: pd.DataFrame, names: Sequence[str], *, scale: bool) -> "CovariateEncoding":
        """The encoding of these columns. Any that holds neither numbers nor dates is a category."""
        columns = [learn_column(name, rows[name], spot_row_numbers=False) for name in names]
        columns = [
            Category.learn(c.name, rows[c.name]) if isinstance(c, LeftOut | Words) else c
            for c in columns
        ]
        schema = Schema(tuple(columns), named=True, is_sparse=False)
        raw = schema.read(rows)
        return CovariateEncoding(
            schema, Scaler.learn(raw.numbers) if scale else None, raw.with_gaps
        )

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers for a row, and the distinct codes."""
        return self.schema.n_numbers + len(self.with_gaps), sum(n + 1 for n in self.schema.n_levels)

    def __call__(self, rows: pd.DataFrame) -> Covariates:
        raw = self.schema.read(rows)
        numbers = (
            self.scaler(raw.numbers) if self.scaler else in_float32(np.nan_to_num(raw.numbers))
        )
        firsts = np.cumsum([0, *(n + 1 for n in self.schema.n_levels)], dtype=np.int32)[:-1]
        return Covariates(
            np.hstack([numbers, np.isnan(raw.numbers[:, self.with_gaps])]), raw.codes + firsts
        )


@dataclass(frozen=True, eq=False)
class ForecastEncoding:
    """All that was learned about the training table."""

    roles: Roles
    clock: Clock
    season: int
    cycles: tuple[str, ...]  # of the calendar
    static: CovariateEncoding
    past: CovariateEncoding
    known_future: CovariateEncoding
    scales: bool

    @staticmethod
    def learn(
        panel: Panel, cuts: Slots, season: int, *, calendar: bool, scale: bool
    ) -> "ForecastEncoding":
        """The encoding of each series's rows before its cut."""
        rows = panel.rows.iloc[np.flatnonzero(panel.slots < cuts[panel.owners[panel.slots]])]
        roles, duration = panel.roles, panel.clock.duration
        cycles: tuple[str, ...] = ()
        if calendar and duration is not None:
            # A cycle that is seen less than twice could only be learned by heart.
            span = duration * int((cuts - panel.starts).max())
            cycles = tuple(name for name, (n, _) in CYCLES.items() if 2 * duration <= n <= span / 2)
        groups = (roles.static, roles.past, roles.known_future)
        static, past, known = (CovariateEncoding.learn(rows, g, scale=scale) for g in groups)
        return ForecastEncoding(roles, panel.clock, season, cycles, static, past, known, scale)

    @property
    def sizes(self) -> list[tuple[int, int]]:
        """The sizes of the static, the past and the known covariates, the calendar among those."""
        n_numbers, n_codes = self.known_future.sizes
        n_waves = sum(2 * CYCLES[name][1] for name in self.cycles)
        return [self.static.sizes, self.past.sizes, (n_numbers + n_waves, n_codes)]


class EncodedPanel:
    """A panel's arrays, from which windows are cut as they are needed."""

    def __init__(
        self, encoding: ForecastEncoding, panel: Panel, future: pd.DataFrame | None = None
    ) -> None:
        self.panel = panel
        by_series = pd.Series(panel.values).groupby(panel.owners)
        # Counted from each series's first value, so that float32 still resolves a level of 1e9.
        self.offsets = by_series.first().fillna(0).to_numpy() * encoding.scales
        self.values = (panel.values - self.offsets[panel.owners]).astype(np.float32)
        self._least_scales = _least_scales(panel, self.offsets)

        self._static = encoding.static(_static_rows(panel))
        self._past = _on_grid(panel, encoding.past, panel.rows, panel.slots)
        rows, slots = panel.rows, panel.slots
        if future is not None:
            later_rows, later_slots = panel.locate_future(future)
            rows = pd.concat([rows[list(later_rows)], later_rows])
            slots = np.concatenate([slots, later_slots])
        self._known = _on_grid(panel, encoding.known_future, rows, slots)
        if encoding.cycles:
            waves = calendar_features(panel.times(np.arange(len(panel.owners))), encoding.cycles)
            self._known = self._known._replace(numbers=np.hstack([self._known.numbers, waves]))

    def inputs(self, origins: Slots, lookback: int) -> ForecastInputs:
        """What is known before each of these slots."""
        owners, starts = self.panel.owners[origins], origins - lookback
        return ForecastInputs(
            values=Windows(self.values, starts, lookback),
            age=np.minimum(origins - self.panel.starts[owners], lookback).astype(np.int32),
            offset=self.offsets[owners].astype(np.float32),
            least_scale=self._least_scales[origins - 1],
            static=Covariates(*(part[owners] for part in self._static)),
            past=Covariates(*(Windows(part, starts, lookback) for part in self._past)),
            known=Covariates(
                *(Windows(part, starts, lookback + self.panel.room) for part in self._known)
            ),
        )

    def has_history(self, origins: Slots, lookback: int) -> NDArray[np.bool_]:
        """Whether the window before each of these slots holds any value."""
        firsts = np.maximum(origins - lookback, self.panel.starts[self.panel.owners[origins]])
        return self.count_values(firsts, origins) > 0

    def count_values(self, starts: Slots, ends: Slots) -> Slots:
        """The values in each of these stretches of slots."""
        return self._n_before[ends] - self._n_before[starts]

    @cached_property
    def _n_before(self) -> Slots:
        return np.append(0, np.isfinite(self.values).cumsum())


def _least_scales(panel: Panel, offsets: NDArray[np.float64]) -> NDArray[np.float32]:
    """For each slot, from the values up to it alone."""
    filled = pd.Series(panel.values).groupby(panel.owners).ffill()
    travelled = filled.groupby(panel.owners).diff().abs().fillna(0).groupby(panel.owners).cumsum()
    mean_step = travelled.to_numpy() / (1 + np.arange(len(filled)) - panel.starts[panel.owners])
    size = LEAST_SCALE_OF_SIZE * abs(offsets[panel.owners])
    return (LEAST_SCALE_OF_STEPS * mean_step + size + 1e-30).astype(np.float32)


def _static_rows(panel: Panel) -> pd.DataFrame:
    by_series = panel.rows[list(panel.roles.static)].groupby(panel.owners[panel.slots])
    if len(varying := np.argwhere(by_series.nunique() > 1)):
        series, column = varying[0]
        raise ValueError(
            f"The static column {panel.roles.static[column]!r} changes within {panel.name(series)}."
        )
    return by_series.first()


def _on_grid(
    panel: Panel, encoding: CovariateEncoding, rows: pd.DataFrame, slots: Slots
) -> Covariates:
    """The rows' covariates in their slots. A slot with no row has those of the one before."""
    latest = np.zeros(len(panel.owners), np.intp)
    latest[slots] = slots
    row_in: Any = np.zeros(len(panel.owners), np.intp)
    row_in[slots] = np.arange(len(slots))
    return Covariates(*(part[row_in[np.maximum.accumulate(latest)]] for part in encoding(rows)))
