"""Activation functions by name."""

from collections.abc import Callable, Mapping
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array


def step(x: Array) -> Array:
    """1 where `x >= 0`, else 0. Its slope is 0, so backpropagation cannot train through it."""
    return (x >= 0).astype(x.dtype)


@jax.custom_jvp
def relu(x: Array) -> Array:
    """`max(x, 0)`, with a slope of 0 at 0."""
    return jnp.maximum(x, 0)


@relu.defjvp
def _relu_slope(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    # Read off the output, which the next layer keeps anyway, so the input need not stay in cache.
    y = jax.lax.optimization_barrier(relu(primals[0]))
    return y, jnp.where(y > 0, tangents[0], 0)


ACTIVATIONS: Mapping[str, Callable[[Array], Array]] = {
    "identity": jax.nn.identity,
    "step": step,
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": relu,
    "softmax": jax.nn.softmax,
    "silu": jax.nn.silu,
    "gelu": partial(jax.nn.gelu, approximate=False),
}
