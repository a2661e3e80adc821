"""What a language network is trained on, scored by and sampled with: the next token."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from numpy.typing import NDArray
from scipy.special import logsumexp

from netwright import nn
from netwright.data.tokens import END, Codes
from netwright.training import Batch, Losses
from netwright.training.compiling import compiled
from netwright.training.running_text import RunningText
from netwright.training.sources import Pass

RUN_UP = 256  # tokens that a lane reads before it is scored
SCORED_LANES, SCORED_CHUNK = 32, 64
MOST_TOKENS_IN_ONE_LANE = 8192
SAMPLED_CHUNK = 64
_FREE = -1


@dataclass(frozen=True)
class NextTokenLoss:
    """Each next token's cross-entropy. The end of a text is trained on, but not validated."""

    def __call__(self, network: nn.LanguageNetwork, batch: Batch) -> Losses:
        tokens, ranges = batch.data
        place = jnp.arange(tokens.shape[1] - 1)[None]
        is_read = batch.mask[:, None] & (place < ranges[:, 1:])
        logits, state = network(tokens[:, :-1], batch.carry, mask=is_read, key=batch.key)
        counts = is_read & (place >= ranges[:, :1])
        if batch.key is None:
            counts &= tokens[:, 1:] != END
        return Losses(nn.cross_entropy(logits, tokens[:, 1:]), counts, state)


def total_nats(members: Sequence[nn.LanguageNetwork], tokens: Codes) -> float:
    """Minus the log of the probability that the members, averaged, give to `tokens[1:]`."""
    n_lanes = 1 if len(tokens) <= MOST_TOKENS_IN_ONE_LANE else SCORED_LANES
    text = RunningText(tokens, SCORED_CHUNK, RUN_UP)
    [(examples, batches)] = text.batches(Pass(0, n_lanes, rng=None, even=False))
    states = jax.device_put([member.recurrent.start(n_lanes) for member in members])
    total = 0.0
    for rows in batches:
        data = tuple(part[rows] for part in examples.data)
        scored = [_score(*pair, data) for pair in zip(members, states, strict=True)]
        nats, counts, states = zip(*scored, strict=True)
        averaged = logsumexp(-np.array(nats, float), 0, 1 / len(members))
        total -= averaged[np.asarray(counts[0])].sum()
    return float(total)


@compiled
def _score(network: nn.LanguageNetwork, state: Any, data: Any) -> Losses:
    return NextTokenLoss()(network, Batch(data, jnp.ones(len(data[0]), bool), None, state))


def sample(
    members: Sequence[nn.LanguageNetwork],
    prompt: Codes,
    allowed: NDArray[np.bool_],
    temperature: float,
    rng: np.random.Generator,
) -> Iterator[Codes]:
    """The `allowed` tokens that follow `prompt`, a few at a time and without end."""
    carried = jax.device_put(([member.recurrent.start(1) for member in members], prompt[0]))
    for start in count(1, SAMPLED_CHUNK):
        given = prompt[start : start + SAMPLED_CHUNK]
        forced = np.pad(given, (0, SAMPLED_CHUNK - len(given)), constant_values=_FREE)
        # The largest of `log p + T gumbel` is a draw from `p^(1/T)`, and at T = 0 the likeliest.
        noise = (temperature * rng.gumbel(size=(SAMPLED_CHUNK, len(allowed)))).astype(np.float32)
        carried, tokens = _continue(tuple(members), carried, forced, noise, allowed)
        yield np.asarray(tokens)[len(given) :]


@compiled
def _continue(
    members: tuple[nn.LanguageNetwork, ...],
    carried: Any,
    forced: Int[Array, "steps"],
    noise: Float[Array, "steps symbols"],
    allowed: Bool[Array, "symbols"],
) -> tuple[Any, Int[Array, "steps"]]:
    def step(carried: Any, now: tuple[Array, Array]) -> tuple[Any, Array]:
        (states, token), (forced, noise) = carried, now
        read = [m(token.reshape(1, 1), state) for m, state in zip(members, states, strict=True)]
        log_p = jax.nn.logsumexp(jnp.stack([jax.nn.log_softmax(x[0, 0]) for x, _ in read]), 0)
        drawn = jnp.where(allowed, log_p + noise, -jnp.inf).argmax().astype(token.dtype)
        token = jnp.where(forced == _FREE, drawn, forced)
        return ([state for _, state in read], token), token

    return jax.lax.scan(step, carried, (forced, noise))
