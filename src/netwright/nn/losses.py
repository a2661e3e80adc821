"""Losses, one value for each example."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


def squared_error(
    outputs: Float[Array, "*batch k"], targets: Float[Array, "*batch k"]
) -> Float[Array, "*batch"]:
    """`sum((y - t)^2)`, with no factor of a half."""
    return jnp.square(outputs - targets).sum(-1)


def cross_entropy(
    logits: Float[Array, "*batch classes"], labels: Int[Array, "*batch"]
) -> Float[Array, "*batch"]:
    """`-log softmax(logits)[label]`."""
    # Classes first, to vectorise over the batch; and a mask, as indexing's gradient is a scatter.
    log_probabilities = jax.nn.log_softmax(jnp.moveaxis(logits, -1, 0), axis=0)
    is_label = jax.nn.one_hot(labels, logits.shape[-1], dtype=bool, axis=0)
    return -jnp.where(is_label, log_probabilities, 0).sum(0)


def binary_cross_entropy(
    logits: Float[Array, "*batch k"], targets: Float[Array, "*batch k"]
) -> Float[Array, "*batch"]:
    """`-sum(t log p + (1 - t) log(1 - p))` with `p = sigmoid(logits)`."""
    return (jax.nn.softplus(logits) - targets * logits).sum(-1)
