"""Fitting and scoring a table estimator on a file, a block of rows at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import is_classifier

from netwright.data.labelled import Labelled, match_labels
from netwright.data.notes import renumbering
from netwright.data.splits import PATTERN_COUNT, Split, fingerprints, split_rows
from netwright.data.streams import LabelledStream
from netwright.data.targets import Classes, as_target_array, in_order
from netwright.estimators.fitting import Lesson
from netwright.estimators.folds import VALIDATION_FRACTION, asks_for_validation, holds_out
from netwright.estimators.rows import Rows
from netwright.linalg import Floats
from netwright.training import Examples
from netwright.training.spool import Spool

if TYPE_CHECKING:
    from netwright.estimators.mlp import TableEstimator

MOST_OF_SAMPLE = 0.5  # that may be held out


def stream_lesson(
    model: TableEstimator, stream: LabelledStream, val_rows: Rows | None, parent: Any
) -> Lesson:
    """An encoding learned from the sample, and the whole file encoded on disk.

    All members are validated on the same rows, which reach neither them nor the encoding.
    """
    if model.batch_size == "full":
        raise ValueError("batch_size='full' needs every row in memory; give a number.")
    sample, unseen = stream.sample, stream.held_out
    if holds_out(model, has_given_validation=val_rows is not None):
        unseen = unseen.append(places := _validation_places(model, stream))
        val_rows = _rows_at(model, sample, places, parent) if len(places) else None
    rows = _rows_at(model, sample, sample.y.index.difference(unseen), parent)
    with renumbering(rows.positions):
        lesson = model._prepare(rows, val_rows, parent)
    if sparse.issparse(lesson.inputs):
        raise ValueError("With so many levels in its categories, a stream needs preset='tuned'.")

    def encoded(X: pd.DataFrame) -> PyTree:
        return model._encode(lesson.encoding, X)

    with renumbering(unseen):
        unseen_prints = fingerprints(encoded(sample.X.loc[unseen]))
    # What the sample has on both sides of the split is a pattern, and no stray copy.
    is_copy = _copy_finder(np.setdiff1d(unseen_prints, fingerprints(lesson.inputs)))

    def examples(block: Labelled) -> Examples:
        inputs, its_rows = encoded(block.X), model._rows(block.X, in_order(block.y, names))
        is_kept = ~(is_copy(inputs) | block.y.index.isin(unseen))
        data, weights = model._example_data(inputs, its_rows, lesson.target)
        return Examples(data, weights, np.flatnonzero(is_kept))

    names = lesson.target.names
    return replace(lesson, examples=Spool(stream.map(examples), shuffle=model.shuffle))


def split_sample(model: TableEstimator, sample: Labelled, places: pd.Index, share: float) -> Split:
    """Split the sample's rows at these places in the file. Like the sample, it never varies."""
    with renumbering(places):
        units = model._units(model._content(sample.X.loc[places]), None)
    has_classes = is_classifier(model) and sample.y.shape[1] == 1
    classes = pd.factorize(sample.y.loc[places].iloc[:, 0])[0] if has_classes else None
    return split_rows(units, classes, share, 1, np.random.default_rng(0))[0]


def stream_answers(model: Any, stream: LabelledStream) -> tuple[Floats, NDArray[Any]]:
    """The model's probabilities or numbers for every row, and the targets."""
    target = model.target_

    def answers(block: Labelled) -> tuple[Floats, NDArray[Any]]:
        y = in_order(block.y, target.names)
        if isinstance(target, Classes) and y.shape[1] == 1:
            y = match_labels(y.iloc[:, 0], target.classes)
        return model._predict_decoded(block.X), as_target_array(y)

    decoded, y = map(np.concatenate, zip(*stream.map(answers), strict=True))
    return decoded, y


def _validation_places(model: TableEstimator, stream: LabelledStream) -> pd.Index:
    sample, asked = stream.sample, asks_for_validation(model)
    places = sample.y.index.difference(stream.held_out)
    if not asked and len(places) < model._least_rows_to_validate:
        return places[:0]
    share = min(VALIDATION_FRACTION, model._most_rows_to_validate / len(places))
    if model.validation_fraction is not None:
        share = share_of_sample(stream, "validation_fraction", model.validation_fraction)
    places = places[split_sample(model, sample, places, share).held_out]
    if asked and places.empty:
        raise ValueError("There are too few distinct rows to hold any out.")
    return places


def share_of_sample(stream: LabelledStream, option: str, share_of_file: float) -> float:
    """The share of the sample that has as many rows as this share of the file."""
    sampled = len(stream.survey.sample) / stream.survey.n_rows
    if not 0 <= share_of_file <= MOST_OF_SAMPLE * sampled:
        raise ValueError(
            f"A stream's held-out rows are kept in memory, so for this file {option} must be from "
            f"0 to {MOST_OF_SAMPLE * sampled:.2g}."
        )
    return share_of_file / sampled


def _rows_at(model: TableEstimator, sample: Labelled, places: pd.Index, parent: Any) -> Rows:
    y = sample.y.loc[places]
    rows = model._rows(
        sample.X.loc[places], y if parent is None else in_order(y, parent.target_.names)
    )
    return replace(rows, positions=places.to_numpy())


def _copy_finder(prints: NDArray[np.uint64]) -> Callable[[PyTree], NDArray[np.bool_]]:
    """Marks the rows with these fingerprints, until one has come up as often as a pattern does."""
    known, counts = pd.Index(prints), np.zeros(len(prints), np.int64)

    def is_copy(inputs: PyTree) -> NDArray[np.bool_]:
        which = known.get_indexer(fingerprints(inputs))
        marks, found = which >= 0, pd.Series(which[which >= 0])
        marks[which >= 0] = counts[found] + found.groupby(found).cumcount() + 1 < PATTERN_COUNT
        np.add.at(counts, found, 1)
        return marks

    return is_copy
