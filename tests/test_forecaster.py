"""`Forecaster`."""

import equinox as eqx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netwright
from netwright import Forecaster
from netwright.estimators.origins import TrainingWindows
from netwright.nn.smoothing import first_guess
from netwright.training.sources import Pass
from tests.cases import shops

QUICK = {"horizon": 5, "series": "shop", "n_members": 2, "hidden_size": 16, "random_state": 0}
SHOPS = shops(900)[0]
EARLY = SHOPS[SHOPS.date < "2024-03-26"]  # without the last 15 days


@pytest.fixture(scope="module")
def model():
    return Forecaster(**QUICK).fit(EARLY)


def test_a_forecast_continues_the_long_frame(model):
    found = model.predict(EARLY, level=0.8)
    expected = SHOPS[SHOPS.date.between("2024-03-26", "2024-03-30")].reset_index(drop=True)
    assert list(found) == ["shop", "date", "sales", "lower", "upper"]
    pd.testing.assert_frame_equal(found[["shop", "date"]], expected[["shop", "date"]])
    assert_allclose(found.sales, expected.sales, rtol=0.12)
    assert (found.lower < found.sales).all()
    assert (found.sales < found.upper).all()


def test_order_container_and_letter_case_are_irrelevant(model):
    shuffled = EARLY.sample(frac=1, random_state=0)[["sales", "date", "shop"]]
    expected = model.predict(EARLY)
    pd.testing.assert_frame_equal(
        model.predict(pl.from_pandas(shuffled.rename(columns=str.upper))), expected
    )
    pd.testing.assert_frame_equal(model.predict(EARLY.set_index(["shop", "date"])), expected)
    assert eqx.tree_equal(Forecaster(**QUICK).fit(shuffled).network_, model.network_)


def test_a_skipped_day_is_a_missing_value(model):
    is_gap = EARLY.date == "2024-03-22"
    skipped = model.predict(EARLY[~is_gap])
    pd.testing.assert_frame_equal(
        skipped, model.predict(EARLY.assign(sales=EARLY.sales.mask(is_gap)))
    )
    assert_allclose(skipped.sales, model.predict(EARLY).sales, rtol=0.1)


@pytest.mark.parametrize("n_days", [1, 4, 85])
def test_a_forecast_does_not_depend_on_its_neighbours(model, n_days):
    b = EARLY[EARLY.shop == 1].tail(n_days)
    both = pd.concat([EARLY[EARLY.shop == 0].assign(sales=lambda a: a.sales * 1e6), b])
    assert_allclose(model.predict(both).sales[5:], model.predict(b).sales, rtol=1e-6)
    assert_allclose(model.predict(b).sales, b.sales.mean(), rtol=0.5)


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e12, 0), (1e-3, 1e9)])
def test_any_scale_and_level(model, factor, shift):
    found = model.predict(EARLY.assign(sales=EARLY.sales * factor + shift)).sales
    assert_allclose((found - shift) / factor, model.predict(EARLY).sales, rtol=0.03)


@pytest.mark.parametrize("value", [7, 0])
def test_a_flat_history_stays_flat(model, value):
    flat = EARLY.assign(sales=value)
    assert_allclose(model.predict(flat).sales, value, atol=1e-6)
    assert_allclose(
        Forecaster(**QUICK).fit(flat).predict(flat, level=0.9).iloc[:, 2:], value, atol=1e-6
    )


def test_no_window_mixes_two_series():
    frame = pd.DataFrame({"s": np.repeat([0, 1], 5), "y": np.repeat([0.0, 100], 5)})
    options = {"preset": "plain", "hidden_size": 4, "max_epochs": 1}
    model = Forecaster(horizon=1, lookback=3, series="s", **options).fit(frame)
    data = model._read(frame)
    [(examples, _)] = TrainingWindows(data, data.panel.ends, 3, None).batches(
        Pass(0, 8, None, False)
    )
    inputs, truth = examples.data
    assert len(examples) == 8
    for window, age, [target] in zip(inputs.values[:], inputs.age, truth[:], strict=True):
        assert set(window[-age:]) == {target}
    assert np.shares_memory(inputs.values.values, data.panel.values)  # drawn, and not copied out


def test_the_held_out_tail_reaches_no_scaler_and_no_weight():
    frame = EARLY.assign(visitors=EARLY.sales / 3)
    factor = np.where(frame.date >= "2024-03-18", 1000, 1)  # the last tenth of 85 days
    huge = frame.assign(sales=frame.sales * factor, visitors=frame.visitors * factor)
    first, second = (
        Forecaster(past=["visitors"], max_epochs=1, **QUICK).fit(X) for X in (frame, huge)
    )
    assert eqx.tree_equal(first.network_, second.network_)
    assert_array_equal(first.encoding_.past.scaler.centre, second.encoding_.past.scaler.centre)
    assert first.history_.validation_loss[1] < second.history_.validation_loss[1]


