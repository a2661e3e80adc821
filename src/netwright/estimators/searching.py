"""What an encoder-decoder is trained on, and the compiled search for its outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree
from numpy.typing import NDArray

from netwright import nn
from netwright.data.tokens import END, Codes
from netwright.nn.beam import Beams
from netwright.nn.noise import subkeys
from netwright.training import Batch, Losses
from netwright.training.compiling import compiled
from netwright.training.predicting import in_blocks
from netwright.training.ragged import Ragged

SHORTEST_SOURCE, FEWEST_STEPS = 16, 64  # shorter ones are not worth programs of their own
BLOCK_TOKENS = 1024

type Members = Sequence[nn.EncoderDecoder]


@dataclass(frozen=True)
class DecoderLoss:
    """Each target token's cross-entropy, the end included."""

    def __call__(self, network: nn.EncoderDecoder, batch: Batch) -> Losses:
        (inputs, (tokens, lengths)), keys = batch.data, subkeys(batch.key)
        encoded = network.encoder(inputs, mask=batch.mask, key=next(keys))
        is_real = jnp.arange(tokens.shape[1])[None] < lengths[:, None]
        return Losses(network.decoder.losses(encoded, tokens, is_real, next(keys)), is_real)


class Search(NamedTuple):
    """How to search."""

    beam_size: int
    length_penalty: float
    may_write: NDArray[np.bool_]  # for each token


class Found(NamedTuple):
    """One output."""

    tokens: Codes
    score: float


def search(
    members: Members, inputs: PyTree, limits: NDArray[np.int32], how: Search, block_size: int
) -> list[list[Found]]:
    """For each source, the outputs in its beam, best first, by the members' mean probabilities."""
    found: list[list[Found]] = [[] for _ in limits]
    for rows, padded, size in _alike(inputs, block_size):
        n_steps = _power_of_two(limits[rows].max() + 1, FEWEST_STEPS)

        def run(block: PyTree, n_real: int, n_steps: int = n_steps) -> list[NDArray[Any]]:
            rates = np.float32(how.length_penalty), how.may_write
            beams = _beams(tuple(members), *block, *rates, how.beam_size, n_steps)
            return [np.asarray(part)[:n_real] for part in beams]

        blocks = in_blocks(run, (padded, limits[rows]), size)
        for row, *beams in zip(rows, *map(np.concatenate, zip(*blocks, strict=True)), strict=True):
            found[row] = [
                Found(tokens[:length], float(score))
                for tokens, length, score in zip(*beams, strict=True)
                if score > -np.inf
            ]
    return found


def attention_weights(members: Members, inputs: PyTree, tokens: Codes) -> NDArray[np.float32]:
    """(tokens, places) for one source and its output, as the mean over the members."""
    [(_, padded, _)] = _alike(inputs, 1)
    padded = jax.tree.map(lambda leaf: leaf[:], padded)
    steps = np.pad(tokens, (0, _power_of_two(len(tokens), FEWEST_STEPS) - len(tokens)))[None]
    return np.mean([_align(member, padded, steps) for member in members], 0)[0, : len(tokens)]


def _alike(inputs: PyTree, block_size: int) -> Iterator[tuple[NDArray[np.intp], PyTree, int]]:
    """Rows of one shape, their inputs, and how many to take at a time."""
    if not isinstance(inputs, Ragged):
        yield np.arange(len(inputs)), inputs, block_size
        return
    order = np.argsort(inputs.lengths, kind="stable")  # a block then ends at about one time
    lengths = np.array([_power_of_two(n, SHORTEST_SOURCE) for n in inputs.lengths[order].tolist()])
    for length in np.unique(lengths).tolist():
        rows = order[lengths == length]
        yield rows, inputs[rows].padded(length), max(1, min(block_size, BLOCK_TOKENS // length))


def _power_of_two(size: Any, least: int) -> int:
    return max(least, 1 << (int(size) - 1).bit_length())


@partial(compiled, threaded=False, static_argnums=(5, 6))
def _beams(
    members: Members,
    inputs: PyTree,
    limits: Array,
    length_penalty: Array,
    may_write: Array,
    beam_size: int,
    n_steps: int,
) -> Beams:
    decoders = [member.decoder for member in members]
    begun = [member.decoder.begin(member.encoder(inputs), beam_size) for member in members]
    memories, first_states = zip(*begun, strict=True)

    def look(states: PyTree) -> tuple[Array, PyTree]:
        logits, contexts = zip(
            *map(nn.Decoder.look, decoders, memories, states, strict=True), strict=True
        )
        each = jax.nn.log_softmax(jnp.stack(logits))
        log_p = each[0] if len(each) == 1 else jax.nn.logsumexp(each, 0) - np.log(len(each))
        return jnp.where(may_write[None], log_p, -jnp.inf), (states, contexts)

    def advance(pending: PyTree, tokens: Array) -> PyTree:
        return tuple(
            map(partial(nn.Decoder.advance, tokens=tokens), decoders, *pending, strict=True)
        )

    return nn.beam_search(
        look, advance, first_states, limits, end=END, n_steps=n_steps, length_penalty=length_penalty
    )


@compiled
def _align(network: nn.EncoderDecoder, inputs: PyTree, tokens: Array) -> Array:
    return network.decoder.alignment(network.encoder(inputs), tokens)
