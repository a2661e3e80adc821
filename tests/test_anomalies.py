"""The anomaly detector, on training data that has anomalies in it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from netwright import AnomalyDetector, Autoencoder
from tests.cases import parts


def log_book(n_rows, seed):
    X = parts(n_rows, seed)[0]
    days = 200 * seed + np.arange(n_rows) // 5
    site = np.random.default_rng(seed).choice(["north", "south"], n_rows)
    return X.assign(
        site=site, volts=230.0, day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    )


@cache
def detector():
    return AnomalyDetector(random_state=0).fit(log_book(1000, 0))


def test_a_cluster_of_anomalies_is_not_learned():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 12)) + rng.normal(0, 0.2, (2000, 12))
    is_anomaly = np.arange(2000) < 100
    X[is_anomaly] = rng.normal(0, 2, 12) + rng.normal(0, 0.2, (100, 12))
    ours = roc_auc_score(is_anomaly, -AnomalyDetector(random_state=0).fit(X).score_samples(X))
    errors = (Autoencoder(random_state=0).fit(X).reconstruct(X) - X) ** 2
    forest = roc_auc_score(is_anomaly, -IsolationForest(random_state=0).fit(X).score_samples(X))
    assert ours > max(0.95, forest, roc_auc_score(is_anomaly, errors.sum(1)))


@pytest.mark.parametrize(
    "change",
    [{"weight": 5.0}, {"weight": 1e300}, {"length": 11.0}, {"site": "moon"}, {"volts": 110.0}],
)
def test_the_changed_column_is_flagged_and_blamed(change):
    X = log_book(200, 1)
    X = X[X.length.between(24, 27)].assign(**change)
    shares = detector().column_shares(X)
    assert (detector().predict(X) == -1).mean() > 0.9
    assert [shares.mean().idxmax()] == list(change)
    assert shares.index.equals(X.index)
    assert_allclose(shares.sum(axis="columns"), 1)


def test_later_rows_and_gaps_are_flagged_no_more_than_asked():
    assert (detector().predict(log_book(1000, 0)) == -1).sum() == 50
    assert (detector().predict(log_book(1000, 1)) == -1).mean() < 0.08
    with_gaps = log_book(1000, 1).assign(weight=np.nan, site=None)
    assert (detector().predict(with_gaps) == -1).mean() < 0.08
    assert not detector().column_shares(with_gaps)[["weight", "site"]].any(axis=None)


@pytest.mark.parametrize("labels", [(0, 1), (1, -1), (False, True), ("fine", "broken")])
def test_labels_in_any_convention_give_one_score(labels):
    X, is_anomaly = log_book(100, 1), np.arange(100) < 10
    X.loc[is_anomaly, "weight"] = 9
    scores = detector().evaluate(X, np.array(labels)[is_anomaly.astype(int)])
    assert scores.loc[["roc_auc", "recall"], "model"].tolist() == [1, 1]


@pytest.mark.parametrize(
    "X", [np.ones((5, 2)), np.arange(3.0)[:, None], pd.DataFrame({"a": list("xxxy")})]
)
def test_the_smallest_tables_get_finite_scores(X):
    assert np.isfinite(AnomalyDetector(max_epochs=2).fit(X).score_samples(X)).all()