def test_covariates_of_each_kind_reach_their_own_series_and_step(tmp_path):
    rng, n = np.random.default_rng(0), 200
    frame = pd.DataFrame({"id": np.repeat(list("abcd"), n), "t": np.tile(np.arange(n), 4)})
    frame = frame.assign(promo=rng.choice(["no", "yes"], 4 * n), signal=rng.normal(size=4 * n))
    frame["kind"] = frame.id.map({"a": "up", "b": "down", "c": "up", "d": "down"})
    lift = np.where(frame.kind == "up", 5, -5) * (frame.promo == "yes")
    frame["y"] = lift + frame.groupby("id").signal.shift(2).fillna(0)
    history, future = frame[frame.t < n - 2], frame[frame.t >= n - 2]

    roles = {"static": ["kind"], "past": ["signal"], "known_future": ["promo"]}
    options = {"lookback": 8, "n_members": 2, "max_epochs": 60, "random_state": 0}
    model = Forecaster(horizon=2, time="t", series="id", **roles, **options).fit(history)
    assert model.validation_scores_.model.mae < 0.7  # without `signal`, 0.8 at best
    model.save(tmp_path / "model.nw")
    model = netwright.load(tmp_path / "model.nw")
    shuffled = future[["promo", "t", "id"]].sample(frac=1, random_state=0)
    found = model.predict(history.sample(frac=1, random_state=0), shuffled)
    assert_allclose(found.y, future.y, atol=1.5)

    assert np.isfinite(model.predict(history.assign(kind="new"), future.assign(promo=None)).y).all()
    with pytest.raises(ValueError, match="no row for series 'd' at 199"):
        model.predict(history, future[:-1])
    with pytest.raises(ValueError, match="needs the future of 'promo'"):
        model.predict(history)
    with pytest.raises(ValueError, match="'kind' changes within series 'a'"):
        model.predict(history.assign(kind=history.promo), future)


@pytest.mark.parametrize("encoder", ["recurrent", "transformer"])
def test_a_trend_leaves_the_range_of_training(encoder):
    months = pd.period_range("2000-01", periods=132, freq="M")
    values = pd.Series(10 * np.arange(132) + 40 * np.sin(np.arange(132) * np.pi / 6), months)
    model = Forecaster(horizon=12, encoder=encoder, n_members=2, random_state=0).fit(values[:120])
    found = model.predict(values[:120])
    assert list(found.time) == list(months[120:])
    assert_allclose(found.value, values[120:], atol=10)


def test_the_calendar_shows_what_the_window_cannot():
    days = pd.date_range("2020", periods=400, tz="Asia/Tokyo")
    frame = pd.DataFrame({"day": days, "y": 5.0 * (days.day_of_week == 0) + days.day % 2})
    options = {"horizon": 1, "lookback": 2, "season": 1, "preset": "plain", "learning_rate": 0.02}
    model = Forecaster(calendar=True, hidden_size=4, max_epochs=30, **options).fit(frame[:350])
    assert model.evaluate(frame).model.mae < 0.3
    in_utc = model.predict(frame.assign(day=days.tz_convert("UTC")))
    assert str(in_utc.day.dt.tz) == "UTC"
    assert in_utc.y[0] == model.predict(frame).y[0]


