"""Fitting networks to rows: encode them, settle the options, hold some out, and train."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from operator import itemgetter
from time import perf_counter
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import PyTree
from scipy import sparse

from netwright.data.frames import take_rows
from netwright.data.splits import Indices, copy_units
from netwright.data.targets import Classes
from netwright.estimators.allowance import Allowance
from netwright.estimators.base import NetworkEstimator, Task
from netwright.estimators.folds import Folds, make_folds
from netwright.estimators.rows import Rows
from netwright.training import Examples
from netwright.training.devices import HOSTS_ONLY

N_LANDMARKS = 16


class Start(NamedTuple):
    """How a fit begins."""

    time: float
    seed: int
    parent: Any  # the model whose encoding is taken over, if any
    tie_to: Any


@dataclass(frozen=True, eq=False)
class Lesson:
    """The user's rows, encoded. The members of an ensemble share one."""

    rows: Rows
    val_rows: Rows | None
    encoding: Any
    target: Any
    inputs: PyTree
    examples: Any  # `Examples`; from a stream a `Spool`, of which `rows` are only a sample
    validation: Examples | None
    draws: Indices | None = None  # how often a bootstrap sample holds each row


class RowEstimator(NetworkEstimator):
    """A subclass for a kind of input supplies its encoding, its recipe and its network.

    Attributes
    ----------
    encoding_, target_
        What was learned about the inputs, and about what the network is to give.
    """

    encoding_: Any
    target_: Any

    _saved = (*NetworkEstimator._saved, "encoding_", "target_")
    _digest: str | None = None  # of a few training rows; no file holds it
    _least_rows_to_validate: float = 30  # with fewer, a split costs more than it gives
    _most_rows_to_validate = 10_000  # for each member; more would not choose a better epoch

    def _start(self, tie_to: Self | None = None) -> Start:
        time, (parent, seed) = perf_counter(), self._begin_fit(tie_to)
        return Start(time, seed, parent, tie_to)

    def _prepare(self, rows: Rows, val_rows: Rows | None, parent: Self | None) -> Lesson:
        if parent is None:
            encoding, inputs = self._learn_encoding(rows.X)
            target = self._learn_target(rows, encoding, inputs)
        else:
            encoding, target = parent.encoding_, parent.target_
            inputs = self._encode(encoding, rows.X)
        examples, validation = Examples(*self._example_data(inputs, rows, target)), None
        if val_rows is not None:
            val_inputs = self._encode(encoding, val_rows.X)
            validation = Examples(*self._example_data(val_inputs, val_rows, target))
        return Lesson(rows, val_rows, encoding, target, inputs, examples, validation)

    def _learn(self, lesson: Lesson, start: Start) -> Self:
        encoding, target, rng = lesson.encoding, lesson.target, np.random.default_rng(start.seed)
        defaults = self._inheriting(self._recipe(lesson.examples, encoding, target), start.parent)
        folds = make_folds(
            self,
            lesson.examples,
            n_members=self.n_members or defaults["n_members"],
            validation=lesson.validation,
            groups=lesson.rows.groups,
            find_units=self._units,
            classes=target.codes(lesson.rows.y) if isinstance(target, Classes) else None,
            rng=rng,
            least_rows=self._least_rows_to_validate,
            most_rows=self._most_rows_to_validate,
        )
        if lesson.draws is not None:  # after the split, so that no copy crosses it
            folds = replace(folds, training=[_drawn(part, lesson.draws) for part in folds.training])
        settings = self._settle(defaults, start.seed, folds)

        rng = Allowance(rng)
        networks = [
            self._primed(self._build(settings, encoding, target, rng), part)
            for part in folds.training
        ]
        task = self._task(settings, folds, networks[0], target)
        run = self._train(
            settings,
            task.folds.members(self._starting_from(networks), start.tie_to),
            task.loss,
            carry=task.carry,
            positions=task.positions if lesson.draws is None else HOSTS_ONLY,  # a bag fills cores
            started=start.time,
        )

        # After a warm start, a member may know its validation rows from the earlier fit.
        is_unseen = lesson.validation is not None or not self._is_warm
        self.encoding_, self.target_ = encoding, target
        self._digest = _digest(jax.tree.map(itemgetter(_landmarks(lesson.rows)), lesson.inputs))
        self._keep_run(run, settings)
        self._after_fit(folds.validation if is_unseen else None, lesson)
        return self

    def _was_fitted_on(self, rows: Rows) -> bool:
        """Whether these are the training rows, in order, as far as a few of them tell."""
        landmarks = self._encode(self.encoding_, take_rows(rows.X, _landmarks(rows)))
        return self._digest == _digest(landmarks)

    def _task_on(self, X: Any, y: Any, most_examples: int) -> Task:
        rows, target = self._rows(X, y), self.target_
        if isinstance(target, Classes):
            rows = rows.take(np.flatnonzero(target.codes(rows.y) >= 0))
        rows = rows.sample(most_examples)
        data = self._example_data(self._encode(self.encoding_, rows.X), rows, target)
        settings = replace(replace(self, **self.settings_), max_epochs=1)  # so, few length buckets
        return self._task(settings, Folds.alike(1, Examples(*data), None), self.members_[0], target)

    @abstractmethod
    def _rows(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        """The user's rows, accepted and checked."""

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
    def _learn_target(self, rows: Rows, encoding: Any, inputs: PyTree) -> Any:
        """What the network is to give."""

    @abstractmethod
    def _example_data(self, inputs: PyTree, rows: Rows, target: Any) -> tuple[PyTree, Any]:
        """A tuple for the loss, which starts with the network's inputs; and the weights, if any."""

    @abstractmethod
    def _recipe(self, examples: Examples, encoding: Any, target: Any) -> dict[str, Any]:
        """The preset's values for the options left open."""

    @abstractmethod
    def _build(self, settings: Self, encoding: Any, target: Any, rng: np.random.Generator) -> Any:
        """One untrained member."""

    @abstractmethod
    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Any) -> Task:
        """How to train on `folds`."""

    def _primed(self, network: Any, training: Examples) -> Any:
        """An untrained member, with any weights that start from its own training examples."""
        return network

    def _content(self, X: Any) -> PyTree:
        """Accepted inputs as arrays in which copies of an example are equal."""
        return self._learn_encoding(X)[1]

    def _units(self, content: PyTree, groups: Indices | None) -> Indices:
        """A number for each row, shared by those that must stay on one side of a split."""
        return copy_units(content) if groups is None else groups

    def _after_fit(self, unseen: Sequence[Examples] | None, lesson: Lesson) -> None:
        """Learn from the lesson, and from the validation examples that are new to each member."""

    def _rebuild(self, settings: Self, rng: np.random.Generator) -> Any:
        return self._build(settings, self.encoding_, self.target_, rng)


def _landmarks(rows: Rows) -> Indices:
    return np.linspace(0, len(rows.y) - 1, N_LANDMARKS).astype(np.intp)


def _digest(inputs: PyTree) -> str:
    parts = (leaf.toarray() if sparse.issparse(leaf) else leaf for leaf in jax.tree.leaves(inputs))
    return blake2b(
        b"".join(np.asarray(row).tobytes() for part in parts for row in part)
    ).hexdigest()


def _drawn(examples: Examples, draws: Indices) -> Examples:
    rows = examples.positions()
    return replace(examples, rows=rows.repeat(draws[rows]) if draws[rows].any() else rows)
