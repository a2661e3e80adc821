"""A file's cells as inputs and targets, and whether the targets are classes or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.cells import Conventions, NumberSpelling, check_for_stray_words, parse_column
from netwright.data.columns import as_text, loosely
from netwright.data.reader import Reading, type_columns
from netwright.data.targets import LARGEST_TARGET

MOST_NUMBERED_CLASSES = 20
ROWS_PER_CLASS = 5


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table's rows that have every target."""

    X: pd.DataFrame
    y: pd.DataFrame
    is_classes: bool
    reading: Reading
    n_unlabelled: int

    def of_block(self, cells: pd.DataFrame, typed: pd.DataFrame) -> Labelled:
        """Other rows of the file of which this is a sample, with labels of the same types."""
        y = typed[list(self.y)]
        if not self.is_classes:
            y = pd.DataFrame({name: _as_numbers(name, y[name]) for name in y})
        y = y.dropna()
        if self.is_classes:
            kinds = self.y.dtypes.items()
            y = pd.DataFrame(
                {
                    n: y[n].astype(k) if k.kind == "i" else as_text(cells[n][y.index])
                    for n, k in kinds
                }
            )
        X = typed.loc[y.index, self.X.columns]
        return Labelled(X, y, self.is_classes, self.reading, len(typed) - len(y))


def split_targets(
    cells: pd.DataFrame,
    targets: Sequence[str],
    reading: Reading,
    stated: Conventions,
    *,
    is_classes: bool | None,
    is_sample: bool = False,
) -> Labelled:
    """Type the cells, and part the targets from the rest. None decides `is_classes` from them."""
    typed, reading = type_columns(cells, reading, stated, is_sample=is_sample)
    y = typed[list(targets)]
    if is_classes is None:
        is_classes = all(_holds_classes(name, y[name], alone=len(targets) == 1) for name in y)
    if not is_classes:
        y = pd.DataFrame({name: _as_numbers(name, y[name]) for name in y})

    labelled = y.notna().all(axis="columns")
    if not labelled.any():
        raise ValueError(f"No row has a value for {' and '.join(map(repr, targets))}.")
    y = y[labelled]
    if is_classes:
        y = pd.DataFrame({name: _as_labels(y[name], cells[name][labelled]) for name in y})
    X = typed[labelled].drop(columns=list(targets))
    return Labelled(X, y, is_classes, reading, int((~labelled).sum()))


def match_labels(labels: pd.Series, classes: NDArray[Any]) -> pd.Series:
    """Labels from a file as the classes that they spell; unknown ones stay as they are."""
    exact = {str(label): label for label in classes.tolist()}
    loose = {loosely(text): label for text, label in exact.items()}
    found = {
        label: exact.get(str(label), loose.get(loosely(str(label)), label))
        for label in labels.unique().tolist()
    }
    return labels.astype(object).map(found)


def _holds_classes(name: str, values: pd.Series, *, alone: bool) -> bool:
    """Text, two values, or a few whole numbers that recur. Among several targets, only two."""
    present = values.dropna()
    n_distinct = present.nunique()
    is_few = n_distinct <= min(MOST_NUMBERED_CLASSES, len(present) / ROWS_PER_CLASS)
    if values.dtype.kind == "f":
        if not alone:
            return bool(present.isin((0, 1)).all())
        return n_distinct <= 2 or (is_few and bool((present % 1 == 0).all()))
    if values.dtype.kind != "M":
        check_for_stray_words(name, values)
    if n_distinct > max(MOST_NUMBERED_CLASSES, len(present) / 2):
        raise ValueError(
            f"The target {name!r} is not numbers, and has {n_distinct:,} different values in "
            f"{len(present):,} rows. If they really are classes, say --task classes."
        )
    return True


def _as_numbers(name: str, values: pd.Series) -> pd.Series:
    if values.dtype.kind == "M":
        raise ValueError(f"The target {name!r} holds dates; turn them into a number of days.")
    if values.dtype.kind != "f":
        values = parse_column(name, values, NumberSpelling("."))
    if len(rows := np.flatnonzero(values.abs() > LARGEST_TARGET)):
        raise ValueError(
            f"The target {name!r} holds {values.iloc[rows[0]]:g} in row {rows[0] + 1}; make it a "
            f"gap, or a number within {LARGEST_TARGET:g}."
        )
    return values


def _as_labels(typed: pd.Series, cells: pd.Series) -> pd.Series:
    """Plain whole numbers as integers, and anything else as it was typed."""
    text = as_text(cells)
    is_whole = typed.dtype.kind == "f" and text.str.fullmatch(r"[+-]?\d{1,15}([.,]0+)?").all()
    return typed.astype(np.int64) if is_whole else text
