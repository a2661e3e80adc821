"""How training went, and what goes on inside a network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from netwright.explain.drawing import BLUE, GREY, PANEL_INCHES, RED, label, log_axis, panels

ROW_INCHES = 0.22
FEW_POINTS = 30  # get a marker each
FAINTEST, LOUDEST = 1e-12, 1e12


def curves(history: pd.DataFrame, best_epoch: int | None) -> Figure:
    """The losses, and beside them the gradient's norm or a perceptron's mistakes."""
    marker = "." if len(history) <= FEW_POINTS else ""
    losses = history.filter(regex="loss|error").dropna(axis="columns")
    other = history.filter(["gradient_norm", "mistakes"])
    with panels(2) as (figure, both):
        for axes, table in zip(both, (losses, other), strict=True):
            for name, values in table.items():
                axes.plot(values, marker=marker, label=name.replace("_", " "))
            if 0 < 20 * table.min(axis=None) < table.max(axis=None):
                log_axis(axes.yaxis)
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
            axes.set_xlabel("epoch")
        if best_epoch is not None:
            both[0].axvline(best_epoch, color=GREY, linestyle=":", label="epoch kept")
        both[0].legend()
        both[0].set_title("Loss")
        both[1].set_title(other.columns[0].replace("_", " ").capitalize())
    return figure


def flow(
    layers: pd.DataFrame,
    lags: pd.DataFrame,
    eigenvalues: Mapping[str, NDArray[Any]],
    audible: float,
) -> Figure:
    """The gradient and the idle units by layer; below, for cells, by lag and the spectrum."""
    least = PANEL_INCHES[1] if eigenvalues else 1.5
    inches = PANEL_INCHES[0], max(least, 0.9 + ROW_INCHES * len(layers))
    with panels(2, 2 if eigenvalues else 1, inches=inches, squeeze=False) as (figure, grid):
        _by_layer(grid[0, 0], grid[0, 1], layers)
        if eigenvalues:
            _by_lag(grid[1, 0], lags, audible)
            _spectra(grid[1, 1], eigenvalues)
    return figure


def decomposition(table: pd.DataFrame) -> Figure:
    """Each value's error as a bar, made of its parts."""
    bias = ["bias2", "noise"] if "bias2" in table else ["bias2_and_noise"]
    names, below = [label(value) for value in table.index], np.zeros(len(table))
    with panels(inches=(6.0, 3.4)) as (figure, axes):
        places = np.arange(len(table))
        for part in (*reversed(bias), "variance"):
            name = part.replace("2", "\N{SUPERSCRIPT TWO}").replace("_", " ")
            colour = {"variance": RED, "noise": GREY}.get(part, BLUE)
            axes.bar(places, table[part], 0.6, below, color=colour, label=name)
            below = below + table[part].to_numpy()
        axes.plot(places, table["error"], "ko-", label="error")
        axes.set_xticks(places, names if table.index.name else [""])
        axes.set(xlabel=table.index.name, ylabel="squared error", xlim=(-1, len(table)))
        figure.legend(loc="outside right upper", reverse=True)
    return figure


def _by_layer(sizes: Axes, idle: Axes, layers: pd.DataFrame) -> None:
    places, gradients = np.arange(len(layers)), layers["gradient"].clip(FAINTEST, LOUDEST)
    sizes.plot(gradients, places, "o")
    sizes.set_xlim(gradients.min() / 15, gradients.max() * 15)
    log_axis(sizes.xaxis)
    sizes.set_yticks(places, layers.index)
    sizes.grid(axis="y", alpha=0.3)
    sizes.set_title("Gradient norm by layer")

    shares = layers["dead"].fillna(layers["saturated"])
    kinds = np.where(layers["dead"].notna(), "dead", "saturated")
    texts = [f"{s:.0%} {kind}" if s >= 0 else "" for s, kind in zip(shares, kinds, strict=True)]
    idle.bar_label(idle.barh(places, shares.fillna(0), 0.6, color=RED), texts, padding=4)
    idle.set(xlim=(0, 1.35), xticks=[], yticks=[], title="Units that pass no gradient")
    idle.spines["bottom"].set_visible(False)
    if shares.isna().all():
        idle.set_visible(False)
    for axes in (sizes, idle):
        axes.set_ylim(len(layers) - 0.5, -0.5)


def _by_lag(axes: Axes, lags: pd.DataFrame, audible: float) -> None:
    for name, shares in lags.items():
        axes.plot(shares.dropna().clip(FAINTEST, LOUDEST), label=name)
    axes.axhline(audible, color=GREY, linestyle=":", label="too faint to learn from")
    log_axis(axes.yaxis)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set(xlabel="steps back", title="Share of the gradient left")
    axes.legend(fontsize="small")


def _spectra(axes: Axes, eigenvalues: Mapping[str, NDArray[Any]]) -> None:
    axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle=":"))
    for values in eigenvalues.values():
        axes.plot(values.real, values.imag, ".", markersize=4)
    axes.set(xlabel="real", ylabel="imaginary", title="Recurrent eigenvalues")
    axes.set_aspect("equal", "datalim")
