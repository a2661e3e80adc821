"""Working on a large memory map a block at a time, with results that stay out of memory too."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

import jax
import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse

from netwright.data.notes import renumbering

BLOCK_BYTES = 8 * 2**20


def is_mapped(array: Any) -> bool:
    """Whether this is more than a block of rows of a memory map."""
    if not isinstance(array, np.ndarray) or array.nbytes <= BLOCK_BYTES or len(array) < 2:
        return False
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)


def all_finite(array: NDArray[Any]) -> bool:
    """`np.isfinite(array).all()`, with no second array."""
    return bool(np.isfinite([array.min(initial=0), array.max(initial=0)]).all())


def in_blocks(n_rows: int, row_bytes: int) -> Iterator[slice]:
    """Successive blocks of so many rows."""
    size = max(1, BLOCK_BYTES // max(1, row_bytes))
    return (slice(start, start + size) for start in range(0, n_rows, size))


def by_blocks(function: Callable[..., PyTree], first: Any, *more: Any) -> PyTree:
    """`function` of arrays, which treats each row by itself. A mapped one gives mapped results."""
    if not is_mapped(first):
        return function(first, *more)

    def apply(rows: slice) -> PyTree:
        with renumbering(range(len(first))[rows], "row|image"):
            return function(*(array[rows] for array in (first, *more)))

    return spilled(map(apply, in_blocks(len(first), first[0].nbytes)))


def spilled(blocks: Iterable[PyTree]) -> PyTree:
    """Blocks of arrays end to end, in temporary files that last as long as the arrays do."""
    with ExitStack() as stack:
        columns: list[_Column] = []
        for block in blocks:
            leaves, structure = jax.tree.flatten(block)
            columns = columns or [_Column(stack.enter_context(TemporaryFile())) for _ in leaves]
            for column, leaf in zip(columns, leaves, strict=True):
                column.add(leaf)
        return jax.tree.unflatten(structure, [column.whole() for column in columns])


class _Column:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._n_rows = file, 0
        self._matrices: list[Any] = []  # sparse, and so small

    def add(self, block: Any) -> None:
        if sparse.issparse(block):
            self._matrices.append(block)
            return
        self._file.write(np.ascontiguousarray(block).ravel().data)
        self._n_rows += len(block)
        self._shape, self._dtype = block.shape[1:], block.dtype

    def whole(self) -> Any:
        if self._matrices:
            return sparse.vstack(self._matrices, format="csr")
        self._file.flush()
        content = mmap.mmap(self._file.fileno(), 0) if self._file.tell() else bytearray()
        return np.frombuffer(content, self._dtype).reshape(self._n_rows, *self._shape)
