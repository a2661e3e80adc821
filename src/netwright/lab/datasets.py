"""Data that several experiments share: installed with scikit-learn, or generated."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits


class Split(NamedTuple):
    """Examples to train on, and others to test on."""

    X: NDArray[Any]
    y: NDArray[Any]
    X_test: NDArray[Any]
    y_test: NDArray[Any]


def digits(seed: int, n_train: int = 1200, *, mislabelled: float = 0) -> Split:
    """Handwritten digits, as rows of 64 pixels from 0 to 1.

    The share `mislabelled` of the training rows gets a label drawn at random.
    """
    rng = np.random.default_rng(seed)
    pixels, labels = load_digits(return_X_y=True)
    X = (pixels / 16).astype(np.float32)
    train, test = np.split(rng.permutation(len(X)), [n_train])
    y = np.where(rng.random(n_train) < mislabelled, rng.integers(10, size=n_train), labels[train])
    return Split(X[train], y, X[test], labels[test])


def linear(seed: int, n_train: int, n_columns: int, *, noise: float = 1) -> Split:
    """`y = w . x + noise`, centred, with columns whose spreads fall from 1 to 0.2."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_train + 1000, n_columns)) * np.geomspace(1, 0.2, n_columns)
    y = X @ rng.normal(0, 0.5, n_columns) + rng.normal(0, noise, len(X))
    X, y = X - X[:n_train].mean(0), y - y[:n_train].mean()
    return Split(X[:n_train], y[:n_train], X[n_train:], y[n_train:])
