"""Gradients vanish and explode with the recurrent matrix's spectrum."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    eigendecomposition,
    explain,
    nn,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results

type Lags = dict[float, explain.LagGradients]


def measure(seed: int = 0, radii: Sequence[float] = (0.4, 0.9, 1.3), drive: float = 2) -> Results:
    rng = np.random.default_rng(seed)
    W, W_x, x = rng.normal(size=(32, 32)), rng.normal(size=(32, 1)), rng.normal(size=(60, 1))
    W /= abs(eigendecomposition(W).values).max()

    at_rest, driven, rows = {}, {}, {}
    for radius in radii:
        cell = nn.RNNCell((nn.Dense(np.c_[radius * W, W_x], np.zeros(32)),))
        at_rest[radius] = rest = explain.gradient_by_lag(cell, 0 * x)
        driven[radius] = busy = explain.gradient_by_lag(cell, drive * x)
        rows[radius] = {
            "largest singular value": rest.largest_singular_value,
            "factor a step, at rest": (rest.norms[60] / rest.norms[20]) ** (1 / 40),
            "factor a step, driven": (busy.norms[60] / busy.norms[20]) ** (1 / 40),
        }
    return {
        "factors": pd.DataFrame(rows).T.rename_axis("spectral radius"),
        "at_rest": at_rest,
        "driven": driven,
    }


def judge(factors: pd.DataFrame, at_rest: Lags, driven: Lags) -> list[Claim]:
    of_bound = max(
        np.max(lags.norms[1:] / np.asarray(lags.bound)[1:])
        for lags in [*at_rest.values(), *driven.values()]
    )
    return [
        Claim(
            "At rest, the gradient shrinks or grows by the spectral radius at each step.",
            *(
                Check(
                    f"Factor a step at a radius of {radius}", factor, 0.95 * radius, 1.05 * radius
                )
                for radius, factor in factors["factor a step, at rest"].items()
            ),
        ),
        Claim(
            "The largest singular value bounds every step, so one below 1 proves vanishing.",
            Check("Largest gradient over its bound, at any lag", of_bound, at_most=1.001),
        ),
        Claim(
            "One above 1 only allows explosion: with saturated units, the gradient still vanishes.",
            Check(
                "Largest singular value of the last matrix",
                factors.iloc[-1]["largest singular value"],
                at_least=1,
            ),
            Check(
                "Its factor a step under strong inputs",
                factors.iloc[-1]["factor a step, driven"],
                at_most=1,
            ),
        ),
    ]


def draw(at_rest: Lags, driven: Lags) -> Figure:
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 100))
    with panels(3, inches=plots.SQUARE) as (figure, (plane, *others)):
        plane.plot(circle.real, circle.imag, color="lightgrey")
        for lags in at_rest.values():
            plane.scatter(lags.eigenvalues.real, lags.eigenvalues.imag, 8)
        plane.set(title="Eigenvalues, and the unit circle", aspect="equal")
        for axes, state, runs in zip(others, ["at rest", "driven"], [at_rest, driven], strict=True):
            norms = pd.DataFrame({radius: lags.norms for radius, lags in runs.items()})
            norms = norms.rename_axis(index="lag", columns="radius")
            plots.lines(axes, norms, title=f"Gradient, {state}", yscale="log", ylim=(1e-24, 1e9))
    return figure


EXPERIMENT = Experiment(
    title="Gradients vanish and explode with the spectrum",
    idea="Each step back in time multiplies the gradient by the recurrent matrix W and by the "
    "slopes of tanh. With no input the slopes are 1, and what remains is a power of W, which "
    "follows its spectral radius: the largest size of an eigenvalue. One random matrix is scaled "
    "to three radii.",
    equations=[
        r"\dfrac{\partial h_T}{\partial h_{T-k}} = \prod_{j=T-k+1}^{T}\, \mathrm{diag}(1 - "
        r"h_j^2)\,W\qquad \left\Vert \dfrac{\partial h_T}{\partial h_{T-k}} \right\Vert \leq "
        r"\sigma_{\max}(W)^k",
    ],
    caption="The norm of the gradient against the lag k, with no input and with a strong one.",
    tables={"factors": "By how much a step back multiplies the gradient, from lag 20 to lag 60."},
    exercise="Weaken the drive. At which radius does the driven network keep its gradient best?",
    measure=measure,
    judge=judge,
    draw=draw,
)
