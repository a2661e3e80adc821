import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netwright import MLPClassifier, MLPRegressor, load
from tests.cases import classes_of_customers, customers

SMALL = {"hidden_layer_sizes": 16, "n_members": 2, "batch_size": 32, "random_state": 0}


def test_calls_equal_one_run_over_the_same_batches():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(96, 3)), rng.normal(size=96)
    options = SMALL | {"preset": "plain", "shuffle": False, "dropout": 0.2}
    whole, in_parts = MLPRegressor(**options, max_epochs=2).fit(X, y), MLPRegressor(**options)
    for rows in [slice(0, 64), slice(64, 96)] * 2:
        in_parts = pickle.loads(pickle.dumps(in_parts.partial_fit(X[rows], y[rows])))
    assert_allclose(in_parts.predict(X), whole.predict(X), atol=1e-6)
    assert len(in_parts.history_) == 4


@pytest.mark.filterwarnings("ignore:The first rows")
def test_blocks_of_any_size_share_one_program_and_a_class_may_come_late(compiles, tmp_path):
    (X, y), model = classes_of_customers(4000), MLPClassifier(**SMALL | {"batch_size": 64})
    early = y[:400] != "top"
    model.partial_fit(X[:400][early], y[:400][early], classes=["top", "low", "mid"])
    with compiles() as compiled:
        for rows in np.split(np.arange(400, 4000), [1, 8, 50, 700, 1500, 2500]):
            model.partial_fit(X.iloc[rows], y.iloc[rows])
    assert compiled == []
    assert model.classes_.tolist() == ["low", "mid", "top"]
    new = classes_of_customers(500, seed=1)
    assert model.score(*new) > 0.8

    model.save(tmp_path / "m.nw")
    assert load(tmp_path / "m.nw").partial_fit(X, y).score(*new) > 0.8


def test_a_fit_between_calls_is_what_the_next_goes_on_from():
    X, y = customers(300)
    used, fresh = MLPRegressor(**SMALL, max_epochs=2), MLPRegressor(**SMALL, max_epochs=2)
    used.partial_fit(X, -y)
    assert_array_equal(*(model.fit(X, y).partial_fit(X, y).predict(X) for model in (used, fresh)))


def test_classes_are_declared_first_and_stay():
    X, model = np.arange(8.0).reshape(4, 2), MLPClassifier(**SMALL)
    with pytest.raises(ValueError, match="first call"):
        model.partial_fit(X, [0, 1, 0, 1])
    with pytest.raises(ValueError, match="Class 2"):
        model.partial_fit(X, [0, 1, 0, 2], classes=[0, 1])
    model.partial_fit(X, [0, 0, 0, 0], classes=[0, 1])
    with pytest.raises(ValueError, match="must stay"):
        model.partial_fit(X, [0, 1, 0, 1], classes=[0, 1, 2])
    with pytest.raises(ValueError, match="activation cannot change"):
        model.set_params(activation="tanh").partial_fit(X, [0, 1, 0, 1])


def test_a_column_that_the_first_rows_hide_is_pointed_out():
    with pytest.warns(UserWarning, match="one value in 'x1'"):
        MLPRegressor(**SMALL).partial_fit([[0, 5], [1, 5]], [0, 1])


@pytest.mark.parametrize(
    "option",
    [
        {"early_stopping": True},
        {"max_time": 1},
        {"schedule": "cosine"},
        {"class_weight": "balanced"},
    ],
)
def test_an_option_for_a_whole_run_is_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} has no effect in partial_fit"):
        MLPClassifier(**option).partial_fit([[0], [1]], [0, 1], classes=[0, 1])
