"""Losses, one value for each example."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

MANY_CLASSES = 256


def squared_error(
    outputs: Float[Array, "*batch k"], targets: Float[Array, "*batch k"]
) -> Float[Array, "*batch"]:
    """`sum((y - t)^2)`, with no factor of a half."""
    return jnp.square(outputs - targets).sum(-1)


def cross_entropy(
    logits: Float[Array, "*batch classes"],
    labels: Int[Array, "*batch"],
    smoothing: float | Array | None = None,
) -> Float[Array, "*batch"]:
    """`-log softmax(logits)[label]`; `smoothing` of the label's weight is spread evenly."""
    # Few classes go first, to vectorise over the batch. Indexing's gradient would be a scatter.
    axis = 0 if logits.shape[-1] < MANY_CLASSES else -1
    log_probabilities = jax.nn.log_softmax(jnp.moveaxis(logits, -1, axis), axis=axis)
    is_label = jax.nn.one_hot(labels, logits.shape[-1], dtype=bool, axis=axis)
    losses = -jnp.where(is_label, log_probabilities, 0).sum(axis)
    if smoothing is None:
        return losses
    return (1 - smoothing) * losses - smoothing * log_probabilities.mean(axis)


def binary_cross_entropy(
    logits: Float[Array, "*batch k"], targets: Float[Array, "*batch k"]
) -> Float[Array, "*batch"]:
    """`-sum(t log p + (1 - t) log(1 - p))` with `p = sigmoid(logits)`."""
    return (jax.nn.softplus(logits) - targets * logits).sum(-1)


def gradient_only(x: Array) -> Array:
    """0, with the gradient of `x`."""
    return x - jax.lax.stop_gradient(x)
