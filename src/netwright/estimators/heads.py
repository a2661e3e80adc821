"""What makes a supervised estimator a classifier or a regressor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from netwright.data.targets import Classes, Labels, Quantities, Target
from netwright.estimators.answering import AnsweringEstimator
from netwright.estimators.fitting import Lesson
from netwright.estimators.intervals import Calibration, calibrate, intervals
from netwright.estimators.rows import Rows, weigh_classes
from netwright.options import ClassOptions
from netwright.training import Examples


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassOptions, ClassifierMixin, AnsweringEstimator):
    """Predicts one class for each row or, if `y` has several columns of 0 and 1, its labels."""

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of the columns of `predict_proba`."""
        return self._classes.classes

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row, or 0 or 1 for each label."""
        probabilities = self.predict_proba(X)
        return self._classes.decide(probabilities)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """(rows, classes): each class's or label's probability."""
        return self._predict_decoded(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags

    @property
    def _classes(self) -> Classes | Labels:
        assert not isinstance(self.target_, Quantities)
        return self.target_

    def _learn_target(self, rows: Rows, encoding: Any, inputs: Any) -> Target:
        return (Classes if rows.y.ndim == 1 else Labels).learn(rows.y, rows.target_names)

    def _weights(self, rows: Rows, target: Target) -> NDArray[np.float64] | None:
        if self.class_weight is None:
            return rows.weights
        weights = weigh_classes(self.class_weight, target, rows.y)
        return weights if rows.weights is None else weights * rows.weights


class Regressor(RegressorMixin, AnsweringEstimator):
    """Predicts one number or several for each row.

    Attributes
    ----------
    calibration_
        For each target, what `predict_interval` needs; None without validation rows.
    """

    calibration_: tuple[Calibration, ...] | None

    _saved = (*AnsweringEstimator._saved, "calibration_")

    def predict(self, X: Any) -> NDArray[np.float64]:
        """(rows,) for one target, or (rows, targets)."""
        numbers = self._predict_decoded(X)
        return self.target_.decide(numbers)

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Lower and upper ends that hold the truth for about `level` of new rows.

        The result is (rows, 2) for one target, or (rows, targets, 2).
        """
        numbers = self._predict_decoded(X)
        if self.calibration_ is None:
            raise ValueError(
                "Intervals are calibrated on validation rows, and this fit had none. Fit with "
                "validation_fraction or, always so after a warm start, with X_val and y_val."
            )
        return intervals(self.calibration_, numbers, level)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _learn_target(self, rows: Rows, encoding: Any, inputs: Any) -> Target:
        return Quantities.learn(rows.y, rows.target_names, scale=self.preset == "tuned")

    def _after_fit(self, unseen: Sequence[Examples] | None, lesson: Lesson) -> None:
        super()._after_fit(unseen, lesson)
        self.calibration_ = None
        if self.validation_ is not None:
            _, y, predictions, weights = self.validation_
            self.calibration_ = calibrate(predictions, y, weights)
