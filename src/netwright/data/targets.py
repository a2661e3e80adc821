"""What is to be predicted, as a network's targets, and a network's outputs as predictions."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

MOST_CLASSES = 20_000
LARGEST_TARGET = 1e100  # squared errors stay finite


def as_target_array(y: Any) -> NDArray[Any]:
    """`y` as (rows,) or (rows, several), with no gaps."""
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    array = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"y must be shaped (rows,) or (rows, targets), not {array.shape}.")
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: y.")
    if array.dtype == object:
        columns = pd.DataFrame(array).infer_objects()
        if all(dtype.kind in "biuf" for dtype in columns.dtypes):
            array = columns.to_numpy(np.result_type(*columns.dtypes)).reshape(array.shape)
    bad = ~np.isfinite(array) if array.dtype.kind == "f" else pd.isna(array)
    if bad.any():
        raise ValueError(
            f"y is missing, NaN or infinity in {bad.sum()} places, first in row "
            f"{np.argwhere(bad)[0, 0] + 1}; leave those rows out."
        )
    return array


def target_names(y: Any) -> tuple[str, ...]:
    """The names of a frame's or a series's columns, or none."""
    names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    return tuple(map(str, names)) if all(name and isinstance(name, str) for name in names) else ()


def in_order(y: Any, names: tuple[str, ...]) -> Any:
    """`y`, with its columns in the order of `names` if it has just those."""
    return y[list(names)] if len(names) > 1 and set(target_names(y)) == set(names) else y


@dataclass(frozen=True, eq=False)
class Classes:
    """One class for each row. Two classes share one sigmoid output; more have a softmax."""

    names: tuple[str, ...]
    classes: NDArray[Any]
    baseline: NDArray[np.float64]  # each class's share of the training rows

    @staticmethod
    def learn(y: NDArray[Any], names: tuple[str, ...]) -> Classes:
        """The classes in `y`, in order."""
        if y.dtype.kind == "f" and (y != np.floor(y)).any():
            raise ValueError("Unknown label type: continuous. To predict numbers, use a regressor.")
        try:
            codes, classes = pd.factorize(y, sort=True)
            classes = np.sort(classes)
        except TypeError:
            raise ValueError("Unknown label type: y mixes text with other values.") from None
        if y.dtype.kind in "OS" and not all(isinstance(c, str | Real) for c in classes.tolist()):
            raise ValueError("Unknown label type: classes must be text, numbers or booleans.")
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes.tolist()[0]!r}: nothing to learn.")
        if len(classes) > MOST_CLASSES:
            raise ValueError(f"y has {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
        return Classes(names, classes.astype(y.dtype), np.bincount(codes) / len(y))

    @property
    def n_outputs(self) -> int:
        """The network's outputs."""
        return 1 if len(self.classes) == 2 else len(self.classes)

    def codes(self, y: NDArray[Any]) -> NDArray[np.intp]:
        """The place of each label among the classes, or -1."""
        if y.ndim != 1:
            raise ValueError(f"y must have one column, as in training, not {y.shape[1]}.")
        return pd.Index(self.classes, dtype=object).get_indexer(pd.Index(y, dtype=object))

    def encode(self, y: NDArray[Any]) -> NDArray[Any]:
        """What the loss compares the outputs with."""
        codes = self.codes(y)
        if (codes < 0).any():
            raise ValueError(f"Class {y[codes < 0].tolist()[0]!r} is not one that was trained on.")
        return codes[:, None].astype(np.float32) if self.n_outputs == 1 else codes.astype(np.int32)

    def decode(self, outputs: NDArray[Any]) -> NDArray[np.float64]:
        """Probabilities, from (..., outputs) to (..., classes)."""
        if self.n_outputs == 1:
            return special.expit(outputs * np.array([-1.0, 1.0]))
        return special.softmax(outputs.astype(float), axis=-1)

    def decide(self, probabilities: NDArray[np.float64]) -> NDArray[Any]:
        """The likeliest class of each row."""
        return self.classes[probabilities.argmax(1)]

    def baseline_outputs(self) -> NDArray[np.float64]:
        """The outputs that predict the baseline."""
        logs = np.log(self.baseline)
        return logs[1:] - logs[0] if self.n_outputs == 1 else logs - logs.mean()


