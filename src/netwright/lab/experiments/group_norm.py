"""Group norm on tiny batches, and its two limits."""

from collections.abc import Sequence

import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPClassifier,
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    distance,
)


def measure(seed: int = 0, sizes: Sequence[int] = (2, 4, 32), n_epochs: int = 8) -> Results:
    X, y, X_test, y_test = datasets.digits(seed)
    accuracy = pd.DataFrame(index=pd.Index(sizes, name="batch size"))
    for size in sizes:
        for norm in ("batch", "group"):
            model = MLPClassifier(
                preset="plain",
                hidden_layer_sizes=(32, 32, 32),
                learning_rate=0.003,
                schedule="cosine",
                batch_size=size,
                max_epochs=n_epochs,
                random_state=seed,
            )
            accuracy.loc[size, f"{norm} norm"] = (
                model.set_params(norm=norm).fit(X, y).score(X_test, y_test)
            )

    # Five examples with 20 positions of 6 channels, which differ in mean and in spread.
    rng = np.random.default_rng(seed)
    x = rng.normal(rng.normal(size=(5, 1, 6)), rng.uniform(0.5, 2, (5, 1, 6)), (5, 20, 6))
    gaps = pd.DataFrame(index=pd.Index([1, 2, 3, 6], name="groups"))
    grouped = [jax.jit(nn.GroupNorm.__call__)(nn.GroupNorm(6, n), x) for n in gaps.index]
    for name, axes in {"layer norm": (1, 2), "instance norm": (1,)}.items():
        by_formula = (x - x.mean(axes, keepdims=True)) / x.std(axes, keepdims=True)
        gaps[name] = [distance(found, by_formula) for found in grouped]
    return {"accuracy": accuracy, "gaps": gaps}


def judge(accuracy: pd.DataFrame, gaps: pd.DataFrame) -> list[Claim]:
    lost = accuracy.iloc[-1] - accuracy.iloc[0]
    return [
        Claim(
            "Batch norm fails on tiny batches, where group norm holds.",
            Check(
                "Accuracy lost from the largest batch to the least, batch norm",
                lost["batch norm"],
                at_least=0.15,
            ),
            Check("The same, group norm", lost["group norm"], at_most=0.03),
        ),
        Claim(
            "One group is layer norm, and one channel in each group is instance norm.",
            Check(
                "Relative gap from layer norm, with one group",
                gaps["layer norm"].iloc[0],
                at_most=1e-4,
            ),
            Check("From instance norm, with six", gaps["instance norm"].iloc[-1], at_most=1e-4),
        ),
    ]


def draw(accuracy: pd.DataFrame, gaps: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(left, accuracy, title="Test accuracy", xscale="log", ylim=(0, 1))
        plots.lines(right, gaps, title="Group norm's gap from the other two")
    return figure


EXPERIMENT = Experiment(
    title="Group norm holds where batch norm fails",
    idea="The mean and spread of two rows say next to nothing: normalised by them, any two values "
    "become +1 and -1. Group norm never looks at other rows. It cuts each example's channels into "
    "groups G, and normalises each group over its channels and positions, alike in training and "
    "in prediction.",
    equations=[
        r"y = \gamma\,\dfrac{x - \mu_G}{\sqrt{\sigma_G^2 + \epsilon}} + \beta \qquad "
        r"\mu_G = \underset{c \in G,\ \mathrm{positions}}{\mathrm{mean}}\; x"
    ],
    caption="Left: three hidden layers on digits. Right: the other two norms, worked from their "
    "formulas.",
    tables={
        "accuracy": "Test accuracy.",
        "gaps": "The relative gap between group norm and each of the others.",
    },
    exercise="At which batch size does batch norm catch up? Try other values of n_groups too.",
    measure=measure,
    judge=judge,
    draw=draw,
)
