"""One measure of error for classes, labels and numbers alike."""

from typing import Any

import numpy as np

from netwright.data.targets import Classes, Quantities, Target
from netwright.estimators import Perceptron
from netwright.estimators.answering import Answers
from netwright.linalg import Floats


def decoded(model: Answers | Perceptron, X: Any) -> Floats:
    """(examples, classes or targets). A perceptron is sure of every answer."""
    if isinstance(model, Perceptron):
        return (model.predict(X)[:, None] == model.classes_).astype(float)
    return model._predict_decoded(X)


def truth_of(target: Target, y: Any) -> Floats:
    """What `decoded` would be if it were perfect."""
    if isinstance(target, Classes):
        return (target.codes(y)[:, None] == np.arange(len(target.classes))).astype(float)
    return y.reshape(len(y), -1).astype(float)


def units_of(target: Target, truth: Floats) -> Any:
    """What to divide each target by, so that all count alike."""
    return np.where(truth.std(0) > 0, truth.std(0), 1) if isinstance(target, Quantities) else 1


def relative_error(target: Target, answers: Floats, truth: Floats) -> float:
    """The squared error, as a share of that of the mean. For classes, it is the Brier score's."""
    units = units_of(target, truth)
    return float(np.square((answers - truth) / units).mean() / (truth / units).var(0).mean())
