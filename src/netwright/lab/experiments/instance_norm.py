"""Instance norm removes contrast."""

from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)


def measure(seed: int = 0, contrasts: Sequence[float] = (1, 0.7, 0.4, 0.25, 0.15)) -> Results:
    rng = np.random.default_rng(seed)
    digit = rng.choice(datasets.digits(seed).X).reshape(8, 8, 1)
    images = np.array([c * digit + rng.uniform(0, 1 - c) for c in contrasts], np.float32)

    outputs = {"input": images}
    norms: dict[str, Any] = {"batch norm": nn.BatchNorm(1), "instance norm": nn.InstanceNorm(1)}
    for name, norm in norms.items():
        outputs[name] = np.asarray(
            eqx.filter_jit(norm)(images, key=jax.random.key(seed))
        )  # as in training
    spreads = pd.DataFrame(
        {name: x.std((1, 2, 3)) for name, x in outputs.items()},
        pd.Index(contrasts, name="contrast"),
    )
    return {"spreads": spreads, "outputs": outputs}


def judge(spreads: pd.DataFrame, outputs: dict[str, Floats]) -> list[Claim]:
    first, *others = outputs["instance norm"]
    ranges = spreads.max() / spreads.min()
    return [
        Claim(
            "Instance norm gives the same output at any contrast and brightness.",
            Check(
                "Largest relative gap from the first",
                max(distance(x, first) for x in others),
                at_most=0.01,
            ),
        ),
        Claim(
            "Batch norm keeps the differences in contrast.",
            Check(
                "Ratio of the highest contrast to the lowest, over the same in the input",
                ranges["batch norm"] / ranges["input"],
                0.99,
                1.01,
            ),
        ),
    ]


def draw(outputs: dict[str, Floats]) -> Figure:
    rows = {name: ((x - x.min()) / np.ptp(x))[..., 0] for name, x in outputs.items()}
    with panels(inches=(6, 3.2)) as (figure, axes):
        plots.gallery(axes, rows)
    return figure


EXPERIMENT = Experiment(
    title="Instance norm removes contrast",
    idea="Instance norm takes each image's own mean and spread, channel by channel. Contrast a "
    "and brightness b cancel out, and the pattern remains. That suits style transfer, and harms a "
    "task whose answer lies in the contrast. Batch norm rescales all images alike.",
    equations=[
        r"\dfrac{(a x + b) - (a \mu + b)}{a \sigma} = \dfrac{x - \mu}{\sigma} \qquad \mathrm{for} "
        r"\;\; a > 0",
    ],
    caption="One digit at five contrasts, as one batch. Each row has one grey scale.",
    tables={"spreads": "The standard deviation of each image's pixels."},
    exercise="Take the contrast down to 0.001. Why does the output fade after all?",
    measure=measure,
    judge=judge,
    draw=draw,
)
