"""Fitting a network to targets, whatever the inputs are."""

from abc import abstractmethod
from typing import Any, Self

import pandas as pd
from jaxtyping import PyTree

from netwright.data.targets import in_order
from netwright.estimators.fitting import Lesson, RowEstimator
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.saving import all_or_nothing


class SupervisedEstimator(RowEstimator):
    """Learns a target for each row."""

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
        tie_to: Self | None = None,
    ) -> Self:
        """Train on `X` and `y`. If this fails, an earlier fit stays as it was.

        Parameters
        ----------
        sample_weight
            A weight for each row. A row of weight 0 is left out altogether.
        X_val, y_val
            Rows to validate on, in place of a share of `X`. They reach no scaler.
        groups
            A label for each row; rows that share one stay on one side of the validation split.
        tie_to
            A fitted estimator of the same shape. This one takes over its encoding, and is pulled
            towards its parameters with `tie_strength`.
        """
        start = self._start(tie_to)
        lesson = self._lesson(X, y, sample_weight, X_val, y_val, groups, start.parent)
        return self._learn(lesson, start)

    @abstractmethod
    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """A row for each measure, with the columns `model` and `baseline`."""

    def _lesson(
        self, X: Any, y: Any, weights: Any, X_val: Any, y_val: Any, groups: Any, parent: Self | None
    ) -> Lesson:
        y = y if parent is None else in_order(y, parent.target_.names)
        rows = self._rows(X, y, weights, groups)
        return self._prepare(rows, self._given_validation(X_val, y_val, rows.target_names), parent)

    def _given_validation(self, X_val: Any, y_val: Any, names: tuple[str, ...]) -> Rows | None:
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        return None if X_val is None else self._rows(X_val, in_order(y_val, names))

    def _rows(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        return check_rows(self._accept(X), y, sample_weight, groups)

    def _example_data(self, inputs: PyTree, rows: Rows, target: Any) -> tuple[PyTree, Any]:
        return (inputs, target.encode(rows.y)), self._weights(rows, target)

    def _weights(self, rows: Rows, target: Any) -> Any:
        return rows.weights
