"""How a recurrent cell's gradient vanishes or explodes as it goes back in time."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from netwright import nn
from netwright.linalg import eigendecomposition


class LagGradients(NamedTuple):
    """The gradient by lag, beside the spectrum of the matrix from `h` to the new content."""

    norms: NDArray[np.float64]  # for each k from 0, the spectral norm of dh_T / dstate_(T-k)
    eigenvalues: NDArray[Any]
    largest_singular_value: float
    bound: NDArray[Any] | None  # on the norms; only a plain RNN has one


def gradient_by_lag(cell: nn.Cell, x: ArrayLike) -> LagGradients:
    """The products of the cell's Jacobians along one sequence, shaped (time, inputs).

    In a plain RNN, no step multiplies the norm by more than the largest singular value, since no
    slope exceeds 1. So a value below 1 proves vanishing; one above 1 only allows explosion.
    """
    size, steps = cell.hidden_size, np.asarray(x, np.float32)
    weight = np.asarray(cell.layers[-1].weight)
    if steps.ndim != 2 or steps.shape[1] != weight.shape[1] - size:
        raise ValueError(f"x must be shaped (time, {weight.shape[1] - size}), not {steps.shape}.")
    chain, norms = np.eye(size, size * cell.n_states), [1.0]
    for jacobian in np.asarray(_jacobians(cell, steps))[::-1]:
        chain = chain @ jacobian
        norms.append(float(np.linalg.norm(chain, 2)) if np.isfinite(chain).all() else np.inf)

    recurrent = weight[-size:, :size]
    largest = float(np.linalg.norm(recurrent, 2))
    bound = largest ** np.arange(len(norms)) if isinstance(cell, nn.RNNCell) else None
    return LagGradients(np.array(norms), eigendecomposition(recurrent).values, largest, bound)


@jax.jit
def _jacobians(cell: nn.Cell, steps: Array) -> Array:
    first, unravel = ravel_pytree(cell.start(1))

    def advance(state: Array, x: Array) -> Array:
        return ravel_pytree(cell(unravel(state), x[None]))[0]

    def step(state: Array, x: Array) -> tuple[Array, Array]:
        return advance(state, x), jax.jacfwd(advance)(state, x)

    return jax.lax.scan(step, first, steps)[1]
