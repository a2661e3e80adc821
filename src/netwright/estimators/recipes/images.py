"""The presets for images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netwright.estimators.recipes import common
from netwright.nn.image import Grid, grids
from netwright.options import ImageOptions
from netwright.options.checks import as_counts
from netwright.options.images import Change

LEAST_IMAGES_TO_VALIDATE = 300  # with fewer, a split costs more than it gives
MOST_VALIDATION_IMAGES = 500
PLAIN_CHANNELS = (16, 32)
WIDEST = 128
HEAD_GAIN = 0.1  # keeps the first predictions near the classes' shares
MOST_PRODUCTS = 1.5e13  # multiplications in the forward passes: about six minutes on two cores

STRENGTHS: dict[Change, float] = {
    **{"flip": 0.5, "flip_vertical": 0.5},
    **{"rotate": 10, "crop": 0.1, "scale": 0.1, "colour": 0.2},
}
# A mirror turns b into d, and a colour may be the class.
KEEP_LABELS: tuple[Change, ...] = ("rotate", "crop", "scale")


def augmentation(options: ImageOptions, image: Grid) -> dict[Change, float]:
    """The strength of each change to make. A long image turns and zooms less, to keep its ends."""
    changes = dict.fromkeys(KEEP_LABELS) if options.augment is True else options._changes()
    squareness = min(image[:2]) / max(image[:2])
    usual = {n: s * (squareness if n in ("rotate", "scale") else 1) for n, s in STRENGTHS.items()}
    return {name: usual[name] if given is None else given for name, given in changes.items()}


def channels_down_to(image: Grid, n_regions: int, first: int) -> list[int]:
    """Layers that halve the image until it has about `n_regions`; the deeper ones come in pairs."""
    widths = [first + (first == image.channels)]
    while np.prod([*grids(image, widths)][-1][:2]) > n_regions:
        width = 2 * widths[-1] if widths[-1] < WIDEST else widths[-1] + 32
        widths += [width] * (1 if len(widths) < 2 and np.prod(image[:2]) > 48**2 else 2)
    return widths if len(widths) > 1 else widths * 3


def products(options: ImageOptions, image: Grid, widths: Sequence[int]) -> float:
    """The multiplications for one image, with the user's channels if there are any."""
    widths = as_counts("channels", options.channels or widths)
    inputs = [image, *grids(image, widths)]
    return sum(9.0 * float(np.prod(grid)) * n for grid, n in zip(inputs, widths, strict=False))


def classifier_recipe(options: ImageOptions, n_images: int, image: Grid) -> dict[str, Any]:
    """The preset's choices for images of this number and shape."""
    if options.preset == "plain":
        return common.plain_recipe(options) | {"channels": PLAIN_CHANNELS, "max_epochs": 20}

    is_rich = image.channels > 1 and n_images >= 1000 and np.prod(image[:2]) <= 48**2
    channels = channels_down_to(image, 16, 32 if is_rich else 16)
    batch_size = 64 if n_images >= 2000 else 32
    per_epoch = common.steps_per_epoch(options, n_images, batch_size)
    affordable = MOST_PRODUCTS / (n_images * products(options, image, channels))
    wanted = max(30 if is_rich else 12, -(-600 // per_epoch))
    n_epochs = options.max_epochs or int(np.clip(affordable, 2, min(wanted, 200)))
    return {
        **common.tuned_optimizer(options, adam_rate=0.004, decay=0.2, n_steps=n_epochs * per_epoch),
        "init": "he",
        "channels": tuple(channels),
        "norm": "batch",
        "augment": KEEP_LABELS,
        "n_members": 1,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 2),
        "averaging": 0.1,
    }
