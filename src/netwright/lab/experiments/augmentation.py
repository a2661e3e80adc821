"""Augmentation teaches what does not matter."""

from typing import Any

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    ImageClassifier,
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def placed(rng: np.random.Generator, X: Floats, most_shift: int) -> Floats:
    """Each digit on a page of 12 x 12, some pixels off its centre."""
    shifts = rng.integers(-most_shift, most_shift + 1, (len(X), 2))
    pages = np.pad(X.reshape(-1, 8, 8), ((0, 0), (2, 2), (2, 2)))
    return np.array(
        [np.roll(page, [*shift], (0, 1)) for page, shift in zip(pages, shifts, strict=True)]
    )


def measure(seed: int = 0, n_epochs: int = 60) -> Results:
    rng, (X, y, X_test, y_test) = np.random.default_rng(seed), datasets.digits(seed, 500)
    train, tests = (
        placed(rng, X, 0),
        {"centred": placed(rng, X_test, 0), "shifted": placed(rng, X_test, 1)},
    )
    changes: dict[str, Any] = {
        "none": {"crop": 0},
        "shifts": {"crop": 0.12},
        "mirrors": {"flip": 0.5, "flip_vertical": 0.5},
    }

    rows, seen = {}, {}
    for name, augment in changes.items():
        model = ImageClassifier(
            preset="plain",
            channels=[16],
            augment=augment,
            learning_rate=0.01,
            schedule="cosine",
            max_epochs=n_epochs,
            random_state=seed,
        ).fit(train, y)
        rows[name] = {kind: model.score(images, y_test) for kind, images in tests.items()}
        copies = train[y == 2][[0] * 6, ..., None]
        seen[name] = eqx.filter_jit(nn.Augmentation(augment))(copies, key=jax.random.key(seed))[
            ..., 0
        ]
    return {"accuracy": pd.DataFrame(rows).T.rename_axis("augmentation"), "seen": seen}


def judge(accuracy: pd.DataFrame) -> list[Claim]:
    gains = accuracy - accuracy.loc["none"]
    return [
        Claim(
            "Random shifts in training teach the network to read shifted digits.",
            Check("Gain in accuracy on them", gains.loc["shifts", "shifted"], at_least=0.2),
        ),
        Claim(
            "A change that does not keep the label does harm: a mirrored 2 is much like a 5.",
            Check(
                "Loss of accuracy on centred digits",
                -gains.loc["mirrors", "centred"],
                at_least=0.03,
            ),
        ),
    ]


def draw(accuracy: pd.DataFrame, seen: dict[str, Floats]) -> Figure:
    with panels(3, inches=(3, 2.2), width_ratios=[2, 1, 1]) as (figure, (left, *others)):
        plots.gallery(left, seen)
        for axes, (kind, values) in zip(others, accuracy.items(), strict=True):
            plots.bars(axes, values, title=f"Accuracy, {kind}", xlim=(0, 1.3), xticks=[0, 0.5, 1])
    return figure


EXPERIMENT = Experiment(
    title="Augmentation teaches what does not matter",
    idea="A small convolutional network is trained on 500 digits, all neatly centred, and tested "
    "on new ones that may be a pixel off. Augmentation applies a random change T to each image at "
    "each step, and keeps its label. That is free data if the change really leaves the label "
    "alone, and wrong data if not.",
    equations=[r"L = \mathbb{E}_{x, y}\;\mathbb{E}_T\;\ell(f(T x),\, y)"],
    caption="Left: one training image, as each network might see it in six epochs.",
    tables={"accuracy": "Accuracy on test digits."},
    exercise='Try "rotate" at 10 degrees and at 180, or "scale" and "colour".',
    measure=measure,
    judge=judge,
    draw=draw,
)
