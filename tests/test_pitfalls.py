"""Faults that give a wrong answer without an error, in every estimator that they could reach."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

from netwright import PCA, AnomalyDetector, Autoencoder, LanguageModel, MLPRegressor
from netwright.data.frames import take_rows
from netwright.data.tokens import END
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.fitting import RowEstimator
from tests.cases import CASES, parts

ON_ROWS = [case for case in CASES if issubclass(case.estimator, RowEstimator)]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@pytest.fixture
def members_of(monkeypatch):
    """Gives what a fit would train on, and trains nothing."""

    def stop(self, settings, members, *_, **__):
        raise StopIteration(members)

    def members(model, *data):
        monkeypatch.setattr(NetworkEstimator, "_train", stop)
        with pytest.raises(StopIteration) as stopped:
            model.fit(*data)
        return stopped.value.value

    return members


def rows_in(source):
    return getattr(source, "examples", source).positions()


def picked(data, rows):
    X, y = data
    X = [X[row] for row in rows] if isinstance(X, list) else take_rows(X, rows)
    return X, None if y is None else y.iloc[rows]


@each(ON_ROWS)
def test_no_row_is_validated_on_whose_copy_is_trained_on(case, members_of):
    X, y = case.data(300)
    if isinstance(X, list) and isinstance(X[0], str):  # so that the rows differ to begin with
        X = [f"{text} {' '.join(f'{row:03}')}" for row, text in enumerate(X)]
    data = picked((X, y), np.arange(600) % 300)
    for member in members_of(case.make(), *data):
        trained, validated = (set(rows_in(part) % 300) for part in (member.data, member.validation))
        assert len(validated) > 20
        assert not trained & validated


def test_no_text_is_validated_on_whose_copy_is_trained_on(members_of):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcdef"), 20)) for _ in range(200)] * 2
    [member] = members_of(LanguageModel(n_members=1), texts)
    trained, validated = (
        Counter(bytes(part.tokens.astype(np.uint8)).split(bytes([END]))[1:-1])
        for part in (member.data, member.validation)
    )
    assert (len(trained), len(validated)) == (180, 20)
    assert set((trained + validated).values()) == {2}
    assert not trained & validated


@each([case for case in ON_ROWS if is_classifier(case.make())])
def test_sorted_labels_and_a_class_of_one_row_are_trained_on(case, members_of):
    X, labels = case.data(61)[0], np.array([0] * 30 + [1] * 30 + [2])
    for member in members_of(case.make(validation_fraction=0.4), X, labels):
        assert set(labels[rows_in(member.data)]) == {0, 1, 2}


@each(
    [
        case
        for case in CASES
        if isinstance(case.data(5)[0], pd.DataFrame) and case.name != "Forecaster"
    ]
)
def test_new_levels_gaps_and_another_order_of_levels_change_no_other_row(case):
    X, y = case.data(300)
    X = X.assign(plan=X.get("plan", X.get("grade", np.where(X.index % 2, "a", "b")))).drop(
        columns="grade", errors="ignore"
    )
    model = case.make().fit(X, y)
    levels = ["new", *sorted(set(X.plan), reverse=True)]
    changed = X.assign(plan=pd.Categorical(["new", None, *X.plan[2:]], levels))
    outputs = case.outputs(model, changed)
    assert np.isfinite(outputs).all()
    assert_allclose(outputs[2:], case.outputs(model, X)[2:], atol=1e-6)


@pytest.mark.parametrize(
    ("factor", "offset"), [(1e-12, 0), (1, 1e9), (1e200, 0)], ids=["tiny", "offset", "huge"]
)
@each([case for case in CASES if case.estimator in (PCA, Autoencoder, AnomalyDetector)])
def test_a_columns_units_and_a_constant_column_change_nothing(case, factor, offset):
    X = parts(300)[0].assign(constant=0.1)
    other = X.assign(turns=X.turns * factor + offset)
    usual, changed = (case.outputs(case.make().fit(table), table) for table in (X, other))
    assert_allclose(changed, usual, rtol=0.01, atol=0.01)


def test_a_target_whose_square_would_overflow_is_refused():
    with pytest.raises(ValueError, match=r"y holds 1e\+300; the limit"):
        MLPRegressor().fit(np.eye(3), [1, 2, 1e300])


@each([case for case in CASES if not case.is_network and case.name != "PCA"])
def test_a_column_shaped_target_gives_the_same_fit(case):
    X, y = case.data(300)
    flat, column = case.make().fit(X, y), case.make().fit(X, np.asarray(y)[:, None])
    assert_array_equal(case.outputs(flat, X), case.outputs(column, X))
