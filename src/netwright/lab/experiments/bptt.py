"""Backpropagation through time, written out."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array
from matplotlib.figure import Figure

from netwright import (
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)


def measure(seed: int = 0, n_steps: int = 12, size: int = 6) -> Results:
    rng = np.random.default_rng(seed)
    cell = nn.RNNCell.random(2, size, rng=rng)
    x, targets = rng.normal(size=(n_steps, 2)), rng.normal(size=(n_steps, size))

    def loss(cell: nn.Cell) -> Array:
        h, _ = nn.unroll(cell, jnp.asarray(x[None]))
        return nn.squared_error(h[0], jnp.asarray(targets)).sum()

    def loss_in_a_loop(cell: nn.Cell) -> Array:
        state, total = cell.start(1), jnp.zeros(())
        for t in range(n_steps):
            state = cell(state, jnp.asarray(x[None, t]))
            total += nn.squared_error(state[0][0], jnp.asarray(targets[t]))
        return total

    # By hand: forwards, where h[t + 1] follows x[t]; then each step's error back to each k <= t.
    W, b = np.asarray(cell.layers[0].weight, float), np.asarray(cell.layers[0].bias, float)
    h, terms = np.zeros((n_steps + 1, size)), np.zeros((n_steps, n_steps, *W.shape))
    for t in range(n_steps):
        h[t + 1] = np.tanh(W @ np.r_[h[t], x[t]] + b)
        error = 2 * (h[t + 1] - targets[t])
        for k in range(t, -1, -1):
            error = error * (1 - h[k + 1] ** 2)
            terms[t, k] = np.outer(error, np.r_[h[k], x[k]])
            error = error @ W[:, :size]

    gradients = {"written out": terms.sum((0, 1)).ravel()}
    for name, function in {"autodiff": loss_in_a_loop, "nn.unroll": loss}.items():
        gradients[name] = np.ravel(jax.jit(jax.grad(function))(cell).layers[0].weight)
    table = pd.DataFrame(gradients).rename_axis("weight")
    return {"gradients": table, "first": table.head(), "terms": np.linalg.norm(terms, axis=(2, 3))}


def judge(gradients: pd.DataFrame) -> list[Claim]:
    gaps = {name: distance(gradients[name], gradients["written out"]) for name in gradients}
    return [
        Claim(
            "The double sum is the gradient that automatic differentiation finds.",
            Check("Relative gap from autodiff of a plain loop", gaps["autodiff"], at_most=1e-4),
            Check(
                "From the backward pass that netwright trains with", gaps["nn.unroll"], at_most=1e-4
            ),
        )
    ]


def draw(gradients: pd.DataFrame, terms: Floats) -> Figure:
    with panels(2) as (figure, (left, right)):
        figure.colorbar(left.imshow(np.ma.masked_equal(terms, 0), cmap="Blues"))
        left.locator_params(integer=True)
        left.set(
            title="The size of each term",
            xlabel="k, where W was used",
            ylabel="t, where the error arose",
        )
        plots.agreement(
            right,
            gradients["written out"],
            gradients["autodiff"],
            title="Each weight's gradient",
            xlabel="written out",
            ylabel="autodiff",
        )
    return figure


EXPERIMENT = Experiment(
    title="Backpropagation through time, written out",
    idea="A recurrent network uses the same weights W at every step. So the error at step t "
    "blames their use at every step k up to t, through the chain of states in between. Here that "
    "double sum is worked term by term in NumPy.",
    equations=[
        r"h_t = \tanh(W\,[h_{t-1}, x_t] + b)",
        r"\dfrac{\partial L}{\partial W} = \sum_t\, \sum_{k \leq t}\, \dfrac{\partial "
        r"L_t}{\partial h_t}\left( \prod_{j=k+1}^{t}\, \dfrac{\partial h_j}{\partial h_{j-1}} "
        r"\right)\dfrac{\partial h_k}{\partial W}",
    ],
    caption="Terms further from the diagonal have come through more steps.",
    tables={"first": "The gradient of the first few weights, found in three ways."},
    exercise="Let k go back three steps at most, which is truncation. How much of the gradient is "
    "lost?",
    measure=measure,
    judge=judge,
    draw=draw,
)
