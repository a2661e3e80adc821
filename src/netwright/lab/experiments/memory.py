"""Gated cells learn a lag that a plain RNN cannot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    SequenceRegressor,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def recall(rng: np.random.Generator, lags: Any, n_steps: int) -> tuple[Floats, Floats]:
    """Random numbers beside a flag, raised once, `lags` steps before the end; and that number."""
    numbers = rng.normal(size=(len(lags), n_steps))
    flags = np.arange(n_steps)[::-1] == lags[:, None]
    return np.dstack([numbers, flags]), numbers[flags]


def measure(seed: int = 0, lags: Sequence[int] = (2, 20, 80), n_epochs: int = 20) -> Results:
    rng = np.random.default_rng(seed)
    model = SequenceRegressor(
        preset="plain", hidden_size=16, learning_rate=0.01, schedule="trapezoid"
    )
    model.set_params(clip_norm=1, max_epochs=n_epochs, random_state=seed)

    errors, losses = pd.DataFrame(index=pd.Index(lags, name="lag")), pd.DataFrame()
    for lag in lags:  # trained on lags up to this one, and tested on it
        train = recall(rng, rng.integers(lag + 1, size=3200), lag + 1)
        test = recall(rng, np.full(500, lag), lag + 1)
        for cell in ("rnn", "gru", "lstm"):
            errors.loc[lag, cell] = 1 - model.set_params(cell=cell).fit(*train).score(*test)
            losses[cell] = model.history_["train_loss"]
    return {"errors": errors, "losses": losses}


def judge(errors: pd.DataFrame) -> list[Claim]:
    short, long = errors.index[[0, -1]]

    def error(cell: str, lag: int, **limits: float) -> Check:
        return Check(f"Error at a lag of {lag}, {cell}", errors.loc[lag, cell], **limits)

    return [
        Claim(
            "A plain RNN learns a short lag, but not a long one.",
            error("rnn", short, at_most=0.15),
            error("rnn", long, at_least=0.5),
        ),
        Claim(
            "A GRU and an LSTM, with the same training, learn the long one too.",
            error("gru", long, at_most=0.15),
            error("lstm", long, at_most=0.15),
        ),
    ]


def draw(errors: pd.DataFrame, losses: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (left, right)):
        plots.lines(left, errors, title="Test error")
        plots.lines(right, losses, title=f"Training loss, on lags up to {errors.index[-1]}")
        right.set_xticks(losses.index[4::5])
    return figure


EXPERIMENT = Experiment(
    title="Gates learn a lag that a plain RNN cannot",
    idea="Random numbers stream past, one of them with a flag, and at the end the network must "
    "say that one. A plain RNN rewrites its whole state at every step. A GRU or an LSTM has gates "
    "(z, or f and i): sigmoids of the state and the input, which can learn to let a number in and "
    "then leave it alone. The gradient returns by the same undisturbed path.",
    equations=[
        r"\mathrm{RNN:}\;\; h \leftarrow \tanh(W\,[h, x] + b)",
        r"\mathrm{GRU:}\;\; h \leftarrow (1 - z) \odot h + z \odot \tanh(W\,[r \odot h, x] + b)",
        r"\mathrm{LSTM:}\;\; c \leftarrow f \odot c + i \odot \tanh(W\,[h, x] + b), \quad h "
        r"\leftarrow o \odot \tanh(c)",
    ],
    caption="The error is the share of the target's variance that is left: 1 is no better than a "
    "guess of 0.",
    tables={"errors": "Test error. Each entry is a network trained on lags up to that one."},
    exercise="Find the longest lag that the plain RNN learns. Do more epochs or units move it?",
    measure=measure,
    judge=judge,
    draw=draw,
)
