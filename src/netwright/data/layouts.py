"""The ways in which a table holds sequences: long, wide, or as a column of text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from netwright.data.clock import Clock
from netwright.data.columns import Number, holds_numbers
from netwright.data.kinds import names_an_identifier
from netwright.data.names import find_name, match_names
from netwright.data.panel import MOST_STEPS_PER_ROW, SPARE_STEPS
from netwright.data.roles import select
from netwright.data.sequences import Texts
from netwright.data.times import as_times, in_time_order
from netwright.training.ragged import Ragged

LEAST_SHARE_REGULAR = 0.5  # of the intervals; with fewer of one step, the times only give an order
TEXT_LEAD = 3  # how much longer than any other a column must be to be taken for the text
_TIME_NAMES = {"t", "time", "timestamp", "date", "datetime", "step"}


@dataclass(frozen=True)
class TextLayout:
    """A row for each text."""

    column: str

    @staticmethod
    def learn(cells: pd.DataFrame) -> "TextLayout":
        """The column that is by far the longest."""
        sizes = pd.Series({name: cells[name].str.len().sum() for name in cells}).nlargest(2)
        if sizes.empty:
            raise ValueError("There is no column of text beside the target.")
        if len(sizes) > 1 and sizes.iloc[0] < TEXT_LEAD * sizes.iloc[1]:
            choices = " or ".join(map(repr, sizes.index))
            raise ValueError(f"Say with --text which column holds the text: {choices}.")
        return TextLayout(sizes.index[0])

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those of a table's columns that hold the sequences."""
        return [find_name(self.column, names)]

    def read(self, cells: pd.DataFrame) -> Texts:
        """The texts, as typed."""
        return select(cells, [self.column])[self.column].fillna("").to_numpy(object)


@dataclass(frozen=True)
class WideLayout:
    """A row for each sequence, and a column for each step of each channel."""

    channels: tuple[tuple[str, ...], ...]

    @staticmethod
    def learn(table: pd.DataFrame) -> "WideLayout":
        """Numbered columns such as x1, x2, y1, y2 are channels. Otherwise all are steps of one."""
        by_stem = defaultdict(list)
        for name in table:
            by_stem[_stem(name)].append(name)
        numbered = [tuple(names) for names in by_stem.values() if len(names) > 1]
        steps = {name for names in numbered for name in names}
        for name in table:
            if name not in steps and names_an_identifier(name) and table[name].duplicated().any():
                raise ValueError(
                    f"Column {name!r} repeats. If a sequence takes several rows, say --id {name}; "
                    "if not, drop the column."
                )
        if 2 * len(steps) > table.shape[1] and len(set(map(len, numbered))) == 1:
            return WideLayout(tuple(numbered))
        names = [n for n in table if holds_numbers(table[n]) and not names_an_identifier(n)]
        if not names:
            raise ValueError("No column holds numbers. For sequences of words, use fit text.")
        return WideLayout((tuple(names),))

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those of a table's columns that hold the sequences."""
        return [name for channel in self._locate(names) for name in channel]

    def _locate(self, names: Sequence[str]) -> list[list[str]]:
        """Each channel's columns in a table, whose numbered ones may end sooner or go on."""
        channels = []
        for own in self.channels:
            found = match_names(own, names)
            stems = set(map(_stem, own))
            n_needed = max(1, len(found)) if len(stems) == 1 else len(own)
            if absent := [name for name in own[:n_needed] if name not in found]:
                raise ValueError(f"There is no column {absent[0]!r}.")
            later = [n for n in names if {_stem(n)} == stems and n not in found.values()]
            channels.append([*found.values(), *later])
        return channels

    def read(self, table: pd.DataFrame) -> Ragged:
        """The sequences. Empty cells at a row's end make it a shorter one."""
        channels = self._locate(table.columns)
        steps = np.full((len(table), max(map(len, channels)), len(channels)), np.nan)
        for place, names in enumerate(channels):
            steps[:, : len(names), place] = _numbers(table, names)
        return Ragged.end_to_end(steps.reshape(-1, len(channels)), [steps.shape[1]] * len(table))


