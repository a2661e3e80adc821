"""The dense layer and the schemes for its starting weights."""

from collections.abc import Sequence
from typing import Any, Literal

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike, NDArray

from netwright.options.network import InitName


def initial_weights(
    scheme: InitName | Literal["identity"], n_outputs: int, n_inputs: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """An (outputs, inputs) matrix: Gaussian with the scheme's variance, orthogonal, or I."""
    normal = rng.standard_normal((n_outputs, n_inputs), np.float32)
    if scheme == "identity":
        return np.eye(*normal.shape, dtype=np.float32)
    if scheme == "orthogonal":
        left, _, right = np.linalg.svd(normal, full_matrices=False)
        return left @ right
    variance = {
        "glorot": 2 / (n_inputs + n_outputs),
        "he": 2 / n_inputs,
        "lecun": 1 / n_inputs,
        "zeros": 0,
    }[scheme]
    return normal * variance**0.5


class Dense(eqx.Module):
    """`y = W x + b`, over the last axis."""

    weight: Float[Array, "outputs inputs"]
    bias: Float[Array, "outputs"]

    def __init__(self, weight: ArrayLike, bias: ArrayLike) -> None:
        self.weight = np.array(weight, np.float32)  # type: ignore[assignment]
        self.bias = np.array(bias, np.float32)  # type: ignore[assignment]

    @staticmethod
    def random(
        n_inputs: int, n_outputs: int, *, rng: np.random.Generator, init: InitName = "glorot"
    ) -> Dense:
        """A layer with fresh weights and zero biases."""
        return Dense(initial_weights(init, n_outputs, n_inputs, rng), np.zeros(n_outputs))

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        return x @ self.weight.T + per_channel(self.bias, x)

    def on_columns(self, x: Float[Array, "inputs batch"]) -> Float[Array, "outputs batch"]:
        """The same, with an example in each column."""
        return self.weight @ x + self.bias[:, None]


def with_weights[Network](network: Network, pairs: Sequence[tuple[Any, Any]]) -> Network:
    """`network`, with a (weight, bias) pair in place of each of its dense layers, in order."""
    nodes, structure = jax.tree.flatten(network, is_leaf=lambda node: isinstance(node, Dense))
    needed = [(node.weight.shape, node.bias.shape) for node in nodes if isinstance(node, Dense)]
    found = [tuple(np.shape(part) for part in pair) for pair in pairs]
    if found != needed:
        raise ValueError(f"init needs (weight, bias) pairs shaped {needed}, not {found}.")
    given = iter(pairs)
    nodes = [Dense(*next(given)) if isinstance(node, Dense) else node for node in nodes]
    return jax.tree.unflatten(structure, nodes)


def per_channel(vector: Float[Array, "channels"], like: Array) -> Array:
    """`vector`, shaped to broadcast along the last axis of an array of the rank of `like`."""
    return vector.reshape((1,) * (like.ndim - 1) + (-1,))
