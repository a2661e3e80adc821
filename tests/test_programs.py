"""Many sizes of input need few programs, and many programs do not pile up."""

import gc
import platform

import jax
import numpy as np
import psutil
import pytest

from netwright import MLPRegressor
from tests.cases import CASES

SEQUENTIAL = {"SequenceClassifier", "SequenceRegressor", "Seq2Seq", "LanguageModel", "Forecaster"}


def _of_length(name, X, n):
    """One example of about `n` steps."""
    if name == "Forecaster":
        return X[:n]
    return [np.resize(X[0], (n, 2))] if name == "SequenceRegressor" else [("a " * n)[: 2 * n - 1]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_many_row_counts_and_lengths_compile_a_few_times(case, compiles):
    X, y = case.data(300)
    model = case.make().fit(X, y)
    use = model.predict if case.name == "Forecaster" else lambda X: case.outputs(model, X)
    with compiles() as by_rows:
        for n in range(1, 300, 23):
            use(X[:n] if case.name != "LanguageModel" else [" ".join(X[:n])])
    assert len(by_rows) <= 2
    if case.name in SEQUENTIAL:
        with compiles() as by_length:
            for n in range(1, 101, 5):
                use(_of_length(case.name, X, n))
        assert len(by_length) <= 8


def test_a_search_over_widths_keeps_a_bounded_number_of_programs(monkeypatch):
    monkeypatch.setattr("netwright.training.compiling.MOST_PROGRAMS", 6)
    X, counts, models = np.random.default_rng(0).normal(size=(40, 2)), [], []
    for width in range(1, 13):
        model = MLPRegressor(preset="plain", hidden_layer_sizes=(width,), max_epochs=1)
        models.append((model.fit(X, X[:, 0]), model.predict(X)))
        gc.collect()
        counts.append(len(jax.devices()[0].client.live_executables()))
    assert max(counts) - min(counts) <= 7  # each width brings three
    assert all(np.array_equal(model.predict(X), before) for model, before in models[:2])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked")
def test_a_long_compile_hands_freed_memory_back():
    blocks = [b"x" * (2**16 + n) for n in range(2000)]
    del blocks[:-1]  # the last one keeps the heap from shrinking
    before = psutil.Process().memory_info().rss
    jax.monitoring.record_event_duration_secs("/jax/core/compile/backend_compile_duration", 1.0)
    assert before - psutil.Process().memory_info().rss > 60 * 2**20
