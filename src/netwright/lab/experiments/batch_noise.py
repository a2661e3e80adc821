"""Batch norm regularises a little."""

from typing import Any

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure

from netwright import (
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import power
from netwright.training import Batch, TrainingOptions, train


def measure(seed: int = 0, m: int = 8, n_epochs: int = 60) -> Results:
    X, y, X_test, y_test = datasets.digits(seed, 640, mislabelled=0.25)
    is_wrong = y != datasets.digits(seed, 640).y

    def scores(m: int, **layers: Any) -> dict[str, float]:
        def loss(network: nn.MLP, batch: Batch) -> Array:
            x, labels = batch.data  # each step takes 128 rows, which are normalised m at a time
            logits = jax.vmap(lambda rows: network(rows, key=batch.key))(x.reshape(-1, m, 64))
            return nn.cross_entropy(logits.reshape(-1, 10), labels)

        network = nn.MLP([64, 96, 96, 10], rng=np.random.default_rng(seed), **layers)
        options = TrainingOptions(
            learning_rate=0.003,
            schedule="cosine",
            batch_size=128,
            max_epochs=n_epochs,
            random_state=seed,
        )
        network = train(network, loss, (X, y), options).network
        seen, new = (np.argmax(jax.jit(nn.MLP.__call__)(network, x), 1) for x in (X, X_test))
        return {
            "wrong labels learned": np.mean((seen == y)[is_wrong]),
            "test accuracy": np.mean(new == y_test),
        }

    runs = {
        "m = 128": scores(128, norm="batch"),
        f"m = {m}": scores(m, norm="batch"),
        "m = 128, and dropout": scores(128, norm="batch", dropout=0.5),
    }

    # The value 1, normalised among random companions, 2,000 times over.
    rng, norm, noise = np.random.default_rng(seed), nn.BatchNorm(2000), {}
    for size in (8, 32, 128):
        batches = np.vstack([np.ones(2000), rng.normal(size=(size - 1, 2000))])
        noise[size] = np.std(
            np.asarray(jax.jit(nn.BatchNorm.__call__)(norm, batches, key=jax.random.key(0)))[0]
        )
    return {
        "runs": pd.DataFrame(runs, dtype=float).T,
        "noise": pd.Series(noise).rename_axis("m").to_frame("spread"),
    }


def judge(runs: pd.DataFrame, noise: pd.DataFrame) -> list[Claim]:
    slope = power(noise["spread"])
    quiet, noisy, dropout = (run for _, run in runs.iterrows())
    change = noisy - quiet
    return [
        Claim(
            "An example's companions add noise to it, which falls as 1/√m.",
            Check("Slope of log spread against log m", slope, -0.6, -0.4),
        ),
        Claim(
            "That noise regularises.",
            Check(
                "Fall in the share of wrong labels learned, with the small m",
                -change["wrong labels learned"],
                at_least=0.1,
            ),
            Check("Gain in test accuracy", change["test accuracy"], at_least=0.02),
        ),
        Claim(
            "It does so only a little, beside dropout.",
            Check(
                "Dropout's lead in test accuracy over the small m",
                (dropout - noisy)["test accuracy"],
                at_least=0.02,
            ),
        ),
    ]


def draw(runs: pd.DataFrame, noise: pd.DataFrame) -> Figure:
    with panels(3, inches=(3, 2.4)) as (figure, (left, *others)):
        plots.lines(left, noise, title="Spread of a normalised value", xscale="log", ylim=(0, None))
        for axes, (name, values) in zip(others, runs.items(), strict=True):
            plots.bars(
                axes, values, title=str(name).capitalize(), xlim=(0, 1.25), xticks=[0, 0.5, 1]
            )
        others[-1].set_yticks([])
    return figure


EXPERIMENT = Experiment(
    title="Batch norm regularises a little",
    idea="In training, an example is normalised by the mean and spread of whichever m rows share "
    "its batch. So it looks slightly different in every epoch, and is harder to learn by heart. "
    "Batch norm also speeds learning up, by heart too, and so need not beat a network without it. "
    "To see the noise alone, every run here has batch norm and the same steps, and m differs. A "
    "quarter of the training labels are random.",
    equations=[
        r"\hat{x} = \dfrac{x - \mu_B}{\sigma_B} \qquad \mathrm{Var}(\mu_B) = \dfrac{\sigma^2}{m}",
    ],
    caption="Left: the value 1, among companions drawn from a standard normal.",
    tables={
        "noise": "The noise that the batch adds.",
        "runs": "The share of wrong labels that each network repeats, and its test accuracy.",
    },
    exercise="Try m = 32 and m = 2, and add a run with no norm.",
    measure=measure,
    judge=judge,
    draw=draw,
)
