"""The eigendecomposition `A = Q L Q^-1`, by LAPACK."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg

type Floats = NDArray[np.float64]


class Eigen(NamedTuple):
    """`A @ vectors[:, i] = values[i] * vectors[:, i]`, with vectors of length 1."""

    values: NDArray[Any]
    vectors: NDArray[Any]


def eigendecomposition(matrix: ArrayLike, n_largest: int | None = None) -> Eigen:
    """All of a square matrix's eigenvalues and eigenvectors, or the first `n_largest`.

    A symmetric matrix has real ones, from the highest down. Those of any other may be complex, and
    come by falling modulus. Each vector's largest entry is positive.
    """
    square = np.asarray(matrix, float)
    if square.ndim != 2 or square.shape[0] != square.shape[1] or not square.size:
        raise ValueError(f"The matrix must be square, not shaped {square.shape}.")
    if linalg.issymmetric(square):
        top = None if n_largest is None else (max(0, len(square) - n_largest), len(square) - 1)
        values, vectors = linalg.eigh(square, subset_by_index=top)
        return Eigen(values[::-1], with_stable_signs(vectors[:, ::-1]))
    values, vectors = np.linalg.eig(square)
    order = np.argsort(-abs(values), kind="stable")[:n_largest]
    return Eigen(values[order], with_stable_signs(vectors[:, order]))


def with_stable_signs(vectors: NDArray[Any]) -> NDArray[Any]:
    """Each column turned so that its largest entry, or the first of equal ones, is positive."""
    sizes = abs(vectors)
    leading = (sizes >= (1 - 1e-9) * sizes.max(0)).argmax(0)
    return vectors * np.sign(vectors[leading, np.arange(vectors.shape[1])]).conj()
