import os
import signal
import sys
from contextlib import contextmanager

import jax
import pytest
from hypothesis import settings

from netwright.cli import main

# Compiling takes most of the suite's time. Processes that the tests start inherit this.
os.environ["XLA_FLAGS"] = f"--xla_backend_optimization_level=0 {os.environ.get('XLA_FLAGS', '')}"
os.environ["MPLBACKEND"] = "agg"
os.environ["NETWRIGHT_REPORT"] = "false"  # the tests of the report ask for it

# Implicit broadcasting hides mistakes in shapes; the compile cache is the user's own.
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_enable_compilation_cache", False)
jax.config.update("jax_num_cpu_devices", 2)  # however many cores the machine has

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share compiled programs share a process: those of a file, or of an estimator."""
    for item in items:
        case = item.callspec.params.get("case") if hasattr(item, "callspec") else None
        item.add_marker(pytest.mark.xdist_group(getattr(case, "name", item.path.stem)))


@pytest.fixture(autouse=True)
def private_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def run(capsys):
    """Runs a command line, and gives its standard output."""

    def command(line, *more):
        main([*line.split(), *more])
        return capsys.readouterr().out

    return command


@pytest.fixture
def refusal(run, capsys):
    """Runs a command line that must fail, and gives its standard error."""

    def command(line):
        with pytest.raises(SystemExit):
            run(line)
        return capsys.readouterr().err

    return command


@pytest.fixture
def ctrl_c():
    """Presses Ctrl-C at the first call, with Python's handler in place even in a background job."""
    before, pressed = signal.signal(signal.SIGINT, signal.default_int_handler), []

    def press():
        if not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    yield press
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def compiles(monkeypatch):
    """A context manager that lists the programs compiled within it."""
    monkeypatch.setattr("netwright.training.compiling.MOST_PROGRAMS", 10**6)

    @contextmanager
    def record():
        names = []

        def listen(event, seconds, **details):
            if event.endswith("backend_compile_duration"):
                names.append(details["fun_name"])

        jax.monitoring.register_event_duration_secs_listener(listen)
        try:
            yield names
        finally:
            jax.monitoring.unregister_event_duration_listener(listen)

    return record
