"""What batch norm does for a deep network."""

from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure

from netwright import (
    DivergenceError,
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    CrossEntropy,
)
from netwright.training import TrainingOptions, train


def deep(seed: int, norm: Any, scale: float = 1) -> nn.MLP:
    """Six hidden layers, whose starting weights are `scale` times what suits ReLU."""
    network = nn.MLP([64, *[32] * 6, 10], rng=np.random.default_rng(seed), init="he", norm=norm)
    *hidden, last = [(layer.weight, layer.bias) for layer in network.layers]
    return nn.with_weights(network, [*((scale * W, b) for W, b in hidden), last])


def spreads(network: nn.MLP, x: Any) -> Array:
    """The root mean square of what reaches each hidden layer's activation."""
    found = []
    for layer, norm in zip(network.layers, network.norms, strict=False):
        x = layer(x) if norm is None else norm(layer(x), key=jax.random.key(0))
        found.append(jnp.sqrt(jnp.mean(x**2)))
        x = jax.nn.relu(x)
    return jnp.stack(found)


def measure(seed: int = 0, n_epochs: int = 8) -> Results:
    X, y, X_test, y_test = datasets.digits(seed)

    def trained(network: nn.MLP, rate: float = 0.1) -> nn.MLP:
        options = TrainingOptions(
            optimizer="sgd",
            learning_rate=rate,
            schedule="linear",
            max_epochs=n_epochs,
            random_state=seed,
        )
        return train(network, CrossEntropy(), (X, y), options).network

    def accuracy(network: nn.MLP, rate: float = 0.1) -> float:
        with suppress(DivergenceError):
            return float(
                np.mean(
                    np.argmax(jax.jit(nn.MLP.__call__)(trained(network, rate), X_test), 1) == y_test
                )
            )
        return 0.1  # no better than a guess

    rates, scales = (
        pd.Index([0.03, 0.1, 0.3, 1, 3], name="learning rate"),
        pd.Index([0.1, 0.3, 1, 3, 10], name="scale of the weights"),
    )
    by_rate, by_scale, growth = (
        pd.DataFrame(index=rates),
        pd.DataFrame(index=scales),
        pd.DataFrame(index=pd.RangeIndex(1, 7, name="layer")),
    )
    for name, norm in {"no norm": None, "batch norm": "batch"}.items():
        by_rate[name] = [accuracy(deep(seed, norm), rate) for rate in rates]
        by_scale[name] = [accuracy(deep(seed, norm, scale)) for scale in scales]
        before, after = (
            np.asarray(jax.jit(spreads)(network, X))
            for network in (deep(seed, norm), trained(deep(seed, norm)))
        )
        growth[name] = after / before
    return {"growth": growth, "by_rate": by_rate, "by_scale": by_scale}


def judge(growth: pd.DataFrame, by_rate: pd.DataFrame, by_scale: pd.DataFrame) -> list[Claim]:
    drift = np.maximum(growth, 1 / growth).max()
    highest = (by_rate > 0.85).mul(by_rate.index, axis=0).max()
    return [
        Claim(
            "It steadies each layer's inputs as the layers below learn.",
            Check(
                "Largest factor by which their size changes, with batch norm",
                drift["batch norm"],
                at_most=1.3,
            ),
            Check("The same without", drift["no norm"], at_least=2),
        ),
        Claim(
            "It allows higher rates.",
            Check(
                "Highest rate that reaches an accuracy of 0.85, with batch norm",
                highest["batch norm"],
                at_least=1,
            ),
            Check("The same without", highest["no norm"], at_most=0.3),
        ),
        Claim(
            "It forgives poor starting weights.",
            Check(
                "Least accuracy at any scale, with batch norm",
                by_scale["batch norm"].min(),
                at_least=0.5,
            ),
            Check(
                "Best without, at any scale but 1", by_scale["no norm"].drop(1).max(), at_most=0.25
            ),
        ),
    ]


def draw(growth: pd.DataFrame, by_rate: pd.DataFrame, by_scale: pd.DataFrame) -> Figure:
    with panels(3, inches=plots.SQUARE) as (figure, (first, *others)):
        plots.lines(first, growth, title="Size of inputs, after over before")
        for axes, table in zip(others, [by_rate, by_scale], strict=True):
            plots.lines(axes, table, title="Test accuracy", xscale="log", ylim=(0, 1))
            axes.get_legend().remove()
    return figure


EXPERIMENT = Experiment(
    title="Batch norm steadies a deep network",
    idea="Before each activation, batch norm takes away each unit's mean over the batch and "
    "divides by its spread. Whatever the layers below do, the size of what arrives is then set by "
    "two learned numbers, γ and β, and the size of the weights no longer changes the output. A "
    "network of six hidden layers learns digits by plain descent, with it and without.",
    equations=[
        r"y = \gamma\,\dfrac{x - \mu_B}{\sqrt{\sigma_B^2 + \epsilon}} + \beta \qquad \mu_B = "
        r"\dfrac{1}{m} \sum_{i=1}^{m}\, x_i \qquad \sigma_B^2 = \dfrac{1}{m} \sum_{i=1}^{m}\, "
        r"(x_i - \mu_B)^2",
    ],
    caption="A run that diverges counts as a guess, with an accuracy of 0.1.",
    tables={
        "growth": "The size of what reaches each activation after training, over its size before.",
        "by_rate": "Test accuracy at each rate.",
        "by_scale": "Test accuracy at each scale of the starting weights.",
    },
    exercise='Try "layer" norm, twelve layers, or Adam. Which of the three gains are left?',
    measure=measure,
    judge=judge,
    draw=draw,
)
