"""A table's rows as vectors, and vectors as rows again, in the table's own columns and units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from netwright.data.columns import EPOCH, YEAR, Category, Column, Date, LeftOut, Words, level_text
from netwright.data.frames import Table, as_frame
from netwright.data.schema import RawTable, Schema

MOST_LEVELS = 200  # of a category; rarer ones are passed over
MOST_VALUES = 2**29  # in the vectors of a sparse matrix
OTHER, GAP = 0, 1  # the codes of a rare or unseen level, and of none

type Vectors = NDArray[np.floating[Any]]  # (rows, width), with NaN for gaps


def for_vectors(schema: Schema, keep_date_part: Callable[[str], bool]) -> Schema:
    """`schema` with no free text, with only some parts of its dates, and a code for any gap."""

    def kept(column: Column) -> Column:
        if isinstance(column, Category):
            return replace(column, levels=("", *filter(None, column.levels)))
        if isinstance(column, Date):
            parts = tuple(filter(keep_date_part, column.parts))
            return replace(column, parts=parts) if parts else LeftOut(column.name, "a date")
        return LeftOut(column.name, "free text") if isinstance(column, Words) else column

    schema = replace(schema, columns=tuple(map(kept, schema.columns)))
    if not schema.used:
        raise ValueError("No column is left to learn from: it takes numbers or categories.")
    return schema


@dataclass(frozen=True, eq=False)
class TableVectors:
    """`(value - offset) / scale` of each number, and then of each level's indicator."""

    schema: Schema
    levels: tuple[NDArray[np.int32], ...]  # for each category, the codes that have an indicator
    offset: NDArray[np.float64]
    scale: NDArray[np.float64]  # 0 for a constant, which goes in as 0 and comes back exactly
    is_bounded: bool = False  # by 0 and 1

    @staticmethod
    def learn(
        schema: Schema, table: Table, *, with_others: bool = False
    ) -> tuple[TableVectors, Vectors]:
        """The encoding that changes no units, and the table in it.

        A level without an indicator is a gap, unless `with_others` gives all such levels one.
        """
        raw, levels = schema.read(table), []
        for codes in raw.codes.T:
            counts = np.bincount(codes, codes > GAP)
            common = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, (counts > 0).sum())]
            levels.append(np.sort([*[OTHER] * with_others, *common]).astype(np.int32))
        width = len(schema.sources) + sum(map(len, levels))
        encoding = TableVectors(schema, tuple(levels), np.zeros(width), np.ones(width))
        return encoding, encoding._unscaled(raw)

    @property
    def width(self) -> int:
        """The numbers in a vector."""
        return len(self.scale)

    @property
    def sources(self) -> list[str]:
        """The column behind each of them."""
        pairs = zip(_categories(self.schema), self.levels, strict=True)
        return [*self.schema.sources, *(column.name for column, codes in pairs for _ in codes)]

    def standardizing(self, unscaled: Vectors) -> TableVectors:
        """The encoding that gives these rows' numbers a mean of 0 and a variance of 1."""
        numbers = pd.DataFrame(unscaled[:, : len(self.schema.sources)], copy=False)
        low, high = numbers.min(), numbers.max()
        unit = np.ldexp(0.5, np.frexp(np.fmax(-low, high).fillna(1))[1])  # so no square overflows
        numbers = numbers / unit
        spread = numbers.std(ddof=0).where(low < high, 0)
        return self._with_units(unit * numbers.mean().fillna(0), unit * spread)

    def spanning(self, low: float, high: float) -> TableVectors:
        """The encoding that brings numbers in this range to between 0 and 1."""
        return replace(self._with_units(low, high - low), is_bounded=True)

    def __call__(self, table: Table) -> Vectors:
        return self.scaled(self._unscaled(self.schema.read(table)))

    def scaled(self, unscaled: Vectors) -> Vectors:
        """Vectors in the table's units, in those of this encoding."""
        if not self.offset.any() and (self.scale == 1).all():
            return unscaled
        return (unscaled - self.offset) / np.where(self.scale > 0, self.scale, np.inf)

    def restore(self, vectors: Vectors, like: Table | None = None) -> Table:
        """The rows that `vectors` stand for, with each category's likeliest level.

        Given the table that they came from, the result has its columns, index and types, and
        keeps the cells that the vectors say nothing of.
        """
        values = vectors * self.scale + self.offset
        is_array = not (self.schema.named if like is None else isinstance(like, pd.DataFrame))
        if is_array and not self.levels and self.width == len(self.schema.columns):
            return values
        columns = dict(self._columns(values))
        if like is None:
            restored = pd.DataFrame({c.name: columns[c.name] for c in self.schema.used})
        else:
            restored = self._laid_over(as_frame(like), columns)
        return restored.to_numpy() if is_array else restored

    def _with_units(self, offset: Any, scale: Any) -> TableVectors:
        units = np.array([self.offset, self.scale])
        units[0, : len(self.schema.sources)], units[1, : len(self.schema.sources)] = offset, scale
        return replace(self, offset=units[0], scale=units[1])

    def _unscaled(self, raw: RawTable) -> Vectors:
        numbers = raw.numbers
        if sparse.issparse(numbers):
            if numbers.shape[0] * numbers.shape[1] > MOST_VALUES:
                raise ValueError(f"A sparse matrix shaped {numbers.shape} is too large to fill in.")
            numbers = numbers.toarray()
        parts = [np.asarray(numbers, float)]
        for kept, codes in zip(self.levels, raw.codes.T, strict=True):
            hot = np.where(np.isin(codes, kept), codes, OTHER)[:, None] == kept
            parts.append(np.where(((codes == GAP) | ~hot.any(1))[:, None], np.nan, hot))
        return np.hstack(parts) if len(parts) > 1 else parts[0]

    def _columns(self, values: Vectors) -> Iterator[tuple[str, pd.Series]]:
        dates = {column.name for column in self.schema.used if isinstance(column, Date)}
        for name, numbers in zip(self.schema.sources, values.T, strict=False):
            column = pd.Series(numbers)
            if name in dates:
                seconds = (column * YEAR.total_seconds()).round()
                column = EPOCH + seconds.astype(np.int64).astype("timedelta64[s]")
            yield name, column
        ends = len(self.schema.sources) + np.cumsum(
            [len(codes) for codes in self.levels], dtype=int
        )
        for category, codes, end in zip(_categories(self.schema), self.levels, ends, strict=True):
            best = codes[values[:, end - len(codes) : end].argmax(1)] if len(codes) else OTHER
            levels = np.array([None, *category.levels], object)
            yield category.name, pd.Series(levels[best], range(len(values)), "str")

    def _laid_over(self, frame: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
        names = dict(zip((c.name for c in self.schema.columns), frame.columns, strict=False))
        names = self.schema.locate(frame) if self.schema.matches_by_name(frame) else names
        given = {name: frame[names[name]].reset_index(drop=True) for name in columns}
        columns = {name: _typed_like(column, given[name]) for name, column in columns.items()}
        for category, codes in zip(_categories(self.schema), self.levels, strict=True):
            own = given[category.name]
            is_other = ~np.isin(category.codes(own), [*codes, GAP])
            if is_other.any():
                columns[category.name] = columns[category.name].astype(object).mask(is_other, own)
        renamed = {names[name]: column for name, column in columns.items()}
        laid = {
            name: renamed.get(name, cells.reset_index(drop=True)) for name, cells in frame.items()
        }
        return pd.DataFrame(laid).set_axis(frame.index)


def _categories(schema: Schema) -> list[Category]:
    return [column for column in schema.used if isinstance(column, Category)]


def _typed_like(column: pd.Series, given: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        zone = getattr(given.dtype, "tz", None)
        return column if zone is None else column.dt.tz_localize("UTC").dt.tz_convert(zone)
    if column.dtype.kind == "f":
        if given.dtype.kind == "m":
            return pd.to_timedelta(column, "s")
        return column > 0.5 if pd.api.types.infer_dtype(given) == "boolean" else column
    if isinstance(given.dtype, pd.CategoricalDtype):
        own = {level_text(level): level for level in given.cat.categories}
        column = column.map(lambda level: own.get(level, level))
        return column.astype(given.dtype if column.isin(own.values()).all() else "category")
    numbers = pd.to_numeric(column, "coerce")
    return numbers if given.dtype.kind in "iuf" and numbers.notna().all() else column
