"""A run that is stopped in any way goes on from its checkpoint, to the same end."""

import itertools
import math
import subprocess
import sys
import time

import numpy as np
import optax
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import netwright
from netwright import CheckpointError, MLPRegressor
from netwright.training import checkpoints, pace
from netwright.training.trainee import Trainee
from tests.cases import CASES, customers

RESUMABLE = [case for case in CASES if case.is_network or "estimator" in case.needed]
QUICK = {"hidden_layer_sizes": (16,), "n_members": 2, "max_epochs": 4, "random_state": 0}


class Killed(BaseException):
    pass


@pytest.fixture
def steps(monkeypatch):
    """Counts the steps taken, and kills the run after `steps.allowed`. Each one is written."""
    advance = Trainee.advance

    def counting(self, budget_used):
        if len(counting.taken) >= counting.allowed:
            raise Killed
        n_steps = advance(self, budget_used)
        counting.taken.extend(range(n_steps))
        return n_steps

    counting.taken, counting.allowed = [], math.inf
    monkeypatch.setattr(Trainee, "advance", counting)
    monkeypatch.setattr(pace, "LONGEST_ROUND", 0)
    monkeypatch.setattr(checkpoints, "LEAST_PAUSE", 0)
    monkeypatch.setattr(checkpoints, "MOST_SHARE", math.inf)
    return counting


def with_checkpoint(model, folder):
    name = "estimator__checkpoint" if hasattr(model, "estimator") else "checkpoint"
    return clone(model).set_params(**{name: folder})


@pytest.mark.parametrize("case", RESUMABLE, ids=lambda case: case.name)
def test_a_run_killed_again_and_again_ends_equal(case, steps, tmp_path):
    data, model = case.data(300), case.make()
    whole, n_steps = clone(model).fit(*data), len(steps.taken)
    steps.taken.clear()
    for share in (0.1, 0.45, 0.9):
        steps.allowed = share * n_steps
        with pytest.raises(Killed):
            with_checkpoint(model, tmp_path).fit(*data)
    steps.allowed = math.inf
    resumed = with_checkpoint(model, tmp_path).fit(*data)
    assert len(steps.taken) <= n_steps + 3 * 4  # a kill loses a round at most
    assert_array_equal(case.outputs(resumed, data[0]), case.outputs(whole, data[0]))
    if case.is_network:
        assert resumed.history_.iloc[:, :4].equals(whole.history_.iloc[:, :4])

    steps.allowed = 0
    again = with_checkpoint(model, tmp_path).fit(*data)
    assert_array_equal(case.outputs(again, data[0]), case.outputs(whole, data[0]))
    again.save(tmp_path / "model.nw")
    assert tmp_path.name.encode() not in (tmp_path / "model.nw").read_bytes()
    with pytest.raises(CheckpointError, match="other data or settings"):
        with_checkpoint(model, tmp_path).fit(*case.data(300, 1))


def test_an_unseeded_run_goes_on_after_ctrl_c(steps, tmp_path, ctrl_c):
    def schedule(done):
        if len(steps.taken) > 10:
            ctrl_c()
        return 1 - done

    model = MLPRegressor(**QUICK | {"random_state": None}, schedule=schedule, checkpoint=tmp_path)
    with pytest.warns(UserWarning, match="interrupted"):
        seed = model.fit(*customers(300)).settings_["random_state"]
    X, y = customers(300)
    whole = clone(model).set_params(random_state=seed, checkpoint=None).fit(X, y)
    assert_array_equal(model.fit(X, y).predict(X), whole.predict(X))


def test_a_resumed_run_has_only_the_rest_of_its_time(steps, tmp_path, monkeypatch):
    ticks = itertools.count(1, 0.004)
    for module in ("training.pace", "estimators.fitting"):
        monkeypatch.setattr(f"netwright.{module}.perf_counter", lambda: next(ticks))
    options = {"max_epochs": 10**6, "early_stopping": False, "n_members": 1, "max_time": 1}
    model = MLPRegressor(**QUICK | options, schedule="linear", checkpoint=tmp_path)
    steps.allowed = 15
    with pytest.raises(Killed):
        model.fit(*customers(300))
    steps.allowed = math.inf
    history = model.fit(*customers(300)).history_
    assert 0.95 < history.seconds.iloc[-1] < 1.05
    assert history.learning_rate.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ({}, {"learning_rate": 0.123}, "learning_rate"),
        ({}, {"max_epochs": 5}, "max_epochs"),
        ({}, {"random_state": 1}, "random_state"),
        ({}, {"activation": "tanh"}, "activation"),
        ({"schedule": lambda done: 1.0}, {"schedule": lambda done: 0.5}, "schedule"),
        ({"optimizer": optax.sgd(0.01)}, {"optimizer": optax.sgd(0.02)}, "optimizer"),
    ],
)
def test_other_settings_are_refused_and_named(tmp_path, first, second, named):
    model = MLPRegressor(**QUICK | first, checkpoint=tmp_path).fit(*customers(300))
    before = (tmp_path / "netwright-state.zip").read_bytes()
    clone(model).set_params(verbose=False, hidden_layer_sizes=[16]).fit(*customers(300))
    with pytest.raises(CheckpointError, match=named):
        model.set_params(**second).fit(*customers(300))
    assert (tmp_path / "netwright-state.zip").read_bytes() == before


def test_one_other_value_or_weight_is_refused(tmp_path):
    X, y = customers(300)
    model = MLPRegressor(**QUICK, checkpoint=tmp_path).fit(X, y)
    for arguments in [(X, y.mask(y.index == 299, 0)), (X, y, 1 + np.arange(300) // 299)]:
        with pytest.raises(CheckpointError, match="the data"):
            model.fit(*arguments)


def test_damage_is_refused(tmp_path):
    model = MLPRegressor(**QUICK, checkpoint=tmp_path).fit(*customers(300))
    content = (path := tmp_path / "netwright-state.zip").read_bytes()
    middle = len(content) // 2
    flipped = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
    for damaged in (b"", content[:middle], flipped):
        path.write_bytes(damaged)
        with pytest.raises(CheckpointError, match="damaged"):
            model.fit(*customers(300))
    with pytest.raises(CheckpointError, match="is a file"):
        model.set_params(checkpoint=path).fit(*customers(300))


def test_the_command_survives_a_kill_in_its_second_fit(tmp_path):
    X, y = customers(3000)
    X.assign(value=y).to_csv(tmp_path / "data.csv", index=False)
    command = [sys.executable, "-m", "netwright", "fit", "table", "data.csv", "--target", "value"]
    command += ["--n-members", "1", "--max-epochs", "60", "--no-early-stopping"]
    with subprocess.Popen([*command, "--checkpoint", "run"], cwd=tmp_path) as process:
        while process.poll() is None and not list(tmp_path.glob("run/refit/*.zip")):
            time.sleep(0.005)
        process.kill()
    subprocess.run([*command, "--checkpoint", "run", "-o", "resumed.nw"], cwd=tmp_path, check=True)
    resumed = netwright.load(tmp_path / "resumed.nw")
    seed = ["--random-state", str(resumed.settings_["random_state"])]
    subprocess.run([*command, *seed, "-o", "whole.nw"], cwd=tmp_path, check=True)
    assert_array_equal(resumed.predict(X), netwright.load(tmp_path / "whole.nw").predict(X))
