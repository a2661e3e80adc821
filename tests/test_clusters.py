"""Searches and ensembles on a Dask cluster of two local processes."""

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, cross_val_score

from netwright import Bagging, MLPRegressor, explain
from netwright.training import loop
from tests.cases import customers

X, Y = customers(240)
MODEL = MLPRegressor(hidden_layer_sizes=8, max_epochs=3, n_members=1, random_state=0)


def search():
    grid = GridSearchCV(MODEL, {"learning_rate": [1e-4, 0.01]}, cv=2, refit=False)
    return grid.fit(X, Y).cv_results_["mean_test_score"]


def bag():
    model = Bagging(MODEL, n_estimators=4).fit(X, Y)
    return [model.oob_score_, *model.predict(X)]


@pytest.fixture(scope="module")
def client():
    place = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # The scheduler serves its health over HTTP even without a dashboard.
    place["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster,
        Client(cluster, timeout=120) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "job",
    [
        search,
        lambda: cross_val_score(MODEL, X, Y, cv=3),
        bag,
        lambda: explain.bias_variance(MODEL, X, Y, n_fits=4).table,
    ],
    ids=["search", "cross-validation", "bagging", "bias and variance"],
)
def test_the_workers_do_all_the_training_with_the_same_result(job, client, monkeypatch):
    expected = job()
    monkeypatch.delattr(loop, "Trainee")  # this process can now train nothing
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        assert_allclose(job(), expected, rtol=1e-5)
