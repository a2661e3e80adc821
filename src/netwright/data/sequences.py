"""Whatever a caller passes as sequences, as `Ragged` numbers or as an array of strings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from netwright.data.frames import as_table, column_names, has_names, is_frame
from netwright.data.mapped import all_finite, by_blocks, in_blocks, is_mapped
from netwright.data.names import find_name
from netwright.training.ragged import Ragged

MOST_STEPS = 2_000_000

type Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class NamedSteps(Ragged):
    """Sequences that were the rows of a frame."""

    columns: tuple[str, ...] = ()


def as_sequences(X: Any) -> Ragged | Texts:
    """`X` in a standard form. Steps at a sequence's end that are all gaps count as padding."""
    if isinstance(X, Ragged):
        return _checked(X)
    if isinstance(X, str) or sparse.issparse(X) or not hasattr(X, "__iter__"):
        raise ValueError(f"X must be a list of sequences or strings, not a {type(X).__name__}.")
    if is_frame(X):
        X = as_table(X)
        if X.shape[1] > 1:
            rows = _from_array(_numbers(X, "X"))
            return _checked(NamedSteps(rows.steps, rows.starts, rows.lengths, columns=tuple(X)))
        X = X.iloc[:, 0]
    if len(getattr(X, "shape", ())) > 1:
        X = X[:, 0] if X.shape[1:] == (1,) and X.dtype.kind in "OUT" else _numbers(X, "X")
    if len(getattr(X, "shape", ())) > 1:
        return _checked(_from_array(X))

    items = list(X)
    if not items:
        raise ValueError("X holds no sequences.")
    if any(isinstance(item, str) for item in items) or all(map(_is_gap, items)):
        return np.array([_text(item, row) for row, item in enumerate(items, 1)], object)
    return _checked(_from_list(items))


def _from_array(X: NDArray[Any]) -> Ragged:
    if X.ndim > 3 or not len(X) or 0 in X.shape[2:]:
        raise ValueError(f"X must be shaped (sequences, time, channels), not {X.shape}.")
    X = X if X.flags.c_contiguous else by_blocks(np.ascontiguousarray, X)
    steps = X.reshape(-1, X.shape[2] if X.ndim == 3 else 1)
    return Ragged.end_to_end(steps, np.full(len(X), X.shape[1]))


def _from_list(items: list[Any]) -> Ragged:
    first = as_table(items[0]) if is_frame(items[0]) and len(items[0]) else None
    channels = column_names(first) if has_names(first) else []
    arrays = []
    for row, item in enumerate(items, 1):
        if channels and is_frame(item) and len(item):
            item = _in_order(as_table(item), channels, row)
        array = _numbers(item, f"Sequence {row}")
        if not array.size:
            raise ValueError(f"Sequence {row} is empty.")
        if array.ndim not in (1, 2):
            raise ValueError(f"Sequence {row} must be shaped (time, channels), not {array.shape}.")
        arrays.append(array.reshape(len(array), -1))
        if arrays[-1].shape[1] != arrays[0].shape[1]:
            raise ValueError(
                f"Sequence {row} has {arrays[-1].shape[1]} channels, but the first has "
                f"{arrays[0].shape[1]}. Each must be shaped (time, channels)."
            )
    return Ragged.end_to_end(np.concatenate(arrays), list(map(len, arrays)), channels)


def _in_order(frame: pd.DataFrame, channels: list[str], row: int) -> pd.DataFrame:
    if frame.columns.tolist() == channels:
        return frame
    try:
        return frame[[find_name(name, frame.columns) for name in channels]]
    except ValueError as error:
        raise ValueError(f"Sequence {row}: {error}") from None


def _numbers(values: Any, name: str) -> NDArray[Any]:
    """Floats, with NaN for gaps."""
    try:
        if isinstance(values, pd.DataFrame | pd.Series):
            kinds = {dtype.kind for dtype in pd.DataFrame(values).dtypes}
            values = (
                np.asarray(values)
                if kinds & set("Mmc")
                else values.to_numpy(float, na_value=np.nan)
            )
        array = np.asanyarray(values)
        if array.dtype.kind in "Mmc":
            raise TypeError(f"it holds {array.dtype}")
        if array.dtype not in (np.float32, np.float64):
            array = by_blocks(lambda block: block.astype(float), array)
        return np.asarray(np.ma.filled(array, np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers and gaps: {error}.") from None


def _checked(sequences: Ragged) -> Ragged:
    sequences = sequences.packed()
    lengths = sequences.lengths
    if not all_finite(sequences.steps):
        lengths = np.concatenate([_unpadded_lengths(*group) for group in in_groups(sequences)])
    if not lengths.all():
        raise ValueError(f"Sequence {lengths.argmin() + 1} is empty.")
    if lengths.max() > MOST_STEPS:
        raise ValueError(
            f"Sequence {lengths.argmax() + 1} has {lengths.max():,} steps; the limit is "
            f"{MOST_STEPS:,}."
        )
    return replace(sequences, lengths=lengths.astype(np.int32))


def in_groups(sequences: Ragged) -> Iterator[tuple[Ragged, int]]:
    """The sequences, packed, and the first's place: all at once, or in blocks from a memory map."""
    parts: Iterable[slice] = [slice(0, None)]
    if is_mapped(sequences.steps):
        n_sequences = len(sequences.lengths)
        parts = in_blocks(n_sequences, sequences.steps.nbytes // n_sequences)
    return ((sequences[part].packed(), part.start) for part in parts)


def _unpadded_lengths(sequences: Ragged, first: int) -> NDArray[Any]:
    steps, starts = sequences.steps, sequences.starts
    if len(infinite := np.flatnonzero(np.isinf(steps).any(1))):
        row = first + starts.searchsorted(infinite[0], "right")
        raise ValueError(f"Sequence {row} holds infinity; make it a gap or a finite number.")
    ends = np.where(np.isnan(steps).all(1), 0, np.arange(1, len(steps) + 1))
    return np.maximum(np.maximum.accumulate(ends)[starts + sequences.lengths - 1] - starts, 0)


def _is_gap(item: Any) -> bool:
    return pd.api.types.is_scalar(item) and pd.isna(item)


def _text(item: Any, row: int) -> str:
    if isinstance(item, str):
        return item
    if _is_gap(item):
        return ""
    raise ValueError(f"Row {row} of X is a {type(item).__name__}, but others are strings.")
