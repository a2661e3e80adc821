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

_IDENTIFIER_WORDS = {"id", "idx", "index", "key", "row", "rowid", "uid", "unnamed", "uuid"}
_MEASURE_WORDS = {"age", "day", "hour", "month", "period", "step", "t", "time", "week", "x", "year"}


def learn_column(name: str, values: pd.Series, *, spot_row_numbers: bool) -> Column:
    """The kind that a column's dtype and values show, fitted to them."""
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}.")
    if values.dtype.kind != "f" and values.isna().all():
        return LeftOut(name, "empty")
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Category.learn(name, values)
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


def _number(column: Number, values: pd.Series, spot_row_numbers: bool) -> Number | LeftOut:
    if spot_row_numbers and _numbers_the_rows(column.name, column.numbers(values)[:, 0]):
        return LeftOut(column.name, _IDENTIFIER)
    return column


def _numbers_the_rows(name: str, numbers: np.ndarray) -> bool:
    """Distinct whole numbers that are named as an id, or that count up and name no measure."""
    if len(numbers) < LEAST_ROWS_TO_JUDGE or (numbers != np.floor(numbers)).any():
        return False
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    words |= {word.removesuffix("s") for word in words}
    # A split of the table leaves holes in the count.
    counts_up = numbers.max() < numbers.min() + 2 * len(numbers) and not words & _MEASURE_WORDS
    if not (counts_up or words & _IDENTIFIER_WORDS):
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
