"""The ways in which a table holds sequences: as a column of text, long, or wide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from netwright.data.cells import check_for_stray_words
from netwright.data.clock import Clock
from netwright.data.columns import as_numbers, holds_numbers
from netwright.data.kinds import names_a_time, names_an_identifier
from netwright.data.names import find_name
from netwright.data.roles import select
from netwright.data.sequences import Texts
from netwright.data.times import as_times, in_time_order
from netwright.data.wide import WideLayout
from netwright.training.ragged import Ragged

LEAST_SHARE_REGULAR = 0.5  # of the intervals; with fewer of one step, the times only give an order
TEXT_LEAD = 3  # how much longer than any other a column must be to be taken for the text
LONGEST_PAUSE = 100  # steps; a longer one tells a network no more


@dataclass(frozen=True)
class TextLayout:
    """A row for each text."""

    column: str

    @staticmethod
    def learn(cells: pd.DataFrame) -> TextLayout:
        """The column that is by far the longest."""
        sizes = pd.Series(
            {name: cells[name].astype(str).str.len().sum() for name in cells}
        ).nlargest(2)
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
        return select(cells, [self.column])[self.column].astype(str).fillna("").to_numpy(object)


@dataclass(frozen=True)
class LongLayout:
    """A row for each step and a column for each channel. Sequences keep the table's order."""

    id: str
    time: str | None
    channels: tuple[str, ...]
    clock: Clock | None = None  # if the times are regular, so that a skipped one is a gap

    @staticmethod
    def learn(table: pd.DataFrame, id: str, time: str | None) -> LongLayout:
        """The columns of numbers are channels. One of dates, or named as the time, is the time."""
        others = [name for name in table if name != id]
        if time is None:
            times = [n for n in others if table[n].dtype.kind == "M" or names_a_time(n)]
            if len(times) > 1:
                raise ValueError(
                    f"Say with --time which is the time: {times[0]!r} or {times[1]!r}."
                )
            time = times[0] if times else None
        owners = pd.factorize(table[id])[0]
        channels = tuple(n for n in others if n != time and _is_channel(n, table[n], owners))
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
        intervals = np.ones(len(owners), np.intp)
        if self.clock is not None:
            times = self.clock.adopt(times)
            intervals[1:] = self.clock.count_steps(times[1:], times[:-1])[0].clip(1, LONGEST_PAUSE)
        places = np.cumsum(intervals)
        places -= places[firsts][owners]
        lengths = np.maximum.reduceat(places, firsts) + 1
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
        rows = pd.DataFrame(as_numbers(select(table, self.channels), self.channels))
        ids = select(table, [self.id])[self.id].to_numpy()
        order = in_time_order(rows, owners, times, lambda row: f"sequence {ids[row]!r}")
        return rows.iloc[order], owners[order], times[order]


type Layout = TextLayout | WideLayout | LongLayout


def _is_channel(name: str, values: pd.Series, owners: np.ndarray) -> bool:
    """Numbers or flags, unless they only number the sequences."""
    if not holds_numbers(values):
        check_for_stray_words(name, values.astype(str))
        return bool(values.dropna().astype(str).str.lower().isin(("true", "false")).all())
    numbers_them = np.array_equal(pd.factorize(values)[0], owners) and (values % 1 == 0).all()
    return not (numbers_them or names_an_identifier(name))


def _regular_clock(owners: np.ndarray, times: pd.Index) -> Clock | None:
    follows = np.diff(owners, prepend=-1) == 0
    try:
        clock = Clock.learn(times, follows)
    except ValueError:
        return None
    steps, is_off = clock.count_steps(times[follows], times[np.flatnonzero(follows) - 1])
    return clock if not is_off.any() and np.mean(steps == 1) >= LEAST_SHARE_REGULAR else None
