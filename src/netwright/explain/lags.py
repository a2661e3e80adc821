"""How a recurrent cell's gradient vanishes or explodes as it goes back in time."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike, NDArray

from netwright import nn
from netwright.linalg import Floats, eigendecomposition
from netwright.nn.cells import State
from netwright.nn.recurrence import retrace
from netwright.nn.watching import Unrolling
from netwright.training.compiling import compiled


class LagGradients(NamedTuple):
    """The gradient by lag, beside the spectrum of the matrix from `h` to the new content."""

    norms: Floats  # for each k from 0, the spectral norm of dh_T / dstate_(T-k)
    eigenvalues: NDArray[Any]
    largest_singular_value: float
    bound: NDArray[Any] | None  # on the norms; only a plain RNN has one


def gradient_by_lag(cell: nn.Cell, x: ArrayLike) -> LagGradients:
    """The products of the cell's Jacobians along one sequence, shaped (time, inputs).

    In a plain RNN, no step multiplies the norm by more than the largest singular value, since no
    slope exceeds 1. So a value below 1 proves vanishing; one above 1 only allows explosion.
    """
    steps, n_inputs = np.asarray(x, np.float32), cell.layers[0].weight.shape[1] - cell.hidden_size
    if steps.ndim != 2 or steps.shape[1] != n_inputs:
        raise ValueError(f"x must be shaped (time, {n_inputs}), not {steps.shape}.")
    directions, growth = (np.asarray(part, float)[::-1] for part in _jacobian_rows(cell, steps))
    chains = directions * compounded(growth)[..., None]
    norms = [np.linalg.norm(chain, 2) if np.isfinite(chain).all() else np.inf for chain in chains]

    eigenvalues, largest = spectrum(cell)
    bound = largest ** np.arange(1 + len(norms)) if isinstance(cell, nn.RNNCell) else None
    return LagGradients(np.array([1, *norms], float), eigenvalues, largest, bound)


def spectrum(cell: nn.Cell) -> tuple[NDArray[Any], float]:
    """The eigenvalues and the largest singular value of the matrix from `h` to the new content."""
    recurrent = np.asarray(cell.layers[-1].weight)[-cell.hidden_size :, : cell.hidden_size]
    return eigendecomposition(recurrent).values, float(np.linalg.norm(recurrent, 2))


def pass_back(
    cell: nn.Cell, states: State, inputs: Array, mask: Array, error: Float[Array, "batch hidden"]
) -> tuple[Float[Array, "time batch state"], Float[Array, "time batch"]]:
    """An `error` of length 1 at the last `h`, at each earlier state: its direction, and the factor
    by which that step changed its length. The length itself would soon leave float32's range."""

    def step(later: Array, now: tuple[State, Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        state, x, real = now
        [earlier] = jax.vjp(lambda state: jnp.hstack(cell(state, x)), state)[1](later)
        earlier = jnp.where(real, jnp.hstack(earlier), later)
        growth = jnp.linalg.norm(earlier, axis=1, keepdims=True)
        earlier /= jnp.where(growth > 0, growth, 1)
        return earlier, (earlier, growth[:, 0])

    last = jnp.pad(error, ((0, 0), (0, cell.hidden_size * (cell.n_states - 1))))
    return jax.lax.scan(step, last, (states, inputs, mask), reverse=True)[1]


def compounded(growth: Floats) -> Floats:
    """The running product along the first axis."""
    with np.errstate(over="ignore", invalid="ignore"):
        return growth.cumprod(0)


@compiled
def _jacobian_rows(cell: nn.Cell, steps: Array) -> tuple[Array, Array]:
    """Each unit of the last `h` passes its own error back, through a copy of the sequence."""
    size = cell.hidden_size
    mask = jnp.ones((len(steps), size, 1), bool)
    copies = Unrolling(cell, cell.start(size), steps[:, None].repeat(size, 1), mask)
    states, inputs, _ = retrace(copies)
    return pass_back(cell, states, inputs, mask, jnp.eye(size))
