"""An overcomplete autoencoder copies, unless something stops it."""

from typing import Any

import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    Autoencoder,
    nn,
)
from netwright.explain.drawing import GREY, panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
)


def measure(seed: int = 0, n_units: int = 96, n_epochs: int = 120) -> Results:
    X, _, clean, _ = datasets.digits(seed)
    rng = np.random.default_rng(seed)
    scrambled = rng.permuted(clean, axis=0)  # each pixel from another digit
    noisy = clean + rng.normal(0, 0.3, clean.shape)
    kinds: dict[str, dict[str, Any]] = {
        "plain": {},
        "denoising": {"corruption": 0.3},
        "sparse": {"sparsity": 0.5, "sparsity_target": 0.05},
        "contractive": {"contraction": 0.3},
    }

    def error(found: Floats, wanted: Floats) -> float:
        return np.mean((found - wanted) ** 2) / clean.var(0).mean()

    shown = np.vstack([clean[:3], scrambled[:3], noisy[:3]])
    rows, rebuilt = {}, {"input": shown}
    for name, kind in kinds.items():
        model = Autoencoder(
            n_units,
            preset="plain",
            activation="sigmoid",
            learning_rate=0.02,
            schedule="cosine",
            max_epochs=n_epochs,
            random_state=seed,
            **kind,
        ).fit(X)
        rows[name] = {
            "digits": error(model.reconstruct(clean), clean),
            "scrambled": error(model.reconstruct(scrambled), scrambled),
            "digits from noisy": error(model.reconstruct(noisy), clean),
            "mean code": model.transform(clean).mean(),
            "squared Jacobian": np.mean(
                jax.jit(nn.Autoencoder.squared_jacobian)(model.network_, clean)
            ),
        }
        rebuilt[name] = model.reconstruct(shown)
    return {"scores": pd.DataFrame(rows, dtype=float).T, "rebuilt": rebuilt}


def judge(scores: pd.DataFrame) -> list[Claim]:
    over_plain = scores / scores.loc["plain"]

    def does_not_copy(kind: str) -> tuple[Check, Check]:
        on_digits, on_scrambled = scores.loc[kind, ["digits", "scrambled"]]
        return (
            Check(
                "Its error on scrambled images, over the plain one's",
                over_plain.loc[kind, "scrambled"],
                at_least=10,
            ),
            Check("The same, over its own error on digits", on_scrambled / on_digits, at_least=2),
        )

    return [
        Claim(
            "A plain one copies, even what is no digit.",
            Check("Its error on scrambled images", scores.loc["plain", "scrambled"], at_most=0.02),
        ),
        Claim(
            "A denoising one does not: it moves its input back towards a digit.",
            *does_not_copy("denoising"),
            Check(
                "Its error from noisy digits, over the plain one's",
                over_plain.loc["denoising", "digits from noisy"],
                at_most=0.5,
            ),
        ),
        Claim(
            "A sparse one does not: it may use only a little of its code at a time.",
            *does_not_copy("sparse"),
            Check("Mean activation of its code", scores.loc["sparse", "mean code"], at_most=0.08),
        ),
        Claim(
            "A contractive one does not: its code hardly moves with the input.",
            *does_not_copy("contractive"),
            Check(
                "Its squared Jacobian, over the plain one's",
                over_plain.loc["contractive", "squared Jacobian"],
                at_most=0.1,
            ),
        ),
    ]


def draw(scores: pd.DataFrame, rebuilt: dict[str, Floats]) -> Figure:
    with panels(2, inches=(4.6, 3.4), width_ratios=[5, 2]) as (figure, (left, right)):
        plots.gallery(left, {name: rows.reshape(-1, 8, 8) for name, rows in rebuilt.items()})
        left.set_xticks(np.array([1.5, 4.5, 7.5]) * 10, ["digits", "scrambled", "noisy"])
        left.vlines([29.5, 59.5], *left.get_ylim(), GREY, linewidth=0.7)
        plots.bars(right, scores["scrambled"], title="Error on scrambled")
    return figure


EXPERIMENT = Experiment(
    title="An overcomplete autoencoder copies, unless it is stopped",
    idea="With 96 code units h for 64 pixels, an autoencoder can pass its input through and learn "
    "nothing about digits. There are three classic ways to forbid that: corrupt the input, keep "
    "each unit's mean activation q near a small target, or penalise how fast the code changes. "
    "The test is a scrambled image, with each pixel taken from another digit: only a copier can "
    "give that back.",
    equations=[
        r"\mathrm{denoising:}\;\; \Vert x - r(x + \epsilon) \Vert^2",
        r"\mathrm{sparse:}\;\; \Vert x - r(x) \Vert^2 + \beta \sum_j\, \mathrm{KL}(\rho \,\Vert\, "
        r"q_j)",
        r"\mathrm{contractive:}\;\; \Vert x - r(x) \Vert^2 + \lambda\,\Vert \partial h / \partial "
        r"x \Vert_F^2",
    ],
    caption="New images, and what each autoencoder makes of them.",
    tables={
        "scores": "Three errors, as shares of the digits' variance; and two measures of the code."
    },
    exercise='Combine the three, add tied=True, or try corruption_kind="masking" and '
    'sparsity_kind="l1".',
    measure=measure,
    judge=judge,
    draw=draw,
)
