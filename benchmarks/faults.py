"""Fits with a planted fault, on generated data and on that which comes with scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import train_test_split

import netwright as nw

Data = tuple[Any, Any, Any, Any]  # X, X_test, y, y_test


def digits(seed: int) -> Data:
    X, y = datasets.load_digits(return_X_y=True)
    return train_test_split(X / 16, y, test_size=0.4, random_state=seed)


def digit_images(seed: int) -> Data:
    X, X_test, y, y_test = digits(seed)
    return X.reshape(-1, 8, 8), X_test.reshape(-1, 8, 8), y, y_test


def digit_rows(seed: int) -> Data:
    X, X_test, y, y_test = digit_images(seed)
    return list(X), list(X_test), y, y_test


def tumours(seed: int) -> Data:
    """As measured: the columns' sizes run from a thousandth to thousands."""
    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    return train_test_split(X, y, test_size=0.4, random_state=seed)


def curves(seed: int) -> Data:
    X, y = datasets.make_friedman1(2500, noise=0.5, random_state=seed)
    return train_test_split(4 * X - 2, (y - 14) / 5, test_size=0.4, random_state=seed)


def prices(seed: int) -> Data:
    """The same, in the units of houses."""
    X, X_test, y, y_test = curves(seed)
    return 500 + 200 * X, 500 + 200 * X_test, 3e5 + 5e4 * y, 3e5 + 5e4 * y_test


def rings(seed: int) -> Data:
    X, y = datasets.make_gaussian_quantiles(n_samples=2000, n_features=3, random_state=seed)
    return train_test_split(X, y, test_size=0.4, random_state=seed)


def noisy_classes(seed: int) -> Data:
    X, y = datasets.make_classification(1400, 30, n_informative=4, flip_y=0.25, random_state=seed)
    return train_test_split(X, y, train_size=400, random_state=seed)


def noisy_numbers(seed: int) -> Data:
    X, y = datasets.make_friedman1(1300, 20, noise=4, random_state=seed)
    return train_test_split(4 * X - 2, (y - 14) / 6, train_size=300, random_state=seed)


def noisy_digit_rows(seed: int) -> Data:
    X, X_test, y, y_test = digit_rows(seed)
    rng = np.random.default_rng(seed)
    wrong = [np.where(rng.random(len(t)) < 0.3, rng.permutation(t), t) for t in (y, y_test)]
    return X[:400], X_test, wrong[0][:400], wrong[1]


def first_step(seed: int) -> Data:
    """The class is the sign of the first of 40 steps."""
    X = np.random.default_rng(seed).normal(size=(1000, 40, 1))
    X[:, 0] = 2 * np.sign(X[:, 0])
    return train_test_split(X, X[:, 0, 0] > 0, test_size=0.4, random_state=seed)


def leaking(source: Callable[[int], Data], leak: Callable[..., Any]) -> Callable[[int], Data]:
    """With a column that is filled in after the target is known, so not for the test rows."""

    def data(seed: int) -> Data:
        (X, X_test, y, y_test), rng = source(seed), np.random.default_rng(seed)
        X, X_test = (pd.DataFrame(x).rename(columns=str) for x in (X, X_test))
        later = leak(np.asarray(y), rng)
        return X.assign(later=later), X_test.assign(later=rng.choice(later, len(X_test))), y, y_test

    return data


@dataclass(frozen=True)
class Fault:
    """An estimator and data on which `diagnose` should make the `finding`."""

    finding: str
    case: str
    data: Callable[[int], Data]
    kind: type
    options: dict[str, Any] = field(default_factory=dict)

    def run(self, seed: int) -> dict[str, Any]:
        """The findings from the training rows; the test error, and that after the advice."""
        X, X_test, y, y_test = self.data(seed)
        model = self.kind(**self.options, random_state=seed, verbose=False)
        result: dict[str, Any] = {"before": _error(model, X, X_test, y, y_test)}
        findings = {finding.name: finding for finding in nw.explain.diagnose(model, X, y)}
        if found := findings.get(self.finding):
            X, X_test = (x.drop(columns=list(found.drop)) if found.drop else x for x in (X, X_test))
            result["after"] = _error(clone(model).set_params(**found.changes), X, X_test, y, y_test)
        return result | {"findings": list(findings)}


def _error(model: Any, X: Any, X_test: Any, y: Any, y_test: Any) -> float:
    """Fits it, and gives its log loss or RMSE over the baseline's."""
    try:
        scores = model.fit(X, y).evaluate(X_test, y_test)
    except nw.DivergenceError:
        return np.inf
    row = scores.filter(["log_loss", "rmse"], axis="index").iloc[0]
    return row["model"] / row["baseline"]


def _plain(**options: Any) -> dict[str, Any]:
    return {"preset": "plain", "max_epochs": 30} | options


def _given(sizes: list[int], gain: float, bias: float = 0) -> list[tuple[Any, Any]]:
    """Starting weights `gain` times LeCun's, and the hidden layers' biases."""
    rng, pairs = np.random.default_rng(0), list(zip(sizes[1:], sizes, strict=False))
    return [
        (
            gain * rng.normal(size=shape) / shape[1] ** 0.5,
            np.full(shape[0], bias * (shape != pairs[-1])),
        )
        for shape in pairs
    ]


Classes, Numbers, Sequences = nw.MLPClassifier, nw.MLPRegressor, nw.SequenceClassifier
_DEEP = (32,) * 8

