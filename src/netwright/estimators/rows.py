"""The rows given to `fit`, with their targets, weights and groups, checked against each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.data.frames import take_rows
from netwright.data.splits import Indices, group_units
from netwright.data.targets import Classes, Target, as_target_array, target_names


@dataclass(frozen=True, eq=False)
class Rows:
    """Those of the user's rows that weigh more than 0."""

    X: Any
    y: NDArray[Any]
    target_names: tuple[str, ...]
    weights: NDArray[np.float64] | None
    groups: Indices | None
    positions: Indices  # in the data as given

    def take(self, rows: Indices) -> Rows:
        """Those at these places."""
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else group_units(self.groups[rows], len(rows))
        X, positions = take_rows(self.X, rows), self.positions[rows]
        return Rows(X, self.y[rows], self.target_names, weights, groups, positions)

    def sample(self, most: int) -> Rows:
        """Up to so many of them, in order, and the same ones each time."""
        if len(self.y) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self.y), most, replace=False)))


def check_rows(X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
    """The rows, or a ValueError if their parts disagree."""
    names, y = target_names(y), as_target_array(y)
    n_rows = X.shape[0]
    if n_rows != len(y):
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
    units = None if groups is None else group_units(groups, n_rows)
    if sample_weight is None:
        return Rows(X, y, names, None, units, np.arange(n_rows))

    weights = np.asarray(sample_weight, float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must be shaped ({n_rows},), not {weights.shape}.")
    rows = Rows(X, y, names, _relative(weights, "sample_weight"), units, np.arange(n_rows))
    return rows if weights.all() else rows.take(np.flatnonzero(weights))


def weigh_classes(class_weight: Any, target: Target, y: NDArray[Any]) -> NDArray[np.float64]:
    """The weight that each row has for its class."""
    if not isinstance(target, Classes):
        raise ValueError("class_weight needs one class for each row; use sample_weight instead.")
    if isinstance(class_weight, Mapping):
        classes = target.classes.tolist()
        unknown = [label for label in class_weight if label not in classes]
        # A fold may lack a class; a stray key beside a class without one is a slip.
        if unknown and any(label not in class_weight for label in classes):
            raise ValueError(f"class_weight names {unknown[0]!r}, which is not a class in y.")
        weights = np.array([class_weight.get(label, 1) for label in classes], float)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        weights = 1 / target.baseline
    else:
        raise ValueError(f"class_weight must be 'balanced' or a mapping, not {class_weight!r}.")
    return _relative(weights, "class_weight")[target.codes(y)]


def _relative(weights: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(f"{name} must hold finite numbers of at least 0.")
    if not weights.any():
        raise ValueError(f"{name} must hold a weight above zero.")
    return weights / weights.max()
