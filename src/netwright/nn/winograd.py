"""A 3 x 3 convolution in a quarter of the multiplications: Winograd's F(4 x 4, 3 x 3).

For a tile `d` of 6 x 6 pixels and a kernel `g`, the 4 x 4 outputs are

    A^T ((G g G^T) * (B^T d B)) A

Summed over the input channels, each of the 36 element-wise products is a matrix product.

Pixels lie along the first axis. Cutting out the tiles, the zeros around the image and one axis's
transform are then together a sparse matrix, which XLA applies to long rows in one pass.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float
from scipy import sparse

TILE, SPAN = 4, 6  # outputs and inputs along each axis of a tile

# Polynomials are evaluated at these points and at infinity, multiplied, and interpolated again.
_POINTS = np.array([0, 1, -1, 2, -2])


def _evaluation(n_terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, n_terms, increasing=True), np.eye(n_terms)[-1]])


_A, _G = _evaluation(TILE), _evaluation(3)
_B_T = np.linalg.inv(_evaluation(SPAN)).T.round(12)


def convolve(
    x: Float[Array, "height width batch inputs"], kernel: Float[Array, "9 inputs outputs"]
) -> Float[Array, "height width batch outputs"]:
    """The sum of `kernel` times each pixel's neighbourhood, with zeros outside the image."""
    height, width, batch_size, n_inputs = x.shape
    to_tiles, from_tiles = _transforms(height, width)
    tiles = jax.lax.optimization_barrier(x.reshape(height * width, -1))
    for matrix in to_tiles:
        tiles = _times(matrix, tiles)
    kernels = np.kron(_G, _G).astype(np.float32) @ kernel.reshape(9, -1)
    y = tiles.reshape(SPAN**2, -1, n_inputs) @ kernels.reshape(SPAN**2, n_inputs, -1)
    y = y.reshape(len(tiles), -1)
    for matrix in from_tiles:
        y = _times(matrix, y)
    return y.reshape(height, width, batch_size, -1)


@dataclass(frozen=True, eq=False)
class _Sparse:
    """A matrix with a few entries in each row."""

    matrix: Any

    @cached_property
    def terms(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each row's first column and value, then its second, and so on; past its last, zeros."""
        rows = sparse.csr_array(self.matrix, dtype=np.float32)
        rows.eliminate_zeros()
        counts = np.diff(rows.indptr)
        places = [
            (rows.indptr[:-1] + np.minimum(n, counts - 1), n < counts) for n in range(counts.max())
        ]
        return [(rows.indices[at].astype(np.int32), rows.data[at] * real) for at, real in places]

    @cached_property
    def transposed(self) -> _Sparse:
        return _Sparse(self.matrix.T)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _times(matrix: _Sparse, x: Array) -> Array:
    """Autodiff would turn the gathers into scatters, which are many times slower."""
    terms = [v[:, None] * x.at[at].get(mode="promise_in_bounds") for at, v in matrix.terms]
    return jax.lax.optimization_barrier(sum(terms[1:], terms[0]))


_times.defvjp(
    lambda matrix, x: (_times(matrix, x), None),
    lambda matrix, _, d: (_times(matrix.transposed, jax.lax.optimization_barrier(d)),),
)


@lru_cache(maxsize=64)
def _transforms(height: int, width: int) -> tuple[list[_Sparse], list[_Sparse]]:
    """From pixels to (36, tiles) by `B^T`, an axis at a time; and back by `A^T`."""

    def stages(transform: np.ndarray, margin: int) -> list[_Sparse]:
        down, across = (_along_axis(transform, size, margin) for size in (height, width))
        first = sparse.kron(down, sparse.eye_array(width))
        second = sparse.kron(sparse.eye_array(down.shape[0]), across, "csr")
        by_tile = np.arange(second.shape[0]).reshape(SPAN, -1, SPAN, across.shape[0] // SPAN)
        return [_Sparse(first), _Sparse(second[by_tile.swapaxes(1, 2).ravel()])]

    return stages(_B_T, 1), [stage.transposed for stage in reversed(stages(_A, 0))]


def _along_axis(transform: np.ndarray, size: int, margin: int) -> Any:
    """`transform` of each tile along one axis, as a matrix from its pixels to (6, tiles)."""
    n_tiles = -(-size // TILE)
    matrix = np.zeros((SPAN, n_tiles, TILE * n_tiles + 2 * margin))
    for tile in range(n_tiles):
        matrix[:, tile, TILE * tile : TILE * tile + transform.shape[1]] = transform
    return sparse.csr_array(matrix[..., margin : margin + size].reshape(-1, size))
