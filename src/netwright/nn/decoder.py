"""The one attention decoder, for texts and for images.

With `s` the state after the tokens so far, and `c` what `s` reads from the memory:

    p(y) = softmax(W_o tanh(W_r [s, c] + b_r) + b_o)
    s' = cell(s, [c, E y])
"""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from netwright.nn.anatomy import Fixed
from netwright.nn.cells import Cell, State
from netwright.nn.dense import Dense
from netwright.nn.embedding import Embedding
from netwright.nn.losses import cross_entropy, gradient_only
from netwright.nn.memory import DotScore, Memory, Score
from netwright.nn.noise import Noise, subkeys, with_noise
from netwright.nn.recurrence import unroll_attending

N_GLANCES = 4  # hard attention's samples for each example; they share the encoder's work

type Tokens = Int[Array, "batch time"]
type PerToken = Float[Array, "batch time"]


class Encoded(NamedTuple):
    """What an encoder makes of a batch of sources."""

    vectors: Float[Array, "batch places width"]
    mask: Bool[Array, "batch places"]
    summary: Float[Array, "batch width"]


class Reading(NamedTuple):
    """The decoder on given tokens: at each, what it knew before it."""

    logits: Float[Array, "rows time symbols"]
    states: Float[Array, "rows time width"]
    weights: Float[Array, "rows time places"]


class Decoder(eqx.Module):
    """Without a `score`, the context is the encoder's summary at every step."""

    bridge: Dense  # from the summary to the first state
    score: Score | None
    embedding: Embedding
    cell: Cell
    readout: Dense
    head: Dense
    noise: tuple[Noise, ...]
    smoothing: Fixed  # of the labels, in training
    guidance: Fixed | None  # if attention is hard, the weight of soft attention's gradient

    def begin(self, encoded: Encoded, n_copies: int = 1) -> tuple[Memory, State]:
        """The memory, and the first state of each copy of each source."""
        vectors, mask, summary = encoded
        if self.score is None:
            vectors, mask = summary[:, None], jnp.ones((len(summary), 1), bool)
        score = self.score or DotScore(is_scaled=False)
        s = jnp.tanh(self.bridge(summary)).repeat(n_copies, 0)
        state = (s, *self.cell.start(len(s))[1:])
        return Memory(score, score.keys(vectors), vectors, mask), state

    def look(self, memory: Memory, state: State) -> tuple[Array, Array]:
        """The next token's logits, and the context. Hard attention takes its likeliest place."""
        context = memory.mix(memory.weigh(state[0], self._no_noise(len(state[0]))))
        return self._logits(state[0], context, None), context

    def advance(self, state: State, context: Array, tokens: Int[Array, "rows"]) -> State:
        """The state once `tokens` are written."""
        return self.cell(state, jnp.hstack([context, self.embedding(tokens)]))

    def losses(
        self, encoded: Encoded, tokens: Tokens, mask: Array, key: PRNGKeyArray | None
    ) -> PerToken:
        """Each token's cross-entropy, given those before it."""
        noise = self._no_noise(*tokens.shape) if key is None else None
        logits = self._read(*self.begin(encoded), tokens, noise, key).logits
        losses = cross_entropy(logits, tokens, None if key is None else self.smoothing.value)
        if key is None or self.guidance is None:
            return losses
        guide = self.guidance.value * gradient_only(losses)
        return self._sampled_losses(encoded, tokens, mask, key) + guide

    def alignment(self, encoded: Encoded, tokens: Tokens) -> Float[Array, "batch time places"]:
        """The `a` from which each token is written."""
        memory, state = self.begin(encoded)
        states = self._read(memory, state, tokens, self._no_noise(*tokens.shape), None).states
        return _at_each_step(memory.weigh, states)

    def _sampled_losses(
        self, encoded: Encoded, tokens: Tokens, mask: Array, key: PRNGKeyArray
    ) -> PerToken:
        """The mean over sampled places, with REINFORCE's gradient for the choice of them.

        A choice answers for the loss from its step on. Its baseline is the mean of that over the
        example's other samples, which do not depend on it, and so bring no bias.
        """
        memory, state = self.begin(encoded, N_GLANCES)
        tokens, mask = tokens.repeat(N_GLANCES, 0), mask.repeat(N_GLANCES, 0)
        keys = jax.random.split(key)
        noise = jax.random.gumbel(keys[0], (*tokens.shape, memory.mask.shape[1]))
        logits, states, chosen = self._read(memory, state, tokens, noise, keys[1])
        losses = jnp.where(mask, cross_entropy(logits, tokens, self.smoothing.value), 0)
        weights = jnp.maximum(_at_each_step(memory.weigh, states), 1e-30)

        def by_example(values: Array) -> Array:
            return values.reshape(-1, N_GLANCES, tokens.shape[1])

        to_come = by_example(jax.lax.cumsum(jax.lax.stop_gradient(losses), 1, reverse=True))
        baseline = (to_come.sum(1, keepdims=True) - to_come) / (N_GLANCES - 1)
        log_chosen = (jax.lax.stop_gradient(chosen) * jnp.log(weights)).sum(-1)
        surrogate = (to_come - baseline) * by_example(log_chosen)
        return (by_example(losses) + gradient_only(surrogate)).mean(1)

    def _read(
        self,
        memory: Memory,
        state: State,
        tokens: Tokens,
        noise: Array | None,
        key: PRNGKeyArray | None,
    ) -> Reading:
        keys = subkeys(key)
        x = with_noise(self.noise, self.embedding(tokens), next(keys))
        after, weights = unroll_attending(self.cell, x, memory, state, noise=noise)
        before = jnp.concatenate([state[0][:, None], after[:, :-1]], 1)
        logits = self._logits(before, _at_each_step(memory.mix, weights), next(keys))
        return Reading(logits, before, weights)

    def _logits(self, s: Array, context: Array, key: PRNGKeyArray | None) -> Array:
        hidden = jnp.tanh(self.readout(jnp.concatenate([s, context], -1)))
        return self.head(with_noise(self.noise, hidden, key))

    def _no_noise(self, *shape: int) -> Array | None:
        return None if self.guidance is None else jnp.zeros((*shape, 1))


def _at_each_step(function: Callable[[Array], Array], x: Array) -> Array:
    return function(x.reshape(-1, x.shape[-1])).reshape(*x.shape[:2], -1)
