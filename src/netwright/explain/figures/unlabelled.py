"""Forecasts, codes and anomaly scores."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.drawing import BLUE, COLOURS, RED, label, log_axis, panels
from netwright.linalg import Floats


class Outlook(NamedTuple):
    """One series, by time. Each forecast has `forecast`, and may have `lower` and `upper`."""

    history: pd.Series
    forecasts: Mapping[str, pd.DataFrame]  # by what the legend calls them


def forecasts(outlooks: Mapping[str, Outlook]) -> Figure:
    """A panel for each series."""
    n_columns = min(2, len(outlooks))
    n_rows, inches = -(-len(outlooks) // n_columns), (8.8 / n_columns, 3.6 - 0.6 * n_columns)
    with panels(n_columns, n_rows, inches=inches, squeeze=False) as (figure, grid):
        for axes, (name, (history, parts)) in zip(grid.flat, outlooks.items(), strict=False):
            axes.plot(history, color="black", linewidth=1, label="what happened")
            for colour, (kind, part) in zip((BLUE, RED), parts.items(), strict=False):
                is_lone = len(part) == 1
                axes.plot(part["forecast"], color=colour, label=kind, marker="o" * is_lone)
                if "lower" in part:
                    ends = part.index, part["lower"], part["upper"]
                    axes.fill_between(*ends, color=colour, alpha=0.2, linewidth=6 * is_lone)
            axes.set_title(label(name))
        for axes in grid.flat[len(outlooks) :]:
            axes.set_visible(False)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def code_space(points: Floats, axis_names: list[str], classes: Any) -> Figure:
    """Two numbers for each example, coloured by its class if there are few."""
    codes, names = pd.factorize(np.zeros(len(points)) if classes is None else classes, sort=True)
    colours = [*COLOURS, "#999999", "#8c510a", "#7b3294"]
    if len(names) > len(colours):
        codes, names = np.zeros_like(codes), names[:1]
    with panels(inches=(6.0, 4.0)) as (figure, axes):
        dots = [
            axes.plot(*points[codes == code].T, ".", color=colours[code], alpha=0.6, mew=0)[0]
            for code in range(len(names))
        ]
        if len(names) > 1:
            figure.legend(dots, [label(name) for name in names], loc="outside right upper")
        axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    return figure


def variances(ratios: Floats) -> Figure:
    """The share of the variance that the first so many components keep."""
    with panels(inches=(6.0, 2.8)) as (figure, axes):
        axes.plot(np.append(0, ratios.cumsum()), marker="." * (len(ratios) < 40))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.locator_params("x", integer=True)
        axes.set(xlabel="components", ylabel="variance kept", ylim=(0, 1.03))
    return figure


def strangeness(values: Floats, limit: float) -> Figure:
    """A histogram of positive values, with those past `limit` in another colour."""
    values = values.clip(min(values.min(where=values > 0, initial=1), 1))
    edges = np.geomspace(0.99 * values.min(), 1.01 * values.max(), 50)
    with panels(inches=(6.5, 2.8)) as (figure, axes):
        axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=RED, label="flagged")
        ordinary = np.histogram(values[values <= limit], edges)[0]
        axes.stairs(ordinary, edges, fill=True, color=BLUE, label="ordinary")
        log_axis(axes.xaxis)
        log_axis(axes.yaxis)
        axes.set(xlabel="strangeness (minus the score)", ylabel="rows", ylim=(0.6, None))
        axes.legend(reverse=True)
    return figure
