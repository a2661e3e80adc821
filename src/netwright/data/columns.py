"""The kinds of column: what each learns from the training table, and the numbers that it gives."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from sklearn.feature_extraction.text import CountVectorizer

from netwright.data.cells import (
    MISSING_MARKS,
    Conventions,
    DateSpelling,
    NumberSpelling,
    Spelling,
    choose_spelling,
    composed,
    parse_column,
    spellings_like,
    stripped,
)
from netwright.data.names import folded

FEW_LEVELS = 32  # up to here every level is kept; past it, rare ones are pooled
LEAST_LEVEL_COUNT = 3
MOST_LEVELS = 10_000
MOST_WORDS = 256
LEAST_WORD_COUNT = 5
ROWS_PER_WORD = 25

EPOCH, YEAR = pd.Timestamp("2000-01-01"), pd.Timedelta(days=365.25)

_WORD = r"\w+"
_DATE_PARTS: dict[str, Callable[[pd.DatetimeIndex], Any]] = {
    "trend": lambda dates: (dates - EPOCH) / YEAR,
    "day of year": lambda dates: dates.day_of_year,
    "day of month": lambda dates: dates.day,
    "weekday": lambda dates: dates.day_of_week,
    "time of day": lambda dates: dates.hour + dates.minute / 60,
}
_NUMBER_TYPES = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATE_TYPES = {"datetime64", "datetime", "date", "period"}


@dataclass(frozen=True)
class Number:
    """Numbers, booleans or durations."""

    name: str
    spelling: NumberSpelling | None = None  # if they came as text

    def numbers(self, values: pd.Series) -> NDArray[np.float64]:
        """(rows, 1), with NaN for gaps."""
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        elif not holds_numbers(values):
            text = as_text(values)
            text = text.mask(text.str.lower() == "true", "1").mask(text.str.lower() == "false", "0")
            values = _parse_text(self.name, text, self.spelling or NumberSpelling("."))
        return values.to_numpy(np.float64, na_value=np.nan)[:, None]

    def describe(self) -> tuple[str, str]:
        """The kind, and what is made of it."""
        return "number", ""


@dataclass(frozen=True)
class Date:
    """Dates and times, as the parts of them that varied in training. Zones become UTC."""

    name: str
    parts: tuple[str, ...]
    spelling: DateSpelling | None = None  # if they came as text

    @staticmethod
    def learn(name: str, values: pd.Series, spelling: DateSpelling | None) -> Date:
        """The column, without the parts that never change or that only repeat the trend."""
        numbers = pd.DataFrame(Date(name, tuple(_DATE_PARTS), spelling).numbers(values))
        distinct = dict(zip(_DATE_PARTS, numbers.nunique(), strict=True))
        repeating = [part for part, count in distinct.items() if 1 < count < distinct["trend"]]
        return Date(name, ("trend", *repeating), spelling)

    def numbers(self, values: pd.Series) -> NDArray[np.float64]:
        """(rows, parts), with NaN for gaps."""
        if isinstance(values.dtype, pd.PeriodDtype):
            values = values.dt.to_timestamp()
        elif not holds_dates(values):
            spelling = self.spelling or DateSpelling("ISO8601")
            values = _parse_text(self.name, as_text(values), spelling)
        dates = pd.DatetimeIndex(pd.to_datetime(values, utc=True)).tz_localize(None)
        return np.column_stack([np.asarray(_DATE_PARTS[part](dates), float) for part in self.parts])

    def describe(self) -> tuple[str, str]:
        """The kind, and what is made of it."""
        return "date", ", ".join(self.parts)


@dataclass(frozen=True)
class Words:
    """Free text, as whether each of its commonest words occurs."""

    name: str
    words: tuple[str, ...]

    @staticmethod
    def learn(name: str, text: pd.Series) -> Words | LeftOut:
        """The column, with no more words than the rows can tell apart."""
        counts = text.dropna().str.lower().map(lambda cell: sorted(set(re.findall(_WORD, cell))))
        counts = counts.explode().value_counts()
        common = counts[(counts >= LEAST_WORD_COUNT) & (counts < len(text))]
        words = tuple(common.index[: min(MOST_WORDS, len(text) // ROWS_PER_WORD)])
        return Words(name, words) if words else LeftOut(name, "free text with no common word")

    def numbers(self, values: pd.Series) -> NDArray[np.float64]:
        """(rows, words), of 0 and 1."""
        finder = CountVectorizer(
            vocabulary=self.words, token_pattern=_WORD, binary=True, dtype=float
        )
        return finder.transform(as_text(values).fillna("")).toarray()

    def describe(self) -> tuple[str, str]:
        """The kind, and what is made of it."""
        return "text", f"its {len(self.words)} commonest words"


@dataclass(frozen=True)
class Category:
    """Levels, numbered from 1, with "" for a gap. Rare and unseen ones share code 0."""

    name: str
    levels: tuple[str, ...]
    n_pooled: int = 0

    @staticmethod
    def learn(name: str, values: pd.Series) -> Category:
        """The column, with its levels in alphabetical order."""
        codes, levels = _factorize(values)
        counts: dict[str, int] = {}
        for level, count in zip(levels, np.bincount(codes).tolist(), strict=True):
            counts[level] = counts.get(level, 0) + count
        kept = sorted(counts)
        if len(kept) > FEW_LEVELS:
            kept = [level for level in kept if counts[level] >= LEAST_LEVEL_COUNT]
            kept = sorted(sorted(kept, key=lambda level: -counts[level])[:MOST_LEVELS])
        return Category(name, tuple(kept), len(counts) - len(kept))

    def codes(self, values: pd.Series) -> NDArray[np.int32]:
        """Each row's code. A level matches in another dtype or, failing that, letter case."""
        codes, levels = _factorize(values)
        exact, loose = self._lookups
        found = [exact.get(level) or loose.get(loosely(level), 0) for level in levels]
        return np.array(found, np.int32)[codes]

    def describe(self) -> tuple[str, str]:
        """The kind, and what is made of it."""
        pooled = f", and {self.n_pooled:,} more pooled as rare" if self.n_pooled else ""
        count = sum(map(bool, self.levels))
        return "category", f"{count:,} level{'s' * (count != 1)}{pooled}"

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], dict[str, int]]:
        exact = {level: code for code, level in enumerate(self.levels, 1)}
        gaps = dict.fromkeys(MISSING_MARKS, exact.get("", 0))
        return exact, gaps | {loosely(level): code for level, code in exact.items()}


