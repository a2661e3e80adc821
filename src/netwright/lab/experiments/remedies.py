"""Starting weights and ReLU against the vanishing gradient."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    explain,
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def measure(seed: int = 0, lag: int = 40, drive: float = 0.3, size: int = 64) -> Results:
    rng = np.random.default_rng(seed)

    def norms(activation: str, init: Any, scale: float = 1) -> Floats:
        [layer] = nn.RNNCell.random(8, size, rng=rng, recurrent_init=init).layers
        weight = np.c_[scale * layer.weight[:, :size], layer.weight[:, size:]]
        cell = nn.RNNCell((nn.Dense(weight, layer.bias),), activation)
        return explain.gradient_by_lag(cell, rng.normal(0, drive, (2 * lag, 8))).norms[: lag + 1]

    cells: dict[str, tuple[Any, ...]] = {
        "tanh, small random": ("tanh", "glorot", 0.5),
        "tanh, orthogonal": ("tanh", "orthogonal"),
        "tanh, identity": ("tanh", "identity"),
        "ReLU, identity": ("relu", "identity"),
    }
    medians = {name: np.median([norms(*cell) for _ in range(5)], 0) for name, cell in cells.items()}
    gradients = pd.DataFrame(medians).rename_axis("lag")
    return {"gradients": gradients, "some": gradients.loc[[1, lag // 4, lag // 2, lag]]}


def judge(gradients: pd.DataFrame) -> list[Claim]:
    left = gradients.iloc[-1]
    return [
        Claim(
            "Orthogonal starting weights keep a gradient that small random ones lose.",
            Check(
                "Gradient at the longest lag, small random",
                left["tanh, small random"],
                at_most=1e-6,
            ),
            Check("The same, orthogonal", left["tanh, orthogonal"], at_least=1e-3),
        ),
        Claim(
            "With the identity, ReLU passes it on whole, where tanh's slopes wear it down.",
            Check("Gradient at the longest lag, ReLU", left["ReLU, identity"], 0.99, 1.01),
            Check("The same, tanh", left["tanh, identity"], at_most=0.75),
        ),
    ]


def draw(gradients: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(left, gradients, title="Gradient by lag", yscale="log")
        plots.lines(right, gradients, title="The same, on a linear scale")
        right.get_legend().remove()
    return figure


EXPERIMENT = Experiment(
    title="ReLU and good starting weights keep the gradient",
    idea="A step back in time multiplies the gradient by a matrix and by slopes, so there are two "
    "things to mend. An orthogonal matrix, such as the identity, changes no vector's length. And "
    "ReLU's slope is exactly 1 for as long as a unit stays on. These cells are untrained: the "
    "remedies give learning a start, and no promise that it keeps them.",
    equations=[
        r"\dfrac{\partial h_t}{\partial h_{t-1}} = \mathrm{diag}(f\,')\,W \qquad "
        r"W^\mathsf{T} W = I \;\Rightarrow\; \Vert W v \Vert = \Vert v \Vert"
    ],
    caption="The gradient in the direction that keeps most of it: the median of five cells on "
    "random inputs.",
    tables={"some": "The norm of the gradient."},
    exercise="Try ReLU with orthogonal weights, and a stronger drive. Why does ReLU need the "
    "identity?",
    measure=measure,
    judge=judge,
    draw=draw,
)
