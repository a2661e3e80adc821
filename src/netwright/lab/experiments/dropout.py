"""Dropout as an ensemble of thinned networks."""

import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPClassifier,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results


def measure(seed: int = 0, rate: float = 0.5, n_epochs: int = 60) -> Results:
    X, y, X_test, y_test = datasets.digits(seed, 600, mislabelled=0.25)
    model = MLPClassifier(
        preset="plain",
        hidden_layer_sizes=(96, 96),
        learning_rate=0.003,
        max_epochs=n_epochs,
        random_state=seed,
    )
    accuracy = {
        "trained without dropout": model.set_params(dropout=0).fit(X, y).score(X_test, y_test)
    }
    whole = model.set_params(dropout=rate).fit(X, y).predict(X_test)

    # Given a key, the network drops units as in training.
    thinned = jax.jit(jax.vmap(lambda key: jax.nn.softmax(model.network_(X_test, key=key))))
    shares = np.asarray(thinned(jax.random.split(jax.random.key(seed), 128)))
    votes = shares.cumsum(0).argmax(-1)
    by_size = pd.Series(
        (votes == y_test).mean(1), pd.RangeIndex(1, 129, name="thinned networks averaged")
    )
    accuracy |= {
        "one thinned network": np.mean(shares.argmax(-1) == y_test),
        "mean of 128": by_size[128],
        "whole network": np.mean(whole == y_test),
    }
    return {
        "accuracy": pd.Series(accuracy).to_frame("test accuracy"),
        "by_size": by_size,
        "agreement": np.mean(votes[-1] == whole),
    }


def judge(accuracy: pd.DataFrame, agreement: float) -> list[Claim]:
    without, one, mean, whole = accuracy["test accuracy"]
    return [
        Claim(
            "The thinned networks are an ensemble: together they beat a typical one.",
            Check("Their mean's gain in accuracy over one", mean - one, at_least=0.05),
        ),
        Claim(
            "One pass through the whole network stands in for that ensemble.",
            Check("Share of test digits on which they agree", agreement, at_least=0.95),
        ),
        Claim(
            "It overfits less than a network trained without dropout.",
            Check("Its gain in accuracy", whole - without, at_least=0.03),
        ),
    ]


def draw(accuracy: pd.DataFrame, by_size: pd.Series) -> Figure:
    levels = accuracy["test accuracy"][["whole network", "trained without dropout"]]
    with panels(inches=(6, 3.2)) as (figure, axes):
        plots.lines(
            axes,
            by_size.to_frame("their mean").assign(**levels),
            title="Test accuracy",
            xscale="log",
        )
    return figure


EXPERIMENT = Experiment(
    title="Dropout trains an ensemble",
    idea="Dropout silences each hidden unit with probability p, anew for each example. So every "
    "step trains other thinned networks, which share their weights. At prediction nothing is "
    "dropped, and each unit gives its mean over the masks m. A quarter of the training labels "
    "here are random, so there is something to overfit.",
    equations=[
        r"\tilde{h} = \dfrac{m \odot h}{1 - p}, \quad m_j \sim \mathrm{Bernoulli}(1 - p) \qquad "
        r"\mathbb{E}\,\tilde{h} = h",
    ],
    caption="Averaging the probabilities of more and more thinned networks, beside two single "
    "passes.",
    tables={"accuracy": "On test digits, whose labels are right."},
    exercise="Add input_dropout=0.2, or try hidden_noise=0.5 in place of dropout.",
    measure=measure,
    judge=judge,
    draw=draw,
)
