"""Early stopping acts like L2."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.drawing import GREY, panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    linear_model,
    ridge,
    ridge_gaps,
    weights_of,
)


def measure(seed: int = 0, stops: Sequence[int] = (3, 10, 30, 100), rate: float = 0.1) -> Results:
    X, y, X_new, y_new = datasets.linear(seed, 40, 30, noise=1.5)
    model = linear_model(30, learning_rate=rate)

    rows, pairs = {}, []
    for n_steps in stops:
        w = weights_of(model.set_params(max_epochs=n_steps).fit(X, y))
        l2 = 1 / (rate * n_steps)
        pairs.append((ridge(X, y, l2), w))
        rows[n_steps] = ridge_gaps(w, X, y, l2)

    validation = {"X_val": X_new[:200], "y_val": y_new[:200]}
    history = model.set_params(max_epochs=1000).fit(X, y, **validation).history_
    errors = {"run to the end": np.mean((model.predict(X_new) - y_new)[200:] ** 2)}
    model.set_params(patience=10).fit(X, y, **validation)
    errors["stopped early"] = np.mean((model.predict(X_new) - y_new)[200:] ** 2)
    return {
        "gaps": pd.DataFrame(rows).T.rename_axis("steps"),
        "errors": pd.Series(errors).to_frame("test error"),
        "pairs": np.array(pairs),
        "losses": history[["train_loss", "validation_loss"]],
        "best_epoch": model.best_epoch_,
    }


def judge(gaps: pd.DataFrame, errors: pd.DataFrame) -> list[Claim]:
    at_the_end, stopped = errors["test error"]
    nearness = (gaps["gap from ridge"] / gaps["gap from no penalty"]).max()
    return [
        Claim(
            "Stopping after t steps gives nearly the weights of an L2 penalty of 1/(ηt).",
            Check(
                "Largest relative gap from those weights",
                gaps["gap from ridge"].max(),
                at_most=0.35,
            ),
            Check("At worst, that gap over the gap from no penalty", nearness, at_most=0.5),
        ),
        Claim(
            "Stopping where the validation loss is least lowers the test error.",
            Check("Test error, over that of a long run", stopped / at_the_end, at_most=0.9),
        ),
    ]


def draw(gaps: pd.DataFrame, pairs: Floats, losses: pd.DataFrame, best_epoch: int) -> Figure:
    with panels(2) as (figure, (left, right)):
        left.axvline(best_epoch, color=GREY, linestyle=":", label="epoch kept")
        plots.lines(left, losses, title="A long run overfits", xscale="log")
        for pair in pairs[::-1]:
            plots.agreement(
                right,
                *pair,
                title="Each weight",
                xlabel="with the matching penalty",
                ylabel="stopped early",
            )
        right.legend(right.collections, gaps.index[::-1], title="steps")
    return figure


EXPERIMENT = Experiment(
    title="Early stopping acts like L2",
    idea="From zero, descent first learns the directions in which the loss is most curved, where "
    "the curvature h is large, and comes to the flat ones last. L2 also spares the first and "
    "shrinks the second. So on a linear model, here with 30 weights for 40 rows, the time of "
    "stopping does the work of a penalty, nearly but not exactly.",
    equations=[
        r"\mathrm{share\ learned:} \quad 1 - (1 - \eta h)^t \;\approx\; \dfrac{h}{h + \lambda}"
        r"\qquad \mathrm{for} \;\; \lambda = \dfrac{1}{\eta\,t}"
    ],
    caption="An epoch is one step here. On the right, equal weights would lie on the line.",
    tables={
        "gaps": "The relative gap from two sets of weights found by algebra.",
        "errors": "On rows that were neither trained nor validated on.",
    },
    exercise="Halve the rate. What happens to the best epoch?",
    measure=measure,
    judge=judge,
    draw=draw,
)
