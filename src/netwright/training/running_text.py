"""One long row of tokens as batches for stateful truncated backpropagation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from netwright.training.sources import Batches, Examples, Pass, Source, Windows


@dataclass(frozen=True, eq=False)
class RunningText(Source):
    """The text in as many lanes as a batch has rows; each batch holds every lane's next chunk.

    An example is `length + 1` tokens, and the range of those after the first that are to be
    predicted: each token is, once in a pass. A lane first reads `run_up` tokens of the lane before
    it; shuffling adds to those, so that the chunks fall differently in each pass.
    """

    tokens: NDArray[np.int32]
    length: int
    run_up: int = 0

    def __len__(self) -> int:
        return -(-(len(self.tokens) - 1) // self.length)

    def batches(self, how: Pass) -> Iterator[Batches]:
        n_lanes = min(how.batch_size, len(self))
        edges = np.linspace(0, len(self.tokens) - 1, n_lanes + 1).astype(np.intp)
        shift = 0 if how.rng is None else how.rng.integers(self.length)
        firsts = np.maximum(edges[:-1] - self.run_up - shift, 0)
        starts = firsts + np.arange(0, (edges[1:] - firsts).max(), self.length)[:, None]
        ranges = np.stack([edges[:-1] - starts, edges[1:] - starts], -1).clip(0, self.length)

        rows = np.full((len(starts), how.batch_size), -1, np.intp)
        rows[:, :n_lanes] = np.arange(starts.size).reshape(starts.shape)
        windows = Windows(self.tokens, starts.ravel(), self.length + 1)
        yield Batches(Examples((windows, ranges.reshape(-1, 2).astype(np.int32))), rows)
