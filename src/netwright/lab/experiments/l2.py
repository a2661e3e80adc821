"""L2 as ridge regression, weight decay and a Gaussian prior."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.drawing import panels
from netwright.lab import datasets
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
    linear_model,
    ridge,
    weights_of,
)


def measure(seed: int = 0, l2: float = 0.2, noise: float = 1) -> Results:
    X, y, _, _ = datasets.linear(seed, 60, 8, noise=noise)

    def fitted(**options: Any) -> Floats:
        return weights_of(linear_model(8, max_epochs=400, **options).fit(X, y))

    prior = 2 * noise**2 / (len(X) * l2)  # the variance of each weight, before any data is seen
    covariance_of_y = prior * X @ X.T + noise**2 * np.eye(len(X))
    weights = {
        "no penalty": ridge(X, y, 0),
        "L2": fitted(l2=l2),
        "ridge": ridge(X, y, l2),
        "decay": fitted(weight_decay=l2),
        "posterior mean": prior * X.T @ np.linalg.solve(covariance_of_y, y),
        "L2, Adam": fitted(l2=l2, optimizer="adam", learning_rate=0.03),
        "decay, Adam": fitted(weight_decay=l2, optimizer="adam", learning_rate=0.03),
    }
    return {"weights": pd.DataFrame(weights).rename_axis("weight")}


def judge(weights: pd.DataFrame) -> list[Claim]:
    def same(one: str, other: str) -> Check:
        return Check(
            "Relative gap between the weights",
            distance(weights[one], weights[other]),
            at_most=0.001,
        )

    shrinkage = np.linalg.norm(weights["L2"]) / np.linalg.norm(weights["no penalty"])
    parting = distance(weights["decay, Adam"], weights["L2, Adam"])
    return [
        Claim(
            "On a linear model, L2 is ridge regression, and shrinks the weights.",
            same("L2", "ridge"),
            Check("Their length, over that with no penalty", shrinkage, at_most=0.9),
        ),
        Claim(
            "It gives the likeliest weights under a Gaussian prior.", same("L2", "posterior mean")
        ),
        Claim("Under plain descent, it is weight decay.", same("L2", "decay")),
        Claim(
            "Under Adam, which rescales the penalty's gradient, it is not.",
            Check("Relative gap between the weights", parting, at_least=0.05),
        ),
    ]


def draw(weights: pd.DataFrame) -> Figure:
    with panels(inches=(8, 3.2)) as (figure, axes):
        axes.bar(weights.index, weights["no penalty"], color="gainsboro", label="no penalty")
        for place, name in enumerate(["L2", "ridge", "decay", "posterior mean"]):
            axes.bar(weights.index + 0.18 * (place - 1.5), weights[name], 0.16, label=name)
        axes.set(xlabel="weight")
        figure.legend(loc="outside right center")
    return figure


EXPERIMENT = Experiment(
    title="L2 is ridge regression, weight decay and a Gaussian prior",
    idea="One idea has four names. Add the squared weights to the loss and descend; or solve for "
    "the minimum by algebra; or shrink the weights a little at every step; or believe beforehand "
    "that they are small, and apply Bayes' rule to n rows with noise of size σ. Each is worked "
    "separately here.",
    equations=[
        r"\mathrm{L2:}\;\; \dfrac{1}{n}\,\Vert X w - y \Vert^2 + \dfrac{\lambda}{2}\,\Vert w "
        r"\Vert^2 \qquad \mathrm{ridge:}\;\; w = \left( X^\mathsf{T} X + \dfrac{n \lambda}{2}\,I "
        r"\right)^{-1} X^\mathsf{T} y",
        r"\mathrm{decay:}\;\; w \leftarrow (1 - \eta \lambda)\,w - \eta\,g \qquad "
        r"\mathrm{prior:}\;\; w \sim \mathcal{N}\left( 0,\; \dfrac{2 \sigma^2}{n \lambda}\,I "
        r"\right)",
    ],
    caption="The columns vary less from left to right, so the data says less about their weights.",
    tables={"weights": "The weights, found in each way."},
    exercise="Raise l2. Which weights give way first?",
    measure=measure,
    judge=judge,
    draw=draw,
)
