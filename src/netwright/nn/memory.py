"""Attention: `e_i = score(s, h_i)`; `a = softmax(e)`; `c = sum a_i h_i`.

A source may have several queries, such as a beam's hypotheses. They lie in neighbouring rows.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from netwright.nn.attention import masked_softmax
from netwright.nn.dense import initial_weights, per_channel
from netwright.options.network import InitName

type Vectors = Float[Array, "batch places width"]
type Queries = Float[Array, "batch queries width"]
type Weights = Float[Array, "rows places"]


class AdditiveScore(eqx.Module):
    """`v . tanh(W s + U h)`."""

    W: Float[Array, "size width"]
    U: Float[Array, "size width"]
    v: Float[Array, "size"]

    def __init__(
        self, width: int, size: int, *, rng: np.random.Generator, init: InitName = "glorot"
    ) -> None:
        self.W = initial_weights(init, size, width, rng)  # type: ignore[assignment]
        self.U = initial_weights(init, size, width, rng)  # type: ignore[assignment]
        self.v = initial_weights(init, 1, size, rng)[0]

    def keys(self, h: Vectors) -> Array:
        """The part that is the same at every step."""
        return h @ self.U.T

    def __call__(self, s: Queries, keys: Array) -> Float[Array, "batch queries places"]:
        hidden = jnp.tanh((s @ self.W.T)[:, :, None] + keys[:, None])
        return (hidden * per_channel(self.v, hidden)).sum(-1)


class DotScore(eqx.Module):
    """`s . h`, or if scaled, `s . h / sqrt(d)`."""

    is_scaled: bool = eqx.field(static=True)

    def keys(self, h: Vectors) -> Array:
        """The part that is the same at every step."""
        return h / h.shape[-1] ** 0.5 if self.is_scaled else h

    def __call__(self, s: Queries, keys: Array) -> Float[Array, "batch queries places"]:
        return s @ keys.mT


type Score = AdditiveScore | DotScore


class Memory(NamedTuple):
    """The vectors `h` that a decoder attends to, ready to be scored."""

    score: Score
    keys: Array
    values: Vectors
    mask: Bool[Array, "batch places"]

    def scores(self, s: Float[Array, "rows width"]) -> Weights:
        """`e`, padding included."""
        return self.score(self._by_source(s), self.keys).reshape(len(s), -1)

    def weigh(self, s: Float[Array, "rows width"], noise: Weights | None = None) -> Weights:
        """`a`. Given `noise`, the attention is hard: all weight goes to the largest `e + noise`.

        With Gumbel noise, that place is a draw from `a`.
        """
        scores, mask = self.scores(s), self.mask.repeat(len(s) // len(self.mask), 0)
        if noise is None:
            return masked_softmax(scores, mask)
        chosen = jnp.where(mask, scores + noise, -jnp.inf).argmax(-1)
        return jnp.where(mask, jax.nn.one_hot(chosen, mask.shape[1], dtype=s.dtype), 0)

    def mix(self, weights: Weights) -> Float[Array, "rows width"]:
        """`c`."""
        return (self._by_source(weights) @ self.values).reshape(len(weights), -1)

    def _by_source(self, rows: Array) -> Array:
        return rows.reshape(len(self.mask), -1, rows.shape[-1])
