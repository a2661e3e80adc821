"""Boosting lowers bias."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    Boosting,
    MLPClassifier,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def disc(rng: np.random.Generator, n: int) -> tuple[Floats, Any]:
    X = rng.uniform(-2, 2, (n, 2))
    return X, (np.hypot(*X.T) < 1.6).astype(int)


def measure(seed: int = 0, rounds: Sequence[int] = (1, 5, 25), n_samples: int = 5) -> Results:
    rng = np.random.default_rng(seed)
    samples, (X, y) = [disc(rng, 500) for _ in range(n_samples)], disc(rng, 1000)
    weak = MLPClassifier(
        preset="plain", hidden_layer_sizes=2, activation="tanh", learning_rate=0.1, max_epochs=10
    )
    models = {n: Boosting(weak, n_estimators=n, random_state=seed) for n in rounds}

    rows = {}
    for n, model in models.items():
        answers = np.array([model.fit(*sample).predict(X) for sample in samples])
        usual = answers.mean(0) > 0.5  # the answer that most training sets lead to
        rows[n] = {
            "test error": np.mean(answers != y),
            "bias": np.mean(usual != y),
            "variance": np.mean(answers != usual),
        }
    return {"errors": pd.DataFrame(rows).T.rename_axis("rounds"), "models": models, "test": (X, y)}


def judge(errors: pd.DataFrame) -> list[Claim]:
    left = errors.iloc[-1] / errors.iloc[0]
    return [
        Claim(
            "Boosting lowers the bias of a weak model, and its error with it.",
            Check("Bias after the most rounds, over one member's", left["bias"], at_most=0.6),
            Check("The same for the test error", left["test error"], at_most=0.6),
        )
    ]


def draw(models: dict[int, Boosting], test: tuple[Floats, Any]) -> Figure:
    with panels(len(models), inches=plots.SQUARE) as (figure, row):
        for axes, (n, model) in zip(row, models.items(), strict=True):
            plots.regions(axes, model.predict, *test, "one member" if n == 1 else f"{n} rounds")
    return figure


EXPERIMENT = Experiment(
    title="Boosting lowers bias",
    idea="Two hidden units cannot enclose a disc, however much data they get: that is bias. "
    "Boosting trains such members one after another. Each gets a say α from its weighted error e, "
    "and the rows that it got wrong weigh more for the next. For classes, bias is how often the "
    "usual answer, over several training sets, is wrong; variance is how often an answer is not "
    "the usual one.",
    equations=[
        r"\alpha = \log \dfrac{1 - e}{e} \qquad w_i \leftarrow w_i\,\exp(\alpha) \;\;\mathrm{if\ "
        r"row}\ i\ \mathrm{is\ wrong}",
    ],
    caption="Test points, on the colour that is predicted after the last training set.",
    tables={"errors": "Shares of the test points."},
    exercise="Put Bagging in its place. Then flip a tenth of the labels: which suffers more?",
    measure=measure,
    judge=judge,
    draw=draw,
)