@dataclass(frozen=True)
class LongLayout:
    """A row for each step and a column for each channel. Sequences keep the table's order."""

    id: str
    time: str | None
    channels: tuple[str, ...]
    clock: Clock | None = None  # if the times are regular, so that a skipped one is a gap

    @staticmethod
    def learn(table: pd.DataFrame, id: str, time: str | None) -> "LongLayout":
        """The columns of numbers are channels. One of dates, or named as the time, is the time."""
        others = [name for name in table if name != id]
        if time is None:
            times = [n for n in others if table[n].dtype.kind == "M" or n.lower() in _TIME_NAMES]
            if len(times) > 1:
                raise ValueError(
                    f"Say with --time which is the time: {times[0]!r} or {times[1]!r}."
                )
            time = times[0] if times else None
        channels = tuple(name for name in others if name != time and holds_numbers(table[name]))
        channels = tuple(name for name in channels if not names_an_identifier(name))
        if not channels:
            raise ValueError("No column of numbers is left to serve as a channel.")
        layout = LongLayout(id, time, channels)
        return replace(layout, clock=_regular_clock(*layout._sorted(table)[1:])) if time else layout

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those of a table's columns that hold the sequences."""
        return [find_name(name, names) for name in (self.id, self.time, *self.channels) if name]

    def owners(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's sequence."""
        ids = select(table, [self.id])[self.id]
        if ids.hasnans:
            raise ValueError(f"Column {self.id!r} is empty in row {ids.isna().argmax() + 1}.")
        return pd.factorize(ids)[0]

    def read(self, table: pd.DataFrame) -> Ragged:
        """The sequences."""
        rows, owners, times = self._sorted(table)
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        places = np.arange(len(owners)) - firsts[owners]
        if self.clock is not None:
            times = self.clock.adopt(times)
            places, is_off = self.clock.count_steps(times, times[firsts][owners])
            if is_off.any():
                raise ValueError(
                    f"Row {rows.index[is_off.argmax()] + 1} does not fit the steps of "
                    f"{self.clock.describe()} that the model was fitted on."
                )
        lengths = np.maximum.reduceat(places, firsts) + 1
        if lengths.sum() > MOST_STEPS_PER_ROW * len(rows) + SPARE_STEPS:
            row = rows.index[np.diff(places, prepend=0).argmax()]
            raise ValueError(
                f"Row {row + 1} lies far from its sequence's others; correct its time."
            )
        sequences = Ragged.end_to_end(
            np.full((lengths.sum(), rows.shape[1]), np.nan), lengths, self.channels
        )
        sequences.steps[sequences.starts[owners] + places] = rows
        return sequences

    def _sorted(self, table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, pd.Index]:
        """The channels by sequence and time, a copied row counting once."""
        owners, times = self.owners(table), pd.RangeIndex(len(table))
        if self.time is not None:
            times = as_times(self.time, select(table, [self.time])[self.time])
        rows = pd.DataFrame(_numbers(select(table, self.channels), self.channels))
        ids = select(table, [self.id])[self.id].to_numpy()
        order = in_time_order(rows, owners, times, lambda row: f"sequence {ids[row]!r}")
        return rows.iloc[order], owners[order], times[order]


Layout = TextLayout | WideLayout | LongLayout


def _regular_clock(owners: np.ndarray, times: pd.Index) -> Clock | None:
    follows = np.diff(owners, prepend=-1) == 0
    try:
        clock = Clock.learn(times, follows)
    except ValueError:
        return None
    steps, is_off = clock.count_steps(times[follows], times[np.flatnonzero(follows) - 1])
    return clock if not is_off.any() and np.mean(steps == 1) >= LEAST_SHARE_REGULAR else None


def _numbers(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    return np.hstack([Number(name).numbers(table[name]) for name in names])


def _stem(name: str) -> str:
    """What a numbered column's name shares with those of the other steps."""
    return re.sub(r"[-+]?\d+(\.\d+)?(?=\D*$)", "#", name.casefold())
