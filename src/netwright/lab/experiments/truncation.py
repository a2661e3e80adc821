"""Truncation limits the lag that can be learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    SequenceClassifier,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def product(rng: np.random.Generator, n: int, lag: int, n_steps: int) -> tuple[Floats, Any]:
    """Random bits beside one cue, `lag` steps before the end. Does the last bit match the cue?"""
    bits, cues = rng.choice([-1, 1], (n, n_steps)), np.zeros((n, n_steps))
    cues[:, -1 - lag] = rng.choice([-1, 1], n)
    return np.dstack([bits, cues]), bits[:, -1] == cues[:, -1 - lag]


def measure(
    seed: int = 0, truncate: int = 4, lags: Sequence[int] = (1, 3, 7, 15, 27), n_epochs: int = 20
) -> Results:
    rng = np.random.default_rng(seed)
    accuracy = pd.DataFrame(index=pd.Index(lags, name="lag"))
    for lag in lags:
        train, test = product(rng, 1600, lag, 28), product(rng, 500, lag, 28)
        for name, chunk in {"whole": None, "truncated": truncate}.items():
            model = SequenceClassifier(
                preset="plain",
                cell="gru",
                hidden_size=16,
                truncate=chunk,
                learning_rate=0.01,
                max_epochs=n_epochs,
                random_state=seed,
            )
            accuracy.loc[lag, name] = model.fit(*train).score(*test)
    return {"accuracy": accuracy, "truncate": truncate}


def judge(accuracy: pd.DataFrame, truncate: int) -> list[Claim]:
    within, longest = accuracy[accuracy.index < truncate], accuracy.iloc[-1]
    return [
        Claim(
            "A lag within one chunk is learned, truncated or not.",
            Check("Least accuracy at those lags", within.min(axis=None), at_least=0.95),
        ),
        Claim(
            "A lag far beyond the chunk is learned only with the whole gradient.",
            Check("Accuracy at the longest lag, whole", longest["whole"], at_least=0.95),
            Check("The same, truncated", longest["truncated"], at_most=0.7),
        ),
    ]


def draw(accuracy: pd.DataFrame, truncate: int) -> Figure:
    with panels(inches=(6, 3)) as (figure, axes):
        axes.axvspan(0, truncate - 0.5, color="whitesmoke", label="within the last chunk")
        plots.lines(axes, accuracy, title="Test accuracy; a guess gets 0.5", ylim=(0.4, 1.03))
    return figure


EXPERIMENT = Experiment(
    title="Truncation limits the lag",
    idea="Truncated backpropagation cuts a sequence into chunks of k steps. The state crosses "
    "each cut and the gradient does not, so memory follows k and not the length. Here a GRU must "
    "say whether the last bit matches an earlier cue. If the cue lies in an earlier chunk, "
    "nothing tells that chunk to store it; the network has only what its state happens to keep.",
    equations=[
        r"\dfrac{\partial L_t}{\partial W} \approx \sum_{j\ \mathrm{in\ the\ chunk\ of}\ t}"
        r"\dfrac{\partial L_t}{\partial h_j}\,\dfrac{\partial h_j}{\partial W}"
    ],
    caption="A network is trained for each lag, on whole sequences and on chunks.",
    tables={"accuracy": "Test accuracy."},
    exercise="Double the chunk. How far past its end can a lag still be learned?",
    measure=measure,
    judge=judge,
    draw=draw,
)
