"""Noise on the inputs acts like L2."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.drawing import COLOURS, panels
from netwright.lab import datasets
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import Floats, linear_model, ridge, ridge_gaps, weights_of


def measure(seed: int = 0, sizes: Sequence[float] = (0.1, 0.3, 0.6)) -> Results:
    X, y, _, _ = datasets.linear(seed, 400, 8)
    model = linear_model(
        8, batch_size=32, learning_rate=0.03, schedule="cosine", max_epochs=300, random_state=seed
    )

    rows, weights = {}, {}
    for size in sizes:
        w, l2 = weights_of(model.set_params(input_noise=size).fit(X, y)), 2 * size**2
        weights[size] = (ridge(X, y, l2), w)
        rows[size] = ridge_gaps(w, X, y, l2)
    return {"gaps": pd.DataFrame(rows).T.rename_axis("noise s"), "weights": weights}


def judge(gaps: pd.DataFrame) -> list[Claim]:
    return [
        Claim(
            "Noise of size s on the inputs gives the weights of an L2 penalty of 2s².",
            Check(
                "Largest relative gap from those weights", gaps["gap from ridge"].max(), at_most=0.1
            ),
            Check(
                "Gap from no penalty, under the most noise",
                gaps["gap from no penalty"].iloc[-1],
                at_least=0.25,
            ),
        )
    ]


def draw(weights: dict[float, tuple[Floats, Floats]]) -> Figure:
    with panels(inches=(7, 3.2)) as (figure, axes):
        axes.axhline(0, color="lightgrey")
        for (size, (by_ridge, by_noise)), colour in zip(weights.items(), COLOURS, strict=False):
            axes.plot(by_ridge, color=colour, linewidth=1, label=f"ridge, λ = {2 * size**2:g}")
            axes.plot(by_noise, "o", color=colour, label=f"noise, s = {size:g}")
        axes.set(xlabel="weight")
        figure.legend(loc="outside right center")
    return figure


EXPERIMENT = Experiment(
    title="Noise on the inputs acts like L2",
    idea="Fresh Gaussian noise is added to the inputs at every step. A large weight passes more "
    "of it on to the output, and pays for that in error. For a linear model the price is, on "
    "average, exactly an L2 penalty; for a network it is nearly a penalty on its slopes, if the "
    "noise is small.",
    equations=[
        r"\mathbb{E}\,(w \cdot (x + \epsilon) - y)^2 = (w \cdot x - y)^2 + s^2\,\Vert w \Vert^2"
        r"\qquad \epsilon \sim \mathcal{N}(0,\, s^2 I)"
    ],
    caption="The dots were trained with noise and no penalty. The lines are ridge regression, by "
    "algebra.",
    tables={"gaps": "The relative gap from two sets of weights found by algebra."},
    exercise="Use weight_noise in place of input_noise. Why does that shrink nothing in a linear "
    "model?",
    measure=measure,
    judge=judge,
    draw=draw,
)
