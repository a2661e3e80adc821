"""What a column of text holds, numbers or dates, and how it spells them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from netwright.data.date_patterns import DOTTED_CLOCK, parse_dates, patterns_for

# Gaps among numbers or dates. In a column of text only an empty cell is one: NA is a country too.
MISSING_MARKS = (
    *("", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "\\n"),
    *("?", "-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "…", "***", "****"),
    *("#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"),
)

# A few distinct words in a column of many numbers are typing slips or codes, not categories.
MOST_STRAY_WORDS = 3
LEAST_DISTINCT_NUMBERS = 20
_SAMPLE = 200

_UNITS = "^[$€£¥] ?|[ \u00a0]?[$€£¥%]$"
_ACCOUNTANTS_MINUS = r"^\((.+)\)$|^(.+)-$"  # (12.50) or 12.50-
_SPACERS = " '\u00a0\u202f\u2019"
_CODE = r"0\d+|-?\d{16,}"  # 007, or more digits than a float holds: not a quantity
_WIDE_DIGITS = "\uff10-\uff19"  # as East Asian keyboards type them


@dataclass(frozen=True)
class NumberSpelling:
    """Numbers with this decimal mark, perhaps with marks for thousands, a currency or a percent."""

    decimal: str | None  # None where no cell has a point or a comma
    kind: ClassVar[str] = "numbers"

    def parse(self, cells: pd.Series) -> pd.Series:
        """The numbers, with NaN where a cell holds none."""
        with suppress(ValueError):
            return self.parse_plain(cells)
        return _once_each(self._parse_any, cells)

    def parse_plain(self, cells: pd.Series) -> pd.Series:
        """The same at many times the speed, or a ValueError unless all are bare numbers."""
        if self.decimal != ",":
            return _floats(cells)
        if cells.str.contains(".", regex=False).any():
            raise ValueError("There are marks for thousands.")
        return _floats(cells.str.replace(",", "."))

    def _parse_any(self, cells: pd.Series) -> pd.Series:
        decimal = self.decimal or "."
        point, spacer = re.escape(decimal), f"[{_SPACERS}{'.,'.replace(decimal, '')}]"
        whole = rf"[1-9]\d{{0,2}}(?:{spacer}\d{{3}})+|\d+"
        number = rf"[+-]?(?:(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?|inf|infinity)"
        is_wide = cells.str.contains(f"[{_WIDE_DIGITS}]")
        text = cells.mask(is_wide, cells[is_wide].str.normalize("NFKC")).str.replace("\u2212", "-")
        text = text.str.replace(_ACCOUNTANTS_MINUS, r"-\1\2", regex=True)
        text = text.str.replace("^-([$€£¥])", r"\1-", regex=True)
        text = text.str.replace(_UNITS, "", regex=True).str.lower()
        text = text.where(text.str.fullmatch(number))
        return _floats(text.str.replace(spacer, "", regex=True).str.replace(decimal, "."))


@dataclass(frozen=True)
class DateSpelling:
    """Dates in one of the `date_patterns`."""

    pattern: str
    kind: ClassVar[str] = "dates"

    def parse(self, cells: pd.Series) -> pd.Series:
        """The dates, in UTC if they name a zone, with NaT where a cell holds none."""
        return _once_each(lambda text: parse_dates(text, self.pattern), cells)

    @property
    def dayfirst(self) -> bool | None:
        """Which of a numeric day and month leads, where either might."""
        if not re.match(r"%d\W+%m|%m\W+%d", self.pattern):
            return None
        return self.pattern.startswith("%d")


type Spelling = NumberSpelling | DateSpelling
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
    def shown_by(spellings: Sequence[Spelling | None]) -> Conventions:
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

    def before(self, other: Conventions) -> Conventions:
        """These, with what they leave open taken from `other`."""
        dayfirst = other.dayfirst if self.dayfirst is None else self.dayfirst
        return Conventions(self.decimal or other.decimal, dayfirst)


def stripped(text: pd.Series) -> pd.Series:
    """Cells without their padding, and NaN where that leaves nothing."""
    text = text.astype(str).str.strip()
    return text.mask(text == "")


def without_marks(cells: pd.Series) -> pd.Series:
    """Stripped cells of numbers or dates, with the usual marks for a gap made gaps."""
    is_mark = cells.str.lower().isin(MISSING_MARKS)
    return cells.mask(is_mark) if is_mark.any() else cells


def composed(text: pd.Series) -> pd.Series:
    """Text with each accent joined to its letter, since macOS and some keyboards part them."""
    if text.dropna().str.isascii().all():
        return text
    return _once_each(lambda cells: cells.str.normalize("NFC"), text)


def settle_points(text: pd.Series) -> pd.Series:
    """Cells that a file stores as numbers: as floats, if as text they could mean thousands."""
    readings = possible_spellings(text) if text.str.contains(r"\.\d{3}$").any() else []
    return NUMBER_SPELLINGS[0].parse(text) if len(readings) > 1 else text


def possible_spellings(cells: pd.Series, *, codes_are_text: bool = True) -> list[Spelling]:
    """The ways to read every stripped cell, one for each distinct result. None means text."""
    sample = _values(cells.head(_SAMPLE))
    if len(sample) and not sample.str.contains(f"[0-9{_WIDE_DIGITS}]").any():
        return []
    values = _values(cells)
    if values.empty or (codes_are_text and values.str.fullmatch(_CODE).any()):
        return []

    readings: dict[Spelling, pd.Series] = {}
    for spelling in _candidates(values):
        if len(values) > _SAMPLE and spelling.parse(values.head(_SAMPLE)).hasnans:
            continue
        if readings and spelling == DateSpelling(DOTTED_CLOCK):
            continue  # 10.03.04 is a time only if it cannot be a date
        parsed = spelling.parse(values)
        if not parsed.hasnans and not any(parsed.equals(other) for other in readings.values()):
            readings[spelling] = parsed
    return list(readings)


def misfits(values: pd.Series, spelling: Spelling) -> pd.Series:
    """Which cells, none of them a gap, show that their column is not in this spelling."""
    is_odd = spelling.parse(values).isna() | values.str.fullmatch(_CODE)
    return is_odd | values.str.contains("[.,]") if spelling == NumberSpelling(None) else is_odd


def spellings_like(learned: Spelling, cells: pd.Series) -> list[Spelling]:
    """The `possible_spellings` of a column that was numbers, or was dates, in training."""
    is_plain = isinstance(learned, DateSpelling) and learned.dayfirst is None
    if is_plain and not learned.parse(_values(cells)).hasnans:
        return [learned]
    options = possible_spellings(cells, codes_are_text=False)
    return [spelling for spelling in options if type(spelling) is type(learned)]


def choose_spelling(
    name: str, cells: pd.Series, possible: Sequence[Spelling], known: Conventions
) -> Spelling:
    """The one possible spelling that `known` allows, or an error that shows the ambiguity."""
    first, *others = [spelling for spelling in possible if known.allows(spelling)] or possible
    if not others:
        return first
    values = _values(cells)
    example = values[first.parse(values) != others[0].parse(values)].iloc[0]
    if isinstance(first, DateSpelling):
        raise ValueError(
            f"Column {name!r} has dates such as {example!r} that read both day first and month "
            "first. Say which with --dayfirst or --no-dayfirst (in Python, read_table's dayfirst)."
        )
    if "," not in example:
        return first  # 1.234 with no comma in sight is what most of the world's programs write
    raise ValueError(
        f"Column {name!r} has numbers such as {example!r}, whose comma may mark decimals or "
        "thousands. Say which with --decimal , or --decimal . (in Python, read_table's decimal)."
    )


def parse_column(name: str, cells: pd.Series, spelling: Spelling) -> pd.Series:
    """Stripped cells as numbers or dates, or an error that names the first that is neither."""
    if isinstance(spelling, NumberSpelling):
        with suppress(ValueError):  # most columns have no mark for a gap, and need no search
            return spelling.parse_plain(cells)
    cells = without_marks(cells)
    parsed = spelling.parse(cells)
    unread = np.flatnonzero(parsed.isna() & cells.notna())
    if len(unread):
        raise ValueError(
            f"Column {name!r} holds {spelling.kind}, but row {unread[0] + 1} has "
            f"{cells.iloc[unread[0]]!r}. Correct it, or make it a gap (--missing)."
        )
    return parsed


def check_for_stray_words(name: str, cells: pd.Series) -> None:
    """Raise if a column that counts as text is numbers or dates, but for a word or two."""
    distinct = _values(cells)
    if len(distinct) < LEAST_DISTINCT_NUMBERS or distinct.str.fullmatch(_CODE).any():
        return
    sample = distinct.head(_SAMPLE)
    typical = sample.iloc[sample.str.len().argsort().iloc[len(sample) // 2]]
    spellings: list[Spelling] = [*NUMBER_SPELLINGS, *map(DateSpelling, patterns_for([typical]))]
    for spelling in spellings:
        if spelling.parse(sample).isna().sum() > MOST_STRAY_WORDS:
            continue
        words = distinct[spelling.parse(distinct).isna()]
        if 0 < len(words) <= MOST_STRAY_WORDS:
            row = np.flatnonzero(cells == words.iloc[0])[0] + 1
            raise ValueError(
                f"Column {name!r} holds {spelling.kind}, but row {row} has {words.iloc[0]!r}. "
                "Correct it, make it a gap (--missing), or name the column as categorical."
            )


def _candidates(values: pd.Series) -> Sequence[Spelling]:
    """The spellings worth trying on a whole column, judged by its first values."""
    if patterns := patterns_for(values.head(_SAMPLE).tolist()):
        return list(map(DateSpelling, patterns))
    return NUMBER_SPELLINGS if values.str.contains("[.,]").any() else [NumberSpelling(None)]


def _values(cells: pd.Series) -> pd.Series:
    """The distinct cells that are not gaps."""
    return without_marks(pd.Series(cells.unique())).dropna()


def _once_each(convert: Callable[[pd.Series], pd.Series], cells: pd.Series) -> pd.Series:
    """`convert(cells)`, with the work done once for each distinct cell."""
    codes, distinct = cells.array.factorize(use_na_sentinel=False)
    return convert(pd.Series(distinct)).take(codes).set_axis(cells.index)


def _floats(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype("float64")
