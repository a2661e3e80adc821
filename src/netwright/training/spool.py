"""Examples in a temporary file, of which a pass holds only a well-mixed part at a time."""

import threading
import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from netwright.training.sources import Batches, Examples, Pass, Source

MIX_BYTES = 32 * 2**20


class Spool(Source):
    """Blocks of dense examples, written once and read in every pass.

    Each block is shuffled as it is written, and each mix has a slice of every block. So batches
    are as if drawn from all examples, however these were sorted, at a few large reads for each.
    """

    def __init__(self, blocks: Iterable[Examples], *, shuffle: bool) -> None:
        self._file = TemporaryFile()  # noqa: SIM115  # it has no name, so a kill leaves nothing
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        rng, sizes, weights = np.random.default_rng(0), [], []
        for block in filter(len, blocks):
            rows = rng.permutation(block.positions()) if shuffle else block.positions()
            leaves, self._structure = jax.tree.flatten((block.data, block.weights))
            self._record = np.dtype([("", leaf.dtype, leaf.shape[1:]) for leaf in leaves])
            self._file.write(np.rec.fromarrays([leaf[rows] for leaf in leaves], self._record).data)
            sizes.append(len(rows))
            if block.weights is not None:
                weights.append((block.weights[rows].sum(), np.count_nonzero(block.weights[rows])))
        self._sizes = np.array(sizes, np.int64)
        self._n_examples = sum(sizes)
        self._mean_weight = np.divide(*np.sum(weights, 0)) if weights else None

    def __len__(self) -> int:
        return self._n_examples

    def known_weights(self) -> NDArray[Any] | None:
        return None if self._mean_weight is None else np.array([self._mean_weight])

    def batches(self, how: Pass) -> Iterator[Batches]:
        mix_bytes = max(MIX_BYTES, 8 * how.batch_size * self._record.itemsize)
        n_mixes = -(-len(self) * self._record.itemsize // mix_bytes)
        if how.rng is None:  # in order, as one block
            sizes, turns = np.array([len(self)]), np.zeros(1, np.int64)
        else:
            sizes, turns = self._sizes, how.rng.integers(n_mixes, size=len(self._sizes))
        firsts = np.cumsum(sizes) - sizes
        for mix in range(n_mixes):
            slices = (mix + turns) % n_mixes
            starts, stops = (firsts + sizes * edge // n_mixes for edge in (slices, slices + 1))
            yield from self._read(starts, stops).batches(how)

    def _read(self, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Examples:
        content, size = bytearray(), self._record.itemsize
        with self._reading:
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
                self._file.seek(start * size)
                content += self._file.read((stop - start) * size)
        records = np.frombuffer(content, self._record)
        leaves = [np.ascontiguousarray(records[name]) for name in self._record.names or ()]
        return Examples(*jax.tree.unflatten(self._structure, leaves))
