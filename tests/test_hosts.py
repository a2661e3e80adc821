"""Two processes on loopback train as one does."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netwright
from netwright import HostError, MLPRegressor, join_hosts, nn
from netwright.training import TrainingOptions, devices, hosts, train
from tests.cases import CASES, customers

PATIENCE = 300  # seconds
NAMED = {case.name: case for case in CASES}
SMOOTH = {"optimizer": "momentum", "n_members": 1, "max_epochs": 2}  # Adam magnifies rounding
FITS = {
    "MLPRegressor": SMOOTH
    | {"norm": "batch", "dropout": 0.2, "n_members": 2, "max_epochs": 60, "patience": 2},
    "SequenceClassifier": SMOOTH,
    "LanguageModel": SMOOTH | {"batch_size": 7},  # a carry, which two hosts cannot halve
    "Forecaster": SMOOTH,
    "Captioner": SMOOTH,
    "Autoencoder": SMOOTH | {"sparsity": 0.1, "sparsity_kind": "kl"},
    "AnomalyDetector": SMOOTH,
    "Bagging": {"estimator": MLPRegressor(hidden_layer_sizes=4, **SMOOTH), "n_estimators": 2},
}
TINY = {"hidden_layer_sizes": 4, "optimizer": "momentum", "n_members": 1}


def fitted(name):
    return NAMED[name].make(**FITS[name]).fit(*NAMED[name].data(200, 0))


def weights(model):
    networks = [one.network_ for one in getattr(model, "estimators_", [model])]
    return np.concatenate([np.ravel(array) for array in nn.take_apart(networks)[1].values()])


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def two_hosts(folder, arguments):
    """Python with `arguments(address, index)`, twice, each in a folder of its own."""
    address = free_address()
    paths = [Path(netwright.__file__).parents[1], Path(__file__).parents[1]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    with ExitStack() as stack:
        processes = []
        for index in range(2):
            (home := folder / str(index)).mkdir(exist_ok=True)
            command = [sys.executable, *arguments(address, index)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            processes.append(subprocess.Popen(command, cwd=home, env=environment, **pipes))
            stack.callback(stack.enter_context(processes[-1]).kill)
        yield processes


def be_a_host(address, index):
    """All that the tests in Python ask of a host, in one process since each is slow to start."""
    join_hosts(address, 2, index)
    found = {name: fitted(name) for name in FITS if name != "Forecaster"}
    with mock.patch.object(devices, "LEAST_PRODUCTS", 1):  # two devices on each host
        found["Forecaster"] = fitted("Forecaster")
    found["listening"] = {
        link.laddr.ip for link in psutil.Process().net_connections() if link.status == "LISTEN"
    }
    X, y = customers(200)
    found["unseeded"] = MLPRegressor(**TINY, max_epochs=2, checkpoint="run").fit(X, y)
    found["unseeded"].save("model.nw")

    time.sleep(index / 2)
    endless = {"max_epochs": 10**6, "early_stopping": False}
    found["hurried"] = MLPRegressor(**TINY, **endless, max_time=2).fit(X, y)

    def press_ctrl_c(state):
        if index == 1 and len(state.history) == 3:
            signal.raise_signal(signal.SIGINT)

    def train_a_line(**more):
        def loss(line, batch):
            return (line[0] * batch.data - 1) ** 2

        return train([np.ones(1, "f")], loss, np.ones(64, "f"), TrainingOptions(), **more)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    run = train_a_line(positions=1, on_epoch=press_ctrl_c)
    found["interrupted"] = run.stop_reason, len(run.epochs)

    for name, mistake in {
        "data": lambda: MLPRegressor(**TINY).fit(X, y + index * (X.index == 7)),
        "option": lambda: MLPRegressor(**TINY, l2=0.1 * index).fit(X, y),
        "step": lambda: MLPRegressor(**TINY, random_state=index or None).fit(X, y),
        "positions": train_a_line,
    }.items():
        try:
            mistake()
        except (HostError, ValueError) as error:
            found[name] = str(error)
    Path("found.pickle").write_bytes(pickle.dumps(found))


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    def script(address, index):
        return ["-c", f"import tests.test_hosts as t; t.be_a_host({address!r}, {index})"]

    folder = tmp_path_factory.mktemp("hosts")
    with two_hosts(folder, script) as processes:
        errors = [process.communicate(timeout=PATIENCE)[1] for process in processes]
        assert [process.returncode for process in processes] == [0, 0], "\n".join(errors)
    return folder / "0", folder / "1"


@pytest.fixture(scope="module")
def found(homes):
    return [pickle.loads((home / "found.pickle").read_bytes()) for home in homes]


@pytest.mark.parametrize("name", FITS)
def test_two_hosts_give_the_result_of_one(name, found):
    alone, first, second = fitted(name), found[0][name], found[1][name]
    assert_array_equal(weights(first), weights(second))
    assert_allclose(weights(first), weights(alone), atol=1e-4)
    if name == "MLPRegressor":
        assert first.stop_reason_ == "early_stopping"
        assert first.best_epoch_ == alone.best_epoch_
        assert_allclose(first.history_.validation_loss, alone.history_.validation_loss, rtol=1e-4)


def test_hosts_agree_on_a_drawn_seed_the_time_and_ctrl_c(found):
    first, second = found
    for name in ("unseeded", "hurried"):
        assert_array_equal(weights(first[name]), weights(second[name]))
        assert first[name].settings_ == second[name].settings_
    assert first["hurried"].stop_reason_ == "max_time"
    assert first["interrupted"] == second["interrupted"] == ("interrupted", 3)


def test_only_the_first_host_writes(homes):
    assert {path.name for path in homes[0].iterdir()} == {"found.pickle", "model.nw", "run"}
    assert {path.name for path in homes[1].iterdir()} == {"found.pickle"}


def test_nothing_listens_beyond_the_address_given(found):
    for host in found:
        assert {ip.removeprefix("::ffff:") for ip in host["listening"]} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("data", "Hosts 0 and 1 differ in the data."),
        ("option", "differ in l2"),
        ("step", "out of step"),
        ("positions", "needs `positions`"),
    ],
)
def test_every_host_is_told_of_a_mistake(mistake, message, found):
    assert all(message in host[mistake] for host in found)


def test_a_killed_host_gives_an_error_and_the_command_resumes(tmp_path, run):
    X, y = customers(300)
    pd.concat([X, y], axis="columns").to_csv(tmp_path / "t.csv", index=False)
    fit = (
        f"fit table {tmp_path}/t.csv --target value --hidden-layer-sizes 4 --n-members 1 "
        "--optimizer momentum --max-epochs 150 --no-early-stopping --holdout 0 --random-state 0"
    )

    def command(address, index):
        join = f"join --coordinator {address} --n-hosts 2 --host-index {index}"
        return f"-m netwright {join} {fit} --checkpoint run -o m.nw".split()

    with two_hosts(tmp_path, command) as (first, second):
        deadline = time.monotonic() + PATIENCE
        while not (tmp_path / "0/run/netwright-state.zip").exists():
            assert first.poll() is None, first.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)
        second.kill()
        error = first.communicate(timeout=PATIENCE)[1]
    assert first.returncode == 1
    assert "Error: Another host has stopped" in error
    assert "Traceback" not in error
    assert not (tmp_path / "0/m.nw").exists()

    with two_hosts(tmp_path, command) as processes:
        (results, _), (none, _) = (process.communicate(timeout=PATIENCE) for process in processes)
        assert [process.returncode for process in processes] == [0, 0]
    assert "Saved m.nw" in results
    assert "Saved" not in none
    assert not list((tmp_path / "1").iterdir())
    run(f"{fit} -o {tmp_path}/alone.nw")
    resumed, alone = (netwright.load(tmp_path / name) for name in ("0/m.nw", "alone.nw"))
    assert_allclose(weights(resumed), weights(alone), atol=1e-3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("127.0.0.1 --n-hosts 2 --host-index 0 fit anomaly t.csv", "an address and a port"),
        ("127.0.0.1:1 --n-hosts 2 --host-index 2 fit anomaly t.csv", "from 0 to 1"),
        ("127.0.0.1:1 --n-hosts 1 --host-index 0 fit anomaly t.csv", "at least 2"),
        ("127.0.0.1:1 --n-hosts 2 --host-index 0 predict m.nw", "Only a fit"),
    ],
)
def test_a_slip_in_joining_shows_at_once(line, message, refusal):
    assert message in refusal(f"join --coordinator {line}")
    assert hosts.count() == 1


def test_a_port_in_use_is_an_error():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(ValueError, match="cannot listen at"),
    ):
        join_hosts(f"127.0.0.1:{server.getsockname()[1]}", 2, 0)
