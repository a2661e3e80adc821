"""Bringing a table's numbers to a scale that a network learns from, and placing their knots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

CLIP = 3.0
SAMPLE_ROWS = 50_000  # quantiles gain nothing from more
_LEAST_SAMPLE = 1000
_SAMPLE_CELLS = 2**23
_BLOCK_CELLS = 2**16  # scaled at a time, to stay in the cache and to bound the float64 copies


@dataclass(frozen=True, eq=False)
class Scaler:
    """`z = (x - centre) factor`, then smoothly clipped to `z / sqrt(1 + (z / 3)^2)`.

    Centre and scale are the median and interquartile range, in float64. A gap becomes the median.
    """

    centre: NDArray[np.float64]
    factor: NDArray[np.float64]  # 0 for a constant column

    @staticmethod
    def learn(numbers: Any) -> Scaler:
        """Sparse columns keep their zeros, and are divided by their largest size."""
        if sparse.issparse(numbers):
            largest = abs(numbers).max(axis=0).toarray().ravel().astype(float)
            return Scaler(np.zeros(len(largest)), _reciprocal(largest))

        lowest, highest = (
            np.fmin.reduce(numbers).astype(float),
            np.fmax.reduce(numbers).astype(float),
        )
        low, lower, median, upper, high = _quantiles(numbers, [0.01, 0.25, 0.5, 0.75, 0.99])
        median = np.nan_to_num(np.where(np.isnan(median), lowest, median))
        rounding = 8 * np.finfo(float).eps * abs(median)
        # Where the middle half is (nearly) one value, the rest of the column sets the scale.
        robust = np.maximum(upper - lower, (high - low) / 20)
        scale = np.where(upper - lower > rounding, robust, highest / 2 - lowest / 2)
        return Scaler(median, _reciprocal(np.where(scale > rounding, scale, 0)))

    def __call__(self, numbers: Any, out: NDArray[np.float32] | None = None) -> Any:
        if sparse.issparse(numbers):
            data = _soft_clip(numbers.data * self.factor[numbers.indices])
            return sparse.csr_array((data, numbers.indices, numbers.indptr), numbers.shape)
        scaled = np.empty(numbers.shape, np.float32) if out is None else out
        size = max(1, _BLOCK_CELLS // max(1, numbers.shape[1]))
        for start in range(0, len(numbers), size):
            with np.errstate(over="ignore"):
                z = (numbers[start : start + size] - self.centre) * self.factor
            scaled[start : start + size] = _soft_clip(np.where(np.isnan(z), 0, z))
        return scaled


def in_float32(numbers: Any) -> Any:
    """Unscaled numbers as a network takes them."""
    try:
        with np.errstate(over="raise"):
            return numbers.astype(np.float32, copy=False)
    except FloatingPointError:
        raise ValueError("preset='plain' takes numbers up to 3e38; scale them first.") from None


def medians(numbers: Any) -> NDArray[np.float64]:
    """Each column's median, from a small sample; 0 for an empty or a sparse one."""
    if sparse.issparse(numbers):
        return np.zeros(numbers.shape[1])
    return np.nan_to_num(_quantiles(sample_rows(numbers, _LEAST_SAMPLE), [0.5])[0])


def sample_rows(numbers: Any, most: int = SAMPLE_ROWS) -> Any:
    """Enough rows to read quantiles from: all of a small table, a fixed draw from a large one."""
    n_rows, n_columns = numbers.shape
    most = min(most, max(_LEAST_SAMPLE, _SAMPLE_CELLS // max(1, n_columns)))
    if n_rows <= most:
        return numbers
    return numbers[np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))]


@dataclass(frozen=True, eq=False)
class Knots:
    """Where one scaled column is cut into bins."""

    column: int
    values: NDArray[np.float32]
    share_above: NDArray[np.float64]  # of the rows, past the middle of each bin


def place_knots(scaled: NDArray[Any], column: int, n_bins: int) -> Knots:
    """Knots that cut a column into at most `n_bins` bins.

    Every value is a knot if there are few. Otherwise knots are quantiles, with no value counting
    for more than one bin: a column that is mostly zeros keeps its bins for the rest.
    """
    values, counts = np.unique(scaled[:, column], return_counts=True)
    knots = values
    if len(values) > n_bins + 1:
        weights = np.minimum(counts, len(scaled) / n_bins)
        ranks = np.cumsum(weights) - weights / 2
        places = np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], n_bins + 1))
        knots = values[np.unique(np.minimum(places, len(values) - 1))]
    knots = knots[np.diff(knots, prepend=-np.inf) > 1e-30]  # keeps the slopes finite
    n_below = np.cumsum(counts)[np.searchsorted(values, (knots[:-1] + knots[1:]) / 2, "right") - 1]
    return Knots(column, knots, 1 - n_below / len(scaled))


def _quantiles(numbers: NDArray[Any], levels: list[float]) -> NDArray[np.float64]:
    """`np.nanquantile` along the rows (nearest value), without its Python loop over columns."""
    ordered = np.sort(sample_rows(numbers), axis=0)
    last = np.maximum(0, (~np.isnan(ordered)).sum(0) - 1)
    places = np.rint(np.outer(levels, last)).astype(int)
    return np.take_along_axis(ordered, places, 0).astype(float)


def _reciprocal(scale: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-300)


def _soft_clip(z: NDArray[Any]) -> NDArray[np.float32]:
    z = np.clip(z, -1e15, 1e15).astype(np.float32)  # so that the square stays finite
    return z / np.sqrt(1 + np.square(z / CLIP))
