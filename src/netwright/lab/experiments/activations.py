"""Activation functions and their slopes."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    distance,
)


def measure(
    seed: int = 0, names: Sequence[str] = ("step", "sigmoid", "tanh", "relu", "silu")
) -> Results:
    x = pd.Index(np.arange(-600, 601) / 100, name="x")
    values, slopes = pd.DataFrame(index=x), pd.DataFrame(index=x)
    for name in names:
        with_slope = jax.jit(jax.vmap(jax.value_and_grad(nn.ACTIVATIONS[name])))
        values[name], slopes[name] = map(np.asarray, with_slope(x.to_numpy()))

    scores = np.random.default_rng(seed).normal(0, 2, 4)
    softmax = nn.ACTIVATIONS["softmax"]
    shares = pd.DataFrame(
        {
            "x": scores,
            "softmax(x)": softmax(jnp.array(scores)),
            "softmax(x + 10)": softmax(jnp.array(scores + 10)),
        }
    )
    return {
        "values": values,
        "slopes": slopes,
        "some": slopes.loc[[-5, -1, 0, 1, 5]],
        "shares": shares,
    }


def judge(values: pd.DataFrame, slopes: pd.DataFrame, shares: pd.DataFrame) -> list[Claim]:
    s, t = values["sigmoid"], values["tanh"]
    by_formula = {"sigmoid": s * (1 - s), "tanh": 1 - t**2, "relu": 1.0 * (values.index > 0)}
    gap = max(abs(slopes[name] - slope).max() for name, slope in by_formula.items())
    shift = distance(shares["softmax(x + 10)"], shares["softmax(x)"])
    return [
        Claim("The slopes are those of the formulas.", Check("Largest gap", gap, at_most=1e-5)),
        Claim(
            "A step passes on no gradient, and a sigmoid at most a quarter.",
            Check("The step's largest slope", slopes["step"].max(), 0, 0),
            Check("The sigmoid's", slopes["sigmoid"].max(), 0.249, 0.251),
        ),
        Claim(
            "Sigmoid and tanh saturate far from 0, and ReLU does not where it is on.",
            Check("The sigmoid's slope at 5", slopes.loc[5, "sigmoid"], at_most=0.01),
            Check("That of tanh", slopes.loc[5, "tanh"], at_most=0.01),
            Check("That of ReLU", slopes.loc[5, "relu"], 1, 1),
        ),
        Claim(
            "Softmax turns scores into shares, and sees only their differences.",
            Check("The sum of its outputs", shares["softmax(x)"].sum(), 0.999, 1.001),
            Check("Their relative change when 10 is added to each score", shift, at_most=1e-5),
        ),
    ]


def draw(values: pd.DataFrame, slopes: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(left, values, title="Activations", ylim=(-1.2, 2.2))
        plots.lines(right, slopes, title="Their slopes")
    return figure


EXPERIMENT = Experiment(
    title="Activations and their slopes",
    idea="On its way back through a layer, the gradient is multiplied by each unit's slope. So "
    "the slope, more than the shape, decides whether the layers below can learn. Here it is taken "
    "by automatic differentiation.",
    equations=[
        r"\sigma(x) = \dfrac{1}{1 + e^{-x}} \qquad \mathrm{relu}(x) = \max(0, x) \qquad "
        r"\mathrm{softmax}(x)_i = \dfrac{e^{x_i}}{\sum_j\, e^{x_j}}",
        r"\sigma' = \sigma\,(1 - \sigma) \qquad \tanh' = 1 - \tanh^2 \qquad "
        r"\mathrm{relu}' = 1 \;\;\mathrm{if}\;\; x > 0, \;\;\mathrm{else}\;\; 0",
    ],
    caption="SiLU, x times its sigmoid, is a smooth relative of ReLU.",
    tables={"some": "Slopes at a few points.", "shares": "Softmax of four scores."},
    exercise='Add "gelu" and "identity". What is left of a gradient after ten sigmoids, at best?',
    measure=measure,
    judge=judge,
    draw=draw,
)
