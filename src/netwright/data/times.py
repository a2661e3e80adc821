"""A column of times as numbers or dates, and what a calendar says about dates."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.cells import Conventions, choose_spelling, parse_column, possible_spellings
from netwright.data.columns import as_text, holds_dates, holds_numbers

OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"  # from UTC, after a time of day
_NO_DATE = pd.Timestamp("1900-01-01")  # what `strptime` gives a time of day

# Each cycle's length, and the harmonics that describe a place in it.
CYCLES: Mapping[str, tuple[pd.Timedelta, int]] = {
    "day": (pd.Timedelta(days=1), 3),
    "week": (pd.Timedelta(days=7), 3),
    "year": (pd.Timedelta(days=365.2425), 3),
}


def as_times(name: str, values: pd.Series, dayfirst: bool | None = None) -> pd.Index:
    """Numbers, or a `DatetimeIndex`, with no gaps."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.cat.categories.dtype)
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    elif holds_dates(values):
        values = pd.to_datetime(values)
    elif not holds_numbers(values):
        values = _parse(name, as_text(values), dayfirst)
    if values.isna().any():
        raise ValueError(f"Column {name!r} is empty in row {values.isna().argmax() + 1}.")
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    numbers = pd.to_numeric(values).to_numpy()
    if not np.isfinite(numbers).all():
        raise ValueError(f"Column {name!r} is infinite in row {np.isinf(numbers).argmax() + 1}.")
    return _unpacked(pd.Index(numbers, np.int64)) if (numbers % 1 == 0).all() else pd.Index(numbers)


def times_of_day(name: str, values: pd.Series) -> pd.TimedeltaIndex:
    """How long after midnight each value is: a time such as 18:30, a duration, or an hour."""
    if values.dtype.kind == "m" and not values.hasnans:
        return pd.TimedeltaIndex(values)
    times = as_times(name, values)
    if isinstance(times, pd.DatetimeIndex) and _are_undated(times):
        return times - times.normalize()
    if times.dtype.kind in "if" and times.min() >= 0 and times.max() <= 24:
        return pd.to_timedelta(times, "h")
    raise ValueError(f"Column {name!r} must hold times of day, such as 18:30, or hours up to 24.")


def holds_times_of_day(name: str, values: pd.Series) -> bool:
    """Whether the values are times such as 18:30, with no date."""
    try:
        times = as_times(name, values.dropna())
    except ValueError:
        return False
    return isinstance(times, pd.DatetimeIndex) and _are_undated(times)


def is_day_first(values: pd.Series) -> bool | None:
    """Whether the day leads, if the values are dates in text that could have it either way."""
    if holds_dates(values) or holds_numbers(values):
        return None
    return Conventions.shown_by(possible_spellings(as_text(values))).dayfirst


def in_time_order(
    rows: pd.DataFrame, owners: NDArray[np.intp], times: pd.Index, name: Callable[[int], str]
) -> NDArray[np.intp]:
    """The places of `rows` by owner and time. A copy counts once; a differing row is an error.

    `name` gives the owner of the row at a place, for the message.
    """
    ranks = times.factorize(sort=True)[0]
    order = np.lexsort((ranks, owners))
    repeats = 1 + np.flatnonzero((np.diff(owners[order]) == 0) & (np.diff(ranks[order]) == 0))
    earlier, later = (rows.iloc[order[at]].reset_index(drop=True) for at in (repeats - 1, repeats))
    if len(repeats) and len(clashes := later.compare(earlier)):
        first, second = order[repeats[clashes.index[0]] - 1 :][:2]
        raise ValueError(
            f"Rows {rows.index[first] + 1} and {rows.index[second] + 1} differ, yet both are of "
            f"{name(first)} at {show_time(times[first])}."
        )
    return np.delete(order, repeats)


def show_time(time: object) -> str:
    """A time as a person would write it."""
    return str(time).removesuffix(" 00:00:00")


def like_column(times: pd.Series, given: pd.Series) -> pd.Series:
    """`times` as periods, or in a time zone, if the `given` column has them so."""
    if isinstance(given.dtype, pd.PeriodDtype):
        return times.dt.to_period(given.dtype.freq)
    return (
        times.dt.tz_convert(given.dt.tz) if isinstance(given.dtype, pd.DatetimeTZDtype) else times
    )


def calendar_features(dates: pd.DatetimeIndex, cycles: Sequence[str]) -> NDArray[np.float32]:
    """Sines and cosines of each date's place in each cycle, by the local clock."""
    since = dates.tz_localize(None) - pd.Timestamp("2001-01-01")
    angles = [
        2 * np.pi * harmonic * (since / length).to_numpy()
        for length, n_harmonics in map(CYCLES.__getitem__, cycles)
        for harmonic in range(1, n_harmonics + 1)
    ]
    return np.column_stack([*np.sin(angles), *np.cos(angles)]).astype(np.float32)


def _are_undated(times: pd.DatetimeIndex) -> bool:
    return bool((times.tz_localize(None).normalize() == _NO_DATE).all())


def _unpacked(numbers: pd.Index) -> pd.Index:
    """Dates, if all the numbers spell one as 20240131, as 202401, or as week 202452."""
    lowest, highest = numbers.min(), numbers.max()
    attempts = []
    if lowest >= 1900_01_01 and highest < 2100_00_00:
        attempts = [(numbers, "%Y%m%d")]
    elif lowest >= 1900_01 and highest < 2100_00:
        attempts = [(numbers, "%Y%m"), (10 * numbers + 1, "%G%V%u")]
    for digits, pattern in attempts:
        dates = pd.to_datetime(digits.astype(str), format=pattern, errors="coerce")
        if not dates.hasnans:
            return dates
    return numbers


def _parse(name: str, text: pd.Series, dayfirst: bool | None) -> pd.Series:
    options = possible_spellings(text, codes_are_text=False)
    if not options:
        raise ValueError(
            f"Column {name!r} must hold dates or numbers in one spelling, to order the rows by; "
            f"it starts with {text.iloc[0]!r}."
        )
    spelling = choose_spelling(name, text, options, Conventions(dayfirst=dayfirst))
    times = parse_column(name, text, spelling)
    if times.dtype.kind != "M" or times.hasnans:
        return times
    without_offset = text.str.replace(OFFSET, r"\1", regex=True)
    if without_offset.equals(text):
        return times
    # Offsets name no zone. Whole days follow the local clock; finer steps keep the latest offset.
    local = spelling.parse(without_offset)
    if (local - local.dt.normalize()).nunique() == 1:
        return local
    return times.dt.tz_localize("UTC").dt.tz_convert(pd.Timestamp(text.iloc[times.argmax()]).tz)
