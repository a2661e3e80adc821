"""The six update rules on a ravine, and their first steps by hand."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    optim,
)
from netwright.explain.drawing import RED, panels
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    descend,
)

CURVATURE = np.array([1, 100])

RATES = {
    "sgd": 0.018,
    "momentum": 0.006,
    "nesterov": 0.006,
    "adagrad": 0.5,
    "rmsprop": 0.05,
    "adam": 0.1,
}


def by_hand(rule: str, lr: float, p: float = 1, n_steps: int = 2) -> Iterator[dict[str, Any]]:
    """The first steps across the ravine, where the gradient is 100 p, in plain arithmetic."""
    m = v = 0.0
    for t in range(1, n_steps + 1):
        g = 100 * (p - 0.9 * v if rule == "nesterov" else p)
        if rule == "sgd":
            kept, move = "", lr * g
        elif rule in ("momentum", "nesterov"):
            move = v = 0.9 * v + lr * g
            kept = f"v = {v:.4g}"
        elif rule == "adam":
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            kept, move = (
                f"m = {m:.4g}, v = {v:.4g}",
                lr * m / (1 - 0.9**t) / sqrt(v / (1 - 0.999**t)),
            )
        else:
            v = v + g**2 if rule == "adagrad" else 0.9 * v + 0.1 * g**2
            kept, move = f"G = {v:.5g}", lr * g / sqrt(v)
        p -= move
        yield {"rule": rule, "η": lr, "t": t, "g": g, "kept": kept, "move": -move, "y by hand": p}


def measure(seed: int = 0, n_steps: int = 100) -> Results:
    paths = {
        rule: descend(getattr(optim, rule)(lr), lambda p: CURVATURE * p, [-4, 1], n_steps)
        for rule, lr in RATES.items()
    }
    losses = pd.DataFrame({rule: path**2 @ CURVATURE / 2 for rule, path in paths.items()})
    steps = pd.DataFrame([step for rule, lr in RATES.items() for step in by_hand(rule, lr)])
    steps["y by netwright"] = [paths[step.rule][step.t, 1] for step in steps.itertuples()]
    return {
        "steps": steps.set_index("rule"),
        "last": losses.tail(10).mean().to_frame("loss"),
        "paths": paths,
    }


def judge(steps: pd.DataFrame, last: pd.DataFrame, paths: dict[str, Floats]) -> list[Claim]:
    gap = abs(steps["y by hand"] - steps["y by netwright"]).max()
    swings = {rule: abs(np.diff(path[:, 1])).sum() for rule, path in paths.items()}
    slants = {rule: abs(np.divide(*(path[1] - path[0]))) for rule, path in paths.items()}
    gain = last.loc["momentum", "loss"] / last.loc["sgd", "loss"]
    return [
        Claim("Each rule takes the steps worked by hand.", Check("Largest gap", gap, at_most=1e-4)),
        Claim(
            "Momentum gathers speed along the floor, where plain descent crawls.",
            Check("Its last loss over that of plain descent", gain, at_most=0.1),
        ),
        Claim(
            "Nesterov's look ahead damps the swings across the ravine.",
            Check(
                "Its travel across, over momentum's",
                swings["nesterov"] / swings["momentum"],
                at_most=0.5,
            ),
        ),
        Claim(
            "An adaptive rule's first step is as long along as across, whatever the slopes.",
            Check("First step along over across, sgd", slants["sgd"], at_most=0.1),
            *(
                Check(f"The same, {rule}", slants[rule], 0.99, 1.01)
                for rule in ("adagrad", "rmsprop", "adam")
            ),
        ),
    ]


def draw(paths: dict[str, Floats]) -> Figure:
    grid = np.stack(np.meshgrid(np.linspace(-4.4, 1.4, 60), np.linspace(-1.2, 1.2, 60)))
    heights = np.tensordot(CURVATURE, grid**2, 1) / 2
    with panels(3, 2, inches=(3, 2), sharex=True, sharey=True) as (figure, axes_grid):
        for axes, (rule, path) in zip(axes_grid.flat, paths.items(), strict=True):
            axes.contour(
                *grid, heights, [0.5, 2, 6, 15, 30, 55], colors="lightgrey", linewidths=0.7
            )
            axes.plot(*path.T, ".-", markersize=3, linewidth=0.7)
            axes.plot(0, 0, "*", color=RED)
            axes.set(title=rule, xlabel="x", ylabel="y")
            axes.label_outer()
    return figure


EXPERIMENT = Experiment(
    title="Six optimisers on a ravine",
    idea="This loss is 100 times as curved across as along. A rate η that is safe across is far "
    "too small along, and each rule after plain descent (sgd) is a way around that. The gradient "
    "g is taken at the point p, or for Nesterov at p - 0.9 v. Adam's hats divide m and v by 1 - "
    "0.9ᵗ and 1 - 0.999ᵗ, since both start at 0.",
    equations=[
        r"L(x, y) = (x^2 + 100\,y^2)\,/\,2 \qquad \mathrm{sgd:}\;\; p \leftarrow p - \eta\,g",
        r"\mathrm{momentum,\ Nesterov:}\;\; v \leftarrow 0.9\,v + \eta\,g, \quad p \leftarrow p - "
        r"v",
        r"\mathrm{AdaGrad:}\;\; G \leftarrow G + g^2, \quad p \leftarrow p - "
        r"\eta\,g\,/\,(\sqrt{G} + \epsilon)",
        r"\mathrm{RMSProp:}\;\; G \leftarrow 0.9\,G + 0.1\,g^2, \quad p \leftarrow p - "
        r"\eta\,g\,/\,(\sqrt{G} + \epsilon)",
        r"\mathrm{Adam:}\;\; m \leftarrow 0.9\,m + 0.1\,g, \quad v \leftarrow 0.999\,v + "
        r"0.001\,g^2, \quad p \leftarrow p - \eta\,\hat{m}\,/\,(\sqrt{\hat{v}} + \epsilon)",
    ],
    caption="Each rule's steps from (-4, 1). The star is the minimum.",
    tables={
        "steps": "The first two steps in y, from y = 1, where g = 100 y.",
        "last": "The mean loss over the last ten steps.",
    },
    exercise="Raise the rate of sgd past 0.02, which is 2 over the curvature across.",
    measure=measure,
    judge=judge,
    draw=draw,
)
