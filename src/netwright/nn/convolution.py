"""Convolution: one set of weights, shared by every position."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from netwright.nn import winograd
from netwright.nn.dense import Dense, per_channel
from netwright.nn.pooling import max_pool
from netwright.options.network import InitName

LEAST_WINOGRAD_INPUTS = 8  # with fewer channels, its transforms cost more than they spare


class Conv1D(eqx.Module):
    """`y_t = W [x_s, ..., x_(s + size - 1)] + b`, from `s = stride t - (size - stride) // 2`.

    Steps outside the input are zeros, and there are `ceil(time / stride)` outputs. It is written as
    patches times a matrix, since XLA's own convolution gradient is slow inside a loop on a CPU.
    """

    kernel: Dense
    size: int = eqx.field(static=True)
    stride: int = eqx.field(static=True)

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        size: int,
        stride: int = 1,
        *,
        rng: np.random.Generator,
        init: InitName = "he",
    ) -> None:
        if size < stride:
            raise ValueError(f"A kernel of {size} steps would skip some at a stride of {stride}.")
        self.kernel = Dense.random(size * n_inputs, n_outputs, rng=rng, init=init)
        self.size, self.stride = int(size), int(stride)

    def __call__(self, x: Float[Array, "batch time inputs"]) -> Float[Array, "batch out outputs"]:
        # In blocks of `stride` steps, a patch is a few neighbouring blocks, cut to size.
        n_out, n_blocks = -(-x.shape[1] // self.stride), -(-self.size // self.stride)
        before = (self.size - self.stride) // 2
        after = (n_out + n_blocks - 1) * self.stride - before - x.shape[1]
        blocks = jnp.pad(x, ((0, 0), (before, after), (0, 0)))
        blocks = blocks.reshape(len(x), -1, self.stride * x.shape[2])
        patches = jnp.concatenate([blocks[:, i : i + n_out] for i in range(n_blocks)], -1)
        return self.kernel(patches[..., : self.size * x.shape[2]])


class Conv2D(eqx.Module):
    """`y_ij = W [x_(i-1)(j-1), x_(i-1)j, ..., x_(i+1)(j+1)] + b`, with zeros outside the image.

    If it `pools`, the largest of each 2 x 2 block of `y` is kept.
    """

    kernel: Dense
    pools: bool = eqx.field(static=True)

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        *,
        pools: bool = False,
        rng: np.random.Generator,
        init: InitName = "he",
    ) -> None:
        self.kernel = Dense.random(9 * n_inputs, n_outputs, rng=rng, init=init)
        self.pools = bool(pools)

    def __call__(
        self, x: Float[Array, "batch height width inputs"]
    ) -> Float[Array, "batch rows columns outputs"]:
        weight = jax.lax.optimization_barrier(self.kernel.weight)  # its gradient is turned once
        x, kernel = jnp.moveaxis(x, 0, 2), weight.T.reshape(9, x.shape[-1], -1)
        finish = max_pool if self.pools else jax.nn.identity
        if jax.default_backend() != "cpu":  # where XLA's gradient is 40 times slower inside a loop
            y = finish(_by_xla(x, kernel))
        elif x.shape[-1] < LEAST_WINOGRAD_INPUTS:
            y = _by_patches(x, kernel, finish)
        else:
            y = finish(winograd.convolve(x, kernel))
        return jnp.moveaxis(y, 2, 0) + per_channel(self.kernel.bias, y)


def _by_xla(x: Float[Array, "height width batch inputs"], kernel: Array) -> Array:
    kernel = kernel.reshape(3, 3, *kernel.shape[1:])
    axes = ("HWNC", "HWIO", "HWNC")
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=axes)


def _by_patches(
    x: Float[Array, "height width batch inputs"], kernel: Array, finish: Callable[[Array], Array]
) -> Array:
    """Two rows at a time, which are then still in the cache when `finish` pools them."""
    height, width, batch_size, _ = x.shape
    padded = jnp.pad(jax.lax.optimization_barrier(x), ((1, 1), (1, 1), (0, 0), (0, 0)))

    def strip(top: int | Array, n_rows: int = 2) -> Array:
        rows = jax.lax.dynamic_slice_in_dim(padded, top, n_rows + 2)
        shifted = [rows[i : i + n_rows, j : j + width] for i in range(3) for j in range(3)]
        patches = jnp.concatenate(shifted, -1).reshape(n_rows * width * batch_size, -1)
        y = _meet(patches, kernel.reshape(-1, kernel.shape[-1]))
        return finish(y.reshape(n_rows, width, batch_size, -1))

    strips = []
    if height > 1:
        pairs = jax.lax.map(strip, jnp.arange(0, height - 1, 2))
        strips.append(pairs.reshape(-1, *pairs.shape[2:]))
    if height % 2:
        strips.append(strip(height - 1, 1))
    return jnp.concatenate(strips)


@jax.custom_vjp
def _meet(patches: Float[Array, "pixels inputs"], kernel: Float[Array, "inputs outputs"]) -> Array:
    """For the kernel's gradient, autodiff would transpose the errors, which are the larger."""
    return patches @ kernel


_meet.defvjp(
    lambda patches, kernel: (patches @ kernel, (patches, kernel)),
    lambda kept, d: (d @ kept[1].T, jax.lax.optimization_barrier(kept[0].T @ d)),
)
