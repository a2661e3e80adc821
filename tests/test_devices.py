"""A batch that is split over devices trains as it does on one."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from netwright import Captioner, LanguageModel, MLPRegressor, Seq2Seq, SequenceRegressor, load, nn
from netwright.estimators import pair_tasks
from netwright.training import Member, TrainingOptions, compiling, devices, loop, train_members
from netwright.training.ragged import rows_in_batch
from tests.cases import customers, reversals, rows_of_bars, sentences, signals

NOISY = {
    **{"dropout": 0.3, "input_noise": 0.1, "weight_noise": 0.01, "l2": 0.01, "clip_norm": 0.5},
    **{"optimizer": "momentum", "n_members": 1, "max_epochs": 2, "random_state": 0},
}
WEIGHTS = {"sample_weight": 1 + np.arange(301) % 3}


@pytest.mark.parametrize(
    ("model", "data", "keywords"),
    [
        (MLPRegressor(hidden_layer_sizes=24, batch_size=32, **NOISY), customers, WEIGHTS),
        (MLPRegressor(hidden_layer_sizes=8, norm="batch", **NOISY), customers, {}),
        (SequenceRegressor(hidden_size=8, truncate=4, **NOISY), signals, WEIGHTS),
        (LanguageModel(hidden_size=8, norm="batch", batch_size=16, **NOISY), sentences, {}),
        (Seq2Seq(hidden_size=8, **NOISY), reversals, WEIGHTS),
        (Captioner(attention="hard", channels=(8, 8), hidden_size=8, **NOISY), rows_of_bars, {}),
    ],
    ids=["dense", "batch norm", "pieces", "running text", "pairs", "hard attention"],
)
def test_two_devices_give_the_result_of_one(model, data, keywords, monkeypatch):
    fits = []
    for count in (1, 2):
        monkeypatch.setattr(loop.Devices, "worth_using", lambda *_, n=count: devices.Devices(n))
        model.fit(*data(301), **keywords)
        fits.append((nn.take_apart(model.network_)[1], model.history_.drop(columns="seconds")))
    (arrays, history), (split_arrays, split_history) = fits
    assert_allclose(split_history, history, rtol=1e-4)
    for name, array in arrays.items():
        assert_allclose(split_arrays[name], array, atol=1e-4, err_msg=name)
        assert len(split_arrays[name].devices()) == 1


def test_a_thinned_batch_need_not_divide_among_the_devices(monkeypatch):
    monkeypatch.setattr(pair_tasks, "LONG", 0.8)
    X, losses = ["abcabcabc", "cbacbacba"] * 30, []
    assert rows_in_batch(32, 10, 8) == 25
    for count in (1, 2):
        monkeypatch.setattr(loop.Devices, "worth_using", lambda *_, n=count: devices.Devices(n))
        model = Seq2Seq(hidden_size=8, max_epochs=2, dropout=0, random_state=0)
        losses.append(model.fit(X, X).history_.train_loss)
    assert_allclose(*losses, rtol=1e-4)


def test_split_fits_on_several_threads_finish(monkeypatch):
    monkeypatch.setattr(loop.Devices, "worth_using", lambda *_: devices.Devices(2))

    def fit(_):
        model = MLPRegressor(hidden_layer_sizes=24, batch_size=32, **NOISY)
        return model.fit(*customers(301), **WEIGHTS).history_.train_loss.iloc[-1]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fit, range(8)))) == 1


@pytest.mark.parametrize(
    ("n_parameters", "batch_size", "positions", "count"),
    [
        (5000, 32, 50, 2),
        (5000, 32, 1, 1),
        (10**6, 256, 1, 1),
        (10**5, 33, 50, 1),
        (10**6, 8, 50, 1),
    ],
)
def test_only_work_that_gains_is_split(n_parameters, batch_size, positions, count):
    assert jax.local_device_count() == 2
    assert devices.Devices.worth_using(n_parameters, batch_size, positions).count == count


@pytest.mark.parametrize(
    ("before", "flags", "count"),
    [
        ("jax.config.update('jax_num_cpu_devices', 3)", "", 3),
        ("pass", "--xla_force_host_platform_device_count=5", 5),
        ("jax.devices()", "", 1),
        ("import joblib; joblib.cpu_count = lambda: 4", "", 4),
    ],
)
def test_the_users_own_devices_are_left_alone(before, flags, count):
    script = f"import jax; {before}; import netwright.training; print(len(jax.devices('cpu')))"
    environment = os.environ | {"XLA_FLAGS": flags}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=environment)) == count


@pytest.fixture
def as_accelerators(monkeypatch):
    """The choices for accelerators, made for the two CPU devices."""
    for module in (compiling, devices):
        monkeypatch.setattr(module, "on_cpu", lambda: False)


def test_members_take_an_accelerator_each_and_load_anywhere(request, tmp_path):
    X, y = customers(301)
    model = MLPRegressor(hidden_layer_sizes=8, **NOISY | {"n_members": 3})
    expected = model.fit(X, y).predict(X)
    request.getfixturevalue("as_accelerators")
    model.fit(X, y).save(tmp_path / "m.nw")
    assert_allclose(load(tmp_path / "m.nw").predict(X), expected, atol=1e-4)

    members = [Member([np.ones(1, "f")], np.ones(4, "f"))] * 3
    run = train_members(members, lambda w, batch: w[0] * batch.data, TrainingOptions(max_epochs=1))
    assert [learner.n_steps.device.id for learner in run.state.learners] == [0, 1, 0]


@pytest.mark.parametrize(("n_parameters", "count"), [(10**5, 1), (10**7, 2)])
def test_accelerators_share_only_a_heavy_batch(n_parameters, count, as_accelerators):
    assert devices.Devices.worth_using(n_parameters, 256, 1).count == count


def test_an_accelerator_multiplies_in_full_precision_unless_told(as_accelerators):
    def program():
        return str(jax.make_jaxpr(compiling.compiled(lambda x: x @ x))(np.eye(2, dtype="f")))

    assert "HIGHEST" in program()
    assert "xla_cpu" not in program()
    with jax.default_matmul_precision("default"):
        assert "HIGHEST" not in program()