FAULTS = [
    Fault(finding, *case)
    for finding, cases in {
        "overfitting": [
            ("300 epochs on noisy classes", noisy_classes, Classes, _plain(max_epochs=300)),
            (
                "no stop on noisy numbers",
                noisy_numbers,
                Numbers,
                _plain(max_epochs=300, learning_rate=0.003),
            ),
            (
                "tuned, but never stopped",
                noisy_classes,
                Classes,
                {
                    "early_stopping": False,
                    "validation_fraction": 0.2,
                    "max_epochs": 200,
                    "n_members": 2,
                },
            ),
            (
                "an LSTM on wrong labels",
                noisy_digit_rows,
                Sequences,
                _plain(max_epochs=100, learning_rate=0.01),
            ),
        ],
        "underfitting": [
            ("linear layers", rings, Classes, _plain(activation="identity")),
            ("one hidden unit", digits, Classes, {"hidden_layer_sizes": (1,), "max_epochs": 150}),
            ("a heavy penalty", curves, Numbers, {"l2": 1.0}),
            (
                "nine units in ten dropped",
                rings,
                Classes,
                _plain(dropout=0.9, hidden_layer_sizes=(8, 8), max_epochs=100),
            ),
        ],
        "stopped_too_early": [
            ("three epochs", digits, Classes, _plain(max_epochs=3)),
            ("one tuned epoch", curves, Numbers, {"max_epochs": 1}),
            ("an LSTM for five epochs", digit_rows, Sequences, _plain(max_epochs=5)),
            ("a CNN for two epochs", digit_images, nw.ImageClassifier, {"max_epochs": 2}),
        ],
        "rate_too_high": [
            ("Adam at 0.5", digits, Classes, _plain(learning_rate=0.5)),
            ("tuned, at 1", curves, Numbers, {"learning_rate": 1.0}),
            ("descent at 10", digits, Classes, _plain(optimizer="sgd", learning_rate=10)),
            ("an LSTM at 0.5", digit_rows, Sequences, _plain(learning_rate=0.5)),
        ],
        "rate_too_low": [
            ("Adam at 1e-5", digits, Classes, _plain(learning_rate=1e-5)),
            ("tuned, at 1e-5", curves, Numbers, {"learning_rate": 1e-5}),
            ("descent at 1e-4", digits, Classes, _plain(optimizer="sgd", learning_rate=1e-4)),
            ("an LSTM at 1e-6", digit_rows, Sequences, _plain(learning_rate=1e-6)),
        ],
        "vanishing_gradients": [
            (
                "eight sigmoid layers",
                digits,
                Classes,
                _plain(
                    optimizer="sgd",
                    learning_rate=0.05,
                    activation="sigmoid",
                    hidden_layer_sizes=_DEEP,
                ),
            ),
            ("weights that start at 0", curves, Numbers, _plain(init="zeros")),
            (
                "an RNN over 40 steps",
                first_step,
                Sequences,
                _plain(
                    cell="rnn", hidden_size=16, recurrent_init="glorot", optimizer="sgd", l2=0.01
                ),
            ),
        ],
        "exploding_gradients": [
            (
                "large weights in 16 tanh layers",
                digits,
                Classes,
                _plain(
                    optimizer="sgd",
                    activation="tanh",
                    hidden_layer_sizes=_DEEP * 2,
                    init=_given([64, *_DEEP * 2, 10], 5),
                ),
            ),
            (
                "a chaotic RNN",
                first_step,
                Sequences,
                _plain(
                    cell="rnn", optimizer="sgd", init=[*_given([65, 64], 3), *_given([64, 1], 1)]
                ),
            ),
            (
                "a ReLU RNN from the identity",
                first_step,
                Sequences,
                _plain(
                    cell="rnn",
                    activation="relu",
                    recurrent_init="identity",
                    learning_rate=0.01,
                    optimizer="sgd",
                ),
            ),
        ],
        "dead_units": [
            (
                "negative biases",
                digits,
                Classes,
                _plain(hidden_layer_sizes=(32,), init=_given([64, 32, 10], 1, -1.5)),
            ),
            (
                "raw columns, a large step",
                tumours,
                Classes,
                _plain(learning_rate=0.03, hidden_layer_sizes=(32, 32)),
            ),
        ],
        "saturated_units": [
            ("raw columns into tanh", tumours, Classes, _plain(activation="tanh")),
            ("raw columns into sigmoids", prices, Numbers, _plain(activation="sigmoid")),
            (
                "large starting weights",
                digits,
                Classes,
                _plain(activation="tanh", hidden_layer_sizes=(32,), init=_given([64, 32, 10], 30)),
            ),
        ],
        "unscaled_data": [("targets in the hundred thousands", prices, Numbers, _plain())],
        "tiny_batches": [
            ("batches of 2", digits, Classes, _plain(norm="batch", batch_size=2, max_epochs=10)),
            (
                "batches of 2, tuned",
                curves,
                Numbers,
                {"norm": "batch", "batch_size": 2, "max_epochs": 10, "n_members": 2},
            ),
            ("batches of 4", rings, Classes, _plain(norm="batch", batch_size=4)),
        ],
        "no_better_than_baseline": [
            ("raw targets, and tanh", prices, Numbers, _plain(activation="tanh")),
            ("no hidden layer on rings", rings, Classes, _plain(hidden_layer_sizes=())),
        ],
        "leak": [
            (
                "the class in other words",
                leaking(noisy_classes, lambda y, _: np.array(["kept", "left"])[y]),
                Classes,
            ),
            (
                "a share of the target",
                leaking(curves, lambda y, rng: 0.2 * y + rng.normal(0, 0.01, len(y))),
                Numbers,
            ),
            (
                "filled in for one class",
                leaking(tumours, lambda y, rng: np.where(y, np.nan, rng.random(len(y)))),
                Classes,
            ),
        ],
    }.items()
    for case in cases
]
