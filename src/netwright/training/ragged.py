"""Sequences of any lengths, and batches of them that spend little work on padding."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.training.sources import Batches, Examples, Pass, Source, Windows

LADDER = np.unique(np.outer([8, 12], 2 ** np.arange(24)))  # the lengths that a bucket may have
FINE_LADDER = np.unique(np.outer(np.arange(1, 16), 2 ** np.arange(24)))
FEWEST_ROWS = 8  # in a batch of long sequences
RUNS_PER_PASS, LONGEST_RUN = 32, 8  # a run of batches from one bucket takes one call

type Lengths = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Ragged:
    """Sequences that lie in one array of steps. Picking some of them copies no step."""

    steps: NDArray[Any]  # (steps, channels)
    starts: NDArray[np.intp]
    lengths: Lengths
    channels: tuple[str, ...] = ()  # their names, if they have any

    @staticmethod
    def end_to_end(steps: NDArray[Any], lengths: Any, channels: Sequence[str] = ()) -> Ragged:
        """Sequences of these lengths, one after another in `steps`."""
        lengths = np.asarray(lengths, np.int32)
        return Ragged(steps, np.cumsum(lengths, dtype=np.intp) - lengths, lengths, tuple(channels))

    @property
    def shape(self) -> tuple[int]:
        """The number of sequences."""
        return (len(self.lengths),)

    def __getitem__(self, rows: Any) -> Ragged:
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self.steps[at : at + n] for at, n in zip(self.starts, self.lengths, strict=True))

    def packed(self) -> Ragged:
        """The same sequences, end to end, with no other steps."""
        packed = Ragged.end_to_end(self.steps, self.lengths, self.channels)
        if self.lengths.sum() == len(self.steps) and np.array_equal(packed.starts, self.starts):
            return self
        shifts = np.repeat(self.starts - packed.starts, self.lengths)
        return replace(
            self, steps=self.steps[shifts + np.arange(len(shifts))], starts=packed.starts
        )

    def cut(self, length: int) -> tuple[Ragged, NDArray[np.intp]]:
        """The sequences in parts of up to `length` steps, and each part's sequence."""
        counts = n_parts(self.lengths, length)
        owners = np.repeat(np.arange(len(counts)), counts)
        skipped = length * (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners])
        lengths = np.minimum(self.lengths[owners] - skipped, length).astype(np.int32)
        return replace(self, starts=self.starts[owners] + skipped, lengths=lengths), owners

    def padded(self, length: int) -> tuple[Windows, Lengths]:
        """Each sequence, followed by whatever fills it up to `length`; and the lengths."""
        return Windows(self.steps, self.starts, length), self.lengths


def n_parts(lengths: Lengths, length: int) -> NDArray[np.intp]:
    """How many parts of `length` each sequence makes; an empty one makes one."""
    return np.maximum(1, -(-lengths.astype(np.intp) // length))


def bucket_lengths(
    lengths: Lengths, batch_size: int, compile_steps: float, *, ladder: NDArray[Any] = LADDER
) -> list[int]:
    """The lengths to pad to, for the fewest steps in all if each one adds `compile_steps`."""
    ends, counts = np.unique(ladder[ladder.searchsorted(lengths)], return_counts=True)
    n_below = np.append(0, counts.cumsum())
    plans: list[tuple[float, list[int]]] = [(0, [])]  # the best for the first so many ends
    for end, n_up_to in zip(ends.tolist(), n_below[1:], strict=True):
        n_batches = -((n_below[: len(plans)] - n_up_to) // batch_size)
        costs = [cost for cost, _ in plans] + n_batches * batch_size * end + compile_steps
        plans.append((costs.min(), [*plans[costs.argmin()][1], end]))
    return plans[-1][1]


def rows_in_batch(usual: int, length: int, full_length: int | None) -> int:
    """Past `full_length` a batch has fewer rows, so that it needs no more memory."""
    return min(usual, max(FEWEST_ROWS, usual * (full_length or length) // length))


@dataclass(frozen=True, eq=False)
class _OfSequences(Source):
    examples: Examples  # of (inputs, targets)

    def known_weights(self) -> NDArray[Any] | None:
        return self.examples.known_weights()


@dataclass(frozen=True, eq=False)
class Buckets(_OfSequences):
    """Each example padded to the first of `lengths` that holds it. The buckets take turns.

    If both its inputs and its targets are `Ragged`, a bucket has a pair of lengths.
    """

    lengths: Sequence[int] | Sequence[Sequence[int]]
    full_length: int | None = None  # see `rows_in_batch`

    def __len__(self) -> int:
        return len(self.examples)

    def batches(self, how: Pass) -> list[Batches]:
        parts, rows = self.examples.data, self.examples.positions()
        ragged = [part for part in parts if isinstance(part, Ragged)]
        shapes = np.reshape(self.lengths, (-1, len(ragged)))
        pairs = zip(shapes.T, ragged, strict=True)
        places = np.max([ends.searchsorted(part.lengths[rows]) for ends, part in pairs], 0)
        runs: list[Batches] = []
        for place, shape in enumerate(shapes.tolist()):
            its_pass = how._replace(
                batch_size=rows_in_batch(how.batch_size, max(shape), self.full_length)
            )
            data = tuple(x.padded(shape.pop(0)) if isinstance(x, Ragged) else x for x in parts)
            runs += Examples(data, self.examples.weights, rows[places == place]).batches(its_pass)
        if how.rng is None or len(runs) == 1:
            return runs
        size = int(np.clip(len(rows) // (how.batch_size * RUNS_PER_PASS), 1, LONGEST_RUN))
        runs = [
            Batches(examples, batches[at : at + size])
            for examples, batches in runs
            for at in range(0, len(batches), size)
        ]
        return [runs[place] for place in how.rng.permutation(len(runs))]


@dataclass(frozen=True, eq=False)
class Pieces(_OfSequences):
    """Each sequence cut into pieces of `length`, which follow one another in a row of the batch.

    An example is a piece, its sequence's target, and whether it is the first and the last piece.
    """

    length: int

    def __len__(self) -> int:
        lengths = self.examples.data[0].lengths[self.examples.positions()]
        return int(n_parts(lengths, self.length).sum())

    def largest_batch(self) -> int:
        return 1 << (len(self.examples) - 1).bit_length()

    def batches(self, how: Pass) -> Iterator[Batches]:
        (sequences, targets), weights = self.examples.data, self.examples.weights
        order = self.examples.positions()
        order = order if how.rng is None else how.rng.permutation(order)
        pieces, places = sequences[order].cut(self.length)
        counts, owners = np.bincount(places), order[places]
        index = np.arange(len(places)) - (np.cumsum(counts) - counts)[places]
        data = (
            pieces.padded(self.length),
            targets[owners],
            index == 0,
            index == counts[places] - 1,
        )

        lanes, first_steps = np.array(_queue(counts, how.batch_size))[places].T
        rows = np.full(((first_steps + index).max() + 1, how.batch_size), -1, np.intp)
        rows[first_steps + index, lanes] = np.arange(len(places))
        yield Batches(Examples(data, None if weights is None else weights[owners]), rows)


def _queue(durations: NDArray[np.intp], n_lanes: int) -> list[tuple[int, int]]:
    """For each job in turn, the lane that is free first, and from when."""
    free, places = [(0, lane) for lane in range(n_lanes)], []
    for duration in durations.tolist():
        start, lane = free[0]
        heapq.heapreplace(free, (start + duration, lane))
        places.append((lane, start))
    return places
