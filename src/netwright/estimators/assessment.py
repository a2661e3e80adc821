"""Fitting a model for use, together with an honest score for it."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from netwright.data.frames import take_rows
from netwright.data.splits import Indices, Split, group_units, split_rows
from netwright.data.streams import LabelledStream
from netwright.errors import DivergenceError
from netwright.estimators.answering import AnsweringEstimator
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.folds import holds_out
from netwright.estimators.mlp import TableEstimator
from netwright.estimators.scores import score_table
from netwright.estimators.streaming import share_of_sample, split_sample, stream_lesson
from netwright.training.checkpoints import part_of
from netwright.training.seeds import draw_seed

HOLDOUT, MOST_HELD_OUT_ROWS = 0.2, 10_000
SLOW_HOLDOUT, MOST_SLOW_ROWS = 0.1, 2000  # where a fit takes minutes, and so is not repeated
LEAST_ROWS_TO_HOLD_OUT = 50
REFIT_ABOVE = 0.05  # a smaller share of the rows is not worth a second fit
TIME_BLOCKS = 64


class Test(NamedTuple):
    """A model, and rows that it never saw."""

    model: Any
    X: Any
    y: pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class Assessment:
    """A fitted model, and what is known of how good it is."""

    model: Any
    n_fitted: int  # the rows that `model` was given
    scores: pd.DataFrame | None = None
    scored_on: Literal["held out", "validation"] | None = None
    n_scored: int = 0
    test: Test | None = None  # behind a held-out score


def fit_and_assess(
    estimator: RowEstimator,
    X: Any,
    y: pd.DataFrame | None,
    *,
    holdout: float | None = None,
    refit: bool | None = None,
    groups: pd.Series | None = None,
    time: pd.Series | None = None,
    is_slow: bool = False,
) -> Assessment:
    """Score a fit on rows that it never saw; then, if they are many, fit again unless `is_slow`.

    Whole `groups` are held out, or the latest rows by `time`. Without held-out rows, the score is
    that of the validation rows.
    """
    n_rows, seed = X.shape[0], draw_seed(estimator.random_state, estimator.checkpoint)
    seeded = clone(estimator).set_params(random_state=seed)  # one for the split and both fits
    if holdout is None:
        enough = n_rows >= LEAST_ROWS_TO_HOLD_OUT or groups is not None or time is not None
        share, most = (SLOW_HOLDOUT, MOST_SLOW_ROWS) if is_slow else (HOLDOUT, MOST_HELD_OUT_ROWS)
        holdout = min(share, most / n_rows) if enough else 0
    if not 0 <= holdout < 1:
        raise ValueError(f"holdout must be at least 0 and below 1, not {holdout}.")
    units = _units(groups, time)
    split = _hold_out(seeded, X, y, holdout, units, time) if holdout else None
    inner_groups = units if holds_out(seeded) else None
    if split is None:
        return _with_validation_scores(seeded.fit(X, y, groups=inner_groups), n_rows)

    if refit is None:
        refit = not is_slow and (holdout > REFIT_ABOVE or time is not None)
    if refit and seeded.max_time is not None:
        seeded.set_params(max_time=seeded.max_time / 2)

    def part(rows: Indices) -> tuple[Any, pd.DataFrame | None]:
        return take_rows(X, rows), None if y is None else y.iloc[rows]

    train, held_out = split
    its_groups = None if inner_groups is None else inner_groups[train]
    model = clone(seeded).fit(*part(train), groups=its_groups)
    result = _tested(Test(model, *part(held_out)), len(train))
    if not refit or result.scores is None or model.stop_reason_ == "interrupted":
        return result
    seeded.set_params(checkpoint=part_of(seeded.checkpoint, "refit"))
    try:
        on_all = seeded.fit(X, y, groups=inner_groups)
    except DivergenceError as error:
        warnings.warn(
            f"The first fit is kept, since that on all rows failed. {error}", stacklevel=2
        )
        return result
    is_whole = on_all.stop_reason_ != "interrupted"
    if estimator.max_time is not None:  # the budget that went into the model is that of both fits
        on_all.max_time = on_all.settings_["max_time"] = estimator.max_time
    return replace(result, model=on_all, n_fitted=n_rows) if is_whole else result


def fit_and_assess_stream(
    model: TableEstimator, stream: LabelledStream, holdout: float | None
) -> Assessment:
    """The same for a file that streams, of which too few rows are held out to fit again."""
    start, sample = model._start(), stream.sample
    places = sample.y.index
    share = min(HOLDOUT, MOST_HELD_OUT_ROWS / len(places)) * (len(places) >= LEAST_ROWS_TO_HOLD_OUT)
    if holdout is not None:
        share = share_of_sample(stream, "holdout", holdout)
    held_out = places[split_sample(model, sample, places, share).held_out] if share else places[:0]
    lesson = stream_lesson(model, replace(stream, held_out=held_out), None, None)
    model._learn(lesson, start)
    n_fitted = len(lesson.examples) + len(lesson.validation or ())
    if held_out.empty:
        return _with_validation_scores(model, n_fitted)
    return _tested(Test(model, sample.X.loc[held_out], sample.y.loc[held_out]), n_fitted)


def _tested(test: Test, n_fitted: int) -> Assessment:
    try:
        scores = test.model.evaluate(test.X, test.y)
    except ValueError as error:  # a fault that only the held-out rows show must not lose the model
        warnings.warn(f"The held-out rows could not be scored. Among them: {error}", stacklevel=3)
        return Assessment(test.model, n_fitted)
    return Assessment(test.model, n_fitted, scores, "held out", test.X.shape[0], test)


def _units(groups: pd.Series | None, time: pd.Series | None) -> Any:
    """What must not straddle a split: a group, or a stretch of time."""
    if groups is not None and time is not None:
        raise ValueError("Rows are held out by group or by time, not both.")
    by = groups if time is None else time
    if by is None:
        return None
    if by.isna().any():
        raise ValueError(f"Column {by.name!r} is empty in row {by.index[by.isna()][0] + 1}.")
    if time is None:
        return group_units(by, len(by))
    if time.dtype.kind not in "Mf":
        raise ValueError(f"Column {time.name!r} must hold dates or numbers to order the rows by.")
    return group_units(np.ceil(TIME_BLOCKS * time.rank(method="max", pct=True)), len(time))


def _hold_out(
    estimator: RowEstimator,
    X: Any,
    y: Any,
    fraction: float,
    units: Any,
    time: pd.Series | None,
) -> Split | None:
    content = estimator._content(X)  # of all rows, so a bad one is found before any training
    if time is not None:
        is_late = (time.rank(method="max", pct=True) > 1 - fraction) & (time > time.min())
        split = Split(np.flatnonzero(~is_late), np.flatnonzero(is_late))
    else:
        units = estimator._units(content, units)
        has_classes = is_classifier(estimator) and y.shape[1] == 1
        classes = pd.factorize(y.iloc[:, 0])[0] if has_classes else None
        # A stream of its own, so that the split is independent of the fit's folds.
        rng = np.random.default_rng(estimator.random_state).spawn(1)[0]
        [split] = split_rows(units, classes, fraction, 1, rng)
    return split if len(split.held_out) else None


def _with_validation_scores(model: RowEstimator, n_rows: int) -> Assessment:
    if not isinstance(model, AnsweringEstimator) or model.validation_ is None:
        return Assessment(model, n_rows)
    _, y, decoded, _ = model.validation_
    return Assessment(model, n_rows, score_table(model.target_, decoded, y), "validation", len(y))
