"""Kinds of panel that several experiments draw."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from netwright.explain.drawing import BLUE, RED

MOST_MARKED_POINTS = 12
MOST_POINTS = 400  # more would hide the regions
SQUARE = (3.0, 3.0)  # inches, for three panels in a row


def lines(axes: Axes, table: pd.DataFrame, **settings: Any) -> None:
    """A line for each column against the index. `settings` go to `axes.set`."""
    is_short = len(table) <= MOST_MARKED_POINTS
    for name, column in table.items():
        axes.plot(column, marker="o" if is_short else "", markersize=4, label=str(name))
    axes.set(xlabel=table.index.name, **settings)
    if is_short:
        axes.set_xticks(table.index, [f"{value:g}" for value in table.index])
        axes.set_xticks([], minor=True)
    if len(table.columns) > 1:
        axes.legend(title=table.columns.name)


def bars(axes: Axes, values: pd.Series, **settings: Any) -> None:
    """A bar for each value, from the top down."""
    axes.bar_label(axes.barh(values.index.map(str), values, 0.6), fmt="%.3g", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set(**settings)


def agreement(axes: Axes, expected: ArrayLike, found: ArrayLike, **settings: Any) -> None:
    """One set of numbers against another, with the line on which they would be equal."""
    axes.axline((0, 0), slope=1, color="lightgrey", zorder=0)
    axes.scatter(np.ravel(expected), np.ravel(found), 14)
    axes.set(**settings)


def regions(
    axes: Axes, predict: Callable[[Any], Any], X: NDArray[Any], y: NDArray[Any], title: str
) -> None:
    """Points of two classes in the plane, on the colour of the class that is predicted there."""
    is_few = len(X) <= MOST_MARKED_POINTS
    margin = np.ptp(X, axis=0) * (0.2 if is_few else 0.03)
    across, up = np.linspace(X.min(0) - margin, X.max(0) + margin, 100).T
    grid = np.stack(np.meshgrid(across, up), -1)
    predicted = predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    axes.contourf(across, up, predicted, [-0.5, 0.5, 1.5], colors=[BLUE, RED], alpha=0.2)
    axes.contour(across, up, predicted, [0.5], colors="black", linewidths=0.7)
    X, y = X[:MOST_POINTS], y[:MOST_POINTS]
    axes.scatter(X[:, 0], X[:, 1], 70 if is_few else 3, np.where(y, RED, BLUE))
    axes.set(title=title, xticks=[], yticks=[], aspect="equal")


def gallery(
    axes: Axes, rows: dict[str, NDArray[Any]], cmap: str = "Greys", lowest: float = 0
) -> None:
    """A named row of grey images for each entry, by default with 0 white and 1 black."""
    images = np.array(list(rows.values()), float)
    framed = np.pad(images, ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    sheet = np.vstack([np.hstack(row) for row in framed])
    axes.imshow(sheet, cmap, vmin=lowest, vmax=1, interpolation="nearest")
    axes.set_yticks(framed.shape[2] * (np.arange(len(rows)) + 0.5) - 0.5, list(rows))
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
