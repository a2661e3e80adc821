"""Whatever a caller passes as images, and each of them as an array."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from scipy import sparse

from netwright.data.frames import as_table, is_frame

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")  # none runs another program
MOST_COLOURS = 4  # red, green, blue and opacity

File = Path | zipfile.Path
# (images, height, width, channels), or a row of files, pictures and arrays
type Images = NDArray[Any]


class Outline(NamedTuple):
    """What can be known of an image without decoding it."""

    height: int
    width: int
    channels: int
    dtype: np.dtype[Any]
    is_array: bool  # whose channels may be any measurements


def as_images(X: Any) -> Images:
    """`X` in a standard form. No file is opened."""
    if isinstance(X, str | os.PathLike) or sparse.issparse(X) or not hasattr(X, "__iter__"):
        raise ValueError(f"X must be a list of images or paths, not one {type(X).__name__}.")
    X = np.asarray(as_table(X)) if is_frame(X) else X
    if len(getattr(X, "shape", ())) > 1:
        X = np.asarray(X)
        if X.dtype.kind in "biuf":
            return _checked(X, "X", "images, ")
        X = X[:, 0] if X.shape[1:] == (1,) else X
    items = np.fromiter((_item(item, row) for row, item in enumerate(X, 1)), object)
    if not len(items):
        raise ValueError("X holds no images.")
    return items


def outline(item: Any) -> Outline:
    """An accepted image's outline, once it is turned upright."""
    if isinstance(item, np.ndarray):
        height, width, channels = item.shape
        return Outline(height, width, channels, item.dtype, is_array=True)
    with _opened(item) as image:
        # Asking a PNG that has no EXIF in front would decode it.
        turn = image.getexif().get(ExifTags.Base.Orientation) if "exif" in image.info else None
        width, height = image.size[:: -1 if turn in (5, 6, 7, 8) else 1]
        channels = 1 if _mode(image)[0] in "LIF" else 3
        return Outline(height, width, channels, _dtype(image), is_array=False)


def as_array(item: Any, side: int) -> NDArray[Any]:
    """An accepted image, upright, as (height, width, channels).

    A picture is reduced on the way, to no less than twice `side`.
    """
    if isinstance(item, np.ndarray):
        return item
    with _opened(item) as image:
        if image is not item:
            image.draft(None, (2 * side, 2 * side))  # a JPEG is then decoded at down to an eighth
        upright = ImageOps.exif_transpose(image).convert(_mode(image))
        array = np.asarray(upright.reduce(max(1, min(upright.size) // (2 * side))))
        return np.atleast_3d(array.astype(_dtype(image)))


def _item(item: Any, row: int) -> Any:
    if isinstance(item, zipfile.Path | Image.Image):
        return item
    if isinstance(item, str | os.PathLike):
        return Path(item)
    try:
        array = np.asarray(item)
    except ValueError:
        array = np.empty(0, object)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise ValueError(f"Image {row} is {item!r:.40}, not an array, a picture or a path.")
    return _checked(array[None], f"Image {row}")[0]


def _checked(images: NDArray[Any], name: str, first_axis: str = "") -> NDArray[Any]:
    shape = images.shape if first_axis else images.shape[1:]
    with_channels = images[..., None] if images.ndim == 3 else images
    is_shaped = with_channels.ndim == 4 and images.size
    if not is_shaped or (
        images.ndim == 4 and images.shape[1] in (1, 3) and shape[-1] > MOST_COLOURS
    ):
        raise ValueError(
            f"{name} must be shaped ({first_axis}height, width), with any channels last, "
            f"not {shape}."
        )
    if images.dtype.kind == "f" and not np.isfinite([images.min(), images.max()]).all():
        row = np.isfinite(with_channels).all((1, 2, 3)).argmin() + 1
        raise ValueError(f"{f'Image {row}' if first_axis else name} holds NaN or infinity.")
    return with_channels


@contextmanager
def _opened(item: File | Image.Image) -> Iterator[Image.Image]:
    """The picture; any failure to read it becomes a ValueError that names the file."""
    if isinstance(item, Image.Image):
        yield item
        return
    try:
        with item.open("rb") as file, Image.open(file, formats=FORMATS) as image:
            yield image
    except UnidentifiedImageError:
        raise ValueError(f"{item} is not an image in {', '.join(FORMATS)}.") from None
    except FileNotFoundError:
        raise ValueError(f"The image {item} does not exist.") from None
    except Exception as error:  # each decoder has its own ways to fail
        raise ValueError(f"The image {item} cannot be read: {error}") from error


def _mode(image: Image.Image) -> str:
    """The plain mode that loses none of the picture."""
    if image.mode[0] in "IF":
        return "F"
    colours = "L" if image.mode[0] in "1L" and image.mode != "LAB" else "RGB"
    return f"{colours}A" if image.has_transparency_data else colours


def _dtype(image: Image.Image) -> np.dtype[Any]:
    if image.mode == "I" and image.format != "PPM":  # signed, with no known range
        return np.dtype(np.float32)
    return np.dtype({"I": np.uint16, "F": np.float32}.get(image.mode[0], np.uint8))
