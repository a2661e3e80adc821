"""Convolutional networks for images, shaped (batch, height, width, channels)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn.activations import relu
from netwright.nn.anatomy import Fixed
from netwright.nn.augmentation import Augmentation
from netwright.nn.convolution import Conv2D
from netwright.nn.dense import Dense, per_channel
from netwright.nn.noise import Noise, subkeys, with_noise
from netwright.nn.norms import Norm
from netwright.nn.pooling import maximum
from netwright.nn.watching import Units, show

type Mask = Bool[Array, "batch"] | None

MAXIMUM_GAIN = (
    0.25  # maxima are large and all positive, so that a head on them would learn too fast
)


class Grid(NamedTuple):
    """The shape of an image, or of a layer's output for one."""

    height: int
    width: int
    channels: int


def grids(image: Grid, channels: Sequence[int]) -> Iterator[Grid]:
    """The output of each layer of a CNN with these channels: one that changes them pools."""
    for width in channels:
        if width != image.channels:
            image = Grid(-(-image.height // 2), -(-image.width // 2), width)
        yield image


class ConvLayer(eqx.Module):
    """`relu(norm(convolution(x)))`, plus `x` if it is residual."""

    convolution: Conv2D
    norm: Norm | None
    is_residual: bool = eqx.field(static=True)

    def __call__(self, x: Array, mask: Mask, key: PRNGKeyArray | None) -> Array:
        y = self.convolution(x)
        if self.norm is not None:
            y = self.norm(y, mask=mask, key=key)
        y = relu(y)
        show(Units(self.convolution.kernel, "relu", y, mask))
        return x + y if self.is_residual else y


class CNN(eqx.Module):
    """From pixels to a grid of features."""

    centre: Fixed  # of each channel
    spread: Fixed
    augmentation: Augmentation | None
    input_noise: tuple[Noise, ...]
    layers: tuple[ConvLayer, ...]

    def __call__(
        self, images: Array, *, mask: Mask = None, key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch rows columns features"]:
        x, keys = jnp.asarray(images, np.float32), subkeys(key)
        x = (x - per_channel(self.centre.value, x)) / per_channel(self.spread.value, x)
        if self.augmentation is not None:
            x = self.augmentation(x, key=next(keys))
        x = with_noise(self.input_noise, x, next(keys))
        for layer in self.layers:
            x = layer(x, mask, key)
        return x


class ImageNetwork(eqx.Module):
    """A CNN, and a dense layer on its whole grid or on each channel's maximum."""

    cnn: CNN
    noise: tuple[Noise, ...]
    head: Dense
    takes_maximum: bool = eqx.field(static=True)

    def __call__(
        self, images: Array, *, mask: Mask = None, key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch outputs"]:
        keys = subkeys(key)
        x = self.cnn(images, mask=mask, key=next(keys))
        if self.takes_maximum:
            x = MAXIMUM_GAIN * maximum(x.reshape(len(x), -1, x.shape[-1]))
        return self.head(with_noise(self.noise, x.reshape(len(x), -1), next(keys)))
