"""One part of a report."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

LONGEST_TEXT = 300


class Exhibit(NamedTuple):
    """Something to show, under a heading or, without one, with the exhibit before it."""

    heading: str
    caption: str
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    text: str | None = None


def excerpt(text: str) -> str:
    """The start of a long text."""
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
