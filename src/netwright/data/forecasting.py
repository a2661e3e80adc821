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

FLAT_SCALE = 0.1  # of the series's usual step, for a window in which nothing changes
FEW_VALUES = 3  # so few equal values say nothing of how little a series changes


@dataclass(frozen=True, eq=False)
class RelativeWindows(Windows):
    """Windows of float64, each less its own offset, so that float32 resolves any level."""

    offsets: NDArray[np.float64]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def take(self, rows: Any, out: NDArray[Any] | None = None) -> NDArray[Any]:
        values = super().take(rows)
        out = np.empty(values.shape, np.float32) if out is None else out
        return np.subtract(values, self.offsets[rows][..., None], out=out)


@dataclass(frozen=True, eq=False)
class CovariateEncoding:
    """Some columns as numbers, a flag for each that had gaps, and codes into one embedding."""

    schema: Schema
    scaler: Scaler | None
    with_gaps: NDArray[np.intp]

    @staticmethod
    def learn(rows: pd.DataFrame, names: Sequence[str], *, scale: bool) -> CovariateEncoding:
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
        return len(self.schema.sources) + len(self.with_gaps), sum(
            n + 1 for n in self.schema.n_levels
        )

    def refuse_new_gaps(self, future: pd.DataFrame) -> None:
        """Raise if a number is missing that never was in training, as after a failed merge."""
        if len(new := np.setdiff1d(self.schema.read(future).with_gaps, self.with_gaps)):
            raise ValueError(f"The future lacks values of {self.schema.sources[new[0]]!r}.")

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
    stops_at_zero: bool  # the target came to rest on 0, and never went below

    @staticmethod
    def learn(
        panel: Panel, cuts: Slots, season: int, *, calendar: bool, scale: bool
    ) -> ForecastEncoding:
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
        stops = bool(rows[roles.target].min() == 0 and (rows[roles.target] == 0).sum() > 2)
        return ForecastEncoding(
            roles, panel.clock, season, cycles, static, past, known, scale, stops
        )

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
        latest = pd.Series(panel.values).groupby(panel.owners).ffill()
        self._offsets = latest.fillna(0).to_numpy() * encoding.scales
        self._flat_scales = _flat_scales(panel, latest)
        self._stops_at_zero = encoding.stops_at_zero

        self._static = encoding.static(_static_rows(panel))
        self._past = _on_grid(panel, encoding.past, panel.rows, panel.slots)
        rows, slots = panel.rows, panel.slots
        if future is not None:
            later_rows, later_slots = panel.locate_future(future)
            encoding.known_future.refuse_new_gaps(later_rows)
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
            values=RelativeWindows(self.panel.values, starts, lookback, self.offsets(origins)),
            age=np.minimum(origins - self.panel.starts[owners], lookback).astype(np.int32),
            offset=self.offsets(origins).astype(np.float32),
            flat_scale=self._flat_scales[origins - 1],
            static=Covariates(*(part[owners] for part in self._static)),
            past=Covariates(*(Windows(part, starts, lookback) for part in self._past)),
            known=Covariates(
                *(Windows(part, starts, lookback + self.panel.room) for part in self._known)
            ),
        )

    def offsets(self, origins: Slots) -> NDArray[np.float64]:
        """What the values around each of these slots are counted from: the latest before it."""
        return self._offsets[origins - 1]

    def floors(self, origins: Slots) -> NDArray[np.float64]:
        """The lowest value to expect from each of these slots on."""
        went_below = pd.Series(self.panel.values < 0).groupby(self.panel.owners).cummax().to_numpy()
        return np.where(self._stops_at_zero & ~went_below[origins - 1], 0, -np.inf)

    def has_history(self, origins: Slots, lookback: int) -> NDArray[np.bool_]:
        """Whether the window before each of these slots holds any value."""
        firsts = np.maximum(origins - lookback, self.panel.starts[self.panel.owners[origins]])
        return self.count_values(firsts, origins) > 0

    def count_values(self, starts: Slots, ends: Slots) -> Slots:
        """The values in each of these stretches of slots."""
        return self._n_before[ends] - self._n_before[starts]

    @cached_property
    def _n_before(self) -> Slots:
        return np.append(0, np.isfinite(self.panel.values).cumsum())


def _flat_scales(panel: Panel, latest: pd.Series) -> NDArray[np.float32]:
    """For each slot, from the values up to it alone. A geometric mean resists outliers."""
    steps = latest.groupby(panel.owners).diff().abs()
    terms = {
        "logs": np.log(steps.where(steps > 0, 1)),
        "steps": steps > 0,
        "values": np.isfinite(panel.values),
    }
    sums = pd.DataFrame(terms).groupby(panel.owners).cumsum()
    unchanging = latest.abs().where(sums["values"] <= FEW_VALUES, 0).fillna(0)
    usual = np.exp(sums["logs"] / sums["steps"]).fillna(unchanging)
    return (FLAT_SCALE * usual + 1e-30).to_numpy(np.float32)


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
