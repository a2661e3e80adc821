"""Where examples come from, and how each kind of source arranges them in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray

from netwright.training.compiling import round_up


class Pass(NamedTuple):
    """One pass over a source."""

    epoch: int
    batch_size: int
    rng: np.random.Generator | None  # None keeps the order
    even: bool  # batches differ by one example at most, where otherwise the last is short


class Batches(NamedTuple):
    """Successive batches of one shape."""

    examples: Examples
    rows: NDArray[np.intp]  # (steps, batch size), with -1 for padding


class Source(ABC):
    """Examples that the loop can pass over."""

    @abstractmethod
    def __len__(self) -> int:
        """The examples in a pass."""

    @abstractmethod
    def batches(self, how: Pass) -> Iterable[Batches]:
        """A pass's batches, in order."""

    def largest_batch(self) -> int:
        """The batch size past which there is only padding, rounded up so that folds share it."""
        return round_up(len(self))

    def known_weights(self) -> NDArray[Any] | None:
        """The examples' weights, if they have any and these are known before a pass."""
        return None


@dataclass(frozen=True, eq=False)
class Examples(Source):
    """A pytree of arrays, CSR matrices or `Windows` whose first axis runs over the examples.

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

    def batches(self, how: Pass) -> Iterator[Batches]:
        if len(self):
            rows = self.positions() if how.rng is None else how.rng.permutation(self.positions())
            yield Batches(self, _cut(rows, how.batch_size, how.even))

    def known_weights(self) -> NDArray[Any] | None:
        return None if self.weights is None else np.asarray(self.weights)[self.positions()]


@dataclass(frozen=True, eq=False)
class Stream(Source):
    """Examples that arrive in blocks: `blocks(epoch)` yields an epoch's, `size` in all.

    Each block is shuffled and batched by itself. A block whose arrays have other trailing shapes
    costs one more compile.
    """

    blocks: Callable[[int], Iterable[Examples | PyTree]]
    size: int

    def __len__(self) -> int:
        return self.size

    def batches(self, how: Pass) -> Iterator[Batches]:
        for block in self.blocks(how.epoch):
            yield from as_source(block).batches(how)


@dataclass(frozen=True, eq=False)
class Windows:
    """Stands for `values[start : start + length]` of each start, cut out only when a batch is.

    Past either end of `values`, its first or last entry repeats.
    """

    values: NDArray[Any]
    starts: NDArray[np.intp]
    length: int

    @property
    def shape(self) -> tuple[int, ...]:
        """(windows, length, ...)."""
        return (len(self.starts), self.length, *self.values.shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the values."""
        return self.values.dtype

    def take(self, rows: Any, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The windows at these positions, as an array."""
        steps = self.starts[rows][..., None] + np.arange(self.length)
        return self.values.take(steps, axis=0, out=out, mode="clip")

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        return self.take(rows)


def as_source(data: Source | PyTree) -> Source:
    """`data` if it is a source already, or else the examples that it holds."""
    return data if isinstance(data, Source) else Examples(data)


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
