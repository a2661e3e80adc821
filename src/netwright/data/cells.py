"""What a column of text holds, numbers or dates, and how it spells them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd

# Gaps among numbers or dates. In a column of text only an empty cell is one: NA is a country too.
MISSING_MARKS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "?", "-", "--", ".", "***")

# A few distinct words in a column of many numbers are typing slips or codes, not categories.
MOST_STRAY_WORDS = 3
LEAST_DISTINCT_NUMBERS = 20
_SAMPLE = 200

_UNITS = "^[$€£¥] ?|[ \u00a0]?[$€£¥%]$"
_ACCOUNTANTS_MINUS = r"^\((.+)\)$|^(.+)-$"  # (12.50) or 12.50-
_SPACERS = " '\u00a0\u202f\u2019"
_CODE = r"0\d+|\d{16,}"  # 007, or more digits than a float holds: not a quantity

_ISO = "ISO8601"
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_YEARS = ("%Y", "%y")
_DAYS = (
    *(f"%d{mark}%m{mark}{year}" for mark, year in product("/-.", _YEARS)),
    *(f"%m{mark}%d{mark}{year}" for mark, year in product("/-.", _YEARS)),
    *(f"%Y{mark}%m{mark}%d" for mark in "/-."),
    *(f"%d{m}{month}{m}{year}" for m, month, year in product(" -", ("%b", "%B"), _YEARS)),
    *(f"{month}{day} %Y" for month, day in product(("%b", "%B"), (" %d,", " %d", ""))),
)
_PATTERNS = (*_DAYS, *(f"{day} {clock}" for day, clock in product(_DAYS, _CLOCKS)), *_CLOCKS)


@dataclass(frozen=True)
class NumberSpelling:
    """Numbers with this decimal mark, perhaps with marks for thousands, a currency or a percent."""

    decimal: str | None  # None where no cell has a point or a comma

    def parse(self, cells: pd.Series) -> pd.Series:
        """The numbers, with NaN where a cell holds none."""
        decimal = self.decimal or "."
        if decimal == ".":
            with suppress(ValueError):  # plain numbers, the usual case, at many times the speed
                return cells.astype("float64[pyarrow]").astype("float64")
        point, spacer = re.escape(decimal), f"[{_SPACERS}{'.,'.replace(decimal, '')}]"
        whole = rf"[1-9]\d{{0,2}}(?:{spacer}\d{{3}})+|\d+"
        number = rf"[+-]?(?:(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?|inf|infinity)"
        text = cells.str.replace("\u2212", "-").str.replace(
            _ACCOUNTANTS_MINUS, r"-\1\2", regex=True
        )
        text = text.str.replace("^-([$€£¥])", r"\1-", regex=True)
        text = text.str.replace(_UNITS, "", regex=True).str.lower()
        text = text.where(text.str.fullmatch(number))
        text = text.str.replace(spacer, "", regex=True).str.replace(decimal, ".")
        return text.astype("float64[pyarrow]").astype("float64")


@dataclass(frozen=True)
class DateSpelling:
    """Dates in this `strptime` pattern, or in any form of ISO 8601."""

    pattern: str

    def parse(self, cells: pd.Series) -> pd.Series:
        """The dates, in UTC if they name a zone, with NaT where a cell holds none."""
        dates = pd.to_datetime(cells, format=self.pattern, errors="coerce", utc=True)
        return dates.dt.tz_localize(None)

    @property
    def dayfirst(self) -> bool | None:
        """Which of a numeric day and month leads, where either might."""
        if "%m" not in self.pattern or self.pattern.startswith("%Y"):
            return None
        return self.pattern.startswith("%d")


Spelling = NumberSpelling | DateSpelling
NUMBER_SPELLINGS = (NumberSpelling("."), NumberSpelling(","))


@dataclass(frozen=True)
class Conventions:
    """What is known of how a file is written."""

    decimal: str | None = None
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    @staticmethod
    def shown_by(spellings: Sequence[Spelling | None]) -> "Conventions":
        """What these spellings agree on."""
        marks = {s.decimal for s in spellings if isinstance(s, NumberSpelling)} - {None}
        orders = {s.dayfirst for s in spellings if isinstance(s, DateSpelling)} - {None}
        return Conventions(
            marks.pop() if len(marks) == 1 else None, orders.pop() if len(orders) == 1 else None
        )

    def allows(self, spelling: Spelling) -> bool:
        """Whether `spelling` agrees with what is known."""
        if isinstance(spelling, NumberSpelling):
            return self.decimal in (None, spelling.decimal)
        return self.dayfirst is None or spelling.dayfirst in (None, self.dayfirst)

    def before(self, other: "Conventions") -> "Conventions":
        """These, with what they leave open taken from `other`."""
        dayfirst = other.dayfirst if self.dayfirst is None else self.dayfirst
        return Conventions(self.decimal or other.decimal, dayfirst)


def without_marks(cells: pd.Series) -> pd.Series:
    """Stripped cells of numbers or dates, with the usual marks for a gap made gaps."""
    return cells.mask(cells.str.lower().isin(MISSING_MARKS))


def possible_spellings(cells: pd.Series, *, codes_are_text: bool = True) -> list[Spelling]:
    """The ways to read every stripped cell, one for each distinct result. None means text."""
    sample = without_marks(cells.dropna().head(_SAMPLE)).dropna()
    if len(sample) and not sample.str.contains(r"\d").any():
        return []
    values = without_marks(cells).dropna()
    if values.empty or (codes_are_text and values.str.fullmatch(_CODE).any()):
        return []

    readings: dict[Spelling, pd.Series] = {}
    for spelling in _candidates(values):
        if spelling.parse(values.head(_SAMPLE)).isna().any():
            continue
        parsed = spelling.parse(values)
        if parsed.notna().all() and not any(parsed.equals(other) for other in readings.values()):
            readings[spelling] = parsed
    return list(readings)


def choose_spelling(
    name: str, cells: pd.Series, possible: Sequence[Spelling], known: Conventions
) -> Spelling:
    """The one possible spelling that `known` allows, or an error that shows the ambiguity."""
    first, *others = [spelling for spelling in possible if known.allows(spelling)] or possible
    if not others:
        return first
    values = without_marks(cells).dropna()
    example = values[first.parse(values) != others[0].parse(values)].iloc[0]
    if isinstance(first, DateSpelling):
        raise ValueError(
            f"Column {name!r} has dates such as {example!r} that read both day first and month "
            "first. Say which with --dayfirst or --no-dayfirst (in Python, use pd.to_datetime)."
        )
    if "," not in example:
        return first  # 1.234 with no comma in sight is what most of the world's programs write
    raise ValueError(
        f"Column {name!r} has numbers such as {example!r}, whose comma may mark decimals or "
        "thousands. Say which with --decimal , or --decimal . (in Python, convert it first)."
    )


def parse_column(name: str, cells: pd.Series, spelling: Spelling) -> pd.Series:
    """Stripped cells as numbers or dates, or an error that names the first that is neither."""
    cells = without_marks(cells)
    parsed = spelling.parse(cells)
    unread = np.flatnonzero(parsed.isna() & cells.notna())
    if len(unread):
        kind = "numbers" if isinstance(spelling, NumberSpelling) else "dates"
        raise ValueError(
            f"Column {name!r} holds {kind}, but row {unread[0] + 1} has "
            f"{cells.iloc[unread[0]]!r}. Correct it, or make it a gap (--missing)."
        )
    return parsed


def check_for_stray_words(name: str, cells: pd.Series) -> None:
    """Raise if a column that counts as text is numbers, but for a word or two."""
    distinct = without_marks(pd.Series(cells.dropna().unique())).dropna()
    if len(distinct) < LEAST_DISTINCT_NUMBERS or distinct.str.fullmatch(_CODE).any():
        return
    for spelling in NUMBER_SPELLINGS:
        if spelling.parse(distinct.head(_SAMPLE)).isna().sum() > MOST_STRAY_WORDS:
            continue
        words = distinct[spelling.parse(distinct).isna()]
        if 0 < len(words) <= MOST_STRAY_WORDS:
            row = np.flatnonzero(cells == words.iloc[0])[0] + 1
            raise ValueError(
                f"Column {name!r} holds numbers, but row {row} has {words.iloc[0]!r}. Correct it, "
                "make it a gap (--missing), or name the column as categorical."
            )


def _candidates(values: pd.Series) -> list[Spelling]:
    """The spellings worth trying on a whole column, judged by its first value."""
    first = values.iloc[0]
    if re.match(r"\d{4}-\d\d(-\d\d|$)", first):
        return [DateSpelling(_ISO)]
    if re.search(r"\d[/:-]\d|\d\.\d\d?\.\d|[A-Za-z]{3}\W+\d", first):
        return [DateSpelling(pattern) for pattern in _PATTERNS if _matches(first, pattern)]
    return list(NUMBER_SPELLINGS) if values.str.contains("[.,]").any() else [NumberSpelling(None)]


def _matches(text: str, pattern: str) -> bool:
    try:
        datetime.strptime(text, pattern)
    except ValueError:
        return False
    return True
