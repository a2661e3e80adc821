"""A trained network's outputs for any number of examples, from two compiled programs at most."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, PyTree
from numpy.typing import NDArray
from scipy import sparse

from netwright.training.batches import CHUNK_BYTES, example_bytes
from netwright.training.compiling import compiled
from netwright.training.workers import side_by_side

SMALL_BLOCK = 32
LARGE_BLOCK = 1024
MOST_SMALL_BLOCKS = 4

Outputs = NDArray[np.float32]  # (members, examples, outputs)


def map_outputs(
    network: Any,
    inputs: PyTree,
    finish: Callable[[Outputs, slice], NDArray[Any]],
    *,
    stacked: bool,
) -> NDArray[Any]:
    """Run the members on each block of `inputs`, and join what `finish` makes of the outputs.

    `finish` is also told which examples the block holds. The network's leaves must all be arrays.
    """
    n_examples = jax.tree.leaves(inputs)[0].shape[0]
    size = SMALL_BLOCK
    if n_examples > MOST_SMALL_BLOCKS * SMALL_BLOCK:
        size = int(np.clip(CHUNK_BYTES // example_bytes(inputs), SMALL_BLOCK, LARGE_BLOCK))
    program = _program(jax.tree.structure(network), stacked)

    def run(start: int) -> NDArray[Any]:
        rows = slice(start, min(start + size, n_examples))
        block = jax.tree.map(lambda leaf: _padded(leaf[rows], size), inputs)
        return finish(np.asarray(program(network, block))[:, : rows.stop - start], rows)

    return np.concatenate(side_by_side(run, range(0, n_examples, size)))


@lru_cache(maxsize=32)
def _program(structure: Any, stacked: bool) -> Callable[..., Array]:
    """Cached by `structure` only so that old architectures' programs are let go."""

    def outputs(network: Any, inputs: PyTree) -> Array:
        if stacked:
            return jax.lax.map(lambda member: member(inputs), network)
        return network(inputs)[None]

    return compiled(outputs)


def _padded(block: Any, size: int) -> NDArray[Any]:
    padded = np.zeros((size, *block.shape[1:]), block.dtype)
    padded[: block.shape[0]] = block.toarray() if sparse.issparse(block) else block
    return padded
