"""The ways in which dates are written, and reading each."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise, product

import pandas as pd

ISO, WEEK, QUARTER = "ISO8601", "week", "quarter"  # any other pattern is one for `strptime`
LAST_SHORT_YEAR = 2039  # 39; and 40 is 1940

_WEEK = r"^(\d{4})[ -]?W(\d\d?)$"
_QUARTER = r"^(\d{4})[ -]?Q([1-4])$|^Q([1-4])[ /-]?(\d{4})$"
_YEARS, _NAMES = ("%Y", "%y"), ("%b", "%B")
_DAYS = (
    *(f"%d{mark}%m{mark}{year}" for mark, year in product("/-.", _YEARS)),
    *(f"%m{mark}%d{mark}{year}" for mark, year in product("/-.", _YEARS)),
    *(f"%Y{mark}%m{mark}%d" for mark in "/-."),
    *(f"%d{m}{name}{m}{year}" for m, name, year in product([*" -/", ""], _NAMES, _YEARS)),
    *(f"{name} %d{comma} %Y" for name, comma in product(_NAMES, (",", ""))),
    *("%d. %m. %Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
)
_SHORT_MONTH = "%b-%y"
_MONTHS = (
    *(f"{name}{mark}%Y" for name, mark in product(_NAMES, " -")),
    *("%Y %b", "%Y-%b", "%m/%Y", "%m-%Y", "%Y/%m", "%YM%m", "%Y-M%m", _SHORT_MONTH),
)
_CLOCKS = (
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S UTC"),
    *(f"%I:%M{seconds}{space}%p" for seconds, space in product(("", ":%S"), (" ", ""))),
)
DOTTED_CLOCK = "%H.%M.%S"


def patterns_for(values: Sequence[str]) -> list[str]:
    """Those that are worth trying on a column that starts with these distinct values."""
    text = max(values, key=len)  # some programs leave out the time at midnight
    if re.fullmatch(r"[-+]?\d*[.,]?\d*", text):
        return []
    if re.match(r"\d{4}-\d\d(-\d\d|$)", text) and not text.endswith(("M", "UTC")):
        return [ISO]
    if re.match(_WEEK, text) or re.match(_QUARTER, text):
        return [WEEK if "W" in text else QUARTER]
    if parts := re.fullmatch(r"(.+?)(,? |T)(\d\d?[:.]\d\d.*)", text):
        days, clocks = _fitting(parts[1], _DAYS), _fitting(parts[3], (*_CLOCKS, DOTTED_CLOCK))
        return [day + parts[2] + clock for day, clock in product(days, clocks)]
    patterns = _fitting(text, (*_DAYS, *_MONTHS, *_CLOCKS))
    if patterns == [_SHORT_MONTH] and _counts_days(values):
        return []
    return patterns + [DOTTED_CLOCK] * bool(re.fullmatch(r"\d\d\.\d\d\.\d\d", text))


def parse_dates(text: pd.Series, pattern: str) -> pd.Series:
    """The dates, in UTC if they name a zone, with NaT where a cell holds none.

    A week, a month or a quarter is its first day.
    """
    text = text.where(text.str.contains(r"\d"))  # pandas would read "now" and "today"
    if pattern == WEEK:
        text, pattern = text.str.replace(_WEEK, r"\1 \2 1", regex=True), "%G %V %u"
    elif pattern == QUARTER:
        text, pattern = text.str.replace(_QUARTER, r"\1\4Q\2\3", regex=True), "%YQ%m"
        text = text.str.replace("Q4", "Q10").str.replace("Q3", "Q7").str.replace("Q2", "Q4")
    dates = pd.to_datetime(text, format=pattern, errors="coerce", utc=True).dt.tz_localize(None)
    if "%y" in pattern:
        dates = dates.mask(dates.dt.year > LAST_SHORT_YEAR, dates - pd.DateOffset(years=100))
    if dates.hasnans and (day := re.match(r"(.+?)(?:,? |T)%[HI]", pattern)):
        return dates.fillna(parse_dates(text[dates.isna()], day[1]))
    return dates


def _fitting(text: str, patterns: Sequence[str]) -> list[str]:
    return [pattern for pattern in patterns if _fits(text, pattern)]


def _fits(text: str, pattern: str) -> bool:
    try:
        datetime.strptime(text, pattern)
    except ValueError:
        return False
    return True


def _counts_days(values: Sequence[str]) -> bool:
    """Whether Jan-30, Jan-31, Feb-01 are days without a year, since the month changes seldom."""
    months = [value[:3] for value in values]
    n_changes = sum(a != b for a, b in pairwise(months))
    return len(months) > 3 and 2 * n_changes < len(months) - 1
