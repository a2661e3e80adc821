"""Tables as people have them: their columns, targets and pitfalls."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import netwright
from netwright import MLPClassifier, MLPRegressor, nn
from netwright.data.kinds import learn_column
from netwright.data.scaling import Scaler, place_knots
from tests.cases import customers


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def model():
    return MLPRegressor(random_state=0).fit(*customers(600))


@pytest.fixture(scope="module")
def new():
    return customers(40, 1)[0]


def test_each_column_is_accounted_for(model):
    assert model.columns_.kind.to_dict() == {
        "customer_id": "left out",
        "spend": "number",
        "age": "number",
        "plan": "category",
        "paperless": "number",
        "joined": "date",
        "note": "text",
    }


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("PassengerId", np.arange(100) * 37, "left out"),
        ("instant", np.arange(100), "left out"),
        ("year", np.arange(1900, 2000), "number"),
        ("dose", np.arange(100), "number"),
        ("customerid", 500 + np.arange(100), "left out"),
        ("paid", np.arange(100) * 37, "number"),
        ("ref", pd.Categorical(np.arange(100)), "left out"),
        ("price", np.arange(100) * 37, "number"),
        ("shop_id", np.arange(100) % 7, "number"),
        ("ref", [f"A-{n}" for n in range(100)], "left out"),
        ("zip", ["00501", "10001"] * 50, "category"),
        ("charge", [" ", *(f"{n}.5" for n in range(99))], "number"),
        ("amount", [Decimal("1.5"), None] * 50, "number"),
        ("wait", pd.to_timedelta(np.arange(100) % 9, "h"), "number"),
        ("seen", [date(2020, 1, 1 + n % 20) for n in range(100)], "date"),
        ("seen", [f"{1 + n % 20}/3/2021" for n in range(100)], "date"),
        ("month", pd.period_range("2000-01", periods=100, freq="M"), "date"),
        ("grade", pd.Categorical([1, 2] * 50), "category"),
        ("answer", ["strongly agree with it", "do not agree at all"] * 50, "category"),
        (
            "review",
            [f"good film number {n}" if n % 2 else f"a bad one {n}" for n in range(100)],
            "text",
        ),
    ],
)
def test_kind_of_column(name, values, kind):
    assert learn_column(name, pd.Series(values), spot_row_numbers=True).describe()[0] == kind


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X[X.columns[::-1]],
        lambda X: X.assign(extra=1).drop(columns="customer_id"),
        lambda X: X.rename(columns=str.upper),
        lambda X: X.assign(plan=pd.Categorical(X.plan, ["pro", "unused", "plus", "basic"])),
        lambda X: X.assign(plan=" " + X.plan.str.title()),
        lambda X: X.assign(joined=X.joined.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype(str),
        lambda X: X.astype(object),
        lambda X: X.to_numpy(),
        pl.from_pandas,
    ],
)
def test_the_same_rows_in_another_form_get_the_same_answer(model, new, change):
    assert_array_equal(model.predict(change(new)), model.predict(new))


def test_polars_trains_the_same_model(model, new):
    X, y = customers(600)
    other = MLPRegressor(random_state=0).fit(pl.from_pandas(X), pl.from_pandas(y))
    assert_array_equal(other.predict(new), model.predict(new))


def test_unseen_levels_and_new_gaps_leave_other_rows_alone(model, new):
    odd = new.astype(object)
    odd.loc[0, "plan"], odd.loc[1], odd.loc[2, "spend"] = "gold", None, 1e300
    assert np.isfinite(model.predict(odd)).all()
    assert_array_equal(model.predict(odd)[3:], model.predict(new)[3:])
    assert np.isfinite(model.predict(odd[1:2])).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda X: X.rename(columns={"spend": "spent"}),
            "no column 'spend'; the nearest is 'spent'",
        ),
        (lambda X: X.assign(age=np.inf), "'age' holds infinity in row 1"),
        (lambda X: X.assign(age="old"), "'age' holds numbers, but row 1 has 'old'"),
        (lambda X: X.assign(joined="soon"), "'joined' holds dates, but row 1 has 'soon'"),
        (lambda X: X.rename(columns={"age": "spend"}), "Two columns are named 'spend'"),
        (lambda X: X[:0], "empty"),
    ],
)
def test_a_bad_table_is_named(model, new, change, message):
    with pytest.raises(ValueError, match=message):
        model.predict(change(new))


def test_a_file_holds_no_identifiers_or_sentences(model, tmp_path):
    model.save(tmp_path / "model.nw")
    assert b"case" not in (tmp_path / "model.nw").read_bytes()


def test_words_dates_gaps_and_many_levels_all_carry_signal(rng, tmp_path):
    n, effects = 6000, rng.normal(size=100)
    shop, angry, gap = rng.integers(100, size=n), rng.random(n) < 0.3, rng.random(n) < 0.3
    day = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(700, size=n), "D")
    text = [f"он {'зол' if flag else 'рад'} сегодня {row}" for row, flag in enumerate(angry)]
    X = pd.DataFrame({"shop": shop, "day": day, "text": text, "x": rng.normal(size=n)})
    X.loc[gap, "x"] = np.nan
    y = effects[shop] + 2 * angry + 2 * (day.day_of_week == 5) + 2 * gap
    model = MLPRegressor(categorical=["shop"], random_state=0).fit(X[:5000], y[:5000])
    assert model.score(X[5000:], y[5000:]) > 0.98
    model.save(tmp_path / "model.nw")
    as_floats = X.astype({"shop": float})
    assert_array_equal(netwright.load(tmp_path / "model.nw").predict(as_floats), model.predict(X))


def test_an_id_in_a_sorted_table_does_not_give_the_target_away(rng):
    X = pd.DataFrame({"row": np.arange(400), "x": rng.normal(size=400)})
    y = np.arange(400) >= 200
    assert MLPClassifier(random_state=0).fit(X, y).history_.validation_loss.min() > 0.6
    assert MLPClassifier(random_state=0, numeric=["row"]).fit(X, y).score(X, y) > 0.95


def test_tiny_offset_and_constant_columns(rng):
    a, b = rng.normal(size=(2, 600))
    X = np.column_stack([np.full(600, 0.1), a * 1e-12, 1e9 + b])
    model = MLPRegressor(random_state=0).fit(X[:500], 1e9 + (a + b)[:500])
    assert model.score(X[500:], 1e9 + (a + b)[500:]) > 0.97
    assert_array_equal(model.predict(X + np.array([5, 0, 0])), model.predict(X))


@given(arrays(float, (12, 3), elements=st.floats(-1e300, 1e300) | st.just(np.nan)))
def test_scaling_is_bounded_and_keeps_the_order(numbers):
    scaled = Scaler.learn(numbers)(numbers)
    assert np.abs(scaled).max() <= 3.001
    for place, column in enumerate(numbers.T):
        present = ~np.isnan(column)
        assert (np.diff(scaled[present, place][np.argsort(column[present])]) > -1e-6).all()
        assert np.isfinite(1 / np.diff(place_knots(scaled, place, 4).values)).all()


def test_scaling_by_median_and_quartiles():
    z = (np.array([1, 2, 3, 4, 20]) - 3) / 2
    numbers = np.array([[1.0], [2], [3], [4], [20]])
    assert_allclose(Scaler.learn(numbers)(numbers)[:, 0], z / np.sqrt(1 + (z / 3) ** 2), rtol=1e-6)


def test_copies_do_not_flatter_the_validation_score(rng):
    X, y = np.tile(rng.normal(size=(500, 8)), (2, 1)), np.tile(rng.integers(2, size=500), 2)
    model = MLPClassifier(random_state=0, patience=100).fit(X, y)
    assert model.history_.train_loss.iloc[-1] < 0.3
    assert model.history_.validation_loss.min() > 0.67


@pytest.mark.parametrize("copies", [1, 10, 100])
def test_xor_is_learned_where_repeats_are_the_data(copies):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    model = MLPClassifier(random_state=0).fit(X.repeat(copies, 0), y.repeat(copies))
    assert_array_equal(model.predict(X), y)


def test_groups_do_not_flatter_the_validation_score(rng):
    groups = np.arange(600) // 10
    X = rng.normal(size=(60, 8))[groups] + rng.normal(0, 0.01, (600, 8))
    y = rng.integers(2, size=60)[groups]
    assert MLPClassifier(random_state=0).fit(X, y).history_.validation_loss.min() < 0.1
    assert (
        MLPClassifier(random_state=0).fit(X, y, groups=groups).history_.validation_loss.min() > 0.5
    )


def test_sorted_labels_and_a_class_of_one_row_are_all_learned(rng):
    y = np.array([*np.repeat(["a", "b", "c"], 10), "d"])
    X = 3 * pd.get_dummies(y).to_numpy() + rng.normal(0, 0.1, (31, 4))
    assert_array_equal(MLPClassifier(random_state=0, n_members=1).fit(X, y).predict(X), y)


@pytest.mark.parametrize("labels", [["007", "NA"], [True, False], [2**60 + 1, 2**60], [-1.0, 1.0]])
def test_labels_come_back_as_given(labels, rng, tmp_path):
    X, y = np.tile([[-1.0], [1.0]], (20, 1)) + rng.normal(0, 0.1, (40, 1)), np.array(labels * 20)
    MLPClassifier(random_state=0).fit(X, y).save(tmp_path / "model.nw")
    assert_array_equal(netwright.load(tmp_path / "model.nw").predict(X), y, strict=True)


def test_several_labels_and_several_numbers(rng):
    X = rng.normal(size=(500, 3))
    labels = MLPClassifier(random_state=0).fit(X, X > 0)
    assert (labels.predict(X) == (X > 0)).mean() > 0.97
    numbers = MLPRegressor(random_state=0).fit(X, X[:, :2] * [1e-6, 1e6])
    assert numbers.score(X, X[:, :2] * [1e-6, 1e6]) > 0.98
    assert numbers.predict_interval(X).shape == (500, 2, 2)


@pytest.mark.parametrize("preset", ["tuned", "plain"])
def test_sparse_matrices(preset, rng):
    X = sparse.random_array((600, 60), density=0.2, rng=rng, format="csr")
    y = X[:, :30].sum(1) > X[:, 30:].sum(1)
    model = MLPClassifier(preset=preset, random_state=0).fit(X[:500].tocoo(), y[:500])
    assert model.score(X[500:], y[500:]) > 0.85
    assert_allclose(model.predict_proba(X.toarray()), model.predict_proba(X), atol=1e-6)


def test_plain_is_the_textbook_network_and_nothing_else():
    X = pd.DataFrame({"x": [100.0, 200, np.nan, 400], "kind": ["a", "b", "a", "c"]})
    model = MLPRegressor(preset="plain", max_epochs=2, random_state=0).fit(X, [1, 2, 3, 4])
    first, last = model.network_.layers
    inputs = np.array([[100, 1, 0, 0], [200, 0, 1, 0], [200, 1, 0, 0], [400, 0, 0, 1]])
    by_hand = np.maximum(inputs @ np.array(first.weight).T + np.array(first.bias), 0)
    assert_allclose(model.predict(X), by_hand @ np.array(last.weight[0]) + last.bias[0], rtol=1e-4)
    assert type(model.network_) is nn.MLP
    assert model.history_.validation_loss.isna().all()
    assert not {"dropout", "schedule", "averaging", "l2"} & set(model.settings_)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "nesterov", "adagrad", "rmsprop"])
def test_each_rule_works_with_the_tuned_defaults(optimizer):
    model = MLPRegressor(optimizer=optimizer, n_members=2, random_state=0).fit(*customers(600))
    assert model.score(*customers(300, 1)) > 0.9


def test_intervals_cover_and_widen_with_the_noise(rng):
    X = rng.uniform(0, 1, (9000, 1))
    y = 10 * X[:, 0] + (0.1 + X[:, 0]) * rng.exponential(size=9000)
    model = MLPRegressor(random_state=0).fit(X[:3000], y[:3000])
    for level in (0.5, 0.9):
        lower, upper = model.predict_interval(X[3000:], level).T
        assert abs(((lower <= y[3000:]) & (y[3000:] <= upper)).mean() - level) < 0.04
    narrow, wide = np.diff(model.predict_interval([[0.1], [0.9]]))
    assert wide > 3 * narrow
    with pytest.raises(ValueError, match="needs 19999 validation rows"):
        model.predict_interval(X, 0.9999)
    with pytest.raises(ValueError, match="this fit had none"):
        MLPRegressor().fit(X[:10], y[:10]).predict_interval(X)


@pytest.mark.parametrize("batch_size", [1, 32])
def test_a_rare_heavy_class_keeps_its_weight_in_small_batches(batch_size):
    X, y = np.zeros((1000, 1)), np.arange(1000) % 100 == 0
    options = {"n_members": 1, "hidden_layer_sizes": (), "early_stopping": False, "random_state": 0}
    model = MLPClassifier(
        class_weight="balanced", batch_size=batch_size, optimizer="sgd", **options
    )
    model.set_params(learning_rate=0.001 * batch_size, max_epochs=10)
    assert abs(model.fit(X, y).predict_proba(X[:1])[0, 1] - 0.5) < 0.05


def test_plain_weights_on_single_examples_are_refused():
    with pytest.raises(ValueError, match="Weights have no effect"):
        MLPRegressor(preset="plain", batch_size=1).fit([[0], [1]], [0, 1], [1, 2])


def test_intervals_follow_the_weights_and_never_rest_on_known_rows(rng):
    X, is_noisy = rng.normal(size=(600, 1)), np.arange(600) % 2
    y = X[:, 0] + rng.normal(size=600) * np.where(is_noisy, 5, 0.3)
    model = MLPRegressor(random_state=0, warm_start=True).fit(X, y, np.where(is_noisy, 1e-9, 1))
    assert_allclose(np.diff(model.predict_interval(X)).mean(), 2 * 1.645 * 0.3, rtol=0.25)
    with pytest.raises(ValueError, match="warm start"):
        model.fit(X[::-1], y[::-1]).predict_interval(X)


@pytest.mark.parametrize(
    "change", [{"categorical": ["age"]}, {"optimizer": "sgd"}, {"preset": "plain"}]
)
def test_a_change_that_the_earlier_model_rules_out_is_refused(model, change):
    with pytest.raises(ValueError, match="earlier model"):
        MLPRegressor(**change).fit(*customers(100), tie_to=model)


def test_target_columns_are_matched_by_name_and_may_mix_dtypes(rng):
    X = rng.normal(size=(500, 3))
    y = pd.DataFrame({"size": 100 * X[:, 0], "flag": X[:, 1] > 0})
    model = MLPRegressor(random_state=0).fit(X, y, X_val=X, y_val=y[["flag", "size"]])
    assert model.history_.validation_loss.min() < 0.1
    assert model.evaluate(X, y[["flag", "size"]]).equals(model.evaluate(X, y))


def test_masked_entries_are_gaps(rng):
    X = rng.normal(size=(100, 3))
    model = MLPRegressor(random_state=0).fit(X, X[:, 0])
    masked = np.ma.masked_greater(X, 1)
    assert_array_equal(model.predict(masked), model.predict(masked.filled(np.nan)))


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, [b"a", b"b"], "classes must be text, numbers or booleans"),
        ({}, pd.cut([1, 2], 2), "classes must be text, numbers or booleans"),
        ({}, ["a", None], "first in row 2"),
        ({}, ["a", "a"], "only one class"),
        ({"categorical": [False, True]}, [0, 1], "not with a mask"),
        ({"class_weight": {"c": 2}}, ["a", "b"], "not a class"),
        ({"norm": "instance"}, [0, 1], "row has none"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_training(options, y, message):
    with pytest.raises(ValueError, match=message):
        MLPClassifier(**options).fit(np.eye(2), y)


def test_scores_beside_the_baseline(model):
    X, y = customers(100, 1)
    scores = model.evaluate(X, y)
    assert_allclose(scores.loc["rmse", "model"], np.sqrt(np.mean((model.predict(X) - y) ** 2)))
    assert_allclose(scores.loc["mae", "baseline"], np.abs(y - customers(600)[1].mean()).mean())
