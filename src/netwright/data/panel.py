"""The series of a long table, each laid out on the grid of its steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.clock import Clock
from netwright.data.columns import Number, level_text
from netwright.data.names import find_name
from netwright.data.roles import Roles, select
from netwright.data.times import as_times, in_time_order, is_day_first, show_time, times_of_day

LARGEST_VALUE = 1e30
MOST_STEPS_PER_ROW, SPARE_STEPS = 100, 10_000  # sparser than this, a time is a slip
LEAST_INTERVALS_TO_JUDGE = 8

type Slots = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Panel:
    """Series end to end, with a slot for each step from a series's first row to its last.

    `room` further slots follow each series, for its future.
    """

    roles: Roles
    clock: Clock
    keys: pd.DataFrame  # a row for each series, in order
    references: pd.Index  # each series's last time, from which its others are counted
    lengths: Slots
    room: int
    rows: pd.DataFrame  # indexed by their places in the table
    slots: Slots  # of the rows

    @staticmethod
    def read(frame: pd.DataFrame, roles: Roles, room: int, clock: Clock | None = None) -> Panel:
        """The series in `frame`, on the clock given or else on their own."""
        rows = select(frame, roles.columns)
        rows[roles.target] = _target(roles.target, rows[roles.target])
        keys, owners = _series(rows, roles)
        times = _times(rows, roles, owners, clock)
        order = _in_order(rows, roles, keys, owners, times)
        rows, owners, times = rows.iloc[order], owners[order], times[order]
        follows = np.diff(owners, prepend=-1) == 0
        if clock is None:
            dayfirst = (
                is_day_first(frame[find_name(roles.time, frame.columns)]) if roles.time else None
            )
            clock = replace(Clock.learn(times, follows), dayfirst=dayfirst)
        clock = clock.anchored(times)

        lasts = np.flatnonzero(np.append(~follows[1:], True))
        steps, is_off = clock.count_steps(times, times[lasts][owners])
        lengths = 1 - steps[~follows]
        slots = np.cumsum(lengths + room)[owners] - room - 1 + steps
        panel = Panel(roles, clock, keys, times[lasts], lengths, room, rows, slots)
        panel._check_grid(times, owners, follows, is_off)
        return panel

    @cached_property
    def starts(self) -> Slots:
        """Each series's first slot."""
        return np.cumsum(self.lengths + self.room) - self.lengths - self.room

    @cached_property
    def ends(self) -> Slots:
        """The slot after each series's last row."""
        return self.starts + self.lengths

    @cached_property
    def owners(self) -> Slots:
        """Each slot's series."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths + self.room)

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The target in each slot, or NaN."""
        values = np.full(len(self.owners), np.nan)
        values[self.slots] = self.rows[self.roles.target]
        return values

    def ends_after(self, slots: Slots) -> Slots:
        """For each series, the slot after the last of these, or its first if it has none."""
        ends = self.starts.copy()
        np.maximum.at(ends, self.owners[slots], slots + 1)
        return ends

    def times(self, slots: Slots) -> pd.Index:
        """The times of these slots."""
        owners = self.owners[slots]
        return self.clock.advance(self.references[owners], slots - self.ends[owners] + 1)

    def labels(self, slots: Slots) -> pd.DataFrame:
        """The series and time columns of these slots."""
        keys = self.keys.iloc[self.owners[slots]].reset_index(drop=True)
        return keys.assign(**{self.roles.time_name: self.times(slots)})

    def name(self, series: Any) -> str:
        """A series, for a message."""
        return _name(self.keys, series)

    def locate_future(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Slots]:
        """The rows of `frame` that lie in the room after a series, which they must fill."""
        rows = select(frame, self.roles.future_columns)
        owners = pd.Index(key_texts(self.keys)).get_indexer(key_texts(rows[list(self.keys)]))
        rows, owners = rows[owners >= 0], owners[owners >= 0]
        slots = np.empty(0, np.intp)
        if len(rows):
            times = _times(rows, self.roles, owners, self.clock)
            order = _in_order(rows, self.roles, self.keys, owners, times)
            owners, times = owners[order], times[order]
            # Rows that are merely in order count from 0 in the future's table too.
            since = self.references[owners] if self.roles.time else pd.Index([-1])
            steps, is_off = self.clock.count_steps(times, since)
            wanted = (steps > 0) & (steps <= self.room) & ~is_off
            rows, slots = rows.iloc[order[wanted]], (self.ends[owners] - 1 + steps)[wanted]
        absent = np.setdiff1d(self.ends[:, None] + np.arange(self.room), slots)
        if self.clock.unit == "business day" and len(
            rows
        ):  # a holiday has no row, but later days do
            reached = pd.Series(steps).groupby(owners).max().reindex(range(len(self.ends)))
            absent = absent[~(reached.to_numpy() >= self.room)[self.owners[absent]]]
        if len(absent):
            raise ValueError(
                f"The future has no row for {self.name(self.owners[absent[0]])} at "
                f"{show_time(self.times(absent[:1])[0])}. A forecast starts after the history's "
                "last row, even if its target is empty."
            )
        return rows, slots

    def _check_grid(self, times: pd.Index, owners: Slots, follows: Any, is_off: Any) -> None:
        intervals = np.diff(self.slots, prepend=-1)
        step = f"steps of {self.clock.describe()}"
        if len(odd := np.flatnonzero(is_off | (intervals == 0))):
            raise ValueError(
                f"Row {self.rows.index[odd[0]] + 1} is at {show_time(times[odd[0]])}, which does "
                f"not fit {self.name(owners[odd[0]])} in {step}."
            )
        if self.lengths.sum() > MOST_STEPS_PER_ROW * len(times) + SPARE_STEPS:
            widest = np.argmax(intervals * follows)
            raise ValueError(
                f"In {step}, {self.name(owners[widest])} has a gap of {intervals[widest]:,} before "
                f"row {self.rows.index[widest] + 1}, at {show_time(times[widest])}. Correct it."
            )
        if follows.sum() >= LEAST_INTERVALS_TO_JUDGE and intervals[follows].min() > 1:
            raise ValueError(f"The model forecasts in {step}, and no two rows are that close.")
        own = pd.Series(intervals[follows]).groupby(owners[follows]).agg(["min", "max", "size"])
        is_even = (own["max"] < 1.2 * own["min"]) & (own["size"] >= LEAST_INTERVALS_TO_JUDGE)
        for series in own.index[is_even & (own["min"] > 1)]:
            raise ValueError(f"The other series have {step}, and {self.name(series)} longer ones.")


