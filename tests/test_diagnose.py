"""`diagnose`, on planted faults and on healthy fits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from benchmarks import faults
from netwright import Bagging, Forecaster, MLPClassifier, MLPRegressor
from netwright.explain import diagnose, report
from netwright.explain.findings import TITLES

FIRST_OF_EACH = {fault.finding: fault for fault in reversed(faults.FAULTS)}


@pytest.mark.parametrize("name", TITLES)
def test_a_planted_fault_is_found_and_its_advice_helps(name):
    run = FIRST_OF_EACH[name].run(seed=0)
    assert name in run["findings"]
    assert run["after"] < 0.9 * run["before"]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (MLPClassifier, faults.tumours),
        (MLPClassifier, faults.noisy_classes),
        (MLPRegressor, faults.curves),
    ],
)
def test_a_default_fit_raises_no_alarm_on_its_own_rows_or_on_others(kind, data):
    X, X_test, y, y_test = data(0)
    model = kind(random_state=0).fit(X, y)
    assert not diagnose(model, X, y)
    assert repr(diagnose(model, X_test, y_test)) == "The training shows no sign of trouble."


def test_two_good_columns_and_a_date_are_no_leak():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X["measured"] = pd.date_range("2024-01-01", periods=len(X))  # the rows are sorted by class
    assert not diagnose(MLPClassifier(random_state=0, n_members=2), X, y)


def test_overfitting_shows_on_other_rows_or_through_a_refit():
    X, X_test, y, y_test = faults.noisy_classes(0)
    model = MLPClassifier(preset="plain", max_epochs=300, random_state=0).fit(X, y)
    assert not diagnose(model, X, y, refit=False)
    for found in (diagnose(model, X, y), diagnose(model, X_test, y_test, refit=False)):
        assert found.table.index.tolist() == ["overfitting"]
        assert "Try: early_stopping=True" in " ".join(repr(found).split())
    assert (
        found.plot().axes[0].lines[0].get_ydata().tolist() == model.history_["train_loss"].tolist()
    )


def test_random_labels_are_blamed_on_the_data():
    X, _, y, _ = faults.curves(0)
    [finding] = diagnose(MLPRegressor(random_state=0), X, np.random.default_rng(0).permutation(y))
    assert (finding.name, finding.changes) == ("no_better_than_baseline", {})


def test_a_fit_that_diverges_is_a_finding_and_an_ensemble_passes_its_advice_on():
    X, _, y, _ = faults.curves(0)
    bag = Bagging(
        MLPRegressor(preset="plain", optimizer="sgd", learning_rate=100, max_epochs=30),
        n_estimators=2,
        random_state=0,
    )
    [finding] = diagnose(bag, X, y)
    assert finding.name == "rate_too_high"
    assert not diagnose(bag.set_params(**finding.changes), X, y)


def test_targets_are_matched_by_name():
    X, _, y, _ = faults.curves(0)
    y = pd.DataFrame({"up": y, "down": 5 - y})
    assert not diagnose(MLPRegressor(n_members=2, random_state=0).fit(X, y), X, y[["down", "up"]])


def test_advice_unsets_what_would_refuse_it(tmp_path):
    X, _, y, _ = faults.rings(0)
    init = [(np.zeros((3, 3)), np.zeros(3))]
    model = MLPClassifier(
        preset="plain",
        hidden_layer_sizes=(),
        init=init,
        max_epochs=30,
        checkpoint=tmp_path,
        random_state=0,
    )
    finding = diagnose(model.fit(X, y), X, y)[0]
    assert finding.changes == {"hidden_layer_sizes": (64, 64), "init": None, "checkpoint": None}
    assert model.set_params(**finding.changes).fit(X, y).score(X, y) > 0.9


def test_weighted_classes_are_not_held_against_the_plain_baseline():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 1500, p=[0.9, 0.05, 0.05])
    X = rng.normal(size=(1500, 3)) + 1.3 * np.eye(3)[y]
    model = MLPClassifier(class_weight="balanced", n_members=2, random_state=0).fit(X, y)
    assert model.evaluate(X, y).loc["log_loss"].diff().iloc[1] < 0
    assert not diagnose(model, X, y)


def test_learning_by_heart_is_no_explosion():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 200)), rng.normal(size=120)
    model = MLPRegressor(preset="plain", hidden_layer_sizes=(), optimizer="sgd", random_state=0)
    assert [f.name for f in diagnose(model, X, y)] == ["overfitting", "no_better_than_baseline"]


def test_a_series_too_short_to_score_still_has_a_report():
    X = pd.DataFrame({"sales": np.arange(14.0) % 5})
    page = report(Forecaster(horizon=10, n_members=1, max_epochs=1, random_state=0), X)
    assert "There is none, for lack of right answers" in page.html
