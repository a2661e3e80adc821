"""Finding the strange rows of a table, with no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted
lazy from sklearn import metrics

from netwright import nn
from netwright.data.frames import Table, as_table
from netwright.data.schema import Schema
from netwright.data.table_vectors import TableVectors, Vectors, for_vectors
from netwright.data.targets import as_target_array
from netwright.estimators import encoders
from netwright.estimators.axes import fill_gaps
from netwright.estimators.base import Task
from netwright.estimators.columns import TakesTables
from netwright.estimators.fitting import Lesson
from netwright.estimators.folds import Folds
from netwright.estimators.recipes import autoencoders as recipes
from netwright.estimators.rows import Rows
from netwright.estimators.screening import Screen, usual_size
from netwright.estimators.unsupervised import (
    ReconstructionLoss,
    UnsupervisedEstimator,
    build_halves,
    mean_of,
)
from netwright.linalg import Floats
from netwright.options import AnomalyOptions
from netwright.training import Examples
from netwright.training.devices import HOSTS_ONLY

RECURRING_PARTS = ("weekday", "time of day")  # by the others, every later row would be strange
CONSTANT_SPREAD = 0.01  # as a share of a constant column's size


@dataclass(kw_only=True, eq=False, repr=False)
class AnomalyDetector(AnomalyOptions, TakesTables, OutlierMixin, UnsupervisedEstimator):
    """Scores each row by how extreme, how remote and how hard to reconstruct it is.

    The training rows may hold anomalies: the autoencoders learn only from those near the
    centre. Its parameters are the fields of `netwright.options.AnomalyOptions`.

    Attributes
    ----------
    offset_
        The score below which a row is flagged.
    """

    _saved = (*UnsupervisedEstimator._saved, "error_unit_", "offset_")
    _architecture = ("n_members", "hidden_layer_sizes", "n_components")
    _encoding_options = ("categorical", "numeric")
    _least_rows_to_validate = np.inf  # a longer training would only learn the anomalies

    def score_samples(self, X: Any) -> Floats:
        """A score for each row; lower is stranger."""
        return -self._parts(X).sum(1)

    def decision_function(self, X: Any) -> Floats:
        """The scores less `offset_`: negative for the rows that are flagged."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int64]:
        """-1 for an anomaly, and 1 for an ordinary row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def column_shares(self, X: Any) -> pd.DataFrame:
        """Each column's share of each row's score."""
        parts = pd.DataFrame(self._parts(X).T, self.encoding_.sources)
        parts = (
            parts.groupby(level=0).sum().T[[column.name for column in self.encoding_.schema.used]]
        )
        shares = parts.div(parts.sum(axis="columns"), axis="index").fillna(0)
        return shares.set_axis(X.index) if isinstance(X, pd.DataFrame) else shares

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """How well the scores and flags find the known anomalies, beside chance.

        In `y` they are the -1 among -1 and 1, the 1 among 0 and 1, or the rarer of two others.
        """
        margins, truth = self.decision_function(X), _is_anomaly(as_target_array(y))
        if len(truth) != len(margins):
            raise ValueError(f"X has {len(margins)} rows, but y has {len(truth)}.")
        is_flagged = margins < 0
        table = {
            "roc_auc": (metrics.roc_auc_score(truth, -margins), 0.5),
            "average_precision": (metrics.average_precision_score(truth, -margins), truth.mean()),
            "precision": ((truth & is_flagged).sum() / max(1, int(is_flagged.sum())), truth.mean()),
            "recall": (is_flagged[truth].mean(), is_flagged.mean()),
        }
        return pd.DataFrame(table, ["model", "baseline"]).T.rename_axis("measure")

    def _parts(self, X: Any) -> Floats:
        """Each value's part in its row's strangeness."""
        check_is_fitted(self)
        signs, errors = self._signs_and_errors(self._encode(self.encoding_, self._accept(X)))
        return signs + errors / self.error_unit_

    def _signs_and_errors(self, x: Vectors) -> tuple[Floats, Floats]:
        screen, reconstruct = self.target_, partial(mean_of, self.members_)
        ranked = screen.ranked(x)
        errors = ranked - reconstruct(fill_gaps(ranked, screen.axes.mean, reconstruct))
        return screen.signs(x, ranked), np.nan_to_num(errors) ** 2

    def _accept(self, X: Any) -> Table:
        return as_table(X)

    def _learn_encoding(self, X: Table) -> tuple[TableVectors, Vectors]:
        """A level's indicator is `sqrt(-log share)`, so that a rare level lies far out."""
        schema = Schema.learn(X, self, spot_row_numbers=self.preset == "tuned")
        schema = for_vectors(schema, RECURRING_PARTS.__contains__)
        encoding, unscaled = TableVectors.learn(schema, X, with_others=True)
        encoding, n_numbers = encoding.standardizing(unscaled), len(schema.sources)
        of_constants = CONSTANT_SPREAD * np.maximum(abs(encoding.offset), 1)
        scale = np.where(encoding.scale > 0, encoding.scale, of_constants)
        shares = (np.nansum(unscaled[:, n_numbers:], 0) + 0.5) / (len(unscaled) + 1)
        scale[n_numbers:] = (-np.log(shares)) ** -0.5
        encoding = replace(encoding, scale=scale)
        return encoding, encoding.scaled(unscaled)

    def _encode(self, encoding: TableVectors, X: Table) -> Vectors:
        encoding.schema.check_width(X, self)
        return encoding(X)

    def _learn_target(self, rows: Rows, encoding: TableVectors, x: Vectors) -> Screen:
        return Screen.learn(x, len(encoding.schema.sources))

    def _example_data(self, x: Vectors, rows: Rows, target: Screen) -> tuple[PyTree, Any]:
        ranked = target.ranked(x)
        is_ordinary = target.is_ordinary(ranked)
        weights = is_ordinary | ~is_ordinary.any()  # a warm start may bring only strange rows
        return (ranked.astype(np.float32),), weights * (
            1.0 if rows.weights is None else rows.weights
        )

    def _recipe(self, examples: Examples, encoding: TableVectors, target: Screen) -> dict[str, Any]:
        return recipes.anomaly_recipe(self, len(examples), encoding.width)

    def _build(
        self, settings: Self, encoding: TableVectors, target: Screen, rng: np.random.Generator
    ) -> nn.Autoencoder:
        assert settings.n_components
        halves = build_halves(settings, encoding.width, settings.n_components, rng)
        noise, centre = encoders.input_noise(settings), nn.Fixed(target.axes.mean)
        return encoders.with_given_weights(settings, nn.Autoencoder(*halves, noise, centre=centre))

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Screen) -> Task:
        return Task(folds, ReconstructionLoss(), positions=HOSTS_ONLY)

    def _after_fit(self, unseen: Sequence[Examples] | None, lesson: Lesson) -> None:
        signs, errors = self._signs_and_errors(lesson.inputs)
        self.error_unit_ = usual_size(errors.sum(1))
        scores = -(signs + errors / self.error_unit_).sum(1)
        self.offset_ = float(np.quantile(scores, self.contamination))


def _is_anomaly(y: NDArray[Any]) -> NDArray[np.bool_]:
    counts = pd.Series(y.ravel()).value_counts()
    if y.ndim != 1 or len(counts) != 2:
        raise ValueError(
            f"The labels must be of two kinds, anomalies and others, not {len(counts)}."
        )
    usual = {frozenset({-1, 1}): -1, frozenset({0, 1}): 1}
    return y == usual.get(frozenset(counts.index), counts.index[-1])
