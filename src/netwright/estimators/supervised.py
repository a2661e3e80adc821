"""Fitting a network to targets, whatever the inputs are."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray

from netwright.data.splits import Indices, copy_units
from netwright.data.targets import Classes, in_order
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.folds import Folds, make_folds
from netwright.estimators.rows import Rows, check_rows
from netwright.training import Examples
from netwright.training.step import Loss


class Task(NamedTuple):
    """What the training loop is given, beside the networks; see `train_members`."""

    folds: Folds[Any]
    loss: Loss
    positions: float | None
    carry: Callable[[int], PyTree] | None = None


class SupervisedEstimator(NetworkEstimator):
    """A subclass for a kind of input supplies its encoding, its recipe and its network.

    Attributes
    ----------
    encoding_, target_
        What was learned about the inputs and the targets.
    """

    encoding_: Any
    target_: Any

    _saved = (*NetworkEstimator._saved, "encoding_", "target_")
    _least_rows_to_validate = 30  # with fewer, a split costs more than it gives
    _most_rows_to_validate = 10_000  # for each member; more would not choose a better epoch

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
        tie_to: "SupervisedEstimator | None" = None,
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
        started = perf_counter()
        parent, seed = self._begin_fit(tie_to)
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        y = y if parent is None else in_order(y, parent.target_.names)
        rows = self._rows(X, y, sample_weight, groups)
        val_rows = None
        if X_val is not None:
            val_rows = self._rows(X_val, in_order(y_val, rows.target_names))
        encoding, target, inputs = self._learn_or_inherit(rows, parent)
        examples = self._examples(inputs, rows, target)
        defaults = self._inheriting(self._recipe(examples, encoding, target), parent)

        rng = np.random.default_rng(seed)
        validation = None
        if val_rows is not None:
            validation = self._examples(self._encode(encoding, val_rows.X), val_rows, target)
        folds = make_folds(
            self,
            examples,
            n_members=self.n_members or defaults["n_members"],
            validation=validation,
            groups=rows.groups,
            find_units=self._units,
            classes=target.codes(rows.y) if isinstance(target, Classes) else None,
            rng=rng,
            least_rows=self._least_rows_to_validate,
            most_rows=self._most_rows_to_validate,
        )
        settings = self._settle(defaults, seed, folds)

        networks = [self._build(settings, encoding, target, rng) for _ in folds.training]
        task = self._task(settings, folds, networks[0], target)
        run = self._train(
            settings,
            task.folds.members(self._starting_from(networks), tie_to),
            task.loss,
            carry=task.carry,
            positions=task.positions,
            started=started,
        )

        # After a warm start, a member may know its validation rows from the earlier fit.
        is_unseen = folds.validation is not None and (val_rows is not None or not self._is_warm)
        self.encoding_, self.target_ = encoding, target
        self._keep_run(run, settings)
        self._after_fit(folds.validation if is_unseen else None, val_rows or rows)
        return self

    @abstractmethod
    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """A row for each measure, with the columns `model` and `baseline`."""

    @abstractmethod
    def _accept(self, X: Any) -> Any:
        """The user's inputs in a standard container."""

    @abstractmethod
    def _learn_encoding(self, X: Any) -> tuple[Any, PyTree]:
        """The encoding of accepted training inputs, and those inputs encoded."""

    @abstractmethod
    def _encode(self, encoding: Any, X: Any) -> PyTree:
        """Accepted inputs as the network takes them."""

    @abstractmethod
    def _learn_target(self, rows: Rows) -> Any:
        """What is to be predicted."""

    @abstractmethod
    def _recipe(self, examples: Examples, encoding: Any, target: Any) -> dict[str, Any]:
        """The preset's values for the options left open."""

    @abstractmethod
    def _build(self, settings: Self, encoding: Any, target: Any, rng: np.random.Generator) -> Any:
        """One untrained member."""

    @abstractmethod
    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Any) -> Task:
        """How to train on `folds`, whose examples are pairs of encoded inputs and targets."""

    def _rows(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        return check_rows(self._accept(X), y, sample_weight, groups)

    def _content(self, X: Any) -> PyTree:
        """Accepted inputs as arrays in which copies of an example are equal."""
        return self._learn_encoding(X)[1]

    def _units(self, content: PyTree, groups: Indices | None) -> Indices:
        """A number for each row, shared by those that must stay on one side of a split."""
        return copy_units(content) if groups is None else groups

    def _weights(self, rows: Rows, target: Any) -> NDArray[np.float64] | None:
        return rows.weights

    def _after_fit(self, unseen: Sequence[Examples] | None, rows: Rows) -> None:
        """Learn from each member's validation examples among `rows`, if they are new to it."""

    def _rebuild(self, settings: Self) -> Any:
        return self._build(settings, self.encoding_, self.target_, np.random.default_rng(0))

    def _learn_or_inherit(
        self, rows: Rows, parent: "SupervisedEstimator | None"
    ) -> tuple[Any, Any, PyTree]:
        if parent is None:
            target = self._learn_target(rows)
            encoding, inputs = self._learn_encoding(rows.X)
            return encoding, target, inputs
        return parent.encoding_, parent.target_, self._encode(parent.encoding_, rows.X)

    def _examples(self, inputs: PyTree, rows: Rows, target: Any) -> Examples:
        return Examples((inputs, target.encode(rows.y)), self._weights(rows, target))
