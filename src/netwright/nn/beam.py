"""The one beam search."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PyTree


class Beams(NamedTuple):
    """Each source's outputs, best first. A beam that found none has a score of minus infinity."""

    tokens: Int[Array, "batch beams steps"]
    lengths: Int[Array, "batch beams"]  # without the end
    scores: Float[Array, "batch beams"]  # log p / (length + 1)^length_penalty


def beam_search(
    look: Callable[[PyTree], tuple[Float[Array, "rows symbols"], PyTree]],
    advance: Callable[[PyTree, Int[Array, "rows"]], PyTree],
    state: PyTree,
    limits: Int[Array, "batch"],
    *,
    end: int,
    n_steps: int,
    length_penalty: float | Array,
) -> Beams:
    """Keep the likeliest beginnings at each step. One that has ended keeps its place in the beam.

    Parameters
    ----------
    look
        From a state, the next token's log-probabilities and what `advance` needs.
    advance
        From that and the tokens chosen, the next state.
    state
        Arrays with a row for each beam of each source.
    limits
        The most tokens in each source's output, all below `n_steps`. There it must end.
    """
    batch_size = len(limits)
    shape = (batch_size, len(jax.tree.leaves(state)[0]) // batch_size)

    def step(now: _Search) -> _Search:
        log_p, pending = look(now.state)
        log_p = log_p.reshape(*shape, -1)
        is_end = (jnp.arange(log_p.shape[-1]) == end)[None, None]
        has_ended = now.has_ended[..., None]
        may_follow = is_end | (~has_ended & (now.step < limits)[:, None, None])
        totals = now.totals[..., None] + jnp.where(has_ended, 0, log_p)
        totals = jnp.where(may_follow, totals, -jnp.inf)
        priority = jnp.where(has_ended & (totals > -jnp.inf), jnp.inf, totals)

        picks = jax.lax.top_k(priority.reshape(batch_size, -1), shape[1])[1]
        totals = jnp.take_along_axis(totals.reshape(batch_size, -1), picks, 1)
        parents, chosen = jnp.divmod(picks, log_p.shape[-1])
        rows = (parents + shape[1] * jnp.arange(batch_size)[:, None]).ravel()
        pending, tokens = jax.tree.map(lambda x: x[rows], (pending, now.tokens))
        return _Search(
            now.step + 1,
            advance(pending, chosen.ravel()),
            tokens.at[:, now.step].set(chosen.ravel()),
            totals,
            (chosen == end) | (totals == -jnp.inf),
        )

    is_spare = jnp.broadcast_to(jnp.arange(shape[1]) > 0, shape)
    blank = jnp.full((batch_size * shape[1], n_steps), end)
    first = _Search(jnp.int32(0), state, blank, jnp.where(is_spare, -jnp.inf, 0), is_spare)
    last = jax.lax.while_loop(lambda now: ~now.has_ended.all(), step, first)

    tokens = last.tokens.reshape(*shape, n_steps)
    lengths = (tokens == end).argmax(-1)
    scores = last.totals / (lengths + 1.0) ** length_penalty
    order = jnp.arange(batch_size)[:, None], jnp.argsort(-scores)
    return Beams(tokens[order], lengths[order], scores[order])


class _Search(NamedTuple):
    step: Array
    state: PyTree
    tokens: Int[Array, "rows steps"]
    totals: Float[Array, "batch beams"]
    has_ended: Array
