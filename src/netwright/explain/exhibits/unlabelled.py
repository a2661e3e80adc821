"""What a report shows of codes and of anomalies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from netwright.data.frames import take_rows
from netwright.data.vectors import ImageVectors
from netwright.estimators import PCA
from netwright.estimators.axes import Axes
from netwright.estimators.coding import Coder
from netwright.estimators.descriptions import strangest_rows
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits.exhibit import Exhibit
from netwright.explain.figures import answers, unlabelled
from netwright.linalg import Floats

MOST_POINTS, N_IMAGES, MOST_COLUMNS, N_STRANGEST = 1500, 8, 20, 10


def of_codes(seen: Evidence) -> Iterator[Exhibit]:
    """The reconstructions and the code space."""
    model, y = seen.trial.model, seen.trial.y
    rows = np.random.default_rng(0).permutation(seen.trial.X.shape[0])[:MOST_POINTS]
    x = model._vectors(take_rows(seen.trial.X, rows))
    codes = model._to_codes(model._filled(x, model._round_trip))
    yield _reconstructions(model, x, model._from_codes(codes))
    if isinstance(model, PCA):
        caption = "The components come in order of the variance along them."
        yield Exhibit("", caption, unlabelled.variances(model.explained_variance_ratio_))

    caption, names = "Each example's code.", ["code 1", "code 2"]
    if codes.shape[1] == 1:
        codes, names = np.c_[codes, np.arange(len(codes))], ["code", "examples, in no order"]
    elif codes.shape[1] > 2 and len(codes) > 1:
        caption = (
            f"The codes of {codes.shape[1]} numbers, seen along the two directions in which they "
            "vary most."
        )
        codes, names = Axes.learn(codes, 2).encode(codes), ["direction 1", "direction 2"]
    classes = None if y is None else y[rows]
    yield Exhibit("The code space", caption, unlabelled.code_space(codes[:, :2], names, classes))


def of_anomalies(seen: Evidence) -> Iterator[Exhibit]:
    """All the scores, and the strangest rows."""
    model, X = seen.model, seen.trial.X
    scores = model.score_samples(X)
    caption = (
        f"{(scores < model.offset_).sum():,} of {len(scores):,} rows are flagged. A gap or a long "
        "tail on the right suggests a better contamination than the one set."
    )
    yield Exhibit("The scores", caption, unlabelled.strangeness(-scores, -model.offset_))
    table = strangest_rows(model, X, scores, N_STRANGEST)
    yield Exhibit("The strangest rows", "Rows are counted from 1.", table=table)


def _reconstructions(model: Coder, x: Floats, rebuilt: Floats) -> Exhibit:
    encoding = model.encoding_
    if isinstance(encoding, ImageVectors):
        rows = [each[:N_IMAGES].reshape(-1, *encoding.pixels.shape) for each in (x, rebuilt)]
        caption = "Images above, and what their codes give back below."
        return Exhibit("Reconstructions", caption, answers.gallery(rows))
    errors, spreads = (
        pd.Series(np.nansum(np.square(x - guess), 0), encoding.sources).groupby(level=0).sum()
        for guess in (rebuilt, model._axes.mean)
    )
    kept = (1 - errors / spreads.where(spreads > 0)).dropna().clip(0).nsmallest(MOST_COLUMNS)
    caption = "The columns that the codes rebuild worst come first."
    return Exhibit("Reconstructions", caption, answers.shares(kept, "variance kept"))
