"""What `Bagging` and `Boosting` share: members that learn one lesson, and are saved together."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import jax
import numpy as np
from jaxtyping import PyTree
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from netwright.data.streams import TableStream
from netwright.estimators.answering import AnsweringEstimator, Answers, Validation
from netwright.estimators.fitting import Lesson
from netwright.estimators.heads import Classifier, Regressor
from netwright.estimators.images import ImageClassifier
from netwright.estimators.intervals import Calibration, calibrate, intervals
from netwright.estimators.mlp import MLPClassifier, MLPRegressor
from netwright.estimators.saving import Model, all_or_nothing
from netwright.estimators.sequences import SequenceClassifier, SequenceRegressor
from netwright.linalg import Floats
from netwright.options.checks import check_value, up_to
from netwright.training.checkpoints import part_of
from netwright.training.seeds import draw_seed

_MEMBERS = {
    kind.__name__: kind
    for kind in (
        MLPClassifier,
        MLPRegressor,
        SequenceClassifier,
        SequenceRegressor,
        ImageClassifier,
    )
}

LEAST_ROWS_FOR_JOBS = 1000  # starting joblib takes longer than predicting fewer


def _has_classes(ensemble: Ensemble) -> bool:
    return is_classifier(ensemble.estimator)


@dataclass(kw_only=True, eq=False, repr=False)
class Ensemble(Answers, MetaEstimatorMixin, Model):
    """Takes and gives what its `estimator` does.

    Attributes
    ----------
    estimators_
        The fitted members. Each is one network, unless `estimator` sets `n_members`.
    """

    estimator: AnsweringEstimator = field(kw_only=False)
    n_estimators: int = 10
    n_jobs: int | None = -1
    random_state: Any = None

    _saved = (*Model._saved, "calibration_")
    _networks_in_a_member: ClassVar[int | None] = 1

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
    ) -> Self:
        """Train the members; the arguments are as for the estimator's own `fit`."""
        self._check()
        if isinstance(X, TableStream):
            raise ValueError("An ensemble draws or weighs rows, which a stream does not allow.")
        lesson = self.estimator._lesson(X, y, sample_weight, X_val, y_val, groups, None)
        seed = self.estimator.random_state if self.random_state is None else self.random_state
        rng = np.random.default_rng(draw_seed(seed, self.estimator.checkpoint))
        unseen = self._fit_members(lesson, rng)
        if lesson.validation is not None and (rows := lesson.val_rows):
            decoded = self._combine(self._answers(lesson.validation.data[0]))
            unseen = Validation(rows.positions, rows.y, decoded, np.ones(len(decoded)))
        self.calibration_: tuple[Calibration, ...] | None = None
        if unseen is not None and not _has_classes(self):
            self.calibration_ = calibrate(unseen.decoded, unseen.y, unseen.weights)
        self.reading_ = None
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The members' joint class or numbers for each example."""
        decoded = self._predict_decoded(X)
        return self.target_.decide(decoded)

    @available_if(_has_classes)
    def predict_proba(self, X: Any) -> Floats:
        """(examples, classes)."""
        return self._predict_decoded(X)

    @available_if(lambda self: not _has_classes(self))
    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """As for a regressor, calibrated on `X_val`, or else on a bag's out-of-bag rows."""
        numbers = self._predict_decoded(X)
        if self.calibration_ is None:
            raise ValueError("Intervals need rows that no member saw: fit with X_val and y_val.")
        return intervals(self.calibration_, numbers, level)

    def predict_members(self, X: Any) -> Floats:
        """(members, examples, classes or targets): each member's probabilities or numbers."""
        check_is_fitted(self)
        first = self.estimators_[0]
        return self._answers(first._encode(first.encoding_, first._accept(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R^2."""
        return (Classifier if _has_classes(self) else Regressor).score(self, X, y, sample_weight)

    def __getattr__(self, name: str) -> Any:
        shared = ("encoding_", "target_", "classes_", "layout_", "columns_")
        if name in (*shared, "n_features_in_", "feature_names_in_") and "estimators_" in vars(self):
            return getattr(self.estimators_[0], name)
        return object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    @abstractmethod
    def _fit_members(self, lesson: Lesson, rng: np.random.Generator) -> Validation | None:
        """Set `estimators_`. May give the answers for rows from members that never saw them."""

    @abstractmethod
    def _combine(self, answers: Floats) -> Floats:
        """The members' answers as one."""

    def _check(self) -> None:
        if type(self.estimator) not in _MEMBERS.values():
            raise ValueError(f"estimator must be one of netwright's {', '.join(_MEMBERS)}.")
        if self.estimator.warm_start:
            raise ValueError("warm_start has no effect on an ensemble's members; leave it out.")
        check_value("n_estimators", self.n_estimators, up_to(10_000))
        self.estimator._check()

    def _new_member(self, index: int, rng: np.random.Generator) -> AnsweringEstimator:
        return clone(self.estimator).set_params(
            random_state=draw_seed(rng),
            n_members=self.estimator.n_members or self._networks_in_a_member,
            checkpoint=part_of(self.estimator.checkpoint, f"member-{index + 1}"),
        )

    def _answers(self, inputs: PyTree) -> Floats:
        tasks = (delayed(m._outputs)(m.members_, inputs) for m in self.estimators_)
        is_few = jax.tree.leaves(inputs)[0].shape[0] < LEAST_ROWS_FOR_JOBS
        return np.stack(Parallel(1 if is_few else self.n_jobs, prefer="threads")(tasks))

    def _predict_decoded(self, X: Any) -> Floats:
        return self._combine(self.predict_members(X))

    def _state(self) -> dict[str, Any]:
        wrapped = {"name": type(self.estimator).__name__, "params": self.estimator._saved_params()}
        members = [member._state() for member in self.estimators_]
        return super()._state() | {"estimator": wrapped, "estimators": members}

    @classmethod
    def _restore(cls, state: Mapping[str, Any]) -> Self:
        kind = _MEMBERS[state["estimator"]["name"]]
        params = state["params"] | {"estimator": kind(**state["estimator"]["params"])}
        ensemble = super()._restore({**state, "params": params})
        ensemble.estimators_ = list(map(kind._restore, state["estimators"]))
        return ensemble


def teach(member: AnsweringEstimator, lesson: Lesson) -> AnsweringEstimator:
    """`member`, fitted. Ctrl-C ends the whole ensemble's fit."""
    if member._learn(lesson, member._start()).stop_reason_ == "interrupted":
        raise KeyboardInterrupt
    return member
