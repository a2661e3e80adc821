"""What a single layer can learn, and what needs two."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    MLPClassifier,
    Perceptron,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def measure(seed: int = 0, n_hidden: int = 8) -> Results:
    targets = {"AND": [0, 0, 0, 1], "XOR": [0, 1, 1, 0]}
    learners: dict[str, Callable[[], Any]] = {
        "perceptron": lambda: Perceptron(learning_rate=1),
        "delta rule": lambda: Perceptron(activation="sigmoid", learning_rate=1, max_epochs=300),
        "two layers": lambda: MLPClassifier(
            preset="plain",
            hidden_layer_sizes=n_hidden,
            activation="tanh",
            learning_rate=0.05,
            random_state=seed,
        ),
    }
    models = {
        (name, gate): new().fit(BITS, y)
        for name, new in learners.items()
        for gate, y in targets.items()
    }
    right = pd.Series(
        {key: (model.predict(BITS) == targets[key[1]]).sum() for key, model in models.items()}
    )
    updates = models["perceptron", "AND"].trace_.head(8).set_index("epoch")
    return {
        "right": right.unstack(sort=False),
        "updates": updates,
        "models": models,
        "targets": targets,
    }


def judge(right: pd.DataFrame) -> list[Claim]:
    def single_layers(gate: str, fewest: int, most: int) -> Iterator[Check]:
        for rule, n_right in right[gate].drop("two layers").items():
            yield Check(f"Inputs right out of four, {rule}", n_right, fewest, most)

    return [
        Claim("A single layer learns AND.", *single_layers("AND", 4, 4)),
        Claim("It never learns XOR.", *single_layers("XOR", 0, 3)),
        Claim("Two layers do.", Check("Inputs right", right.loc["two layers", "XOR"], 4, 4)),
    ]


def draw(models: dict[tuple[str, str], Any], targets: dict[str, list[int]]) -> Figure:
    mistakes = {gate: models["perceptron", gate].history_["mistakes"] for gate in targets}
    with panels(3, inches=plots.SQUARE) as (figure, (left, *others)):
        table = pd.DataFrame(mistakes).head(12)
        plots.lines(left, table, title="The perceptron's mistakes", yticks=range(5))
        for axes, key in zip(others, [("delta rule", "AND"), ("two layers", "XOR")], strict=True):
            title = f"{key[1]}: {key[0]}"
            plots.regions(axes, models[key].predict, BITS, np.array(targets[key[1]]), title)
    return figure


EXPERIMENT = Experiment(
    title="XOR defeats a perceptron, but not two layers",
    idea="A perceptron learns its weights: after each mistake it moves them towards the target t. "
    "The delta rule does the same for a smooth unit, down the slope of its squared error. Either "
    "way the boundary is one straight line, and no line has XOR's two ones on one side and its "
    "two zeros on the other. A hidden layer can bend it.",
    equations=[
        r"y = f(w \cdot x + b)",
        r"\mathrm{perceptron:}\;\; w \leftarrow w + \eta\,(t - y)\,x \qquad "
        r"\mathrm{delta:}\;\; w \leftarrow w + \eta\,(t - y)\,f\,'(w \cdot x + b)\,x",
    ],
    caption="Training stops after an epoch without a mistake. Orange is 1 and blue is 0.",
    tables={
        "right": "Inputs answered rightly after training, out of four.",
        "updates": "The perceptron's first steps on AND, with the weights after each.",
    },
    exercise="How few hidden units are enough, and does that hold for every seed?",
    measure=measure,
    judge=judge,
    draw=draw,
)
