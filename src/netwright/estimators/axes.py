"""Principal axes: centre, take the covariance, and keep its first eigenvectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from netwright.data.table_vectors import Vectors
from netwright.linalg import Floats, eigendecomposition, with_stable_signs

BLOCK_VALUES = 2**21  # centred at a time, to bound the float64 copy
MOST_EIGEN_ROWS = 20_000  # of the matrix to decompose
FITTING_ROUNDS, FILLING_ROUNDS = 8, 20


@dataclass(frozen=True, eq=False)
class Axes:
    """`Z = (X - mean) W`, where the rows of `components` are the columns of `W`."""

    mean: Floats
    components: Floats
    variances: Floats  # along each, over n - 1
    total_variance: float

    @staticmethod
    def learn(x: Vectors, n_components: int) -> Axes:
        """The first axes. Gaps are filled from the axes found so far, a few times over."""
        if min(x.shape) > MOST_EIGEN_ROWS:
            raise ValueError(
                f"PCA takes at most {MOST_EIGEN_ROWS:,} rows or as many columns, not {x.shape}."
            )
        mean = x.mean(0, float)
        if not np.isnan(mean).any():
            return _complete_axes(x, mean, n_components)
        is_gap = np.isnan(x)
        filled = np.where(is_gap, np.nansum(x, 0, float) / np.maximum(1, (~is_gap).sum(0)), x)
        for _ in range(FITTING_ROUNDS):
            axes = _complete_axes(filled, filled.mean(0), n_components)
            filled = np.where(is_gap, axes.decode(axes.encode(filled)), x)
        return axes

    def encode(self, x: Vectors) -> Floats:
        """`Z`."""
        return np.vstack([block @ self.components.T for block in _centred(x, self.mean)])

    def decode(self, codes: Vectors) -> Floats:
        """`Z W^T + mean`."""
        return codes @ self.components + self.mean


def fill_gaps(x: Vectors, start: Vectors, reconstruct: Callable[[Vectors], Vectors]) -> Vectors:
    """`x` with each gap at `start`, and then, several times over, at its reconstruction."""
    rows = np.flatnonzero(np.isnan(x.sum(1)))
    if not len(rows):
        return x
    filled, is_gap = x.copy(), np.isnan(x[rows])
    guess = np.where(is_gap, start, x[rows])
    for _ in range(FILLING_ROUNDS):
        guess = np.where(is_gap, reconstruct(guess), guess)
    filled[rows] = guess
    return filled


def _complete_axes(x: Vectors, mean: Floats, n_components: int) -> Axes:
    divisor = max(1, len(x) - 1)
    if x.shape[1] <= len(x):
        scatter = sum(block.T @ block for block in _centred(x, mean))
        values, vectors = eigendecomposition(scatter, n_components)
    else:  # X X^T is the smaller, and has the eigenvalues of X^T X
        centred = x - mean
        scatter = centred @ centred.T
        values, vectors = eigendecomposition(scatter, n_components)
        vectors = with_stable_signs(linalg.qr(centred.T @ vectors, mode="economic")[0])
    total = float(np.trace(scatter)) / divisor
    return Axes(mean, np.ascontiguousarray(vectors.T), values.clip(0) / divisor, total)


def _centred(x: Vectors, mean: Floats) -> Iterator[Floats]:
    size = max(1024, BLOCK_VALUES // x.shape[1])
    return (np.subtract(x[at : at + size], mean, dtype=np.float64) for at in range(0, len(x), size))
