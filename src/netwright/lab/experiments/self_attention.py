"""Self-attention finds a step by its content."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure
from scipy.special import softmax

from netwright import (
    nn,
)
from netwright.explain.drawing import RED, panels
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)
from netwright.training import Batch, TrainingOptions, train


def lookups(rng: np.random.Generator, n: int, size: int) -> tuple[Floats, Any, Any]:
    """Each step has a name, a value, and the name of the step whose value it must give."""
    names = rng.permuted(np.tile(np.arange(size), (n, 1)), axis=1)
    values, wanted = rng.integers(size, size=(2, n, size))
    parts = [values, names, np.take_along_axis(names, wanted, 1)]
    x = np.concatenate([np.eye(size, dtype=np.float32)[part] for part in parts], -1)
    return x, np.take_along_axis(values, wanted, 1), wanted


def measure(seed: int = 0, size: int = 8, n_heads: int = 1) -> Results:
    def loss(layer: nn.SelfAttention, batch: Batch) -> Array:
        x, answers = batch.data
        return nn.cross_entropy(layer(x, jnp.ones(answers.shape, bool))[..., :size], answers).mean(
            1
        )

    rng = np.random.default_rng(seed)
    untrained = nn.SelfAttention(3 * size, n_heads, rng=rng)
    options = TrainingOptions(learning_rate=0.01, max_epochs=10, random_state=seed)
    trained = train(untrained, loss, lookups(rng, 2000, size)[:2], options).network

    attend = jax.jit(nn.SelfAttention.attend)
    (x, answers, wanted), real = lookups(rng, 200, size), np.ones((200, size), bool)
    weights, rows = {}, {}
    for name, layer in {"untrained": untrained, "trained": trained}.items():
        y, a = jax.device_get(attend(layer, x, real))
        weights[name] = a.mean(1)
        rows[name] = {
            "accuracy": np.mean(y[..., :size].argmax(-1) == answers),
            "weight on the wanted step": np.take_along_axis(a.mean(1), wanted[..., None], 2).mean(),
        }

    # The first head of the trained layer by the formula; then with the steps reversed, and masked.
    W, b = jax.device_get((trained.project.weight, trained.project.bias))
    Q, K, _ = (part[..., : 3 * size // n_heads] for part in np.split(x @ W.T + b, 3, -1))
    return {
        "scores": pd.DataFrame(rows).T,
        "formula": distance(a[:, 0], softmax(Q @ K.mT / np.sqrt(K.shape[-1]), -1)),
        "reversal": distance(attend(trained, x[:, ::-1], real)[0], y[:, ::-1]),
        "masked": np.asarray(attend(trained, x, real & (np.arange(size) > 0))[1])[..., 0].max(),
        "example": ({name: a[0] for name, a in weights.items()}, wanted[0]),
    }


def judge(scores: pd.DataFrame, formula: float, reversal: float, masked: float) -> list[Claim]:
    trained = scores.loc["trained"]
    return [
        Claim(
            "The layer's weights are those of the formula, and a masked step gets none.",
            Check("Relative gap", formula, at_most=1e-4),
            Check("Largest weight on a masked step", masked, 0, 0),
        ),
        Claim(
            "One layer learns to fetch from whichever step has the right content.",
            Check("Test accuracy", trained["accuracy"], at_least=0.95),
            Check(
                "Mean weight on the wanted step", trained["weight on the wanted step"], at_least=0.8
            ),
        ),
        Claim(
            "It is blind to order, which is why a transformer adds each step's position.",
            Check(
                "Relative change in a step's output when the steps are reversed",
                reversal,
                at_most=1e-4,
            ),
        ),
    ]


def draw(example: tuple[dict[str, Floats], Any]) -> Figure:
    weights, wanted = example
    with panels(2, inches=(3.8, 3.2)) as (figure, row):
        for axes, (name, grid) in zip(row, weights.items(), strict=True):
            cells = axes.imshow(grid, cmap="Blues", vmin=0, vmax=1)
            axes.plot(wanted, range(len(wanted)), "o", color=RED, markersize=4)
            axes.set(title=name, xlabel="the step that is read", ylabel="the step that asks")
        figure.colorbar(cells, label="attention")
    return figure


EXPERIMENT = Experiment(
    title="Self-attention finds a step by its content",
    idea="Each step of a sequence makes a query, a key and a value from itself, by three dense "
    "layers. It then reads the values of the steps whose keys match its query, near or far, with "
    "no recurrence. Here each step names another, in a shuffled list, and must give that step's "
    "value.",
    equations=[
        r"\mathrm{attention}(Q, K, V) = \mathrm{softmax}\left( \dfrac{Q K^\mathsf{T}}{\sqrt{d_k}} "
        r"\right) V",
    ],
    caption="The weights on one test sequence. The dots mark the step that each one should read.",
    tables={"scores": "On 200 new sequences."},
    exercise="Try two heads, or longer lists. Does each head learn the same thing?",
    measure=measure,
    judge=judge,
    draw=draw,
)
