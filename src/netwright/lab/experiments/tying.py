"""Tying a network to another that has learned a like task."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPClassifier,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
    parameters,
)


def measure(
    seed: int = 0,
    strengths: Sequence[float] = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10),
    n_rows: int = 20,
) -> Results:
    def slanted(X: Floats) -> Floats:
        images = X.reshape(-1, 8, 8).copy()
        images[:, :4] = np.roll(images[:, :4], 1, axis=2)
        return images.reshape(-1, 64)

    def new(**options: Any) -> MLPClassifier:
        return MLPClassifier(
            preset="plain",
            hidden_layer_sizes=32,
            learning_rate=0.01,
            schedule="cosine",
            random_state=seed,
            **options,
        )

    X, y, X_other, y_other = datasets.digits(seed, 1000)
    A = new(max_epochs=20).fit(X, y)
    few = np.concatenate([np.flatnonzero(y_other == digit)[: n_rows // 10] for digit in range(10)])
    test = np.delete(slanted(X_other), few, 0), np.delete(y_other, few)

    rows = {}
    for strength in strengths:
        B = new(tie_strength=strength, max_epochs=300).fit(
            slanted(X_other[few]), y_other[few], tie_to=A
        )
        rows[strength] = {
            "test accuracy": B.score(*test),
            "distance from A": distance(parameters(B.network_), parameters(A.network_)),
        }
    return {
        "scores": pd.DataFrame(rows).T.rename_axis("strength λ"),
        "of_A": A.score(*test),
        "examples": {"A": X[:6], "B": slanted(X[:6])},
    }


def judge(scores: pd.DataFrame, of_A: float) -> list[Claim]:
    tied, alone = scores.loc[0.001, "test accuracy"], scores.loc[0, "test accuracy"]
    distances = scores["distance from A"]
    return [
        Claim(
            "The stronger the tie, the nearer B stays to A.",
            Check(
                "Largest distance, over that at the strength before",
                (distances / distances.shift()).max(),
                at_most=1,
            ),
        ),
        Claim(
            "Loosely tied, at a strength of 0.001, B does better than either alone.",
            Check("Gain in accuracy over B untied", tied - alone, at_least=0.02),
            Check("Gain over A", tied - of_A, at_least=0.02),
        ),
    ]


def draw(scores: pd.DataFrame, of_A: float, examples: dict[str, Floats]) -> Figure:
    accuracy = scores[["test accuracy"]].set_axis(["B, tied"], axis=1)
    with panels(2) as (figure, (left, right)):
        plots.gallery(left, {f"task {task}": X.reshape(-1, 8, 8) for task, X in examples.items()})
        table = accuracy.drop(0).assign(**{"B alone": accuracy.loc[0].item(), "A alone": of_A})
        plots.lines(right, table, title="Test accuracy on task B", xscale="log")
    return figure


EXPERIMENT = Experiment(
    title="Tying borrows from a model of a like task",
    idea="Network A has learned upright digits from 1,000 examples. Network B must learn slanted "
    "ones from 20. Sharing would force their weights to be equal; tying only makes B pay for each "
    "difference, so that it departs from A where its few examples insist.",
    equations=[r"L_B + \lambda\,\Vert w_B - w_A \Vert^2"],
    caption="Task B's digits have their upper half moved by one pixel.",
    tables={
        "scores": "Network B at each strength. Distance is a share of the length of A's weights."
    },
    exercise="Give B 300 rows. Does the tie still help?",
    measure=measure,
    judge=judge,
    draw=draw,
)
