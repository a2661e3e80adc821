"""Figures in one style, and users' text as their labels."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, RED, GREY = COLOURS[0], COLOURS[1], "#8a8f98"
PANEL_INCHES = (4.4, 3.0)
LONGEST_LABEL = 28

STYLE: dict[Any, Any] = {
    "text.usetex": False,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "date.converter": "concise",
    "legend.frameon": False,
}
# The browser sets the text, in fonts that have every script.
SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "netwright"}


class Drawing(Figure):
    """A figure that a notebook shows, though pyplot does not hold on to it."""

    def _repr_svg_(self) -> str:
        return as_svg(self)


@contextmanager
def panels(
    n_columns: int = 1, n_rows: int = 1, *, inches: tuple[float, float] = PANEL_INCHES, **more: Any
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, as from `plt.subplots`, each of so many `inches`. Draw within."""
    with mpl.rc_context(STYLE):
        figure = Drawing((n_columns * inches[0], n_rows * inches[1]), layout="constrained")
        yield figure, figure.subplots(n_rows, n_columns, **more)


def log_axis(axis: Axis) -> None:
    """A logarithmic scale with plain numbers; setting powers as formulas takes 0.2 s."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_formatter("{x:g}")
    axis.minorticks_off()
    low, high = sorted(axis.get_view_interval())
    if high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def label(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's name or value as one short line, which is neither a formula nor bad XML."""
    line = "".join(c if c.isprintable() else " " for c in str(text))
    if len(line) > longest:  # long names often differ only at their ends
        line = f"{line[: longest // 2]}…{line[longest // 2 + 1 - longest :]}"
    return line.replace("$", r"\$")


def as_svg(figure: Figure) -> str:
    """The figure as an SVG document."""
    written = io.StringIO()
    with mpl.rc_context(SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does")
        figure.savefig(written, format="svg", metadata={"Date": None, "Creator": None})
    return written.getvalue()


def as_address(figure: Figure) -> str:
    """The figure as the `src` of an image, where nothing in it can act on the page."""
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(figure).encode()).decode()
