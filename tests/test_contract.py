"""What every estimator promises."""

import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import netwright
from netwright.estimators import ESTIMATORS
from tests.cases import CASES

SAMPLES = Path(__file__).parent / "samples"
ABOUT_TRAINING_ROWS = {"_digest", "validation_", "validation_scores_", "oob_", "trace_"}


@pytest.fixture(params=CASES, ids=lambda case: case.name)
def case(request):
    return request.param


@pytest.fixture
def data(case):
    return case.data(300)


def test_every_estimator_has_a_case():
    assert {case.estimator for case in CASES} == set(ESTIMATORS)


def test_defaults_learn(case):
    seed = {"random_state": 0} if hasattr(case.estimator, "random_state") else {}
    model = case.estimator(**seed, **case.needed)
    before = repr(model.get_params())
    assert case.score(model.fit(*case.data(600)), *case.data(500, 1)) > case.good_score
    assert repr(model.get_params()) == before


def test_unfitted_says_so(case, data, tmp_path):
    with pytest.raises(NotFittedError):
        case.outputs(case.make(), data[0])
    with pytest.raises(NotFittedError):
        case.make().save(tmp_path / "model.nw")


def test_seed_decides_all_and_escapes_nowhere(case, data):
    before = np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    first = case.outputs(case.make().fit(*data), data[0])
    assert_array_equal(np.random.get_state()[1], before[0])  # noqa: NPY002
    assert random.getstate() == before[1]
    np.random.random(10)  # noqa: NPY002
    assert_array_equal(case.outputs(clone(case.make()).fit(*data), data[0]), first)
    if hasattr(case.estimator, "random_state"):
        assert (case.outputs(case.make(random_state=1).fit(*data), data[0]) != first).any()


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case.name not in ("Forecaster", "LanguageModel")],
    ids=lambda case: case.name,
)
def test_a_row_predicts_alike_alone_and_among_many(case, data):
    model, (X, _) = case.make().fit(*data), case.data(2100, 1)
    last = case.outputs(model, X)[-1:]
    assert_allclose(case.outputs(model, X[-1:]), last, atol=1e-5)
    if isinstance(X, pd.DataFrame):
        assert_allclose(case.outputs(model, X[-1:].iloc[:, ::-1]), last, atol=1e-5)


def test_a_fit_that_fails_at_its_very_end_leaves_the_earlier_one(case, data, monkeypatch):
    def interrupt(self, value):
        raise KeyboardInterrupt

    model = case.make().fit(*data)
    before = case.outputs(model, data[0])
    monkeypatch.setattr(type(model), "reading_", property(fset=interrupt), raising=False)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*case.data(300, 1))
    assert_array_equal(case.outputs(model, data[0]), before)


def test_a_saved_model_predicts_the_same_bits_in_a_new_process(case, data, tmp_path):
    model = case.make().fit(*data)
    model.save(tmp_path / "model.nw")
    (tmp_path / "job").write_bytes(pickle.dumps((case.outputs, data[0])))
    script = (
        "import pickle, numpy, netwright; outputs, X = pickle.load(open('job', 'rb'));"
        "numpy.save('outputs', outputs(netwright.load('model.nw'), X))"
    )
    paths = [SAMPLES.parents[1], Path(netwright.__file__).parents[1]]
    with_tests = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=with_tests, check=True)
    assert_array_equal(np.load(tmp_path / "outputs.npy"), case.outputs(model, data[0]))

    loaded = netwright.load(tmp_path / "model.nw")
    assert repr(loaded.get_params()) == repr(model.get_params())
    assert set(vars(loaded)) == set(vars(model)) - ABOUT_TRAINING_ROWS
    if case.is_network:
        assert loaded.settings_ == model.settings_
        assert loaded.history_.equals(model.history_)


def test_the_saved_sample_still_opens(case):
    model = netwright.load(SAMPLES / f"{case.name}.nw")
    kept = np.load(SAMPLES / f"{case.name}.npy")
    assert_allclose(case.outputs(model, case.data(20, 1)[0]), kept, rtol=1e-5, atol=1e-5)
