"""The columns of a training table, and finding them again in a later one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from netwright.data.columns import Category, Column, Date, LeftOut, Number, Words
from netwright.data.frames import Table, as_frame, column_names, has_names
from netwright.data.kinds import learn_column
from netwright.data.mapped import all_finite, by_blocks
from netwright.data.names import find_name, match_names, missing_column
from netwright.options import ColumnOptions


class RawTable(NamedTuple):
    """A table's content before any scaling."""

    numbers: Any  # dense with NaN for gaps, or CSR
    codes: NDArray[np.int32]
    with_gaps: NDArray[np.intp]  # the columns of `numbers` that have any


@dataclass(frozen=True, eq=False)
class Schema:
    """Each column's kind. Two frames' columns are matched by name, any others by position."""

    columns: tuple[Column, ...]
    named: bool
    is_sparse: bool

    @staticmethod
    def learn(table: Table, declared: ColumnOptions, *, spot_row_numbers: bool) -> Schema:
        """The schema of `table`. Declared columns are given by name or position."""
        categorical, numeric = (
            () if x is None else x for x in (declared.categorical, declared.numeric)
        )
        if sparse.issparse(table) and len(categorical):
            raise ValueError("categorical needs a frame or a dense array, not a sparse matrix.")
        names, named = column_names(table), has_names(table)
        categories, numbers = _declared(categorical, names), _declared(numeric, names)
        if both := categories & numbers:
            raise ValueError(f"Column {min(both)!r} is named both categorical and numeric.")

        frame = None
        if isinstance(table, pd.DataFrame) or categories:
            frame = table if named else as_frame(table).set_axis(names, axis="columns")
        spot = spot_row_numbers and named and len(names) > 1
        columns: list[Column] = []
        for name in names:
            if frame is None or name in numbers:
                columns.append(Number(name))
            elif name in categories:
                columns.append(Category.learn(name, frame[name]))
            else:
                columns.append(learn_column(name, frame[name], spot_row_numbers=spot))
        if all(isinstance(column, LeftOut) for column in columns):
            reasons = "; ".join(f"{column.name!r}: {column.describe()[1]}" for column in columns)
            raise ValueError(f"No column is left to learn from ({reasons}).")
        return Schema(tuple(columns), named, sparse.issparse(table))

    @cached_property
    def used(self) -> tuple[Number | Date | Words | Category, ...]:
        """The columns that reach the network."""
        return tuple(column for column in self.columns if not isinstance(column, LeftOut))

    @cached_property
    def n_levels(self) -> tuple[int, ...]:
        """The highest code of each category."""
        return tuple(len(column.levels) for column in self.used if isinstance(column, Category))

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The column behind each of `RawTable.numbers`."""
        return tuple(column.name for column in self.used for _ in range(_n_numbers(column)))

    def summary(self) -> pd.DataFrame:
        """What was made of each column."""
        names = pd.Index([column.name for column in self.columns], name="column")
        return pd.DataFrame([c.describe() for c in self.columns], names, ["kind", "detail"])

    def matches_by_name(self, table: Table) -> bool:
        """Whether `read` finds the columns by name. If not, it needs them all, in order."""
        return self.named and has_names(table)

    def check_width(self, table: Table, estimator: object) -> None:
        """Raise if the columns must be found by position, and are not as many as in training."""
        if not self.matches_by_name(table) and table.shape[1] != len(self.columns):
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{len(self.columns)} features as input."
            )

    def locate(self, frame: pd.DataFrame) -> dict[str, str]:
        """What each used column is called in `frame`, or an error that names a missing one."""
        found = match_names([column.name for column in self.columns], frame.columns.tolist())
        for column in self.used:
            if column.name not in found:
                raise missing_column(column.name, frame.columns)
        return {column.name: found[column.name] for column in self.used}

    def read(self, table: Table) -> RawTable:
        """The numbers and codes in `table`."""
        if not isinstance(table, pd.DataFrame) and self._all_numbers:
            if sparse.issparse(table) and not self.is_sparse:
                table = table.toarray()
            return self._checked(table, np.empty((table.shape[0], 0), np.int32))

        return self._checked(*by_blocks(self._read_columns, table))

    def _read_columns(self, table: Table) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        frame = as_frame(table)
        if not self.matches_by_name(table):
            frame = frame.set_axis([column.name for column in self.columns], axis="columns")
        found = self.locate(frame)
        numbers, codes = [np.empty((0, len(frame)))], [np.empty((0, len(frame)), np.int32)]
        for column in self.used:
            values = frame[found[column.name]]
            if isinstance(column, Category):
                codes.append(column.codes(values)[None])
            else:
                numbers.append(column.numbers(values).T)
        return np.vstack(numbers).T, np.vstack(codes).T.copy()

    @cached_property
    def _all_numbers(self) -> bool:
        return all(isinstance(column, Number) for column in self.columns)

    def _checked(self, numbers: Any, codes: NDArray[np.int32]) -> RawTable:
        """The raw table, unless it holds an infinity."""
        values = numbers.data if sparse.issparse(numbers) else numbers
        if all_finite(values):
            return RawTable(numbers, codes, np.empty(0, np.intp))
        if sparse.issparse(numbers):
            raise ValueError("A sparse matrix must not hold NaN or infinity.")
        if np.isinf([np.fmin.reduce(numbers, None), np.fmax.reduce(numbers, None)]).any():
            row, place = np.argwhere(by_blocks(np.isinf, numbers))[0]
            raise ValueError(
                f"Column {self.sources[place]!r} holds infinity in row {row + 1}; make it a gap "
                "or a finite number."
            )
        return RawTable(numbers, codes, np.flatnonzero(np.isnan(numbers.min(0))))


def _n_numbers(column: Column) -> int:
    if isinstance(column, Date | Words):
        return len(column.parts if isinstance(column, Date) else column.words)
    return int(isinstance(column, Number))


def _declared(columns: Sequence[str | int], names: Sequence[str]) -> set[str]:
    found = set()
    for column in [columns] if isinstance(columns, str) else columns:
        if isinstance(column, str):
            found.add(find_name(column, names))
        elif isinstance(column, bool | np.bool_):
            raise ValueError("Declare columns by name or position, not with a mask of booleans.")
        elif 0 <= column < len(names):
            found.add(names[column])
        else:
            raise ValueError(f"There is no column {column}: the table has {len(names)}.")
    return found
