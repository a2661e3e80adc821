"""What every estimator that is one kind of network promises."""

import pickle
import signal

import equinox as eqx
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netwright
from tests.cases import CASES

NETWORKS = [case for case in CASES if case.is_network]


@pytest.fixture(params=NETWORKS, ids=lambda case: case.name)
def case(request):
    return request.param


with_targets = pytest.mark.parametrize(
    "case", [case for case in NETWORKS if case.has_targets], ids=lambda case: case.name
)
REGULARISERS = (
    *("dropout", "input_dropout", "input_noise", "hidden_noise", "weight_noise"),
    *("l2", "weight_decay"),
)


@pytest.fixture
def data(case):
    return case.data(300)


def test_history_has_a_row_for_each_epoch(case, data):
    model = case.make().fit(*data)
    history = model.history_[["train_loss", "validation_loss", "gradient_norm"]]
    assert list(history.index) == [1, 2, 3, 4]
    assert (history > 0).all(axis=None)
    assert {"learning_rate", "batch_size", "n_members", "max_epochs"} <= set(model.settings_)
    assert model.best_epoch_ == history.validation_loss.idxmin()


def test_an_unseeded_fit_can_be_repeated(case, data):
    first = case.make(random_state=None).fit(*data)
    again = case.make(random_state=first.settings_["random_state"]).fit(*data)
    assert eqx.tree_equal(first.network_, again.network_)


@pytest.mark.parametrize("option", REGULARISERS)
def test_regularisers_act_in_training_only(case, data, option):
    none = dict.fromkeys(REGULARISERS, 0.0)
    much = 0.3 if option == "weight_noise" else 0.9
    weak, strong = (case.make(**none | {option: value}).fit(*data) for value in (0.0, much))
    assert_array_equal(case.outputs(strong, data[0]), case.outputs(strong, data[0]))
    assert not np.allclose(case.outputs(weak, data[0]), case.outputs(strong, data[0]), atol=1e-3)


def test_best_epoch_survives_the_end_of_training_and_a_file(case, tmp_path):
    (X, y), validation = case.data(33), case.data(200, 1)
    options = {"norm": "batch", "n_members": 1, "batch_size": 32, "averaging": 0.0}
    if case.estimator is netwright.Autoencoder:  # it hardly overfits, but a high rate unsettles it
        options["schedule"] = lambda done: 1 + 9 * (done > 0.9)
    model = case.make(max_epochs=80, patience=500, learning_rate=0.03, **options)
    model.fit(X, y, **case.validating(*validation)).save(tmp_path / "model.nw")
    assert model.best_epoch_ < len(model.history_) == 80
    loaded = netwright.load(tmp_path / "model.nw")
    assert_allclose(case.loss(loaded, *validation), model.history_.validation_loss.min(), rtol=1e-4)
    if case.has_targets:
        assert_allclose(case.outputs(model, X[:1]), case.outputs(model, X)[:1], atol=1e-5)


def test_validation_data_reaches_no_scaler_and_no_weight(case, data):
    X_val, y_val = case.data(50, 1)
    usual = case.make(max_epochs=1).fit(*data, **case.validating(X_val, y_val))
    huge = case.make(max_epochs=1).fit(*data, **case.validating(case.magnify(X_val), y_val))
    assert usual.history_.validation_loss[1] != huge.history_.validation_loss[1]
    assert eqx.tree_equal(usual.network_, huge.network_)
    assert pickle.dumps(usual.encoding_) == pickle.dumps(huge.encoding_)


@with_targets
def test_column_shaped_target_gives_the_same_fit(case, data):
    X, y = data
    flat, column = case.make().fit(X, y), case.make().fit(X, np.asarray(y)[:, None])
    assert_array_equal(case.outputs(flat, X), case.outputs(column, X))


@with_targets
def test_rows_of_weight_zero_are_as_good_as_absent(case, data):
    X, y = data
    weighted = case.make().fit(X, y, sample_weight=np.arange(300) < 250)
    assert_array_equal(
        case.outputs(weighted, X), case.outputs(case.make().fit(X[:250], y[:250]), X)
    )


def test_divergence_is_named_and_leaves_the_earlier_fit(case, data):
    model = case.make().fit(*data)
    before = case.outputs(model, data[0])
    with pytest.raises(netwright.DivergenceError, match=r"diverged.*Lower learning_rate"):
        model.set_params(learning_rate=1e6).fit(*case.data(200, 1))
    assert_array_equal(case.outputs(model, data[0]), before)


