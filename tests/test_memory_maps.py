"""An array on disk gives the model that it gives in memory, and never comes into memory whole."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from netwright import ImageClassifier, MLPRegressor, SequenceRegressor
from netwright.data import mapped, pixels, scaling
from netwright.estimators import sequences
from netwright.training import feed

QUICK = {"n_members": 1, "max_epochs": 1, "batch_size": 64, "random_state": 0}
TABLE = QUICK | {"hidden_layer_sizes": 4}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 2**17)
    monkeypatch.setattr(feed, "CHUNK_BYTES", 2**17)
    monkeypatch.setattr(scaling, "_SAMPLE_CELLS", 1)
    monkeypatch.setattr(pixels, "SAMPLE_IMAGES", 100)
    monkeypatch.setattr(sequences, "BLOCK_STEPS", 2**10)


def on_disk(array, folder):
    np.save(folder / "X.npy", array)
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.parametrize(
    ("model", "shape", "has_gaps"),
    [
        (MLPRegressor(**TABLE), (20_000, 200), True),
        (MLPRegressor(**TABLE, preset="plain", categorical=[0]), (20_000, 200), True),
        (SequenceRegressor(**QUICK, hidden_size=4, preset="plain"), (10_000, 8, 50), True),
        (SequenceRegressor(**QUICK, hidden_size=4), (10_000, 8, 50), True),
        (ImageClassifier(**QUICK, channels=(4,), augment=False), (5000, 16, 16, 3), False),
    ],
    ids=["table", "categories", "sequences", "scaled sequences", "images"],
)
def test_no_step_copies_the_array(model, shape, has_gaps, tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(9, size=shape).astype(float), rng.integers(2, size=shape[0])
    if has_gaps:
        X[::3, -1] = np.nan
    weights = np.arange(len(y)) % 50 > 0 if len(shape) == 2 else None
    expected = model.fit(X, y, weights)._predict_decoded(X[:50])

    X = on_disk(X, tmp_path)
    tracemalloc.start()
    try:
        model.fit(X, y, weights)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 4
    is_sampled = isinstance(model, SequenceRegressor) and model.preset == "tuned"
    assert_allclose(model._predict_decoded(X)[:50], expected, atol=0.1 if is_sampled else 1e-5)


def test_a_fault_is_named_by_its_place_in_the_array(tmp_path):
    X = np.ones((5000, 4, 4))
    X[4000, 1, 1] = np.inf
    with pytest.raises(ValueError, match="Sequence 4001 holds infinity"):
        SequenceRegressor().fit(on_disk(X, tmp_path), np.ones(5000))
    with pytest.raises(ValueError, match="infinity in row 4001"):
        MLPRegressor(categorical=[0]).fit(on_disk(X.reshape(5000, -1), tmp_path), np.ones(5000))
