"""AdaGrad on rare features, and its stall."""

from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    DivergenceError,
    optim,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    descend,
    linear_model,
    weights_of,
)


def measure(seed: int = 0, n_epochs: int = 3) -> Results:
    # Ten features of each frequency, all of which have a true weight of 1.
    rng, frequencies = np.random.default_rng(seed), np.repeat([0.003, 0.03, 0.3, 1], 10)
    X = rng.choice([-1, 1], (2000, 40)) * (rng.random((2000, 40)) < frequencies)
    y = X.sum(1) + rng.normal(0, 0.1, len(X))

    weights = pd.DataFrame(index=pd.Index(frequencies, name="share of rows with the feature"))
    for rule in ("sgd", "adagrad"):
        tried = []
        for rate in (0.01, 0.03, 0.1, 0.3, 1):  # each rule gets the rate that suits it
            model = linear_model(
                40,
                optimizer=rule,
                learning_rate=rate,
                batch_size=32,
                max_epochs=n_epochs,
                random_state=seed,
            )
            with suppress(DivergenceError):
                tried.append(model.fit(X, y))
        weights[rule] = weights_of(max(tried, key=lambda model: model.score(X, y)))

    # A long, even slope, on which the gradient is always -1.
    rules = {"rmsprop": optim.rmsprop(0.1), "adagrad": optim.adagrad(0.1)}
    moves = pd.DataFrame(
        {name: np.diff(descend(rule, lambda p: -1, 0, 400)) for name, rule in rules.items()},
        pd.RangeIndex(1, 401, name="step"),
    )
    return {
        "weights": weights.groupby(level=0).mean(),
        "moves": moves,
        "some": moves.loc[[1, 4, 100, 400]],
    }


def judge(weights: pd.DataFrame, moves: pd.DataFrame) -> list[Claim]:
    rarest, kept = weights.iloc[0], moves.loc[400] / moves.loc[100]
    return [
        Claim(
            "AdaGrad learns the rare features that plain descent has hardly begun on.",
            Check("Mean weight of the rarest, AdaGrad", rarest["adagrad"], 0.75, 1.25),
            Check("The same, plain descent", rarest["sgd"], at_most=0.5),
        ),
        Claim(
            "AdaGrad stalls on a long slope, and RMSProp, which forgets, does not.",
            Check("Step 400 over step 100, AdaGrad", kept["adagrad"], 0.49, 0.51),
            Check("The same, RMSProp", kept["rmsprop"], 0.99, 1.01),
        ),
    ]


def draw(weights: pd.DataFrame, moves: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(
            left, weights, title="Learned weight; the truth is 1", xscale="log", ylim=(0, 1.1)
        )
        plots.lines(
            right, moves, title="Length of a step on an even slope", xscale="log", yscale="log"
        )
    return figure


EXPERIMENT = Experiment(
    title="AdaGrad: rare features, and a stall",
    idea="AdaGrad divides each weight's step by the root of all its squared gradients so far. A "
    "feature that seldom appears has a small sum, and so takes a large step when it does. But the "
    "sum only grows: on an even slope the steps shrink as 1/√t, however far there is to go.",
    equations=[
        r"G_t = \sum_{s \leq t}\, g_s^2 \qquad p \leftarrow p - \dfrac{\eta\,g_t}{\sqrt{G_t} + "
        r"\epsilon}",
    ],
    caption="Left: a linear model after a few epochs, with each rule at its best of five rates.",
    tables={
        "weights": "The mean learned weight.",
        "some": "The length of a step, at a rate of 0.1.",
    },
    exercise='How many epochs does plain descent need for the rarest features? Add "adam".',
    measure=measure,
    judge=judge,
    draw=draw,
)