def skill(model, X, y):
    """An anomaly detector scores well even untrained; its networks' errors tell."""
    return -model.error_unit_ if isinstance(model, netwright.AnomalyDetector) else model.score(X, y)


def test_ctrl_c_keeps_the_best_model(case, data, ctrl_c):
    def schedule(done):
        if 0.3 < done < 0.31:
            ctrl_c()
        return 1.0

    with pytest.warns(UserWarning, match="interrupted"):
        model = case.make(max_epochs=100, patience=100, schedule=schedule).fit(*data)
    assert model.stop_reason_ == "interrupted"
    assert 30 <= len(model.history_) <= 32
    assert model.best_epoch_ == model.history_.validation_loss.idxmin()
    later, untrained = case.data(300, 1), case.make(learning_rate=1e-9).fit(*data)
    assert skill(model, *later) > skill(untrained, *later)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_warm_start_goes_on_from_the_first_fit(case, data):
    model = case.make(warm_start=True, max_epochs=10).fit(*data)
    first, encoding = model.history_.train_loss, model.encoding_
    model.fit(*data)
    assert model.history_.train_loss[1] < first[5]
    assert model.encoding_ is encoding
    with pytest.raises(ValueError, match="same members and layers"):
        model.set_params(norm="layer", **{"n_members": 3} if model.n_members > 1 else {}).fit(*data)


def test_tying_pulls_towards_the_other_model(case, data):
    other = case.make(max_epochs=30, random_state=5).fit(*case.data(400, 1))

    def distance(strength):
        model = case.make(max_epochs=100, tie_strength=strength, early_stopping=False)
        model.fit(*data, tie_to=other)
        return np.abs(case.outputs(model, data[0]) - case.outputs(other, data[0])).mean()

    assert distance(10.0) < distance(0.0) / 2


def test_a_search_over_rates_and_sizes_of_data_compiles_once(case, compiles):
    model = case.make(l2=0.0, dropout=0.0).fit(*case.data(300))
    for n_rows in (1, 3000):
        case.outputs(model, case.data(n_rows)[0])
    with compiles() as compiled:
        for seed, n_rows in enumerate((301, 310, 320)):
            rates = {"learning_rate": 0.01 / (1 + seed), "l2": seed / 100, "dropout": seed / 10}
            model = case.make(random_state=seed, **rates).fit(*case.data(n_rows, seed))
            case.outputs(model, case.data(1 + 700 * seed)[0])
    assert compiled == []


def test_a_huge_network_is_refused_before_it_is_built(case, data):
    name = next(n for n in ("hidden_layer_sizes", "channels", "hidden_size") if n in case.small)
    size = 10**6 if name == "hidden_size" else (8000, 10**6)
    with pytest.raises(ValueError, match="more than 500,000,000 weights"):
        case.make(**{name: size}).fit(*data)


def test_options_that_are_code_do_not_stop_a_save(case, data, tmp_path):
    model = case.make(optimizer=optax.lion(0.003)).fit(*data)
    model.save(tmp_path / "model.nw")
    loaded = netwright.load(tmp_path / "model.nw")
    assert loaded.settings_["optimizer"] == "custom"
    assert_array_equal(case.outputs(loaded, data[0]), case.outputs(model, data[0]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 0}, "learning_rate must be a number above 0"),
        ({"learning_rate": float("nan")}, "learning_rate must be"),
        ({"dropout": 1.0}, "dropout must be"),
        ({"batch_size": "all"}, "batch_size must be"),
        ({"max_epochs": 2.5}, "max_epochs must be a whole number"),
        ({"n_members": 10**6}, "n_members must be a whole number from 1 to 1,000"),
        ({"checkpoint": True}, "checkpoint must be the path of a folder"),
        ({"random_state": -1}, "random_state must be"),
        ({"optimizer": "lbfgs"}, "optimizer must be one of"),
        ({"momentum": 0.9}, "momentum has no effect with optimizer='adam'"),
        ({"optimizer": optax.sgd(0.1), "learning_rate": 0.1}, "learning_rate has no effect"),
        ({"early_stopping": False, "patience": 3}, "patience has no effect"),
        ({"n_groups": 4}, "n_groups has no effect"),
        ({"norm": "group", "n_groups": 5}, "does not divide"),
        ({"tie_strength": 0.1}, "tie_strength has no effect"),
    ],
)
def test_an_option_that_cannot_work_is_refused(case, data, options, message):
    with pytest.raises(ValueError, match=message):
        case.make(**options).fit(*data)
