"""Eigendecomposition, PCA, and the linear autoencoder."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.linalg import subspace_angles

from netwright import (
    PCA,
    Autoencoder,
    eigendecomposition,
)
from netwright.explain.drawing import BLUE, GREY, panels
from netwright.lab import datasets, plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results
from netwright.lab.tools import (
    Floats,
    distance,
)


def measure(seed: int = 0, k: int = 4, n_epochs: int = 250) -> Results:
    X = datasets.digits(seed).X.astype(float)
    covariance = np.cov(X.T)
    values, Q = eigendecomposition(covariance)
    pca = PCA(k).fit(X)
    linear = Autoencoder(
        k,
        preset="plain",
        activation="identity",
        learning_rate=0.01,
        schedule="cosine",
        max_epochs=n_epochs,
        random_state=seed,
    ).fit(X)

    decoder = np.asarray(linear.network_.decoder.layers[0].weight, float)
    errors = {
        name: ((model.reconstruct(X) - X) ** 2).sum() / (len(X) - 1)
        for name, model in [("PCA", pca), ("linear autoencoder", linear)]
    }
    errors["sum of the other eigenvalues"] = values[k:].sum()
    axes = {"eigenvalue": values[:k], "variance of PCA's code": pca.transform(X).var(0, ddof=1)}
    return {
        "axes": pd.DataFrame(axes, pd.RangeIndex(1, k + 1, name="axis")),
        "errors": pd.Series(errors).to_frame("squared error"),
        "gap": distance(Q @ np.diag(values) @ Q.T, covariance),
        "angle": np.degrees(subspace_angles(decoder, pca.components_.T)).max(),
        "directions": {"PCA": pca.components_, "autoencoder": decoder.T},
        "values": values,
    }


def judge(axes: pd.DataFrame, errors: pd.DataFrame, gap: float, angle: float) -> list[Claim]:
    by_pca, by_network, left_out = errors["squared error"]
    variances = distance(axes["variance of PCA's code"], axes["eigenvalue"])
    return [
        Claim(
            "Eigenvectors and eigenvalues give the covariance back.",
            Check("Relative gap", gap, at_most=1e-9),
        ),
        Claim(
            "PCA keeps the variance of the largest eigenvalues, and loses that of the rest.",
            Check(
                "Relative gap between its codes' variances and the eigenvalues",
                variances,
                at_most=1e-5,
            ),
            Check(
                "Its error over the sum of the other eigenvalues", by_pca / left_out, 0.999, 1.001
            ),
        ),
        Claim(
            "A linear autoencoder finds the same subspace.",
            Check("Largest angle between the two, in degrees", angle, at_most=5),
            Check("Its error over PCA's", by_network / by_pca, 0.999, 1.01),
        ),
    ]


def draw(values: Floats, directions: dict[str, Floats]) -> Figure:
    k = len(directions["PCA"])
    images = {name: (rows / abs(rows).max()).reshape(-1, 8, 8) for name, rows in directions.items()}
    with panels(2) as (figure, (left, right)):
        left.bar(range(1, 31), values[:30], color=[BLUE] * k + [GREY] * (30 - k))
        left.set(title="The largest eigenvalues; blue ones are kept", xlabel="axis")
        plots.gallery(right, images, "RdBu", lowest=-1)
        right.set_title("Directions, as images")
    return figure


EXPERIMENT = Experiment(
    title="A linear autoencoder finds PCA's subspace",
    idea="The eigenvectors of the covariance C are the directions in which handwritten digits "
    "vary, each uncorrelated with the others, and the eigenvalues say how much. PCA keeps the "
    "first k. An autoencoder with no activation, which only descends on its error, should arrive "
    "at mixtures of the same k directions.",
    equations=[
        r"C = Q \Lambda Q^\mathsf{T} \qquad z = Q_k^\mathsf{T} (x - \bar{x})",
        r"r = W' (W x + b) + b' \qquad L = \Vert x - r \Vert^2",
    ],
    caption="Nothing tells the autoencoder to order its directions, or to keep them at right "
    "angles.",
    tables={"axes": "The axes that are kept.", "errors": "The error of a reconstructed digit."},
    exercise="Try k = 2, where the next eigenvalue is close behind. Why does it take longer?",
    measure=measure,
    judge=judge,
    draw=draw,
)
