import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netwright.data.splits import copy_units, split_rows


@given(st.integers(0, 10**6), st.integers(2, 80), st.floats(0.01, 0.95), st.integers(1, 5))
def test_units_stay_whole_and_every_class_is_trained_on(seed, n_rows, fraction, n_splits):
    rng = np.random.default_rng(seed)
    units = np.unique(rng.integers(n_rows, size=n_rows), return_inverse=True)[1]
    classes = rng.geometric(0.5, n_rows)
    for train, held_out in split_rows(units, classes, fraction, n_splits, rng):
        assert sorted([*train, *held_out]) == list(range(n_rows))
        assert not set(units[train]) & set(units[held_out])
        assert set(classes[train]) == set(classes)


def test_eight_eighths_are_stratified_folds():
    classes = np.repeat([0, 1], [720, 80])
    splits = split_rows(np.arange(800), classes, 1 / 8, 8, np.random.default_rng(0))
    assert sorted(np.concatenate([split.held_out for split in splits])) == list(range(800))
    assert {tuple(np.bincount(classes[split.held_out])) for split in splits} == {(90, 10)}


@given(st.integers(0, 10**6))
def test_copies_are_found_as_by_brute_force(seed):
    rng = np.random.default_rng(seed)
    numbers, codes = rng.choice([0.5, -0.5, 1.5, 3.0], (60, 3)), rng.integers(8, size=(60, 1))
    rows = np.hstack([numbers, codes])
    same = (rows[:, None] == rows).all(-1)
    is_copy = same.sum(1) < 4
    units = copy_units((numbers, codes))
    assert ((units[:, None] == units) == same)[is_copy].all()
