"""Examples on the host, gathered into chunks of batches for the compiled step.

A chunk's shape depends on the batch size and never on the number of examples, so one program
serves every fold, and the data need not fit on the device or even in memory.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse

from netwright.training.devices import Devices
from netwright.training.sources import Batches, Pass, Source, Windows

CHUNK_BYTES = 16 * 2**20
CHUNK_STEPS = 1024
ONE_DEVICE = Devices()
_ALIGNMENT = 64  # JAX reads host memory in place if it is aligned so, and copies it otherwise


class Chunk(NamedTuple):
    """Up to a fixed number of batches; the first `n_steps` are filled. Padding weighs 0.

    With several devices, the first axis holds one device's shares of the batches after another's.
    Each host gathers only those of its own devices.
    """

    data: PyTree  # (capacity, batch, ...)
    weights: Any  # (capacity, batch)
    n_steps: Any


class Feed:
    """Passes over a source, a chunk at a time. A chunk is valid until the next is taken."""

    def __init__(
        self, source: Source, batch_size: int, devices: Devices = ONE_DEVICE, *, even: bool = False
    ) -> None:
        self.source = source
        self._batch_size, self._devices, self._even = batch_size, devices, even
        self._memory: dict[object, NDArray[np.uint8]] = {}
        self._coming: Iterator[Batches] = iter(())
        self._current: Batches | None = None
        self.n_taken = 0

    def start(self, epoch: int, rng: np.random.Generator | None = None) -> None:
        """Begin a pass, shuffled if there is a generator."""
        self._coming = iter(self.source.batches(Pass(epoch, self._batch_size, rng, self._even)))
        self._current, self.n_taken = next(self._coming, None), 0
        if self.exhausted:
            raise ValueError(f"The data holds no examples in epoch {epoch + 1}.")

    @property
    def exhausted(self) -> bool:
        """Whether the pass is over."""
        return self._current is None

    def take(self, most_steps: int = CHUNK_STEPS) -> tuple[Chunk, NDArray[np.intp]]:
        """The next chunk, and how many of the pass's examples came before each of its batches."""
        assert self._current is not None
        examples, all_rows = self._current
        leaves, structure = jax.tree.flatten(examples.data)
        if short := self._devices.padded(all_rows.shape[1]) - all_rows.shape[1]:
            all_rows = np.pad(all_rows, ((0, 0), (0, short)), constant_values=-1)
        batch_bytes = all_rows.shape[1] * (4 + example_bytes(leaves))
        capacity = max(1, min(self._devices.count * CHUNK_BYTES // batch_bytes, CHUNK_STEPS))
        rows = all_rows[: min(most_steps, capacity)]
        real = rows >= 0
        rows = np.where(real, rows, rows.max(1, keepdims=True))  # a real row, to stay finite

        data = [self._gather(place, leaf, rows, capacity) for place, leaf in enumerate(leaves)]
        weights = real if examples.weights is None else real * np.asarray(examples.weights)[rows]
        places = np.arange(rows.size).reshape(rows.shape)
        weights = self._gather("weights", weights.astype(np.float32).ravel(), places, capacity)
        data, weights = self._devices.joined((jax.tree.unflatten(structure, data), weights))
        chunk = Chunk(data, weights, np.int32(len(rows)))

        sizes = real.sum(1)
        before = self.n_taken + np.cumsum(sizes) - sizes
        self._move_on(len(rows))
        return chunk, before

    def skip(self, n_steps: int) -> None:
        """Pass over batches without gathering them."""
        while n_steps:
            n_steps -= self._move_on(n_steps)

    def _move_on(self, most_steps: int) -> int:
        """Count up to so many of the current batches as taken, and say how many they were."""
        assert self._current is not None
        examples, all_rows = self._current
        rows, rest = np.split(all_rows, [most_steps])
        self.n_taken += int((rows >= 0).sum())
        self._current = Batches(examples, rest) if len(rest) else next(self._coming, None)
        return len(rows)

    def _gather(self, name: object, leaf: Any, rows: NDArray[np.intp], capacity: int) -> Any:
        share = rows.shape[1] // self._devices.count
        shape = (self._devices.per_host * capacity, share, *leaf.shape[1:])
        buffer = self._buffer(name, shape, jax.dtypes.canonicalize_dtype(leaf.dtype))
        for place, device in enumerate(self._devices.own):
            its_rows = rows[:, device * share : (device + 1) * share]
            _copy_rows(leaf, its_rows, buffer[place * capacity :][: len(rows)])
        return buffer

    def _buffer(self, name: object, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if len(self._memory.get(name, ())) < size + _ALIGNMENT:
            self._memory[name] = np.empty(size + _ALIGNMENT, np.uint8)
        skip = -self._memory[name].ctypes.data % _ALIGNMENT
        return self._memory[name][skip : skip + size].view(dtype).reshape(shape)


def example_bytes(data: PyTree) -> int:
    """The size of one example on the device."""
    return sum(
        math.prod(leaf.shape[1:]) * jax.dtypes.canonicalize_dtype(leaf.dtype).itemsize
        for leaf in jax.tree.leaves(data)
    )


def _copy_rows(leaf: Any, rows: NDArray[np.intp], out: NDArray[Any]) -> None:
    if sparse.issparse(leaf):
        leaf[rows.ravel()].astype(out.dtype).toarray(out=out.reshape(rows.size, -1))
    elif isinstance(leaf, Windows):
        leaf.take(rows, out)
    elif (leaf := np.asarray(leaf)).dtype == out.dtype and leaf.flags.c_contiguous:
        np.take(leaf, rows, axis=0, out=out, mode="clip")  # "raise" would go by a copy
    else:
        out[:] = leaf[rows]
