"""Soft and hard attention over an image."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from netwright import (
    Captioner,
)
from netwright.explain.drawing import GREY, RED, panels
from netwright.lab import datasets
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def strips(rng: np.random.Generator, X: Floats, y: Any, n: int) -> tuple[Floats, list[str]]:
    """Three digits side by side, and their caption."""
    chosen = rng.integers(len(X), size=(n, 3))
    images = np.array([np.hstack([*three]) for three in X.reshape(-1, 8, 8)[chosen]])
    return images, ["".join(map(str, labels)) for labels in y[chosen]]


def measure(seed: int = 0, n_epochs: int = 5) -> Results:
    rng, (X, y, X_test, y_test) = np.random.default_rng(seed), datasets.digits(seed)
    train, (images, captions) = strips(rng, X, y, 2000), strips(rng, X_test, y_test, 100)

    rows, examples = {}, {}
    for attention in ("soft", "hard"):
        model = Captioner(
            channels=(6, 24),
            hidden_size=32,
            augment=False,
            early_stopping=False,
            beam_size=1,
            learning_rate=0.01,
            max_epochs=n_epochs,
            random_state=seed,
        )
        model.set_params(attention=attention).fit(*train)
        looks = [model.align(image) for image in images[:6]]
        right = [
            a == b
            for text, caption in zip(model.predict(images), captions, strict=True)
            for a, b in zip(text.ljust(3), caption, strict=False)
        ]
        on_target = [
            np.split(weights, 3, axis=1)[place].sum()
            for look in looks
            for place, weights in enumerate(look.weights[:3])
        ]
        rows[attention] = {
            "digits right": np.mean(right),
            "attention on the digit being written": np.mean(on_target),
        }
        examples[attention] = looks[0]
    return {"scores": pd.DataFrame(rows).T, "examples": examples}


def judge(scores: pd.DataFrame) -> list[Claim]:
    return [
        Claim(
            f"{kind.capitalize()} attention learns to read the digits, looking at each in turn.",
            Check("Share of test digits right", right, at_least=0.75),
            Check(
                "Share of attention on the digit being written; a third is chance",
                on_target,
                at_least=0.6,
            ),
        )
        for kind, right, on_target in scores.itertuples()
    ]


def draw(examples: dict[str, Any]) -> Figure:
    with panels(3, 2, inches=(3, 1.4)) as (figure, grid):
        for row, (kind, look) in zip(grid, examples.items(), strict=True):
            for axes, token, weights in zip(row, look.tokens, look.weights, strict=False):
                read = weights if kind == "soft" else 1.0 * (weights == weights.max())
                light = np.kron(read, np.ones((look.stride, look.stride)))
                axes.imshow(look.image[..., 0], cmap="Greys", interpolation="nearest")
                axes.imshow(
                    np.ones_like(light),
                    cmap=ListedColormap([RED]),
                    alpha=0.6 * light,
                    interpolation="nearest",
                )
                axes.set_title(f"{kind}: writes {token}")
        for axes in grid.flat:
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color=GREY)
    return figure


EXPERIMENT = Experiment(
    title="Soft and hard attention over an image",
    idea="A convolutional network turns an image of three digits into a grid of region vectors h, "
    "and a decoder weighs them before each character of the caption. Soft attention reads their "
    "weighted mean. Hard attention reads one region, drawn by the weights. A draw has no "
    "gradient, so REINFORCE makes those draws likelier that led to a loss below a baseline b; "
    "netwright's tuned preset, used here, adds soft attention's gradient as a guide.",
    equations=[
        r"\mathrm{soft:}\;\; c = \sum_i\, a_i\,h_i \qquad \mathrm{hard:}\;\; c = h_i, \;\; i \sim "
        r"a",
        r"\nabla\,\mathbb{E}[L] = \mathbb{E}\left[ \nabla L + (L - b)\,\nabla \log a_i \right]",
    ],
    caption="A test image, in orange where the decoder reads. Once trained, hard attention takes "
    "its likeliest region.",
    tables={"scores": "On 100 images of new digits; the attention is that on the first six."},
    exercise="Write the captions from right to left. Where does the decoder look first?",
    measure=measure,
    judge=judge,
    draw=draw,
)
