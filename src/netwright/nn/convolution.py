"""Convolution: one set of weights, shared by every position."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from netwright.nn.dense import Dense
from netwright.options.network import InitName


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
