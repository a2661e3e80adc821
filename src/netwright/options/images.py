"""The options of the networks that look at images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from netwright.options.checks import NON_NEGATIVE, as_counts, check_value
from netwright.options.network import NetworkOptions

Change = Literal["flip", "flip_vertical", "rotate", "crop", "scale", "colour"]

MOST_SIDE = 4096


@dataclass(kw_only=True, eq=False, repr=False)
class ImageOptions(NetworkOptions):
    """A convolutional network.

    Parameters
    ----------
    channels
        The filters of each 3 x 3 convolution. One that changes their number also halves the image.
    augment
        The random changes to make in training. By default small crops, rotations and scalings,
        which keep labels true. In Python, also False, or a mapping from change to strength.
    image_size
        The pixels along the longer side, or the height and width, that images are brought to.
    """

    channels: Sequence[int] | None = None
    augment: bool | Change | Sequence[Change] | Mapping[Change, float] | None = None
    image_size: int | Sequence[int] | None = None

    def _check(self) -> None:
        super()._check()
        if self.channels is not None and not as_counts("channels", self.channels):
            raise ValueError("channels must name at least one layer.")
        check_image_size(self.image_size)
        for name, strength in self._changes().items():
            if name not in get_args(Change):
                choices = ", ".join(map(repr, get_args(Change)))
                raise ValueError(f"augment takes any of {choices}, not {name!r}.")
            check_value(f"The strength of {name}", strength or 0, NON_NEGATIVE)

    def _changes(self) -> dict[Change, float | None]:
        """The changes that `augment` names, with their strengths if it gives them."""
        given: Any = self.augment
        if given is None or isinstance(given, bool):
            return {}
        if isinstance(given, Mapping):
            return dict(given)
        return dict.fromkeys(given if isinstance(given, list | tuple | set) else [given])


def check_image_size(size: object) -> None:
    """Raise unless `size` is None, one side or two."""
    sides = (1,) if size is None else as_counts("image_size", size)
    if not (0 < len(sides) <= 2 and max(sides) <= MOST_SIDE):
        raise ValueError(f"image_size must be one or two numbers of up to {MOST_SIDE:,}.")