def key_texts(keys: pd.DataFrame) -> list[str]:
    """Each row's key as text that is the same in any dtype."""
    columns = [map(level_text, keys[name].tolist()) for name in keys]
    return ["\t".join(key) for key in zip(*columns, strict=True)] if columns else [""] * len(keys)


def _target(name: str, values: pd.Series) -> NDArray[np.float64]:
    if values.dtype.kind == "M":
        raise ValueError(f"The target {name!r} holds dates, not numbers.")
    numbers = Number(name).numbers(values)[:, 0]
    if len(huge := np.flatnonzero(abs(numbers) > LARGEST_VALUE)):
        raise ValueError(
            f"Column {name!r} holds {numbers[huge[0]]:g} in row {huge[0] + 1}; make it a gap or a "
            f"number within {LARGEST_VALUE:g}."
        )
    return numbers


def _series(rows: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, Slots]:
    """The distinct keys in order, and each row's place among them."""
    keys = rows[list(roles.series)]
    if not roles.series:
        return keys[:1], np.zeros(len(rows), np.intp)
    if len(gaps := np.argwhere(keys.isna())):
        raise ValueError(f"Column {roles.series[gaps[0, 1]]!r} is empty in row {gaps[0, 0] + 1}.")
    owners = keys.groupby(list(roles.series), observed=True).ngroup().to_numpy()
    return keys.iloc[np.unique(owners, return_index=True)[1]], owners


def _times(rows: pd.DataFrame, roles: Roles, owners: Slots, clock: Clock | None) -> pd.Index:
    if roles.time is None:
        return pd.Index(pd.Series(owners).groupby(owners).cumcount())
    times = as_times(roles.time, rows[roles.time], clock.dayfirst if clock else None)
    if roles.time_of_day:
        if not isinstance(times, pd.DatetimeIndex):
            raise ValueError(f"Column {roles.time!r} must hold dates, to go with a time of day.")
        times = times.normalize() + times_of_day(roles.time_of_day, rows[roles.time_of_day])
    return times if clock is None else clock.adopt(times)


def _in_order(
    rows: pd.DataFrame, roles: Roles, keys: pd.DataFrame, owners: Slots, times: pd.Index
) -> Slots:
    hint = "" if roles.series else " (if there are several, name their column as series)"
    values = rows.drop(columns=roles.time_columns)
    return in_time_order(values, owners, times, lambda row: _name(keys, owners[row]) + hint)


def _name(keys: pd.DataFrame, series: Any) -> str:
    key = keys.iloc[[series]].to_dict("records")
    return f"series {', '.join(map(repr, key[0].values()))}" if len(keys.columns) else "the series"