@dataclass(frozen=True, eq=False)
class Labels:
    """Any number of labels for each row, as columns of 0 and 1, each with a sigmoid output."""

    names: tuple[str, ...]
    baseline: NDArray[np.float64]  # how often each label is 1
    values: NDArray[Any]  # 0 and 1, in the dtype of y

    @staticmethod
    def learn(y: NDArray[Any], names: tuple[str, ...]) -> Labels:
        """The labels in the columns of `y`."""
        return Labels(names, _indicators(y).mean(0, float), np.array([0, 1], y.dtype))

    @property
    def n_outputs(self) -> int:
        """The network's outputs."""
        return len(self.baseline)

    @property
    def classes(self) -> NDArray[Any]:
        """The labels' positions, as in scikit-learn."""
        return np.arange(self.n_outputs)

    def encode(self, y: NDArray[Any]) -> NDArray[Any]:
        """What the loss compares the outputs with."""
        return _indicators(_with_columns(y, self.n_outputs))

    def decode(self, outputs: NDArray[Any]) -> NDArray[np.float64]:
        """Each label's probability."""
        return special.expit(outputs.astype(float))

    def decide(self, probabilities: NDArray[np.float64]) -> NDArray[Any]:
        """1 for each label that is likelier than not."""
        return self.values[(probabilities > 0.5).astype(int)]

    def baseline_outputs(self) -> NDArray[np.float64]:
        """The outputs that predict the baseline."""
        return special.logit(np.clip(self.baseline, 1e-4, 1 - 1e-4))


@dataclass(frozen=True, eq=False)
class Quantities:
    """One number or several for each row, learned as `(y - centre) / spread`."""

    names: tuple[str, ...]
    baseline: NDArray[np.float64]  # the training means
    centre: NDArray[np.float64]
    spread: NDArray[np.float64]

    @staticmethod
    def learn(y: NDArray[Any], names: tuple[str, ...], *, scale: bool) -> Quantities:
        """The targets in `y`, standardised if to `scale`."""
        numbers = _numbers(y).reshape(len(y), -1)
        mean = numbers.mean(0)
        if scale:
            is_constant = numbers.min(0) == numbers.max(0)
            size = np.where(mean == 0, 1, abs(mean))
            return Quantities(names, mean, mean, np.where(is_constant, size / 100, numbers.std(0)))
        return Quantities(names, mean, np.zeros_like(mean), np.ones_like(mean))

    @property
    def n_outputs(self) -> int:
        """The network's outputs."""
        return len(self.baseline)

    def columns(self, y: NDArray[Any]) -> NDArray[np.float64]:
        """`y` as (rows, targets)."""
        return _with_columns(_numbers(y), self.n_outputs)

    def encode(self, y: NDArray[Any]) -> NDArray[Any]:
        """What the loss compares the outputs with."""
        return ((self.columns(y) - self.centre) / self.spread).astype(np.float32)

    def decode(self, outputs: NDArray[Any]) -> NDArray[np.float64]:
        """The outputs in the targets' own units."""
        return outputs * self.spread + self.centre

    def decide(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """(rows,) for one target, or (rows, targets)."""
        return numbers[:, 0] if self.n_outputs == 1 else numbers

    def baseline_outputs(self) -> NDArray[np.float64]:
        """The outputs that predict the baseline."""
        return self.baseline - self.centre


type Target = Classes | Labels | Quantities


def _with_columns(y: NDArray[Any], n_columns: int) -> NDArray[Any]:
    columns = y.reshape(len(y), -1)
    if columns.shape[1] != n_columns:
        raise ValueError(f"y has {columns.shape[1]} columns, but had {n_columns} in training.")
    return columns


def _indicators(y: NDArray[Any]) -> NDArray[np.float32]:
    if not ((y == 0) | (y == 1)).all():
        raise ValueError(
            "With several target columns, a classifier needs each to hold 0 or 1. For several "
            "columns of classes, use scikit-learn's MultiOutputClassifier."
        )
    return y.astype(np.float32)


def _numbers(y: NDArray[Any]) -> NDArray[np.float64]:
    if y.dtype.kind not in "biuf" and pd.api.types.infer_dtype(y.ravel()) != "decimal":
        raise ValueError(
            f"A regressor needs numbers, but y holds {y.ravel()[:1].tolist()[0]!r}. To predict "
            "classes, use a classifier."
        )
    if (is_huge := abs(numbers := y.astype(float)) > LARGEST_TARGET).any():
        raise ValueError(f"y holds {numbers[is_huge][0]:g}; the limit is {LARGEST_TARGET:g}.")
    return numbers
