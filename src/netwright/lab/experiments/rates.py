"""A learning rate that is too small, and one that is too large."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    DivergenceError,
    MLPClassifier,
    optim,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    descend,
    distance,
)


def measure(
    seed: int = 0, rates: Sequence[float] = (0.0001, 0.001, 0.01, 0.1, 1, 10, 100)
) -> Results:
    bowl = pd.DataFrame(
        {lr: descend(optim.sgd(lr), lambda p: 2 * p, 4, 8) for lr in (0.01, 0.1, 0.8, 1.05)}
    )

    X, y, _, _ = datasets.digits(seed)
    losses = pd.DataFrame({"loss": np.inf}, pd.Index(rates, name="learning rate"))
    for rate in rates:
        model = MLPClassifier(
            preset="plain",
            hidden_layer_sizes=32,
            optimizer="sgd",
            learning_rate=rate,
            max_epochs=10,
            random_state=seed,
        )
        with suppress(DivergenceError):
            losses.loc[rate] = model.fit(X, y).history_["train_loss"].iloc[-1]
    return {"bowl": bowl.rename_axis(index="step", columns="rate"), "losses": losses}


def judge(bowl: pd.DataFrame, losses: pd.DataFrame) -> list[Claim]:
    left, over_best = abs(bowl.iloc[-1] / bowl.iloc[0]), losses["loss"] / losses["loss"].min()
    return [
        Claim(
            "On the bowl, a rate of 0.1 takes p from 4 to 3.2, and then to 2.56.",
            Check("Relative gap", distance(bowl.loc[1:2, 0.1], [3.2, 2.56]), at_most=1e-6),
        ),
        Claim(
            "A rate too small crawls.",
            Check("Share of the way that is left on the bowl, at 0.01", left[0.01], 0.8, 1),
            Check(
                "The network's loss at the least rate, over the best", over_best.iloc[0], at_least=5
            ),
        ),
        Claim(
            "A rate too large overshoots by more at every step.",
            Check("Last distance over first on the bowl, at 1.05", left[1.05], at_least=2),
            Check(
                "The network's loss at the largest rate, over the best",
                over_best.iloc[-1],
                at_least=5,
            ),
        ),
    ]


def draw(bowl: pd.DataFrame, losses: pd.DataFrame) -> Figure:
    p = np.linspace(-9, 9)
    with panels(2) as (figure, (left, right)):
        left.plot(p, p**2, color="lightgrey")
        for rate, path in bowl.items():
            left.plot(path, path**2, ".-", linewidth=0.8, label=f"η = {rate}")
        left.set(title="Eight steps on the bowl", xlabel="p", ylabel="L", ylim=(-3, 115))
        left.legend(ncols=2, loc="upper center")
        plots.lines(
            right, losses, title="A network's loss after ten epochs", xscale="log", yscale="log"
        )
    return figure


EXPERIMENT = Experiment(
    title="A rate too small, and a rate too large",
    idea="On the bowl L = p², each step multiplies p by 1 - 2η. That shrinks p only for rates "
    "below 1, and hardly at all for rates near 0. A network that learns handwritten digits has no "
    "such formula, but the same two ways to fail.",
    equations=[r"p \leftarrow p - \eta\,\dfrac{dL}{dp} = (1 - 2\eta)\,p"],
    caption="Every path starts at p = 4. A network that diverged has no point.",
    tables={
        "bowl": "p after each step, at four rates.",
        "losses": "The network's training loss; inf if it diverged.",
    },
    exercise="Which rate reaches the bottom of the bowl in one step? Where is the best rate for "
    '"adam"?',
    measure=measure,
    judge=judge,
    draw=draw,
)
