"""A table's columns as the arrays that a network takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from netwright.data.mapped import by_blocks
from netwright.data.scaling import Knots, Scaler, in_float32, medians, place_knots, sample_rows
from netwright.data.schema import RawTable, Schema
from netwright.nn.table import GROUP

WIDTH_STEP = 8  # widths are rounded up, so that folds which differ in a gap or a word compile once
MOST_DENSE_LEVELS = 256
MOST_BINS = 48
MOST_BINS_IN_ALL = 640
ROWS_PER_BIN = 60


class TableInputs(NamedTuple):
    """What `TableMLP` takes."""

    numbers: Any  # (rows, width) float32, dense or CSR
    codes: NDArray[np.int32]  # (rows, categories)


@dataclass(frozen=True, eq=False)
class ScaledEncoding:
    """Scaled numbers, then a flag for each that had gaps in training, then zeros; and codes."""

    schema: Schema
    scaler: Scaler
    with_gaps: NDArray[np.intp]
    knots: tuple[Knots, ...]

    @staticmethod
    def learn(schema: Schema, raw: RawTable) -> ScaledEncoding:
        """The encoding of a training table."""
        scaler = Scaler.learn(raw.numbers)
        return ScaledEncoding(schema, scaler, raw.with_gaps, _place_all_knots(raw.numbers, scaler))

    @property
    def width(self) -> int:
        """The columns of `TableInputs.numbers`."""
        return -(-(len(self.scaler.centre) + len(self.with_gaps)) // WIDTH_STEP) * WIDTH_STEP

    def __call__(self, raw: RawTable) -> TableInputs:
        return TableInputs(by_blocks(self._scaled, raw.numbers), raw.codes)

    def _scaled(self, numbers: Any) -> Any:
        n_rows, n_numbers = numbers.shape
        if sparse.issparse(numbers):
            scaled = self.scaler(numbers)
            scaled.resize((n_rows, self.width))
            return scaled

        scaled = np.zeros((n_rows, self.width), np.float32)
        self.scaler(numbers, out=scaled[:, :n_numbers])
        scaled[:, n_numbers : n_numbers + len(self.with_gaps)] = np.isnan(
            numbers[:, self.with_gaps]
        )
        return scaled


@dataclass(frozen=True, eq=False)
class PlainEncoding:
    """One matrix: numbers as given, with the median for a gap, then each category one-hot."""

    schema: Schema
    fill: NDArray[np.float64]

    @staticmethod
    def learn(schema: Schema, raw: RawTable) -> PlainEncoding:
        """The encoding of a training table."""
        return PlainEncoding(schema, medians(raw.numbers))

    @property
    def width(self) -> int:
        """The columns of the matrix."""
        return len(self.fill) + sum(self.schema.n_levels)

    def __call__(self, raw: RawTable) -> Any:
        has_gaps = len(raw.with_gaps) > 0
        if raw.numbers.dtype == np.float32 and not (has_gaps or self.schema.n_levels):
            return raw.numbers
        return by_blocks(partial(self._matrix, has_gaps=has_gaps), raw.numbers, raw.codes)

    def _matrix(self, numbers: Any, codes: NDArray[np.int32], *, has_gaps: bool) -> Any:
        if has_gaps:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        numbers = in_float32(numbers)
        if not self.schema.n_levels:
            return numbers
        levels = _one_hot(codes, self.schema.n_levels)
        if levels.shape[1] > MOST_DENSE_LEVELS:
            return sparse.hstack([sparse.csr_array(numbers), levels], format="csr")
        return np.hstack([numbers, levels.toarray()])


def _place_all_knots(numbers: Any, scaler: Scaler) -> tuple[Knots, ...]:
    """Knots for the columns with more than two values: fewer for few rows or many columns."""
    if sparse.issparse(numbers):
        return ()
    scaled = scaler(sample_rows(numbers))
    is_extreme = (scaled == scaled.min(0)) | (scaled == scaled.max(0))
    columns = np.flatnonzero(~is_extreme.all(0)).tolist()
    # Whole groups of bins, so that the count seldom differs between folds.
    rows_allow = max(1, len(numbers) // (ROWS_PER_BIN * GROUP))
    width_allows = MOST_BINS_IN_ALL // (GROUP * max(1, len(columns)))
    n_bins = min(MOST_BINS, GROUP * min(rows_allow, width_allows))
    return tuple(place_knots(scaled, column, n_bins) for column in columns) if n_bins else ()


def _one_hot(codes: NDArray[np.int32], n_levels: Sequence[int]) -> Any:
    rows, columns = np.nonzero(codes)
    places = codes[rows, columns] - 1 + np.cumsum([0, *n_levels])[columns]
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, places)), (len(codes), sum(n_levels)))
