"""Deep against shallow, at an equal number of parameters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPClassifier,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    parameters,
)


def spiral(rng: np.random.Generator, n: int, turns: float) -> tuple[Floats, Any]:
    y, radius = rng.integers(2, size=n), np.sqrt(rng.uniform(0.01, 1, n))
    angle = 2 * np.pi * turns * radius + np.pi * y + rng.normal(0, 0.25, n)
    return 3 * radius[:, None] * np.c_[np.cos(angle), np.sin(angle)], y


def measure(seed: int = 0, turns: float = 3, n_epochs: int = 100) -> Results:
    rng = np.random.default_rng(seed)
    (X, y), test = spiral(rng, 1500, turns), spiral(rng, 1000, turns)
    models, rows = {}, {}
    for name, layers in {"1 layer of 476": [476], "4 layers of 24": [24] * 4}.items():
        tried = [
            MLPClassifier(
                preset="plain",
                hidden_layer_sizes=layers,
                learning_rate=rate,
                schedule="cosine",
                max_epochs=n_epochs,
                random_state=seed,
            ).fit(X, y)
            for rate in (0.003, 0.01, 0.03)  # each shape gets the rate that suits it
        ]
        best = models[name] = max(tried, key=lambda model: model.score(X, y))
        size = len(parameters(best.network_))
        rows[name] = {
            "parameters": size,
            "rate": best.learning_rate,
            "test accuracy": best.score(*test),
        }
    return {"scores": pd.DataFrame.from_dict(rows, "index"), "models": models, "test": test}


def judge(scores: pd.DataFrame) -> list[Claim]:
    shallow, deep = scores.to_dict("records")
    ratio, gain = (
        deep["parameters"] / shallow["parameters"],
        deep["test accuracy"] - shallow["test accuracy"],
    )
    return [
        Claim(
            "At equal size and equal training, the deep network learns the spiral better.",
            Check("Its parameters over the shallow one's", ratio, 0.98, 1.02),
            Check("Its lead in test accuracy", gain, at_least=0.05),
        )
    ]


def draw(models: dict[str, MLPClassifier], test: tuple[Floats, Any]) -> Figure:
    losses = pd.DataFrame({name: model.history_["train_loss"] for name, model in models.items()})
    with panels(3, inches=plots.SQUARE) as (figure, (*maps, last)):
        for axes, (name, model) in zip(maps, models.items(), strict=True):
            plots.regions(axes, model.predict, *test, name)
        plots.lines(last, losses, title="Training loss")
    return figure


EXPERIMENT = Experiment(
    title="Deep against shallow, at equal size",
    idea="One hidden layer can come close to any continuous function, if it is wide enough. But "
    "each of its ReLU units adds only one straight crease, while a later layer creases what "
    "earlier ones have already folded. Two networks of one size learn two interlocking spirals. "
    "Depth does not pay on every task; it does where a shape repeats.",
    equations=[r"h_l = \max(0,\; W_l\,h_{l-1} + b_l), \quad h_0 = x"],
    caption="Test points, on the colour that each network predicts.",
    tables={"scores": "Each shape at the best of three rates, chosen on the training points."},
    exercise="Try one turn. Then see how many epochs the shallow network needs for three.",
    measure=measure,
    judge=judge,
    draw=draw,
)
