"""The batch size, and the noise in a gradient."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    linear_model,
    power,
    ridge,
)


def measure(seed: int = 0, sizes: Sequence[int] = (1, 16, 512), n_epochs: int = 150) -> Results:
    X, y, _, _ = datasets.linear(seed, 512, 4)
    least = np.mean((X @ ridge(X, y, 0) - y) ** 2)
    excess = pd.DataFrame()
    for size in sizes:
        model = linear_model(
            4, learning_rate=0.03, batch_size=size, max_epochs=n_epochs, random_state=seed
        )
        excess[size] = model.fit(X, y, X_val=X, y_val=y).history_["validation_loss"] - least

    # Each row's gradient at w = 0, and the means of 2,000 random batches of them.
    rng, gradients = np.random.default_rng(seed), -2 * y[:, None] * X
    noise = pd.DataFrame(columns=["measured", "one row's / B"], dtype=float).rename_axis(
        "batch size B"
    )
    for size in (1, 4, 16, 64, 256):
        means = gradients[rng.integers(len(X), size=(2000, size))].mean(1)
        noise.loc[size] = [means.var(0).sum(), gradients.var(0).sum() / size]

    ends = pd.DataFrame(
        {"after one epoch": excess.iloc[0], "in the last 20": excess.tail(20).mean()}
    )
    return {
        "noise": noise,
        "ends": ends.rename_axis("batch size"),
        "excess": excess.rename_axis(columns="batch size"),
    }


def judge(noise: pd.DataFrame, ends: pd.DataFrame) -> list[Claim]:
    slope = power(noise["measured"])
    single, mini, full = ends.to_dict("records")
    lead, floor = (
        mini["after one epoch"] / full["after one epoch"],
        single["in the last 20"] / mini["in the last 20"],
    )
    return [
        Claim(
            "The variance of a batch's gradient falls as 1/B.",
            Check("Slope of log variance against log B", slope, -1.05, -0.95),
        ),
        Claim(
            "Mini-batches get further in an epoch than the full batch, since they take more steps.",
            Check("Their excess loss after one epoch, over the full batch's", lead, at_most=0.7),
        ),
        Claim(
            "At a fixed rate, the noise of small batches keeps the loss from settling.",
            Check(
                "Last excess loss with single rows, over that with mini-batches", floor, at_least=5
            ),
        ),
    ]


def draw(noise: pd.DataFrame, excess: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(left, noise, title="Variance of the gradient", xscale="log", yscale="log")
        plots.lines(
            right, excess, title="Loss above the least possible", yscale="log", ylim=(1e-7, 1)
        )
        right.legend(title="batch size", ncols=3, loc="lower center")
    return figure


EXPERIMENT = Experiment(
    title="Batch size and noise",
    idea="The gradient of B rows drawn at random is that of all rows, plus noise. Small batches "
    "buy many cheap steps, and pay for them near the minimum, where the noise is all that is "
    "left. A linear model is trained on single rows, on mini-batches, and on all 512 rows at "
    "once.",
    equations=[
        r"g_B = \dfrac{1}{B} \sum_{i=1}^{B}\, g_i \qquad \mathrm{Var}(g_B) = "
        r"\dfrac{\mathrm{Var}(g_i)}{B}",
    ],
    caption="Right: the loss on all rows after each epoch, at one rate for all batch sizes.",
    tables={"noise": "Variance of the gradient.", "ends": "Loss above the least possible."},
    exercise='Add schedule="linear", which takes the rate down to 0. What becomes of the noise?',
    measure=measure,
    judge=judge,
    draw=draw,
)
