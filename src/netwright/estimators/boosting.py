"""Boosting: members in sequence, each weighted towards the errors so far."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from netwright.data.targets import Classes, Labels
from netwright.estimators.ensemble import Ensemble, teach
from netwright.estimators.fitting import Lesson
from netwright.linalg import Floats
from netwright.options.checks import POSITIVE, check_value

LEAST_WEIGHT = 1e-20  # of the heaviest row's; a row of weight 0 would count as absent


@dataclass(kw_only=True, eq=False, repr=False)
class Boosting(Ensemble):
    """Lowers a weak model's bias, by SAMME for classes and AdaBoost.R2 for numbers.

    Parameters
    ----------
    estimator
        A netwright classifier or regressor, for tables, sequences or images.
    n_estimators
        The rounds. A member no better than chance is dropped, and one with no error is the last.
    learning_rate
        A factor on each member's say, and so on how far the weights move.
    n_jobs
        The members that predict at a time. They are trained one after another.
    random_state
        The seed; by default that of `estimator`.

    Attributes
    ----------
    estimator_weights_, estimator_errors_
        Each member's say, and its weighted error.
    """

    learning_rate: float = 1.0

    _saved = (*Ensemble._saved, "estimator_weights_", "estimator_errors_")

    def _check(self) -> None:
        super()._check()
        check_value("learning_rate", self.learning_rate, POSITIVE)
        if self.estimator.batch_size == 1:
            raise ValueError("Boosting weighs the rows within a batch; raise batch_size.")

    def _fit_members(self, lesson: Lesson, rng: np.random.Generator) -> None:
        if isinstance(lesson.target, Labels):
            raise ValueError("Boosting needs one class for each row, not several labels.")
        n_classes = len(lesson.target.classes) if isinstance(lesson.target, Classes) else 2
        weights, rounds = lesson.examples.weights, []
        weights = np.ones(len(lesson.examples)) if weights is None else weights
        for index in range(self.n_estimators):
            examples = replace(lesson.examples, weights=weights)
            member = teach(self._new_member(index, rng), replace(lesson, examples=examples))
            losses = _losses(lesson, member._outputs(member.members_, lesson.inputs))
            error = float(np.average(losses, weights=weights))
            odds = (n_classes - 1) * (1 - error) / (error or 0.5 / len(losses))
            if odds > 1:
                say = self.learning_rate * math.log(odds)
                rounds.append((member, say, error))
                moved = weights * np.exp(say * (losses - losses.max()))
                weights = np.where(weights > 0, (moved / moved.max()).clip(LEAST_WEIGHT), 0)
            if not error:
                break
        members, says, errors = zip(*rounds or [(member, 1.0, error)], strict=True)
        self.estimators_ = list(members)
        self.estimator_weights_, self.estimator_errors_ = np.array(says), np.array(errors)

    def _combine(self, answers: Floats) -> Floats:
        says = self.estimator_weights_
        if isinstance(self.target_, Classes):
            is_chosen = answers.argmax(-1)[..., None] == np.arange(answers.shape[-1])
            return softmax(np.tensordot(says, is_chosen, 1), axis=-1)
        return np.quantile(answers, 0.5, axis=0, weights=says, method="inverted_cdf")


def _losses(lesson: Lesson, answers: Floats) -> Floats:
    """From 0 to 1: whether the class is wrong, or the error's share of the largest."""
    target, y = lesson.target, lesson.rows.y
    if isinstance(target, Classes):
        return (answers.argmax(1) != target.codes(y)).astype(float)
    errors = abs(answers - target.columns(y))
    return (errors / np.where(errors.any(0), errors.max(0), 1)).mean(1)
