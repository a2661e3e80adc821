"""The estimators among scikit-learn's own tools."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from netwright import PCA, AnomalyDetector, Autoencoder, MLPClassifier, MLPRegressor, Perceptron
from tests.cases import customers


def expected_failures(estimator):
    if isinstance(estimator, Perceptron):
        return {"check_supervised_y_2d": "A column of targets is taken without a warning."}
    # The plain preset on full batches does meet this: see test_update_rules.
    reason = "Repeating a row changes the quantiles, folds and dropout masks; a weight does not."
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if isinstance(estimator, PCA) else dict.fromkeys(names, reason)


@parametrize_with_checks(
    [
        MLPClassifier(),
        MLPRegressor(),
        PCA(),
        Autoencoder(max_epochs=3),
        AnomalyDetector(max_epochs=3),
        Perceptron(),
    ],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline():
    model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
    assert cross_val_score(model, *load_iris(return_X_y=True), cv=3).mean() > 0.9


def test_a_whole_search_compiles_its_training_once(compiles):
    grid = {"learning_rate": np.array([1e-6, 0.02]), "l2": [0, 1e-3], "dropout": [0, 0.1]}
    model = MLPRegressor(hidden_layer_sizes=(11,), max_epochs=8, n_members=2, random_state=0)
    with compiles() as compiled:
        search = GridSearchCV(model, grid, cv=3).fit(*customers(400))
    assert compiled.count("jit(train)") == 1
    assert search.best_params_["learning_rate"] == pytest.approx(0.02)
