"""A convolution shares its weights among positions."""

from typing import Any

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure

from netwright import (
    nn,
)
from netwright.explain.drawing import COLOURS, panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    parameters,
)
from netwright.training import Batch, TrainingOptions, train


def signals(rng: np.random.Generator, starts: Any) -> tuple[Floats, Any]:
    """Noise, with a rising or a falling ramp at each of these places."""
    x, y = rng.normal(0, 0.3, (len(starts), 40)), rng.integers(2, size=len(starts))
    for signal, start, rises in zip(x, starts, y, strict=True):
        signal[start : start + 5] += np.linspace(-2, 2, 5) * (1 if rises else -1)
    return x.astype(np.float32), y


def measure(seed: int = 0, n_units: int = 8) -> Results:
    def logits(layers: Any, x: Any) -> Array:
        first, last = layers
        h = first(x[..., None]).max(1) if isinstance(first, nn.Conv1D) else first(x)
        return last(jax.nn.relu(h))

    def loss(layers: Any, batch: Batch) -> Array:
        return nn.cross_entropy(logits(layers, batch.data[0]), batch.data[1])

    rng, places = np.random.default_rng(seed), np.arange(36)
    data, (x, y) = signals(rng, rng.integers(16, size=1000)), signals(rng, places.repeat(50))
    options = TrainingOptions(learning_rate=0.01, max_epochs=20, random_state=seed)
    accuracy, rows = pd.DataFrame(index=pd.Index(places, name="where the ramp starts")), {}
    for name, first in {
        "dense": nn.Dense.random(40, n_units, rng=rng),
        "shared": nn.Conv1D(1, n_units, 5, rng=rng),
    }.items():
        layers = train((first, nn.Dense.random(n_units, 2, rng=rng)), loss, data, options).network
        accuracy[name] = np.mean((np.argmax(jax.jit(logits)(layers, x), 1) == y).reshape(36, 50), 1)
        size = len(parameters(layers))
        rows[name] = {
            "parameters": size,
            "places seen": accuracy[name][:16].mean(),
            "new places": accuracy[name][20:].mean(),
        }
    return {
        "scores": pd.DataFrame.from_dict(rows, "index"),
        "accuracy": accuracy,
        "examples": {"rising": x[y == 1][100], "falling": x[y == 0][-200]},
    }


def judge(scores: pd.DataFrame) -> list[Claim]:
    dense, shared = scores.to_dict("records")
    return [
        Claim(
            "With fewer weights, a convolution finds the pattern in places where it never saw it.",
            Check(
                "Its parameters, over the dense network's",
                shared["parameters"] / dense["parameters"],
                at_most=0.5,
            ),
            Check("Its accuracy in new places", shared["new places"], at_least=0.9),
        ),
        Claim(
            "A dense layer learns it only where it saw it.",
            Check("Its accuracy in those places", dense["places seen"], at_least=0.8),
            Check("In new places", dense["new places"], at_most=0.65),
        ),
    ]


def draw(accuracy: pd.DataFrame, examples: dict[str, Floats]) -> Figure:
    with panels(2) as (figure, (left, right)):
        left.set_prop_cycle(color=COLOURS[2:])
        plots.lines(left, pd.DataFrame(examples).rename_axis("step"), title="Two signals")
        right.axvspan(0, 15.5, color="whitesmoke", label="seen in training")
        plots.lines(right, accuracy, title="Test accuracy", ylim=(0, 1.03))
    return figure


EXPERIMENT = Experiment(
    title="Shared weights find a pattern anywhere",
    idea="A convolution uses the same few weights at every position, so what it learns in one "
    "place it knows in all; taking each unit's maximum then forgets the place. Two networks learn "
    "to tell a rising ramp from a falling one, from signals that have it only in their first "
    "half.",
    equations=[
        r"\mathrm{dense:}\;\; h = \sum_i\, w_i\,x_i + b \qquad "
        r"\mathrm{shared:}\;\; h_t = \sum_{j=-2}^{2}\, w_j\,x_{t+j} + b"
    ],
    caption="A guess gets 0.5.",
    tables={"scores": "Size and test accuracy."},
    exercise="Train on all places. How many signals does each network need?",
    measure=measure,
    judge=judge,
    draw=draw,
)
