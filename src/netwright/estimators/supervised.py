"""Fitting a network to targets, whatever the inputs are."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from time import perf_counter
from typing import Any, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, PyTree
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from netwright import nn
from netwright.data.splits import Indices
from netwright.data.targets import Classes, Quantities, Target, as_target_array, in_order
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.folds import Folds, make_folds
from netwright.estimators.rows import Rows, check_rows
from netwright.training import Batch, Examples
from netwright.training.predicting import mean_outputs
from netwright.training.step import Loss

Criterion = Callable[[Array, Array], Array]


class Validation(NamedTuple):
    """The validation rows, as predicted by the members that did not train on them."""

    rows: Indices  # positions in X, or in X_val if that was given
    y: NDArray[Any]
    decoded: NDArray[np.float64]  # probabilities or numbers
    weights: NDArray[np.float64]


class Task(NamedTuple):
    """What the training loop is given, beside the networks; see `train_members`."""

    folds: Folds[Any]
    loss: Loss
    positions: float | None
    carry: Callable[[int], PyTree] | None = None


@dataclass(frozen=True)
class SupervisedLoss:
    """`criterion` of the outputs and targets. Equal losses share a compiled program."""

    criterion: Criterion

    def __call__(self, network: Any, batch: Batch) -> Array:
        inputs, targets = batch.data
        return self.criterion(network(inputs, mask=batch.mask, key=batch.key), targets)


class SupervisedEstimator(NetworkEstimator):
    """A subclass for a kind of input supplies its encoding, its recipe and its network.

    Attributes
    ----------
    encoding_, target_
        What was learned about the inputs and the targets.
    validation_
        Predictions for the validation rows; None if there were none, or after loading.
    """

    encoding_: Any
    target_: Target
    validation_: Validation | None = None

    _saved = (*NetworkEstimator._saved, "encoding_", "target_")
    _least_rows_to_validate = 30  # with fewer, a split costs more than it gives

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
        rows = check_rows(self._accept(X), y, sample_weight, groups)
        val_rows = None
        if X_val is not None:
            val_rows = check_rows(self._accept(X_val), in_order(y_val, rows.target_names))
        encoding, target, inputs = self._learn_or_inherit(rows, parent)
        defaults = self._inheriting(self._recipe(len(rows.y), encoding, inputs), parent)

        rng = np.random.default_rng(seed)
        validation = None
        if val_rows is not None:
            validation = self._examples(self._encode(encoding, val_rows.X), val_rows, target)
        folds = make_folds(
            self,
            self._examples(inputs, rows, target),
            n_members=self.n_members or defaults["n_members"],
            validation=validation,
            groups=rows.groups,
            classes=target.codes(rows.y) if isinstance(target, Classes) else None,
            rng=rng,
            least_rows=self._least_rows_to_validate,
        )
        settings = self._settle(defaults, seed, folds)

        networks = [self._build(settings, encoding, target, rng) for _ in folds.training]
        task = self._task(settings, folds, networks[0], _criterion(target))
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
        self.validation_ = self._predict_validation(folds, val_rows or rows) if is_unseen else None
        self._calibrate()
        return self

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """Scores on these rows, beside those of always predicting the training rows' average."""
        from netwright.estimators.scores import score_table  # its metrics are slow to import

        decoded = self._predict_decoded(X)
        return score_table(self.target_, decoded, as_target_array(in_order(y, self.target_.names)))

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
    def _learn_target(self, rows: Rows) -> Target:
        """What is to be predicted."""

    @abstractmethod
    def _recipe(self, n_rows: int, encoding: Any, inputs: PyTree) -> dict[str, Any]:
        """The preset's values for the options left open."""

    @abstractmethod
    def _build(
        self, settings: Self, encoding: Any, target: Target, rng: np.random.Generator
    ) -> Any:
        """One untrained member."""

    def _task(
        self, settings: Self, folds: Folds[Examples], network: Any, criterion: Criterion
    ) -> Task:
        """How to train on `folds`, whose examples are pairs of encoded inputs and targets."""
        return Task(folds, SupervisedLoss(criterion), positions=1)

    def _outputs(self, members: Sequence[Any], inputs: PyTree) -> NDArray[np.float64]:
        """The mean of the members' probabilities or numbers for encoded inputs."""
        return mean_outputs(members, inputs, self.target_.decode)

    def _content(self, X: Any) -> PyTree:
        """Accepted inputs as arrays in which copies of an example are equal."""
        return self._learn_encoding(X)[1]

    def _weights(self, rows: Rows, target: Target) -> NDArray[np.float64] | None:
        return rows.weights

    def _calibrate(self) -> None:
        """Learn whatever else `validation_` teaches."""

    def _rebuild(self, settings: Self) -> Any:
        return self._build(settings, self.encoding_, self.target_, np.random.default_rng(0))

    def _learn_or_inherit(
        self, rows: Rows, parent: "SupervisedEstimator | None"
    ) -> tuple[Any, Target, PyTree]:
        if parent is None:
            target = self._learn_target(rows)
            encoding, inputs = self._learn_encoding(rows.X)
            return encoding, target, inputs
        return parent.encoding_, parent.target_, self._encode(parent.encoding_, rows.X)

    def _examples(self, inputs: PyTree, rows: Rows, target: Target) -> Examples:
        return Examples((inputs, target.encode(rows.y)), self._weights(rows, target))

    def _predict_decoded(self, X: Any) -> NDArray[np.float64]:
        """The mean of the members' probabilities or numbers."""
        check_is_fitted(self)
        return self._outputs(self.members_, self._encode(self.encoding_, self._accept(X)))

    def _predict_validation(self, folds: Folds[Examples], rows: Rows) -> Validation:
        assert folds.validation is not None
        places, parts = [], []
        for member, examples in zip(self.members_, folds.validation, strict=True):
            places.append(examples.positions())
            inputs = jax.tree.map(itemgetter(places[-1]), examples.data[0])
            parts.append(self._outputs([member], inputs))
        chosen, slots, counts = np.unique(
            np.concatenate(places), return_inverse=True, return_counts=True
        )
        totals = np.zeros((len(chosen), parts[0].shape[1]))
        np.add.at(totals, slots, np.concatenate(parts))
        weights = np.ones(len(chosen)) if rows.weights is None else rows.weights[chosen]
        return Validation(rows.positions[chosen], rows.y[chosen], totals / counts[:, None], weights)


def _criterion(target: Target) -> Criterion:
    if isinstance(target, Quantities):
        return nn.squared_error
    has_softmax = isinstance(target, Classes) and target.n_outputs > 1
    return nn.cross_entropy if has_softmax else nn.binary_cross_entropy
