"""Bagging: members on bootstrap samples, averaged or by vote."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import jax
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import is_classifier
lazy from sklearn.metrics import accuracy_score, r2_score

from netwright.data.frames import take_rows
from netwright.data.splits import Indices
from netwright.data.targets import Classes
from netwright.estimators.answering import Validation
from netwright.estimators.ensemble import Ensemble, teach
from netwright.estimators.fitting import Lesson
from netwright.estimators.folds import holds_out
from netwright.linalg import Floats
from netwright.options.checks import check_choice
from netwright.training import hosts


@dataclass(kw_only=True, eq=False, repr=False)
class Bagging(Ensemble):
    """Lowers a model's variance.

    Parameters
    ----------
    estimator
        A netwright classifier or regressor, for tables, sequences or images.
    n_estimators
        The members.
    voting
        "mean" averages the members' probabilities; under "vote", each gives its likeliest class.
    n_jobs
        The members trained at a time, through joblib. By default one on each core.
    random_state
        The seed; by default that of `estimator`.

    Attributes
    ----------
    oob_score_
        Accuracy or R^2, with each training row answered by the members that never saw it.
    oob_
        Those rows and answers; None if there were none, or after loading.
    """

    voting: Literal["mean", "vote"] = "mean"

    oob_ = None  # type: Validation | None
    _saved = (*Ensemble._saved, "oob_score_")

    def predict_spread(self, X: Any) -> Floats:
        """The members' standard deviation in each probability or number."""
        spread = self.predict_members(X).std(0)
        return spread[:, 0] if spread.shape[1] == 1 else spread

    def _check(self) -> None:
        super()._check()
        check_choice(self, "voting", ("mean", "vote") if is_classifier(self) else ("mean",))

    def _fit_members(self, lesson: Lesson, rng: np.random.Generator) -> Validation | None:
        # Copies and groups are drawn together, or else an out-of-bag row would not be new.
        units = self.estimator._units(lesson.inputs, lesson.rows.groups)
        n_units = units.max() + 1
        draws = rng.multinomial(n_units, np.full(n_units, 1 / n_units), self.n_estimators)
        if not holds_out(self.estimator, has_given_validation=lesson.validation is not None):
            lesson = replace(lesson, rows=replace(lesson.rows, groups=None))

        members = [self._new_member(index, rng) for index in range(len(draws))]
        n_jobs = self.n_jobs if hosts.count() == 1 else 1  # hosts train each member together
        for index, member in enumerate(members):
            if index % effective_n_jobs(n_jobs):  # one progress bar at a time
                member.set_params(verbose=False)
        self.estimators_ = Parallel(n_jobs, prefer="threads")(
            delayed(teach)(member, replace(lesson, draws=counts[units]))
            for member, counts in zip(members, draws, strict=True)
        )
        self.oob_ = self._out_of_bag(lesson, draws[:, units])
        self.oob_score_ = np.nan if self.oob_ is None else self._score_of(self.oob_)
        return self.oob_

    def _combine(self, answers: Floats) -> Floats:
        return self._ballots(answers).mean(0)

    def _ballots(self, answers: Floats) -> Floats:
        if self.voting == "mean":
            return answers
        if isinstance(self.target_, Classes):
            return np.eye(answers.shape[-1])[answers.argmax(-1)]
        return (answers > 0.5).astype(float)

    def _out_of_bag(self, lesson: Lesson, draws: Indices) -> Validation | None:
        rows, answers = lesson.rows, []
        for member, is_new in zip(self.estimators_, draws == 0, strict=True):
            may_train = np.ones(len(is_new), bool)
            if member.validation_ is not None and lesson.validation is None:  # they chose its epoch
                may_train = ~np.isin(rows.positions, member.validation_.rows)
            # A member that drew none of the rows that it may train on took them all.
            if len(new := np.flatnonzero(is_new & may_train)) and not is_new[may_train].all():
                inputs = jax.tree.map(partial(take_rows, rows=new), lesson.inputs)
                answers.append((new, self._ballots(member._outputs(member.members_, inputs))))
        unseen = Validation.averaged(rows, answers) if answers else None
        return unseen if unseen and len(unseen.rows) > 1 else None

    def _score_of(self, unseen: Validation) -> float:
        measure = accuracy_score if is_classifier(self) else r2_score
        answers = self.target_.decide(unseen.decoded)
        return float(measure(unseen.y, answers, sample_weight=unseen.weights))
