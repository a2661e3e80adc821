"""Examples on the host, gathered into chunks of batches for the compiled step.

A chunk's shape depends on the batch size and never on the number of examples, so one program
serves every fold, and the data need not fit on the device or even in memory.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse

CHUNK_BYTES = 16 * 2**20
CHUNK_STEPS = 1024
_ALIGNMENT = 64  # JAX reads host memory in place if it is aligned so, and copies it otherwise


@dataclass(frozen=True, eq=False)
class Examples:
    """A pytree of arrays or CSR matrices whose first axis runs over the examples.

    `weights` has one entry for each of them. `rows` picks some, with no copy.
    """

    data: PyTree
    weights: NDArray[Any] | None = None
    rows: NDArray[np.intp] | None = None

    def __post_init__(self) -> None:
        leaves = jax.tree.leaves((self.data, self.weights))
        sizes = {leaf.shape[:1] if hasattr(leaf, "shape") else () for leaf in leaves}
        if len(sizes) != 1 or () in sizes:
            raise ValueError(
                "The data must be arrays with the same number of examples along their first "
                f"axis; their shapes are {[np.shape(leaf) for leaf in leaves[:8]]}."
            )

    def __len__(self) -> int:
        return jax.tree.leaves(self.data)[0].shape[0] if self.rows is None else len(self.rows)

    def positions(self) -> NDArray[np.intp]:
        """Where the examples lie in `data`."""
        return np.arange(len(self)) if self.rows is None else self.rows

    def blocks(self, epoch: int) -> Iterable["Examples"]:
        """Itself, as the only block of every epoch."""
        return [self]


@dataclass(frozen=True, eq=False)
class Stream:
    """Examples that arrive in blocks: `blocks(epoch)` yields an epoch's, `size` in all.

    Each block is shuffled and batched by itself. A block whose arrays have other trailing shapes,
    such as another length bucket, costs one more compile.
    """

    blocks: Callable[[int], Iterable[Examples | PyTree]]
    size: int

    def __len__(self) -> int:
        return self.size


Source = Examples | Stream


def as_source(data: Source | PyTree) -> Source:
    """`data` if it is a source already, or else the examples that it holds."""
    return data if isinstance(data, Examples | Stream) else Examples(data)


class Chunk(NamedTuple):
    """Up to a fixed number of batches; the first `n_steps` are filled. Padding weighs 0."""

    data: PyTree  # (capacity, batch, ...)
    weights: Any  # (capacity, batch)
    n_steps: Any


class Feed:
    """Passes over a source, a chunk at a time. A chunk is valid until the next is taken.

    Batches are full but for a block's last; with `even`, they differ by one example at most.
    """

    def __init__(self, source: Source, batch_size: int, *, even: bool = False) -> None:
        self.source = source
        self._batch_size = batch_size
        self._even = even
        self._buffers: dict[Any, NDArray[Any]] = {}
        self._blocks: Iterator[Any] = iter(())
        self._rng: np.random.Generator | None = None
        self._batches = np.empty((0, batch_size), np.intp)
        self.n_taken = 0

    def start(self, epoch: int, rng: np.random.Generator | None = None) -> None:
        """Begin a pass, shuffled if there is a generator."""
        self._blocks, self._rng, self.n_taken = iter(self.source.blocks(epoch)), rng, 0
        self._open_block()
        if self.exhausted:
            raise ValueError(f"The data holds no examples in epoch {epoch + 1}.")

    @property
    def exhausted(self) -> bool:
        """Whether the pass is over."""
        return not len(self._batches)

    def take(self, most_steps: int = CHUNK_STEPS) -> tuple[Chunk, NDArray[np.intp]]:
        """The next chunk, and how many of the pass's examples came before each of its batches."""
        n_steps = min(most_steps, self._capacity, len(self._batches))
        rows, self._batches = self._batches[:n_steps], self._batches[n_steps:]
        real = rows >= 0
        rows = np.where(real, rows, rows[:, :1])  # padding repeats a real row, to stay finite

        data = [self._gather(place, leaf, rows) for place, leaf in enumerate(self._leaves)]
        weights = self._buffer("weights", (), np.float32)
        weights[:n_steps] = real if self._weights is None else real * self._weights[rows]
        chunk = Chunk(jax.tree.unflatten(self._structure, data), weights, np.int32(n_steps))

        sizes = real.sum(1)
        before = self.n_taken + np.cumsum(sizes) - sizes
        self.n_taken += int(sizes.sum())
        if self.exhausted:
            self._open_block()
        return chunk, before

    def _open_block(self) -> None:
        blocks = (item if isinstance(item, Examples) else Examples(item) for item in self._blocks)
        block = next(filter(len, blocks), None)
        if block is None:
            return
        leaves, self._structure = jax.tree.flatten(block.data)
        self._leaves = [leaf if sparse.issparse(leaf) else np.asarray(leaf) for leaf in leaves]
        self._weights = None if block.weights is None else np.asarray(block.weights)
        batch_bytes = self._batch_size * (4 + example_bytes(self._leaves))
        self._capacity = int(np.clip(CHUNK_BYTES // batch_bytes, 1, CHUNK_STEPS))

        rows = block.positions()
        if self._rng is not None:
            rows = self._rng.permutation(rows)
        self._batches = _cut(rows, self._batch_size, self._even)

    def _gather(self, place: int, leaf: Any, rows: NDArray[np.intp]) -> NDArray[Any]:
        buffer = self._buffer(place, leaf.shape[1:], jax.dtypes.canonicalize_dtype(leaf.dtype))
        filled = buffer[: len(rows)]
        if sparse.issparse(leaf):
            leaf[rows.ravel()].astype(buffer.dtype).toarray(out=filled.reshape(rows.size, -1))
        elif leaf.dtype == buffer.dtype and leaf.flags.c_contiguous:
            np.take(leaf, rows, axis=0, out=filled, mode="clip")  # "raise" would go by a copy
        else:
            filled[:] = leaf[rows]
        return buffer

    def _buffer(self, name: object, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        shape = (self._capacity, self._batch_size, *shape)
        held = self._buffers.get(name)
        if held is None or (held.shape, held.dtype) != (shape, dtype):
            size = math.prod(shape) * np.dtype(dtype).itemsize
            memory = np.empty(size + _ALIGNMENT, np.uint8)
            skip = -memory.ctypes.data % _ALIGNMENT
            held = self._buffers[name] = memory[skip : skip + size].view(dtype).reshape(shape)
        return held


def example_bytes(data: PyTree) -> int:
    """The size of one example on the device."""
    return sum(
        math.prod(leaf.shape[1:]) * jax.dtypes.canonicalize_dtype(leaf.dtype).itemsize
        for leaf in jax.tree.leaves(data)
    )


def _cut(rows: NDArray[np.intp], batch_size: int, even: bool) -> NDArray[np.intp]:
    """`rows` in order as (steps, batch_size), with -1 for padding."""
    n_steps = -(-len(rows) // batch_size)
    if even:
        sizes = (len(rows) + np.arange(n_steps)) // n_steps
    else:
        sizes = np.minimum(batch_size, len(rows) - batch_size * np.arange(n_steps))
    batches = np.full((n_steps, batch_size), -1, np.intp)
    batches[np.arange(batch_size) < sizes[:, None]] = rows
    return batches
