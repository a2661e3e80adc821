"""Deciding what kind each column of a training table is."""

import re

import numpy as np
import pandas as pd

from netwright.data.cells import (
    Conventions,
    DateSpelling,
    check_for_stray_words,
    choose_spelling,
    possible_spellings,
)
from netwright.data.columns import (
    FEW_LEVELS,
    Category,
    Column,
    Date,
    LeftOut,
    Number,
    Words,
    as_text,
    holds_dates,
    holds_numbers,
)

LEAST_ROWS_TO_JUDGE = 20  # in fewer rows, values that never repeat are no sign of anything
IDENTIFIER_SHARE = 0.9  # of distinct values among the rows
TEXT_SHARE = 0.2
TEXT_WORDS = 3
_IDENTIFIER = "identifies the row"

_ID_WORDS = {"id", "idx", "index", "key", "row", "rowid", "uid", "unnamed", "uuid"}
_COUNTER_WORDS = {"code", "n", "no", "nr", "num", "number", "seq", "serial", "sno"}
_COUNTED_THINGS = {
    "case",
    "customer",
    "entry",
    "instant",
    "obs",
    "patient",
    "record",
    "sample",
    "user",
}
_TIME_WORDS = {
    *("t", "time", "timestamp", "timestep", "step", "frame", "period"),
    *("date", "datetime", "day", "week", "month", "year"),
}
_SEQUENCE_WORDS = {"case", "patient", "sample", "seq", "sequence", "series", "subject", "trial"}


def learn_column(name: str, values: pd.Series, *, spot_row_numbers: bool) -> Column:
    """The kind that a column's dtype and values show, fitted to them."""
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}.")
    if values.dtype.kind != "f" and values.isna().all():
        return LeftOut(name, "empty")
    if isinstance(values.dtype, pd.CategoricalDtype):
        category = Category.learn(name, values)
        return category if category.levels else LeftOut(name, _IDENTIFIER)
    if values.dtype.kind == "m" or holds_numbers(values):
        return _number(Number(name), values, spot_row_numbers)
    if holds_dates(values):
        return Date.learn(name, values, None)
    if values.dtype == object and not all(map(pd.api.types.is_scalar, values)):
        raise TypeError(
            f"Column {name!r} holds lists or other objects; each argument must be a string, "
            "a number or a date."
        )

    # Most text columns are a few words, many times over: those need no closer look.
    distinct = values.unique()
    is_few = len(distinct) <= min(FEW_LEVELS, len(values) / 2)
    if is_few and not re.search(r"\d", "".join(map(str, distinct.tolist()))):
        return Category.learn(name, values)

    text = as_text(values)
    if options := possible_spellings(text):
        spelling = choose_spelling(name, text, options, Conventions())
        if isinstance(spelling, DateSpelling):
            return Date.learn(name, text, spelling)
        return _number(Number(name, spelling), text, spot_row_numbers)
    check_for_stray_words(name, text)
    return _learn_text(name, text)


def names_an_identifier(name: str) -> bool:
    """Whether a column's name says that it holds no measurement."""
    words = _words(name)
    return bool(words & _ID_WORDS or (len(words) == 1 and words & _SEQUENCE_WORDS))


def names_a_time(name: str) -> bool:
    """Whether a column's name says that it counts time, such as `time_step` or `Time (s)`."""
    words = _words(re.sub(r"[(\[].*", "", name)) - {"id", "idx", "index", "no", "number"}
    return bool(words) and words <= _TIME_WORDS


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _number(column: Number, values: pd.Series, spot_row_numbers: bool) -> Number | LeftOut:
    if spot_row_numbers and _numbers_the_rows(
        column.name, column.numbers(values)[:, 0], values.index
    ):
        return LeftOut(column.name, _IDENTIFIER)
    return column


def _numbers_the_rows(name: str, numbers: np.ndarray, index: pd.Index) -> bool:
    """Distinct whole numbers named as an id, or that count up under a name that suits one.

    The values alone cannot tell: a dose or a year may count up too.
    """
    words = _words(name)
    may_count = words & (_COUNTER_WORDS | _COUNTED_THINGS) or name.lower().endswith("id")
    if len(numbers) < LEAST_ROWS_TO_JUDGE or not (may_count or words & _ID_WORDS):
        return False
    counts_up = np.ptp(numbers) < 2 * len(numbers)  # a split of the table leaves holes in the count
    if index.dtype.kind == "i":  # a small sample of it leaves more, but keeps the rows' places
        counts_up |= np.ptp(numbers - index.to_numpy()) < len(numbers)
    if (numbers != np.floor(numbers)).any() or not (counts_up or words & _ID_WORDS):
        return False
    return len(pd.unique(numbers)) == len(numbers)


def _learn_text(name: str, text: pd.Series) -> Column:
    present = text.dropna()
    distinct = pd.Series(present.unique())
    if len(distinct) >= LEAST_ROWS_TO_JUDGE:
        share = len(distinct) / len(present)
        is_wordy = distinct.head(1000).str.count(r"\s+").mean() + 1 >= TEXT_WORDS
        if is_wordy and share > TEXT_SHARE and len(distinct) > FEW_LEVELS:
            return Words.learn(name, text)
        if share > IDENTIFIER_SHARE:
            return LeftOut(name, _IDENTIFIER)
    return Category.learn(name, text)
