"""Tables or images as vectors, in an encoding that can be undone."""

import os
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from scipy import sparse

from netwright.data.columns import Number
from netwright.data.frames import Table, as_table, is_frame
from netwright.data.images import Images, as_images, outline
from netwright.data.pixels import WHITES, ImageEncoding
from netwright.data.schema import Schema
from netwright.data.table_vectors import TableVectors, Vectors, for_vectors
from netwright.options import CodeOptions
from netwright.options.checks import as_counts, forbid

LEAST_SHARING_COLUMNS = 16


@dataclass(frozen=True, eq=False)
class ImageVectors:
    """Each pixel's channels over `scale`, row by row."""

    pixels: ImageEncoding
    scale: float
    unit: float  # the training images' values for one of the encoded pixels'

    @property
    def width(self) -> int:
        """The numbers in a vector."""
        return int(np.prod(self.pixels.shape))

    @property
    def is_bounded(self) -> bool:
        """Whether the vectors, like the pixels of a file, lie between 0 and 1."""
        return not self.pixels.is_numbers or self.pixels.white == 1

    @property
    def span(self) -> tuple[float, float]:
        """The values of black and white in a restored image."""
        return (0, self.pixels.white * self.unit) if self.is_bounded else self.pixels.extent

    def __call__(self, images: Images) -> Vectors:
        return self.scaled(self.pixels(images))

    def scaled(self, pixels: NDArray[Any]) -> Vectors:
        """Encoded images as vectors."""
        return pixels.reshape(len(pixels), -1) / np.float32(self.scale)

    def restore(self, vectors: Vectors, like: Images | None = None) -> NDArray[np.float32]:
        """(images, height, width), with the channels last if there are several."""
        images = (
            (vectors * (self.scale * self.unit)).astype(np.float32).reshape(-1, *self.pixels.shape)
        )
        return images[..., 0] if self.pixels.channels == 1 else images


type Encoding = TableVectors | ImageVectors


def as_table_or_images(X: Any) -> Table | Images:
    """`X` in a standard form, which `is_images` tells apart."""
    if is_frame(X) or sparse.issparse(X) or len(getattr(X, "shape", ())) == 2:
        return as_table(X)
    first: Any = next(iter(X), None) if hasattr(X, "__len__") and not isinstance(X, str) else None
    is_picture = isinstance(first, str | os.PathLike | zipfile.Path | Image.Image)
    return as_images(X) if is_picture or np.ndim(first) > 1 else as_table(X)


def is_images(X: Table | Images) -> bool:
    """As opposed to a table."""
    return isinstance(X, np.ndarray) and X.ndim != 2


def learn_vectors(
    X: Table | Images, options: CodeOptions, *, for_network: bool, tuned: bool
) -> tuple[Encoding, Vectors]:
    """The encoding, and `X` in it. A network takes 8-bit images from 0 to 1."""
    if is_images(X):
        forbid(options, "categorical", "numeric", "standardize", because="on images")
        size = () if options.image_size is None else as_counts("image_size", options.image_size)
        frame, pixels = ImageEncoding.learn(X, size, tuned=False, least_itemsize=4)
        scale = frame.spread[0]
        if tuned and frame.is_numbers and frame.white != 1:
            scale = max(map(abs, frame.extent))
        unit = WHITES.get(outline(X[0]).dtype, 255) / 255
        images = ImageVectors(frame, float(scale) if for_network else 1 / unit, unit)
        return images, images.scaled(pixels)

    forbid(options, "image_size", because="on a table")
    schema = for_vectors(Schema.learn(X, options, spot_row_numbers=tuned), "trend".__eq__)
    table, unscaled = TableVectors.learn(schema, X)
    is_mixed = not all(isinstance(column, Number) for column in schema.used)
    if options.standardize is not None:
        table = table.standardizing(unscaled) if options.standardize else table
    elif tuned and for_network and not is_mixed and (shared := _shared_range(unscaled)):
        table = table.spanning(*shared)
    elif tuned and (for_network or is_mixed):
        table = table.standardizing(unscaled)
    return table, table.scaled(unscaled)


def encode(encoding: Encoding, X: Table | Images, estimator: object) -> Vectors:
    """Later inputs as vectors, if they are of the kind that `estimator` was fitted on."""
    if isinstance(encoding, ImageVectors):
        if not is_images(X):
            raise ValueError(f"The model takes a list of images, not a table shaped {X.shape}.")
    elif is_images(X):
        raise ValueError("The model takes a table, not images.")
    else:
        encoding.schema.check_width(X, estimator)
    return encoding(X)


def _shared_range(numbers: Vectors) -> tuple[float, float] | None:
    """The range that many columns all lie in and that most of them fill, as pixels do."""
    columns = pd.DataFrame(numbers, copy=False)
    lows, highs = columns.min(), columns.max()
    low, high = lows.min(), highs.max()
    n_filling = ((lows == low) & (highs >= high - (high - low) / 10)).sum()
    is_shared = low < high and n_filling >= max(LEAST_SHARING_COLUMNS, len(lows) / 2)
    return (low, high) if is_shared else None
