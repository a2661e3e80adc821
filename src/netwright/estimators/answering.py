"""Supervised networks that give classes or numbers, in one pass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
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
from netwright.estimators.base import Task
from netwright.estimators.fitting import Lesson
from netwright.estimators.folds import Folds
from netwright.estimators.rows import Rows
from netwright.estimators.supervised import SupervisedEstimator
from netwright.linalg import Floats
from netwright.training import Batch, Examples
from netwright.training.predicting import mean_outputs
lazy from netwright.estimators.scores import score_table

type Criterion = Callable[[Array, Array], Array]


class Validation(NamedTuple):
    """The validation rows, as predicted by the members that did not train on them."""

    rows: Indices  # positions in X, or in X_val if that was given
    y: NDArray[Any]
    decoded: NDArray[np.float64]  # probabilities or numbers
    weights: NDArray[np.float64]

    @staticmethod
    def averaged(rows: Rows, answers: Sequence[tuple[Indices, Floats]]) -> Validation:
        """From each member's answers, and the places of the `rows` that they are for."""
        places, parts = map(np.concatenate, zip(*answers, strict=True))
        chosen, slots, counts = np.unique(places, return_inverse=True, return_counts=True)
        totals = np.zeros((len(chosen), parts.shape[1]))
        np.add.at(totals, slots, parts)
        weights = np.ones(len(chosen)) if rows.weights is None else rows.weights[chosen]
        return Validation(rows.positions[chosen], rows.y[chosen], totals / counts[:, None], weights)


@dataclass(frozen=True)
class SupervisedLoss:
    """`criterion` of the outputs and targets. Equal losses share a compiled program."""

    criterion: Criterion

    def __call__(self, network: Any, batch: Batch) -> Array:
        inputs, targets = batch.data
        return self.criterion(network(inputs, mask=batch.mask, key=batch.key), targets)


class Answers(ABC):
    """Gives probabilities or numbers for its `target_`, and so can be scored."""

    target_: Target

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """Scores on these rows, beside those of always predicting the training rows' average."""
        decoded = self._predict_decoded(X)
        return score_table(self.target_, decoded, as_target_array(in_order(y, self.target_.names)))

    @abstractmethod
    def _predict_decoded(self, X: Any) -> Floats:
        """(examples, classes or targets)."""


class AnsweringEstimator(Answers, SupervisedEstimator):
    """What classifiers and regressors share.

    Attributes
    ----------
    validation_
        Predictions for the validation rows; None if there were none, or after loading.
    """

    validation_: Validation | None = None

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Target) -> Task:
        return Task(folds, SupervisedLoss(criterion_for(target)), positions=1)

    def _outputs(self, members: Sequence[Any], inputs: PyTree) -> NDArray[np.float64]:
        """The mean of the members' probabilities or numbers for encoded inputs."""
        return mean_outputs(members, inputs, self.target_.decode)

    def _predict_decoded(self, X: Any) -> NDArray[np.float64]:
        """The mean of the members' probabilities or numbers."""
        check_is_fitted(self)
        return self._outputs(self.members_, self._encode(self.encoding_, self._accept(X)))

    def _after_fit(self, unseen: Sequence[Examples] | None, lesson: Lesson) -> None:
        rows = lesson.val_rows or lesson.rows
        self.validation_ = None if unseen is None else self._predict_validation(unseen, rows)

    def _predict_validation(self, unseen: Sequence[Examples], rows: Rows) -> Validation:
        answers = []
        for member, examples in zip(self.members_, unseen, strict=True):
            inputs = jax.tree.map(itemgetter(examples.positions()), examples.data[0])
            answers.append((examples.positions(), self._outputs([member], inputs)))
        return Validation.averaged(rows, answers)


def criterion_for(target: Target) -> Criterion:
    """The loss of each example, from the outputs and the encoded target."""
    if isinstance(target, Quantities):
        return nn.squared_error
    has_softmax = isinstance(target, Classes) and target.n_outputs > 1
    return nn.cross_entropy if has_softmax else nn.binary_cross_entropy
