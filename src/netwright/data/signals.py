"""Sequences of numbers as the arrays that a network takes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.data.mapped import is_mapped, spilled
from netwright.data.names import match_names, missing_column
from netwright.data.scaling import Scaler, in_float32, medians
from netwright.data.sequences import in_groups
from netwright.training.ragged import Ragged


@dataclass(frozen=True, eq=False)
class SignalEncoding:
    """Each channel scaled, then its change from the step before, then flags for gaps.

    A gap is first bridged by a straight line. Without scalers, that is all that is done.
    """

    channels: tuple[str, ...]  # their names, if they had any
    fill: NDArray[np.float64]  # for a channel that a whole sequence lacks
    scalers: tuple[Scaler, Scaler] | None
    with_gaps: NDArray[np.intp]
    usual_length: int
    columns: tuple[str, ...]  # the steps' names, if the sequences were the rows of a frame

    @staticmethod
    def learn(sequences: Ragged, *, scale: bool) -> SignalEncoding:
        """The encoding of the training sequences; of those in a memory map, from a sample."""
        if is_mapped(sequences.steps):
            order = np.random.default_rng(0).permutation(len(sequences.lengths))
            sequences, _ = next(in_groups(sequences[order]))
        sequences = sequences.packed()
        fill, scalers, with_gaps = medians(sequences.steps), None, np.empty(0, np.intp)
        if scale:
            changes = _changes(sequences, _bridged(sequences, fill))
            scalers = (Scaler.learn(sequences.steps), Scaler.learn(changes))
            with_gaps = np.flatnonzero(np.isnan(sequences.steps).any(0))
        usual_length = int(np.median(sequences.lengths))
        columns = getattr(sequences, "columns", ())
        return SignalEncoding(sequences.channels, fill, scalers, with_gaps, usual_length, columns)

    @property
    def width(self) -> int:
        """The channels that the network sees."""
        return len(self.fill) * (2 if self.scalers else 1) + len(self.with_gaps)

    def __call__(self, sequences: Any) -> Ragged:
        if not isinstance(sequences, Ragged):
            raise ValueError("The model was fitted on sequences of numbers, and X holds text.")
        if self.columns and getattr(sequences, "columns", self.columns) != self.columns:
            raise ValueError(
                f"X must have the columns {self.columns[0]!r} to {self.columns[-1]!r} as in "
                "training, in that order. For sequences of other lengths, pass an array."
            )
        if not is_mapped(sequences.steps):
            return self._encoded(sequences.packed())
        steps = spilled(self._encoded(group).steps for group, _ in in_groups(sequences))
        return Ragged.end_to_end(steps, sequences.lengths, sequences.channels)

    def _encoded(self, sequences: Ragged) -> Ragged:
        sequences = self._with_own_channels(sequences)
        steps = _bridged(sequences, self.fill)
        if self.scalers is None:
            return replace(sequences, steps=in_float32(steps))
        levels, changes = self.scalers[0](steps), self.scalers[1](_changes(sequences, steps))
        gaps = np.isnan(sequences.steps[:, self.with_gaps])
        return replace(sequences, steps=np.hstack([levels, changes, gaps]))

    def _with_own_channels(self, sequences: Ragged) -> Ragged:
        given = sequences.channels
        if self.channels and given and given != self.channels:
            found = match_names(self.channels, given)
            if absent := [name for name in self.channels if name not in found]:
                raise missing_column(absent[0], given)
            places = [given.index(found[name]) for name in self.channels]
            return replace(sequences, steps=sequences.steps[:, places])
        if sequences.steps.shape[1] != len(self.fill):
            raise ValueError(
                f"Sequence 1 has {sequences.steps.shape[1]} channels, but the model was fitted on "
                f"{len(self.fill)}. Each must be shaped (time, channels)."
            )
        return sequences


def _changes(sequences: Ragged, steps: NDArray[Any]) -> NDArray[Any]:
    """Each step less the one before it, with a gap at each sequence's start."""
    changes = np.diff(steps, axis=0, prepend=steps[:1])
    changes[sequences.starts] = np.nan
    return changes


def _bridged(sequences: Ragged, fill: NDArray[np.float64]) -> NDArray[Any]:
    """The steps, with gaps interpolated within each sequence and held level at its ends."""
    is_gap = np.isnan(sequences.steps)
    if not is_gap.any():
        return sequences.steps
    steps = sequences.steps.copy()
    for channel in np.flatnonzero(is_gap.any(0)):
        gaps, known = np.flatnonzero(is_gap[:, channel]), np.flatnonzero(~is_gap[:, channel])
        bounded = np.concatenate([[-1], known, [len(steps)]])
        after_place = bounded.searchsorted(gaps)
        before, after = bounded[after_place - 1], bounded[after_place]
        owners = sequences.starts.searchsorted(gaps, "right") - 1
        has_before = before >= sequences.starts[owners]
        has_after = after < sequences.starts[owners] + sequences.lengths[owners]
        values = np.append(steps[:, channel], fill[channel])  # at -1 and at len(steps) alike
        left = values[np.where(has_before, before, np.where(has_after, after, -1))]
        right = np.where(has_after, values[after], left)
        steps[gaps, channel] = left + (right - left) * (gaps - before) / (after - before)
    return steps
