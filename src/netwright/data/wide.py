"""A table with a row for each sequence, and a column for each step of each channel."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netwright.data.cells import check_for_stray_words
from netwright.data.columns import as_numbers, holds_numbers
from netwright.data.kinds import names_an_identifier
from netwright.data.names import match_names
from netwright.training.ragged import Ragged

_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE_OR_TIME = re.compile(
    rf"(?i)\d+[-/:]\d|\d+\.\d+\.\d|\d{{4}}\W?[qmw]\d|q\d\W\d|(?:{_MONTHS})[a-z]*\W+\d"
)


@dataclass(frozen=True)
class WideLayout:
    """Each channel's columns in order of time."""

    channels: tuple[tuple[str, ...], ...]
    number_place: int | None = None  # which number in a name counts the steps, if they may go on
    left_out: tuple[str, ...] = ()  # the training table's other columns, which are never steps

    @staticmethod
    def learn(table: pd.DataFrame, all_names: Sequence[str]) -> WideLayout:
        """Columns named by date or time are steps; so are numbered ones, x1 and y1 in two channels.

        If there are neither, every column of numbers is a step.
        """
        channels, place = _named_steps(list(table))
        steps = {name for names in channels for name in names}
        for name in table:
            if name not in steps and names_an_identifier(name) and table[name].duplicated().any():
                raise ValueError(
                    f"Column {name!r} repeats. If a sequence takes several rows, say --id {name}; "
                    "if not, drop the column."
                )
        if 2 * len(steps) <= table.shape[1]:
            names = [name for name in table if not names_an_identifier(name)]
            for name in (name for name in names if table[name].dtype.kind == "O"):
                check_for_stray_words(name, table[name].astype(str))  # or a step would be lost
            names = [name for name in names if holds_numbers(table[name])]
            if not names:
                raise ValueError("No column holds numbers. For sequences of words, use fit text.")
            channels, place, steps = [names], None, set(names)
        left_out = tuple(name for name in all_names if name not in steps)
        return WideLayout(tuple(map(tuple, channels)), place, left_out)

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those of a table's columns that hold the sequences."""
        return [name for channel in self._locate(names) for name in channel]

    def read(self, table: pd.DataFrame) -> Ragged:
        """The sequences. Empty cells at a row's end make it a shorter one."""
        channels = self._locate(table.columns)
        steps = np.full((len(table), max(map(len, channels)), len(channels)), np.nan)
        for place, names in enumerate(channels):
            steps[:, : len(names), place] = as_numbers(table, names)
        return Ragged.end_to_end(steps.reshape(-1, len(channels)), [steps.shape[1]] * len(table))

    def _locate(self, names: Sequence[str]) -> list[list[str]]:
        """Each channel's columns in a table, where numbered ones may end sooner or go on."""
        channels = []
        for own in self.channels:
            found = match_names(own, names)
            n_needed = len(own) if self.number_place is None else max(1, len(found))
            if absent := [name for name in own[:n_needed] if name not in found]:
                raise ValueError(f"There is no column {absent[0]!r}.")
            channels.append([*found.values(), *self._following(own[-1], names)])
        return channels

    def _following(self, last: str, names: Sequence[str]) -> list[str]:
        """The columns numbered on from `last`, up to any that training left out."""
        if self.number_place is None:
            return []
        stem, number = _split(last, self.number_place)
        parts = {name: _split(name, self.number_place) for name in names}
        later = sorted((n, name) for name, (s, n) in parts.items() if s == stem and n > number)
        left_out = (_split(name, self.number_place) for name in self.left_out)
        stop = min((n for s, n in left_out if s == stem and n > number), default=np.inf)
        return [name for n, name in later if n < stop]


def _named_steps(names: list[str]) -> tuple[list[list[str]], int | None]:
    """The channels that the names show, and which of their numbers counts upwards, if one does."""
    dated = [name for name in names if _DATE_OR_TIME.match(name)]
    if 2 * len(dated) > len(names):
        return [dated], None
    place = max((-1, 0), key=lambda place: max(map(len, _by_stem(names, place)), default=0))
    groups = _by_stem(names, place)
    longest = max(map(len, groups), default=0)
    groups = [group for group in groups if len(group) > max(1, longest / 2)]
    in_order = [sorted(group, key=lambda name: _split(name, place)[1]) for group in groups]
    counts_down = all(group == up[::-1] for group, up in zip(groups, in_order, strict=True))
    return (groups, None) if counts_down else (in_order, place)  # as lag3, lag2, lag1 do


def _by_stem(names: list[str], place: int) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[_split(name, place)[0]].append(name)
    return list(groups.values())


def _split(name: str, place: int) -> tuple[str, float]:
    """A name without its first or last number, and that number."""
    if not (numbers := list(_NUMBER.finditer(name))):
        return name, 0
    found = numbers[place]
    return f"{name[: found.start()]}#{name[found.end() :]}".casefold(), float(found[0])
