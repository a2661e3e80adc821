"""Linear layers amount to one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPRegressor,
)
from netwright.explain.drawing import GREY, panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)


def measure(seed: int = 0, layers: Sequence[int] = (16, 16, 16)) -> Results:
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(-3, 3, 200))
    y = np.sin(2 * x) + x / 2 + rng.normal(0, 0.1, len(x))
    model = MLPRegressor(
        preset="plain",
        hidden_layer_sizes=layers,
        learning_rate=0.01,
        schedule="cosine",
        random_state=seed,
    )

    fits = pd.DataFrame(index=pd.Index(x, name="x"))
    for activation in ("tanh", "identity"):
        fits[activation] = (
            model.set_params(activation=activation).fit(x[:, None], y).predict(x[:, None])
        )
    one = model.network_.folded()
    fits["folded"] = one.weight[0, 0] * x + one.bias[0]
    fits["best line"] = np.polyval(np.polyfit(x, y, 1), x)
    errors = (fits.sub(y, axis=0) ** 2).mean().to_frame("squared error")
    return {"errors": errors, "fits": fits, "y": y}


def judge(errors: pd.DataFrame, fits: pd.DataFrame) -> list[Claim]:
    ratios = errors["squared error"] / errors.loc["best line", "squared error"]
    gap = distance(fits["folded"], fits["identity"])
    return [
        Claim(
            "Layers without an activation fold into one.",
            Check(
                "Relative gap between the network's outputs and the one layer's", gap, at_most=1e-5
            ),
        ),
        Claim(
            "So they do no better than a straight line, and the same layers with tanh do.",
            Check("Linear layers' error over the best line's", ratios["identity"], 0.999, 1.02),
            Check("The same with tanh", ratios["tanh"], at_most=0.2),
        ),
    ]


def draw(fits: pd.DataFrame, y: Floats) -> Figure:
    with panels(inches=(7, 3.2)) as (figure, axes):
        axes.scatter(fits.index, y, 6, GREY)
        axes.plot(fits["folded"].iloc[::12], "kx", label="folded into one layer")
        plots.lines(axes, fits[["tanh", "identity"]], ylabel="y")
    return figure


EXPERIMENT = Experiment(
    title="Linear layers fold into one",
    idea="Without an activation between them, two layers are one layer with other weights, and so "
    "are any number. Two networks of the same shape, one with tanh and one with nothing in its "
    "place, are fitted to a wave.",
    equations=[r"W_2\,(W_1 x + b_1) + b_2 = (W_2 W_1)\,x + (W_2 b_1 + b_2)"],
    caption="The data, both networks, and the single layer that the linear one multiplies out to.",
    tables={"errors": "Error on the training points."},
    exercise="Make the layers wider, or add more. Can the linear network gain anything?",
    measure=measure,
    judge=judge,
    draw=draw,
)
