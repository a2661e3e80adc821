"""A nonlinear autoencoder against PCA, on curved data."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    PCA,
    Autoencoder,
)
from netwright.explain.drawing import GREY, RED, panels
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def measure(seed: int = 0, degrees: float = 220, n_epochs: int = 100) -> Results:
    rng = np.random.default_rng(seed)
    angle = np.radians(rng.uniform(0, degrees, 1000))
    train, test = np.split(
        np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.04, (1000, 2)), [700]
    )
    models: dict[str, Any] = {
        "PCA": PCA(1),
        "autoencoder": Autoencoder(
            1,
            preset="plain",
            hidden_layer_sizes=32,
            activation="tanh",
            code_activation="identity",
            learning_rate=0.01,
            schedule="cosine",
            max_epochs=n_epochs,
            random_state=seed,
        ),
    }
    rebuilt = {name: model.fit(train).reconstruct(test) for name, model in models.items()}
    errors = pd.Series({name: ((r - test) ** 2).sum(1).mean() for name, r in rebuilt.items()})
    return {"errors": errors.to_frame("squared error"), "rebuilt": rebuilt, "test": test}


def judge(errors: pd.DataFrame) -> list[Claim]:
    by_pca, by_network = errors["squared error"]
    return [
        Claim(
            "With a code of the same size, a nonlinear autoencoder beats PCA on curved data.",
            Check("Its error over PCA's", by_network / by_pca, at_most=0.25),
        )
    ]


def draw(rebuilt: dict[str, Floats], test: Floats) -> Figure:
    with panels(2, sharey=True) as (figure, row):
        for axes, (name, points) in zip(row, rebuilt.items(), strict=True):
            axes.plot(
                *np.stack([test, points])[:, :80].transpose(2, 0, 1),
                color="lightgrey",
                linewidth=0.7,
                zorder=0,
            )
            axes.scatter(*test.T, 6, GREY)
            axes.scatter(*points.T, 6, RED)
            axes.set(title=name, aspect="equal")
    return figure


EXPERIMENT = Experiment(
    title="A nonlinear autoencoder follows a curve",
    idea="Points near an arc need only one number each: how far along they lie. PCA can only "
    "measure along a straight line. With a layer of tanh units before the code and another after "
    "it, an autoencoder can measure along a curve.",
    equations=[r"h = f(x) \in \mathbb{R} \qquad r = g(h) \qquad L = \Vert x - r \Vert^2"],
    caption="New points in grey, and in orange what comes back from a code of one number.",
    tables={"errors": "The error of a reconstructed test point."},
    exercise="Close the arc to 360 degrees. Can one number describe a circle without a tear?",
    measure=measure,
    judge=judge,
    draw=draw,
)
