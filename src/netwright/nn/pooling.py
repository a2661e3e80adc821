"""Max pooling: over blocks of pixels, and over all places."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


def max_pool(x: Float[Array, "height width *rest"]) -> Float[Array, "rows columns *rest"]:
    """The largest of each 2 x 2 block, or of what is left of one at the edge.

    The first of equal values gets the gradient. XLA's own gradient is slow on a CPU.
    """
    height, width, *rest = x.shape
    shape = (-(-height // 2), -(-width // 2))
    pixels = np.arange(height * width, dtype=np.int32).reshape(height, width)
    pixels = np.pad(pixels, ((0, height % 2), (0, width % 2)), "edge")
    corners = [pixels[row::2, column::2].ravel() for row in (0, 1) for column in (0, 1)]
    row, column = np.indices((height, width), np.int32).reshape(2, -1)
    blocks, places = row // 2 * shape[1] + column // 2, (row % 2 * 2 + column % 2).astype(np.int8)

    def forward(x: Array) -> tuple[Array, Array]:
        a, b, c, d = (_rows(x, corner) for corner in corners)
        upper, lower = jnp.maximum(a, b), jnp.maximum(c, d)
        winner = jnp.where(lower > upper, 2 + (d > c).astype(np.int8), (b > a).astype(np.int8))
        return jax.lax.optimization_barrier((jnp.maximum(upper, lower), winner))

    def backward(winner: Array, d: Array) -> tuple[Array]:
        d = jax.lax.optimization_barrier(d)
        return (jnp.where(_rows(winner, blocks) == places[:, None], _rows(d, blocks), 0),)

    pool = jax.custom_vjp(lambda x: forward(x)[0])
    pool.defvjp(forward, backward)
    return pool(x.reshape(height * width, -1)).reshape(*shape, *rest)


def maximum(
    h: Float[Array, "batch places channels"], real: Array | bool = True
) -> Float[Array, "batch channels"]:
    """The maximum over the real places.

    JAX's own gradient divides by the number of entries that equal it, which is 0 if XLA computes
    `h` twice and rounds differently.
    """
    fixed = jax.lax.stop_gradient(h)
    top = jnp.where(real, fixed, -jnp.inf).max(1, keepdims=True)
    is_top = real & (fixed >= top - 1e-6 * abs(top))
    return top[:, 0] + jnp.where(is_top, h - fixed, 0).sum(1) / jnp.maximum(is_top.sum(1), 1)


def _rows(x: Array, places: np.ndarray) -> Array:
    return jnp.asarray(x).at[places].get(mode="promise_in_bounds")
