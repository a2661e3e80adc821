"""One case for each estimator. An estimator joins the contract suite by adding one here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netwright import MLPClassifier, MLPRegressor


def customers(n_rows, seed=0):
    """A table with every kind of column, and a number that depends on several of them."""
    rng = np.random.default_rng(seed)
    notes = ["asked about the invoice", "very happy with the service", "wants to leave soon"]
    X = pd.DataFrame(
        {
            "customer_id": 1000 + rng.permutation(n_rows),
            "spend": rng.normal(50, 10, n_rows),
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 80, n_rows)),
            "plan": rng.choice(["basic", "plus", "pro"], n_rows),
            "paperless": rng.random(n_rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "note": [f"{rng.choice(notes)} case{rng.integers(10**6)}" for _ in range(n_rows)],
        }
    )
    signal = (X.spend - 50) / 10 + 1.5 * (X.plan == "pro") - X.paperless
    return X, (signal + rng.normal(0, 0.2, n_rows)).rename("value")


def classes_of_customers(n_rows, seed=0):
    X, value = customers(n_rows, seed)
    return X, pd.cut(value, [-np.inf, -0.5, 0.5, np.inf], labels=["low", "mid", "top"]).astype(str)


@dataclass(frozen=True)
class Case:
    estimator: type
    data: Callable  # (rows, seed) -> X, y
    outputs: Callable  # (model, X) -> real numbers, a row for each example
    loss: Callable  # (model, X, y) -> the loss as `history_` reports it
    magnify: Callable  # X -> the same, with its numbers times 1,000
    good_score: float

    @property
    def name(self):
        return self.estimator.__name__

    def make(self, **options):
        """A quick estimator. Tests that change only rates share its compiled programs."""
        quick = {"n_members": 2, "max_epochs": 4, "hidden_layer_sizes": (16,), "random_state": 0}
        return self.estimator(**quick | options)


def _log_loss(model, X, y):
    probabilities = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    return -np.log(probabilities).mean()


def _scaled_squared_error(model, X, y):
    return np.mean(((model.predict(X) - y) / model.target_.spread[0]) ** 2)


def _magnify_table(X):
    return X.assign(spend=X.spend * 1000, age=X.age * 1000)


CASES = [
    Case(
        MLPClassifier,
        classes_of_customers,
        MLPClassifier.predict_proba,
        _log_loss,
        _magnify_table,
        good_score=0.8,
    ),
    Case(
        MLPRegressor,
        customers,
        MLPRegressor.predict,
        _scaled_squared_error,
        _magnify_table,
        good_score=0.93,
    ),
]
