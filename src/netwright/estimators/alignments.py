"""Where a decoder looked as it wrote each token, as numbers and as a figure."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.figure import Figure

from netwright.plotted import Plotted

CELL_INCHES, PANEL_INCHES, MOST_INCHES = 0.32, 2.0, 24
DIMMEST = 0.25  # a region with no weight keeps this much of its light


@dataclass(frozen=True, eq=False)
class TextAlignment(Plotted):
    """`weights[t, i]` is the attention on `source_tokens[i]` from which `tokens[t]` was written."""

    text: str
    tokens: list[str]
    source_tokens: list[str]
    weights: NDArray[np.float32]

    def figure(self) -> Figure:
        """A grid with the source along the top and the output down the side."""
        size = np.minimum(
            CELL_INCHES * np.array(self.weights.shape[::-1]) + (2.4, 1.4), MOST_INCHES
        )
        figure = Figure(tuple(size), layout="compressed")
        axes = figure.subplots()
        if self.weights.size:
            cells = axes.imshow(self.weights, cmap="Blues", vmin=0, vmax=1)
            figure.colorbar(cells, label="attention")
        across, down = _visible(self.source_tokens), _visible(self.tokens)
        turn = 90 * any(len(token) > 2 for token in across)
        axes.set_xticks(range(len(across)), across, rotation=turn, parse_math=False)
        axes.set_yticks(range(len(down)), down, parse_math=False)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.set(xlabel="source", ylabel="output")
        axes.xaxis.set_label_position("top")
        return figure


@dataclass(frozen=True, eq=False)
class ImageAlignment(Plotted):
    """`weights[t]` is the attention on each region from which `tokens[t]` was written.

    `image` is as the network saw it, and a region is a square of `stride` of its pixels.
    """

    text: str
    tokens: list[str]
    image: NDArray[Any]
    weights: NDArray[np.float32]  # (tokens, rows, columns)
    stride: int

    def figure(self) -> Figure:
        """The image, and then for each token the image lit where the decoder looked."""
        height, width, n_channels = self.image.shape
        shown = self.image[..., : 3 if n_channels >= 3 else 1].astype(float)
        shown = (shown - shown.min()) / (np.ptp(shown) or 1) * np.ones(3)
        n_panels, aspect = len(self.tokens) + 1, width / height
        n_columns = max(1, min(n_panels, round(5 / aspect)))
        n_rows = math.ceil(n_panels / n_columns)
        panel = PANEL_INCHES * np.array([aspect**0.5, aspect**-0.5]) + (0.1, 0.35)
        size = np.minimum(panel * (n_columns, n_rows), MOST_INCHES)
        figure = Figure(tuple(size), layout="constrained")
        grid = figure.subplots(n_rows, n_columns, squeeze=False)
        lights = self.weights.repeat(self.stride, 1).repeat(self.stride, 2)[
            :, :height, :width, None
        ]
        panels = [shown, *(_lit(shown, light / light.max()) for light in lights)]
        for axes in grid.flat:
            axes.set_axis_off()
        titles = ["(image)", *_visible(self.tokens)]
        for axes, pixels, title in zip(grid.flat, panels, titles, strict=False):
            axes.imshow(pixels)
            axes.set_title(title, parse_math=False)
        return figure


def _lit(image: NDArray[Any], light: NDArray[Any]) -> NDArray[Any]:
    """Faded to blue where there is no light, which shows on dark images and on pale ones."""
    kept = DIMMEST + (1 - DIMMEST) * light
    return (kept * image + (1 - kept) * np.array([0.35, 0.45, 0.65])).clip(0, 1)


def _visible(tokens: list[str]) -> list[str]:
    return ["".join(filter(str.isprintable, token)).strip() or "\N{OPEN BOX}" for token in tokens]