@dataclass(frozen=True)
class LeftOut:
    """A column that the network does not see, and that later tables need not have."""

    name: str
    reason: str

    def describe(self) -> tuple[str, str]:
        """The kind, and why."""
        return "left out", self.reason


type Column = Number | Date | Words | Category | LeftOut


def as_numbers(table: pd.DataFrame, names: Sequence[str]) -> NDArray[np.float64]:
    """These columns as (rows, columns), with NaN for gaps."""
    return np.hstack([Number(name).numbers(table[name]) for name in names])


def holds_numbers(values: pd.Series) -> bool:
    """Whether the values are numbers or booleans already, as opposed to text that spells them."""
    return values.dtype.kind in "biuf" or pd.api.types.infer_dtype(values) in _NUMBER_TYPES


def holds_dates(values: pd.Series) -> bool:
    """Whether the values are dates already, as opposed to text that spells them."""
    return values.dtype.kind == "M" or pd.api.types.infer_dtype(values) in _DATE_TYPES


def as_text(values: pd.Series) -> pd.Series:
    """The values as stripped text, with NaN for gaps and empty cells."""
    return composed(stripped(values))


def loosely(level: str) -> str:
    """What a level has in common with its other spellings: 7, 7.0 and 007; Yes and yes."""
    if number := re.fullmatch(r"(-?)0*(\d+)(?:[.,](\d*?)0*)?", level):
        return f"{number[1]}{number[2]}.{number[3] or ''}"
    return folded(level)


def _parse_text(name: str, text: pd.Series, learned: Spelling) -> pd.Series:
    """Text in the spelling learned in training, unless it can only be read in another."""
    options = spellings_like(learned, text) or [learned]
    return parse_column(
        name, text, choose_spelling(name, text, options, Conventions.shown_by([learned]))
    )


def _factorize(values: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Codes for the distinct values, and those values as text that is the same in any dtype."""
    codes, distinct = values.array.factorize(use_na_sentinel=False)
    return codes, [level_text(value) for value in distinct.tolist()]


def level_text(value: Any) -> str:
    """A value as text that is the same in any dtype."""
    if isinstance(value, str):
        return normalize("NFC", value.strip())
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
