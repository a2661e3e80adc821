"""Trained networks' outputs for any number of examples, from two compiled programs at most."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, PyTree
from numpy.typing import NDArray
from scipy import sparse

from netwright.training.compiling import compiled
from netwright.training.feed import CHUNK_BYTES, example_bytes
from netwright.training.workers import side_by_side

LARGE_BLOCK = 2048
SMALL_BLOCKS_IN_A_LARGE = 16
MOST_SMALL_BLOCKS = 12  # fewer rows than that would leave a large block mostly padding


def mean_outputs(
    networks: Sequence[Any],
    inputs: PyTree,
    decode: Callable[[NDArray[Any]], NDArray[Any]],
    *,
    largest_block: int = LARGE_BLOCK,
) -> NDArray[Any]:
    """The mean over `networks` of their decoded outputs. Their leaves must all be arrays."""

    def run(block: PyTree, n_real: int) -> NDArray[Any]:
        outputs = np.stack([_outputs(network, block) for network in networks])
        return decode(outputs[:, :n_real]).mean(0)

    return np.concatenate(in_blocks(run, inputs, largest_block))


def in_blocks[Result](
    function: Callable[[PyTree, int], Result], inputs: PyTree, largest_block: int
) -> list[Result]:
    """`function` of each block of `inputs`, padded with zeros, and of its number of real rows."""
    n_examples = jax.tree.leaves(inputs)[0].shape[0]
    small = largest_block // SMALL_BLOCKS_IN_A_LARGE
    size = max(1, small) if n_examples <= MOST_SMALL_BLOCKS * small else largest_block
    size = int(np.clip(CHUNK_BYTES // example_bytes(inputs), 1, size))

    def run(start: int) -> Result:
        block = jax.tree.map(lambda leaf: _padded(leaf[start : start + size], size), inputs)
        return function(block, min(size, n_examples - start))

    return side_by_side(run, range(0, n_examples, size))


@compiled
def _outputs(network: Any, inputs: PyTree) -> Array:
    return network(inputs)


def _padded(block: Any, size: int) -> NDArray[Any]:
    padded = np.zeros((size, *block.shape[1:]), block.dtype)
    padded[: block.shape[0]] = block.toarray() if sparse.issparse(block) else block
    return padded
