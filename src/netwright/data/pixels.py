"""Images of any size and kind as one array of one shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from netwright.data.images import MOST_COLOURS, File, Images, Outline, as_array, outline
from netwright.data.mapped import by_blocks
from netwright.training.workers import side_by_side

MOST_PIXELS, LEAST_PIXELS = 96 * 96, 32 * 32  # of an image that is reduced by default
AMPLE_BYTES, MOST_BYTES = 600 * 2**20, 16 * 2**30  # of all images: by default, and at all
SAMPLE_IMAGES = 2000
FILES_AT_A_TIME = 64
MOST_EXCESS = 32  # times the largest value in training; past it, the units must be others
WHITES = {np.dtype(bool): 1, np.dtype(np.uint8): 255, np.dtype(np.uint16): 65535}
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class ImageEncoding:
    """The shape and units that a network's images have. It standardises them itself."""

    height: int
    width: int
    channels: int
    dtype: str
    white: float  # in the array
    is_numbers: bool  # trained on arrays whose type says nothing of their range
    extent: tuple[float, float]  # the lowest and highest values in training
    centre: NDArray[np.float32]  # of each channel
    spread: NDArray[np.float32]

    @staticmethod
    def learn(
        images: Images, size: Sequence[int], *, tuned: bool, least_itemsize: int = 1
    ) -> tuple[ImageEncoding, NDArray[Any]]:
        """The encoding, at `size` if that has any sides; and the images encoded."""
        is_block = images.ndim > 1
        outlines = list(map(outline, images[:1] if is_block else images))
        dtypes = {item.dtype for item in outlines}
        is_numbers = not dtypes & WHITES.keys()
        dtype = np.dtype(np.float32 if is_numbers or np.dtype(np.uint16) in dtypes else np.uint8)
        channels = _channels(outlines)
        is_in_memory = is_block or all(item.is_array for item in outlines)
        most = AMPLE_BYTES / (len(images) * channels * max(least_itemsize, dtype.itemsize))
        most = MOST_PIXELS if is_block else np.clip(most, LEAST_PIXELS, MOST_PIXELS)
        height, width = _shape(outlines, size, most if tuned or not is_in_memory else np.inf)

        zeros = np.zeros(channels, np.float32)
        spread = zeros + (1 if is_numbers else 255)
        encoding = ImageEncoding(
            height, width, channels, dtype.name, 255, is_numbers, (0, np.inf), zeros, spread
        )
        pixels = encoding(images)
        low, high = float(pixels.min()), float(pixels.max())
        white = 1 if is_numbers and 0 <= low <= high <= 1 else 255
        encoding = replace(encoding, white=white, extent=(low, high))
        if tuned:
            sample = pixels[:: -(-len(pixels) // SAMPLE_IMAGES)].reshape(-1, channels).T
            centre, spread = np.array([(c.mean(dtype=float), c.std(dtype=float)) for c in sample]).T
            spread = np.where(spread > 1e-6 * abs(centre), spread, np.maximum(abs(centre), 1))
            encoding = replace(encoding, centre=centre.astype("f"), spread=spread.astype("f"))
        return encoding, pixels

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of one image."""
        return self.height, self.width, self.channels

    def __call__(self, images: Images) -> NDArray[Any]:
        """(images, height, width, channels). A file that is named several times is read once."""
        pixels = self._pixels(images)
        if self.is_numbers:
            low, high = float(pixels.min()), float(pixels.max())
            is_large = max(-low, high) > MOST_EXCESS * max(1, -self.extent[0], self.extent[1])
            if is_large or (0 <= low < high <= 1 and 128 <= self.extent[1] <= 255):
                raise _out_of_range(low, high, self.extent)
        return pixels

    def _pixels(self, images: Images) -> NDArray[Any]:
        is_ready = images.shape[1:] == self.shape and images.dtype.name == self.dtype
        if is_ready and (self.is_numbers or self.dtype == "uint8"):
            return images
        return by_blocks(self._converted, images)

    def _converted(self, images: Images) -> NDArray[Any]:
        if images.shape[1:] == self.shape and self.is_numbers and images.dtype not in WHITES:
            return images.astype(self.dtype)
        if images.ndim > 1 and images.shape[2] <= MOST_COLOURS < self.width:
            raise ValueError("X looks like the rows of one image; put that image in a list.")
        if len(images) * np.prod(self.shape) * np.dtype(self.dtype).itemsize > MOST_BYTES:
            raise ValueError(
                f"{len(images):,} images of {self.height} x {self.width} would take more than "
                f"{MOST_BYTES // 2**30} GB; lower image_size."
            )
        pixels = np.empty((len(images), *self.shape), self.dtype)
        firsts: dict[str, int] = {}
        origins = [
            firsts.setdefault(str(item), row) if isinstance(item, File) else row
            for row, item in enumerate(images)
        ]

        def fill(rows: Sequence[int]) -> None:
            for row in rows:
                pixels[row] = self._convert(as_array(images[row], max(self.shape[:2])), row)

        distinct = list(dict.fromkeys(origins))
        starts = range(0, len(distinct), FILES_AT_A_TIME)
        side_by_side(fill, [distinct[at : at + FILES_AT_A_TIME] for at in starts])
        for row, origin in enumerate(origins):
            pixels[row] = pixels[origin]
        return pixels

    def _convert(self, image: NDArray[Any], row: int) -> NDArray[Any]:
        if image.shape == self.shape and image.dtype.name == self.dtype == "uint8":
            return image
        white = WHITES.get(image.dtype, self.white)
        if image.dtype not in WHITES and not self.is_numbers:
            if not 0 <= image.min() <= image.max() <= 255:
                raise _out_of_range(image.min(), image.max(), (0, 255))
            is_fraction = image.dtype.kind == "f" and image.max() <= 1 < self.extent[1]
            white = 1 if is_fraction else white
        values = image.astype(np.float32) * np.float32(self.white / white)
        values = _fitted(self._with_channels(values, row), self.height, self.width)
        return values.round() if self.dtype == "uint8" else values

    def _with_channels(self, image: NDArray[Any], row: int) -> NDArray[np.float32]:
        given = image.shape[2]
        if given == self.channels:
            return image
        if max(given, self.channels) > MOST_COLOURS:
            raise ValueError(f"Image {row + 1} has {given} channels, not {self.channels}.")
        n_colours, is_transparent = 1 if given < 3 else 3, given % 2 == 0
        colours = image[..., :n_colours]
        opacity = image[..., -1:] / self.white if is_transparent else np.ones_like(image[..., :1])
        if is_transparent and self.channels % 2:
            # On white, as a viewer shows it, unless nothing would then be seen.
            is_pale = (opacity * (self.white - colours)).max() < self.white / 16
            colours = opacity * colours + (1 - opacity) * (0 if is_pale else self.white)
        if n_colours == 3 and self.channels < 3:
            colours = colours @ LUMA[:, None]
        colours = np.broadcast_to(colours, (*image.shape[:2], 1 if self.channels < 3 else 3))
        return colours if self.channels % 2 else np.dstack([colours, opacity * self.white])


def _out_of_range(low: float, high: float, extent: tuple[float, float]) -> ValueError:
    return ValueError(
        f"The images have values from {low:.3g} to {high:.3g}, but the model takes them from "
        f"{extent[0]:.3g} to {extent[1]:.3g}."
    )


def _channels(outlines: Sequence[Outline]) -> int:
    """Those of arrays that agree; or else grey if all are, and colour if any is."""
    counts = [item.channels for item in outlines]
    if len(set(counts)) == 1 or max(counts) > MOST_COLOURS:
        return counts[0]
    return 1 if max(counts) < 3 else 3


def _shape(outlines: Sequence[Outline], size: Sequence[int], most_pixels: float) -> tuple[int, int]:
    """A frame that most images fill in one direction, within `most_pixels` unless given a size."""
    if len(size) == 2:
        return int(size[0]), int(size[1])
    sides = np.array([item[:2] for item in outlines])
    frame = np.quantile(sides, 0.9, axis=0, method="nearest")
    factor = size[0] / frame.max() if size else min(1, (most_pixels / frame.prod()) ** 0.5)
    height, width = np.maximum(1, np.floor(frame * factor + 1e-6)).astype(int).tolist()
    return height, width


def _fitted(image: NDArray[np.float32], height: int, width: int) -> NDArray[np.float32]:
    """The whole image in its own proportions, centred on the usual colour of its border."""
    if image.shape[:2] == (height, width):
        return image
    factor = min(height / image.shape[0], width / image.shape[1])
    rows, columns = (max(1, round(side * factor)) for side in image.shape[:2])
    planes = (Image.fromarray(np.ascontiguousarray(plane)) for plane in image.transpose(2, 0, 1))
    resized = (plane.resize((columns, rows), Image.Resampling.BILINEAR) for plane in planes)
    image = np.dstack(list(map(np.asarray, resized)))
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    framed = np.full((height, width, image.shape[2]), np.median(border, 0))
    top, left = (height - rows) // 2, (width - columns) // 2
    framed[top : top + rows, left : left + columns] = image
    return framed
