"""How a classifier's or a regressor's answers compare with the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from netwright.explain.drawing import BLUE, GREY, PANEL_INCHES, label, panels
from netwright.linalg import Floats

MOST_POINTS, MOST_SLANTED = 1500, 10
MOST_COUNTS_SHOWN = 150  # as numbers, in a confusion matrix


def classes(confusion: pd.DataFrame | None, calibration: pd.DataFrame | None) -> Figure:
    """Counts of each true class by its predicted one; how often the probabilities came true."""
    shown = [
        (d, t) for d, t in ((_confusion, confusion), (_calibration, calibration)) if t is not None
    ]
    height = 3.2 if confusion is None else max(3.2, 1.3 + 0.24 * len(confusion))
    with panels(len(shown), inches=(PANEL_INCHES[0], height), squeeze=False) as (figure, grid):
        for axes, (draw, table) in zip(grid.flat, shown, strict=True):
            draw(axes, table)
    return figure


def residuals(truth: Floats, predicted: Floats, name: str) -> Figure:
    """The truth, and the error, against the prediction."""
    truth, predicted = (x[:: -(-len(x) // MOST_POINTS)] for x in (truth, predicted))
    dots = {"marker": ".", "linestyle": "", "alpha": 0.4 if len(truth) > 200 else 0.8, "mew": 0}
    with panels(2) as (figure, (left, right)):
        left.plot(predicted, truth, **dots)
        left.axline((predicted[0], predicted[0]), slope=1, color=GREY, linestyle=":")
        left.set(xlabel="predicted", ylabel="true", title=label(name))
        right.plot(predicted, truth - predicted, **dots)
        right.axhline(0, color=GREY, linestyle=":")
        right.set(xlabel="predicted", ylabel="true \N{MINUS SIGN} predicted", title="Residuals")
        for axes in (left, right):
            axes.locator_params(nbins=5)
    return figure


def shares(values: pd.Series, meaning: str) -> Figure:
    """A bar for each, from the top down."""
    with panels(inches=(6.5, 0.7 + 0.22 * len(values))) as (figure, axes):
        axes.barh(range(len(values)), values, 0.7, color=BLUE)
        axes.set_yticks(range(len(values)), [label(name) for name in values.index])
        axes.xaxis.set_major_formatter(lambda x, _: f"{100 * x:,g}%")
        axes.set(xlabel=meaning, ylim=(len(values) - 0.5, -0.5))
    return figure


def gallery(rows: Sequence[NDArray[Any]], titles: Sequence[str] = ()) -> Figure:
    """Rows of images, each (images, height, width, channels), on one scale of brightness."""
    images = np.array(rows, float)[..., : 3 if rows[0].shape[-1] >= 3 else 1]
    images = ((images - images[0].min()) / (np.ptp(images[0]) or 1)).clip(0, 1) * np.ones(3)
    n_rows, n_columns, height, width, _ = images.shape
    inches = 1.1, 1.1 * min(height / width, 3) + 0.4 * bool(titles)
    with panels(n_columns, n_rows, inches=inches, squeeze=False) as (figure, grid):
        for axes, image in zip(grid.flat, images.reshape(-1, height, width, 3), strict=True):
            axes.imshow(image, interpolation="nearest")
            axes.set_axis_off()
        for axes, title in zip(grid[0], titles, strict=False):
            axes.set_title(title, loc="center", fontsize="small")
    return figure


def _confusion(axes: Axes, counts: pd.DataFrame) -> None:
    within_row = counts.div(counts.sum(axis="columns").clip(1), axis="index").to_numpy()
    axes.pcolormesh(within_row, cmap="Blues", vmin=0, vmax=1)
    if counts.size <= MOST_COUNTS_SHOWN:
        for row, column in np.argwhere(counts.to_numpy()):
            colour = "white" if within_row[row, column] > 0.55 else "black"
            count = f"{counts.iat[row, column]:,}"
            axes.text(
                column + 0.5,
                row + 0.5,
                count,
                color=colour,
                ha="center",
                va="center",
                in_layout=False,
            )
    names, places = [label(name) for name in counts.index], np.arange(len(counts)) + 0.5
    turn: dict[str, Any] = (
        {"rotation": 40, "ha": "right"} if len(names) * max(map(len, names)) > 36 else {}
    )
    turn = {"rotation": 90} if len(names) > MOST_SLANTED else turn
    axes.set_xticks(places, names, **turn)
    axes.set_yticks(places, names)
    axes.set(xlabel="predicted", ylabel="true", title="Confusion", ylim=(len(counts), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _calibration(axes: Axes, bins: pd.DataFrame) -> None:
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
    sizes = 8 + 120 * np.sqrt(bins["count"] / bins["count"].max())
    axes.scatter(bins["given"], bins["came_true"], sizes, color=BLUE, clip_on=False)
    axes.set(xlabel="probability given", ylabel="share that came true", title="Calibration")
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
