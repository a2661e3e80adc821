"""Bias and variance against capacity."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPRegressor,
    explain,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)


def measure(
    seed: int = 0, widths: Sequence[int] = (1, 2, 6, 16, 48), n_fits: int = 6, n_epochs: int = 150
) -> Results:
    def truth(X: Floats) -> Floats:
        return abs(X[:, 0]) + abs(X[:, 1])  # the other columns are distractions

    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (800, 6))
    y = truth(X) + rng.normal(0, 0.6, len(X))
    model = MLPRegressor(preset="plain", learning_rate=0.03, schedule="cosine", max_epochs=n_epochs)
    parts = explain.bias_variance(
        model,
        X,
        y,
        param_name="hidden_layer_sizes",
        param_range=widths,
        true_function=truth,
        n_fits=n_fits,
        holdout=0.6,
        random_state=seed,
    ).table
    return {"parts": parts[["error", "bias2", "variance", "noise"]].rename_axis("hidden units")}


def judge(parts: pd.DataFrame) -> list[Claim]:
    over_middle = parts / parts.iloc[len(parts) // 2]
    sums = parts[["bias2", "variance", "noise"]].sum(axis=1)
    ends_over_best = parts["error"].iloc[[0, -1]].min() / parts["error"].min()
    return [
        Claim(
            "The error is the sum of its three parts.",
            Check(
                "Relative gap, which a finite test set leaves",
                distance(sums, parts["error"]),
                at_most=0.15,
            ),
        ),
        Claim(
            "Too little capacity shows as bias, and too much as variance.",
            Check(
                "The narrowest network's bias², over the middle one's",
                over_middle["bias2"].iloc[0],
                at_least=2,
            ),
            Check(
                "The widest one's variance, over the middle one's",
                over_middle["variance"].iloc[-1],
                at_least=1.5,
            ),
        ),
        Claim(
            "So the least error lies in between.",
            Check("The error of the better end, over the least", ends_over_best, at_least=1.1),
        ),
    ]


def draw(parts: pd.DataFrame) -> Figure:
    with panels(inches=(6, 3.4)) as (figure, axes):
        plots.lines(
            axes, parts.rename(columns={"bias2": "bias²"}), xscale="log", ylabel="squared error"
        )
    return figure


EXPERIMENT = Experiment(
    title="Bias and variance against capacity",
    idea="Train the same network on many samples of the data. Bias is how far the mean of their "
    "predictions lies from the truth f, and variance is how far they lie from that mean. Noise is "
    "what even f gets wrong. It can be told from bias here only because the data is generated, so "
    "that f is known. The refits here are bootstrap samples of one data set, so the luck of that "
    "set counts as bias.",
    equations=[
        r"\mathbb{E}\,(\hat{y} - y)^2 = (\mathbb{E}\,\hat{y} - f)^2"
        r"+ \mathbb{E}\,(\hat{y} - \mathbb{E}\,\hat{y})^2 + \mathbb{E}\,(y - f)^2"
    ],
    caption="One hidden layer with no regulariser, refitted on bootstrap samples and tested on "
    "held-out rows.",
    tables={"parts": "The error on held-out rows, and its parts."},
    exercise='Vary "l2" at the largest width. Then try 1,000 units: with far more weights than '
    "rows, does the variance go on rising?",
    measure=measure,
    judge=judge,
    draw=draw,
)
