"""Clipping a gradient that explodes."""

from contextlib import suppress

import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure

from netwright import (
    DivergenceError,
)
from netwright.explain.drawing import RED, panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.training import Batch, TrainingOptions, train


def measure(seed: int = 0, n_steps: int = 30, clip_norm: float = 5) -> Results:
    def loss(network: dict[str, Array], batch: Batch) -> Array:
        return (network["w"] ** n_steps * batch.data - 1) ** 2  # h = w h, n_steps times

    def path(clip_norm: float | None) -> pd.Series:
        visited = [1.1]
        options = TrainingOptions(
            optimizer="sgd", learning_rate=0.0005, clip_norm=clip_norm, max_epochs=60
        )
        with suppress(DivergenceError):
            train(
                {"w": np.array(visited[0], np.float32)},
                loss,
                np.ones(1),
                options,
                on_epoch=lambda state: visited.append(float(state.best[0]["w"])),
            )
        return pd.Series(visited)

    paths = pd.DataFrame({"unclipped": path(None), "clipped": path(clip_norm)}).rename_axis("step")
    return {"paths": paths, "some": paths.reindex([0, 1, 2, 20, 40, 60]), "n_steps": n_steps}


def judge(paths: pd.DataFrame) -> list[Claim]:
    jump, miss = abs(paths["unclipped"].diff().iloc[1]), abs(paths["clipped"].iloc[-1] - 1)
    return [
        Claim(
            "One step on the cliff throws the weight far past the minimum.",
            Check("Length of the first step, with the minimum 0.1 away", jump, at_least=2),
        ),
        Claim(
            "Clipped, the same rate walks down to it.",
            Check("Distance from the minimum at the end", miss, at_most=0.001),
        ),
    ]


def draw(paths: pd.DataFrame, n_steps: int) -> Figure:
    w, clipped = np.linspace(0.85, 1.103, 200), paths["clipped"]
    with panels(2) as (figure, (left, right)):
        left.plot(w, (w**n_steps - 1) ** 2, color="lightgrey")
        left.plot(clipped, (clipped**n_steps - 1) ** 2, ".", color=RED)
        left.set(title="The cliff, and the clipped steps", xlabel="w", ylabel="L")
        plots.lines(right, paths.head(12), title="The first steps", ylabel="w")
    return figure


EXPERIMENT = Experiment(
    title="Clipping tames an exploding gradient",
    idea="The smallest recurrent network multiplies its state by one weight w at each of 30 "
    "steps, and should end where it began. Its loss is flat below w = 1 and a cliff above. "
    "Clipping keeps the gradient's direction, and limits its length to c.",
    equations=[
        r"L = (w^{30} - 1)^2 \qquad "
        r"g \leftarrow g \cdot \min\left(1,\; \dfrac{c}{\Vert g \Vert}\right)"
    ],
    caption="Both runs start on the cliff, at w = 1.1. A run ends if its loss is no longer finite.",
    tables={"some": "The weight after each step; a dash once the run has diverged."},
    exercise="Find a rate that is safe without clipping. How far does it get in 60 steps?",
    measure=measure,
    judge=judge,
    draw=draw,
)
