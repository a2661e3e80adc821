"""What a quick forest makes of the same examples: a yardstick, and a test for a leak."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
lazy from sklearn.ensemble import ExtraTreesRegressor
lazy from sklearn.tree import DecisionTreeRegressor

from netwright.data.columns import Category, Date
from netwright.data.signals import SignalEncoding
from netwright.estimators.rows import Rows
from netwright.explain.errors import decoded, relative_error, truth_of, units_of
from netwright.explain.models import lead
from netwright.linalg import Floats

LEAST_ROWS, MOST_ROWS, MOST_VALUES = 50, 2000, 200_000
MOST_FEATURES, MOST_OUTPUTS = 400, 50
N_TREES, N_SUSPECTS, N_LEAVES, N_STEPS = 24, 4, 32, 16


@dataclass(frozen=True, eq=False)
class Reference:
    """Squared errors, each as a share of that of the rows' mean."""

    model: float
    forest: float  # each row answered by the trees that never saw it
    alone: pd.Series  # for the columns that the forest leans on most, from that column alone
    use: pd.Series  # how much the forest leans on each of a table's columns, most first


def consult_forest(model: Any, rows: Rows) -> Reference | None:
    """None for texts, or if the rows are too few or the classes too many."""
    rows = rows.sample(MOST_ROWS)
    features, target = _features(lead(model), rows.X), model.target_
    if features is None or target.n_outputs > MOST_OUTPUTS:
        return None
    kept = np.flatnonzero(~features.duplicated())  # a copy would give its twin's answer away
    kept = np.random.default_rng(0).permutation(kept)[: MOST_VALUES // features.shape[1]]
    truth = truth_of(target, rows.y)[kept]
    if len(kept) < LEAST_ROWS or not truth.var(0).any():
        return None
    scaled = truth / units_of(target, truth)

    # As ranks, which no skew or size upsets, with the gaps below them.
    ranks = features.iloc[kept].rank(pct=True).fillna(-1)
    x, share = ranks.to_numpy(np.float32), min(1.0, 16 / ranks.shape[1])
    forest = ExtraTreesRegressor(
        N_TREES, min_samples_leaf=2, max_features=share, bootstrap=True, random_state=0
    ).fit(x, scaled.squeeze())
    use = pd.Series(forest.feature_importances_, ranks.columns)
    suspects = [place for place in np.argsort(-use.to_numpy()) if ranks.columns[place]][:N_SUSPECTS]
    alone = pd.Series(
        [relative_error(target, _from_one(x[:, [p]], scaled), scaled) for p in suspects],
        use.index[suspects],
        float,
    )
    return Reference(
        model=relative_error(target, decoded(model, rows.X)[kept], truth),
        forest=relative_error(target, _out_of_bag(forest, x), scaled),
        alone=alone.groupby(level=0).min().sort_values(),
        use=use.groupby(level=0).sum().drop("", errors="ignore").sort_values(ascending=False),
    )


def _features(model: Any, X: Any) -> pd.DataFrame | None:
    """Numbers for each example. Those from a table's column have its name, unless it is a date:
    neighbours in time tell of each other without any leak."""
    encoding = model.encoding_
    if schema := getattr(encoding, "schema", None):
        numbers, codes, _ = schema.read(X)
        dates = {column.name for column in schema.used if isinstance(column, Date)}
        names = np.array(["" if name in dates else name for name in schema.sources], object)
        fullest = np.argsort(-(numbers != 0).sum(0), kind="stable")[:MOST_FEATURES]
        numbers = numbers[:, fullest].toarray() if sparse.issparse(numbers) else numbers[:, fullest]
        categories = [column.name for column in schema.used if isinstance(column, Category)]
        return pd.DataFrame(np.hstack([numbers, codes]), columns=[*names[fullest], *categories])
    inputs = model._encode(encoding, X)
    if isinstance(encoding, SignalEncoding):
        places = np.linspace(0, np.maximum(inputs.lengths - 1, 0), N_STEPS).T.astype(np.intp)
        inputs = inputs.steps.take(inputs.starts[:, None] + places, 0, mode="clip")
    elif not isinstance(inputs, np.ndarray):
        return None
    flat = inputs.reshape(len(inputs), -1)
    flat = flat[:, np.random.default_rng(0).permutation(flat.shape[1])[:MOST_FEATURES]]
    return pd.DataFrame(flat, columns=[""] * flat.shape[1])


def _out_of_bag(forest: Any, x: Any) -> Floats:
    """scikit-learn's own warns of the odd row that every tree saw, and predicts 0 for it."""
    answers = np.stack([tree.predict(x).reshape(len(x), -1) for tree in forest.estimators_])
    weights = np.ones(answers.shape[:2])
    for its_weights, drawn in zip(weights, forest.estimators_samples_, strict=True):
        its_weights[drawn] = 1e-9
    return np.einsum("tr,tro->ro", weights / weights.sum(0), answers)


def _from_one(column: Any, truth: Floats) -> Floats:
    """A small tree's answers for each half of the rows, learned from the other."""
    tree, answers = DecisionTreeRegressor(max_leaf_nodes=N_LEAVES), np.empty_like(truth)
    for own, other in ((np.s_[::2], np.s_[1::2]), (np.s_[1::2], np.s_[::2])):
        found = tree.fit(column[other], truth[other]).predict(column[own])
        answers[own] = found.reshape(len(found), -1)
    return answers