def test_a_backtest_is_predict_from_each_origin(model):
    found = model.backtest(SHOPS, level=0.9)
    assert len(found) == 9 * 15  # all that follows the training data
    middle = found[found.date.between("2024-03-31", "2024-04-04")]
    alone = model.predict(SHOPS[SHOPS.date < "2024-03-31"], level=0.9)
    assert_allclose(
        middle[["forecast", "lower", "upper"]], alone[["sales", "lower", "upper"]], rtol=1e-6
    )
    week_before = SHOPS.groupby("shop").sales.shift(7)
    assert_array_equal(found.seasonal_naive, week_before[SHOPS.date >= "2024-03-26"])

    scores = model.evaluate(SHOPS)
    errors = (found.forecast - found.sales).abs()
    usual = (EARLY.sales - week_before).abs().groupby(EARLY.shop).mean()
    assert_allclose(scores.model.mae, errors.mean())
    assert_allclose(scores.model.mase, (errors.groupby(found.shop).mean() / usual).mean())
    assert scores.model.mase < scores.baseline.mase
    with pytest.warns(UserWarning, match="fitted on"):
        model.evaluate(SHOPS, 4)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_new_series(level):
    model = Forecaster(**QUICK).fit(shops(6000)[0])
    found = model.backtest(shops(10_000, 1)[0], level=level)
    assert abs(found.sales.between(found.lower, found.upper).mean() - level) < 0.05


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (EARLY.assign(sales=EARLY.sales.mask(EARLY.shop == 3)), "no value of 'sales' .* series 3"),
        (EARLY.drop(columns="sales"), "no column 'sales'"),
        (EARLY.assign(date=EARLY.index), "must be dates"),
        (EARLY[EARLY.date.dt.day_of_week == 0], "steps of 1 day, and no two rows are that close"),
        (
            EARLY[:9].assign(date=pd.date_range("2024", periods=9, freq="h")),
            "does not fit series 0",
        ),
        (EARLY.assign(sales=EARLY.sales.mask(EARLY.index == 4, np.inf)), "inf in row 5"),
        (EARLY.assign(shop=EARLY.shop.mask(EARLY.index == 4)), "'shop' is empty in row 5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_history_is_named(model, history, message):
    with pytest.raises(ValueError, match=message):
        model.predict(history)


@pytest.mark.parametrize(
    ("options", "frame", "message"),
    [
        ({"horizon": 90}, EARLY, "horizon of 90 needs .* the longest, series 0, has 85"),
        ({"horizon": 50, "patience": 2}, EARLY, "too few steps to validate"),
        ({"series": None, "target": "sales"}, EARLY, "differ.*name their column as series"),
        ({}, EARLY.assign(sales=np.nan), "'sales' has no values"),
        ({"calendar": True, "time": "date"}, EARLY.assign(date=EARLY.index), "calendar has no"),
        ({"refit": True, "early_stopping": False}, EARLY, "refit has no effect"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fit_that_cannot_work_is_refused(options, frame, message):
    with pytest.raises(ValueError, match=message):
        Forecaster(**QUICK | options).fit(frame)


def test_an_outlier_outside_the_window_is_forgotten(model):
    spiked = EARLY.assign(sales=EARLY.sales.mask(EARLY.date == "2024-01-01", 1e12))
    assert_array_equal(model.predict(spiked).sales, model.predict(EARLY).sales)


def test_a_new_series_of_one_row_gets_a_real_interval(model):
    found = model.predict(EARLY.tail(1), level=0.9)
    assert (found.upper - found.lower > 0.05 * found.sales).all()


def test_empty_last_rows_do_not_take_the_place_of_validation():
    blank = SHOPS.assign(sales=SHOPS.sales.mask(SHOPS.date >= "2024-03-26"))
    first, second = (Forecaster(max_epochs=1, **QUICK).fit(X) for X in (EARLY, blank))
    assert_allclose(first.validation_scores_, second.validation_scores_, rtol=0.2)


def test_demand_that_rests_on_zero_is_not_forecast_below_it():
    demand = EARLY.assign(sales=np.random.default_rng(0).poisson(0.3, len(EARLY)))
    model = Forecaster(**QUICK).fit(demand)
    assert model.predict(demand, level=0.9).lower.min() == 0
    assert model.predict(demand.assign(sales=demand.sales - 5)).sales.max() < -4


def test_two_seasons_are_enough_to_see_one():
    pattern = np.random.default_rng(0).normal(100, 10, 12)
    values = pd.Series(np.tile(pattern, 2), pd.date_range("2020", periods=24, freq="MS"))
    found = Forecaster(horizon=6, n_members=2, random_state=0).fit(values).predict(values)
    assert_allclose(found.value, pattern[:6], atol=2)


def test_a_future_may_skip_a_holiday_and_spell_dates_as_training_did():
    days = pd.bdate_range("2023-01-02", "2023-07-10").drop("2023-07-04")
    frame = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.day, "k": days.day / 2})
    history, future = frame[:-5], frame[-5:]
    model = Forecaster(horizon=5, known_future=["k"], n_members=1, max_epochs=1).fit(history)
    assert list(model.predict(history, future).day) == list(pd.bdate_range("2023-07-03", periods=5))
    with pytest.raises(ValueError, match="future lacks values of 'k'"):
        model.predict(history, future.assign(k=np.nan))


def test_a_series_of_another_frequency_is_named(model):
    with pytest.raises(ValueError, match="series 2 longer ones"):
        model.predict(EARLY[(EARLY.shop != 2) | (EARLY.date.dt.day_of_week == 0)])


def test_a_network_that_learned_noise_is_little_trusted():
    rng = np.random.default_rng(0)
    values = pd.Series(rng.normal(size=100).cumsum(), pd.date_range("2000", periods=100, freq="MS"))
    assert Forecaster(horizon=12, n_members=1, random_state=0).fit(values).trust_ < 0.6


def test_the_first_guess_follows_a_recurring_shape_and_ignores_one_that_does_not():
    shape, steps = np.array([3.0, -1, -2, 0]), np.arange(12.0)
    rows = [np.tile(shape, 3) + 5, np.r_[shape, -2 * shape, shape] * (steps < 8), steps]
    guess = first_guess(np.array(rows, np.float32), np.ones((3, 12), bool), 4, 4)
    assert_allclose(guess[0], shape + 5, atol=1e-5)
    assert np.ptp(guess[1]) < 1e-5
    assert_allclose(np.diff(guess[2]), 0.5, atol=1e-5)
