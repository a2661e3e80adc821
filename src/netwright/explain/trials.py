"""A model's score on some examples, and what that score is worth."""

import warnings
from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from netwright.data.notes import counted
from netwright.data.roles import as_long_frame
from netwright.data.tokens import as_texts
from netwright.estimators import AnomalyDetector, Forecaster, LanguageModel, Perceptron
from netwright.estimators.answering import Answers
from netwright.estimators.assessment import Assessment
from netwright.estimators.coding import Coder
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.recipes.common import log_shares
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.scores import score_table
from netwright.explain.errors import decoded
from netwright.explain.models import lead, rows_of
from netwright.linalg import Floats

MOST_ROWS, MOST_CODES, MOST_TEXTS, MOST_CHARACTERS = 10_000, 2000, 500, 20_000  # that are scored

# "given" is data of which nothing is known: the model may or may not have been fitted on it.
type Standing = Literal["held out", "validation", "training", "given", "unlabelled"]

_PERFECT = {
    **dict.fromkeys(("accuracy", "roc_auc", "f1_micro", "r2", "explained", "exact_match"), 1),
    **dict.fromkeys(("average_precision", "precision", "recall"), 1),
    **dict.fromkeys(("chrf", "bleu"), 100),
}
_MAIN_MEASURES = ("log_loss", "rmse", "mae", "squared_error", "chrf", "roc_auc")


@dataclass(frozen=True, eq=False)
class Trial:
    """`scores` are as from the model's `evaluate`, on `X` and `y`; None if it has no truth."""

    model: Any
    X: Any
    y: Any
    standing: Standing
    scores: pd.DataFrame | None
    validated: Floats | None = None  # the answers of the members that did not train on each row

    @classmethod
    def held_out(cls, result: Assessment) -> Self | None:
        """The test behind an assessment's score, if rows were held out."""
        if result.test is None:
            return None
        model, rows = result.test.model, result.test.model._rows(result.test.X, result.test.y)
        return cls(
            model, rows.X, None if result.test.y is None else rows.y, "held out", result.scores
        )

    @property
    def extent(self) -> str:
        """What was scored, such as "200 examples"."""
        if isinstance(self.model, Forecaster) and self.scores is not None:
            return f"the steps of {counted(self.scores.attrs['forecasts'], 'forecast')}"
        if isinstance(self.model, LanguageModel):
            return "texts"
        return counted(self.X.shape[0], "example")

    @cached_property
    def decoded(self) -> Floats:
        """A classifier's or regressor's probabilities or numbers."""
        return decoded(self.model, self.X) if self.validated is None else self.validated

    @cached_property
    def gains(self) -> pd.Series:
        """For each measure, the share of the baseline's error that is gone; the main one first."""
        if self.scores is None:
            return pd.Series(dtype=float)
        kinds = self.scores.index.str.split().str[0]
        errors = self.scores.sub([_PERFECT.get(kind, 0) for kind in kinds], axis="index").abs()
        gains = 1 - errors["model"] / errors["baseline"].where(errors["baseline"] > 0)
        main = next((kind for kind in _MAIN_MEASURES if kind in kinds), kinds[0])
        return gains.iloc[np.argsort(kinds != main, kind="stable")].fillna(0)


@singledispatch
def put_to_test(model: Any, X: Any, y: Any) -> Trial:
    """The fairest trial that this data allows without another fit."""
    rows, standing = _placed(model, X, y)
    rows = rows.sample(MOST_TEXTS)
    return Trial(model, rows.X, rows.y, standing, model.evaluate(rows.X, rows.y))


@put_to_test.register
def _codes(model: Coder | AnomalyDetector, X: Any, y: Any) -> Trial:
    """Any `y` is the examples' classes, or marks the anomalies."""
    rows, standing = _placed(model, X, None)
    if y is not None:
        rows = check_rows(rows.X, y)
    if isinstance(model, Coder):
        rows = rows.sample(MOST_CODES)
        return Trial(model, rows.X, None if y is None else rows.y, standing, model.evaluate(rows.X))
    scores = None if y is None else model.evaluate(rows.X, rows.y)
    return Trial(model, rows.X, None, "unlabelled", scores)


@put_to_test.register
def _answers(model: Answers | Perceptron, X: Any, y: Any) -> Trial:
    rows, standing = _placed(model, X, y)
    unseen = getattr(model, "validation_", None) or getattr(model, "oob_", None)
    if standing == "training" and unseen and _lie_among(unseen.rows, unseen.y, rows):
        rows = Rows(rows.X, rows.y, (), None, None, np.arange(len(rows.y))).take(unseen.rows)
        kept = rows.sample(MOST_ROWS)
        standing, answers = "validation", unseen.decoded[unseen.rows.searchsorted(kept.positions)]
    else:
        kept = rows.sample(MOST_ROWS)
        answers = decoded(model, kept.X)
    scores = score_table(model.target_, answers, kept.y)
    scores = scores.loc[["accuracy"]] if isinstance(model, Perceptron) else scores
    return Trial(model, kept.X, kept.y, standing, scores, answers)


@put_to_test.register
def _series(model: Forecaster, X: Any, y: Any) -> Trial:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The backtest covers")
        try:
            return Trial(model, X, None, "held out", model.evaluate(X))
        except ValueError:
            model._read(as_long_frame(X))  # bad data raises again; other series are just too short
            return Trial(model, X, None, "given", None)
        except UserWarning:
            if model.validation_scores_ is not None:
                return Trial(model, X, None, "validation", model.validation_scores_)
        warnings.filterwarnings("ignore", "The backtest covers")
        return Trial(model, X, None, "training", model.evaluate(X))


@put_to_test.register
def _running_text(model: LanguageModel, X: Any, y: Any) -> Trial:
    texts, history = as_texts(X), model.history_.loc[model.best_epoch_]
    is_known = model._was_fitted_on(texts)
    ends = np.cumsum([0, *map(len, texts)])
    first = max(0, ends.searchsorted(ends[-1] - MOST_CHARACTERS, "right") - 1)
    texts = [text[-MOST_CHARACTERS:] for text in texts[first:]]
    if not is_known or np.isnan(history["validation_loss"]):
        return Trial(model, texts, None, "training" if is_known else "given", model.evaluate(texts))
    unigrams = -np.average(log_shares(model.counts_), weights=model.counts_)
    index = pd.Index(["nats_per_token"], name="measure")
    scores = pd.DataFrame({"model": history["validation_loss"], "baseline": unigrams}, index)
    return Trial(model, texts, None, "validation", scores)


def _placed(model: Any, X: Any, y: Any) -> tuple[Rows, Standing]:
    rows, first = rows_of(model, X, y), lead(model)
    assert rows is not None
    is_known = isinstance(first, RowEstimator) and first._was_fitted_on(rows)
    return rows, "training" if is_known else "given"


def _lie_among(places: Any, y: Any, rows: Rows) -> bool:
    """They do not if they are those of `X_val`."""
    return places.max() < len(rows.y) and np.array_equal(rows.y[places], y)
