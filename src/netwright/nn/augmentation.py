"""Random changes to each image, in training only."""

from collections.abc import Mapping
from typing import get_args

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from netwright.nn.anatomy import Fixed
from netwright.options.images import Change

type Images = Float[Array, "batch height width channels"]


class Augmentation(eqx.Module):
    """Each change by an amount drawn evenly from up to its strength, in either direction.

    | change | its strength is |
    |---|---|
    | flip, flip_vertical | the chance of mirroring |
    | rotate | degrees |
    | crop | the shift of the frame, as a share of the shorter side |
    | scale | the log of the zoom |
    | colour | the log of the factors on contrast and saturation; the shift in brightness |
    """

    strengths: dict[str, Fixed]

    def __init__(self, strengths: Mapping[Change, float]) -> None:
        self.strengths = {name: Fixed(strengths.get(name, 0)) for name in get_args(Change)}

    def __call__(self, x: Images, *, key: PRNGKeyArray | None = None) -> Images:
        if key is None:
            return x
        strength = {name: fixed.value for name, fixed in self.strengths.items()}
        draws = iter(jax.random.uniform(key, (len(x), 9, 1, 1), x.dtype).swapaxes(0, 1))

        def amount(name: str) -> Array:
            return strength[name] * (2 * next(draws) - 1)

        def sign(name: str) -> Array:
            return jnp.where(next(draws) < strength[name], -1, 1)

        # Where each pixel of the result comes from, counted from the centre.
        _, height, width, _ = x.shape
        middle, side = ((height - 1) / 2, (width - 1) / 2), min(height, width)
        down = (jnp.arange(height)[None, :, None] - middle[0]) * sign("flip_vertical")
        right = (jnp.arange(width)[None, None, :] - middle[1]) * sign("flip")
        angle, zoom = jnp.radians(amount("rotate")), jnp.exp(amount("scale"))
        cos, sin = zoom * jnp.cos(angle), zoom * jnp.sin(angle)
        rows = cos * down - sin * right + middle[0] + side * amount("crop")
        columns = sin * down + cos * right + middle[1] + side * amount("crop")
        x = _sample(x, rows, columns)

        brightness, contrast, saturation = (amount("colour")[..., None] for _ in range(3))
        grey = x.mean(-1, keepdims=True)
        return jnp.exp(contrast) * (grey + jnp.exp(saturation) * (x - grey)) + brightness


def _sample(x: Images, rows: Array, columns: Array) -> Images:
    """The nearest pixels, or those at the edge. Interpolating would train on blurred images."""
    batch_size, height, width, n_channels = x.shape
    rows = jnp.clip(jnp.round(rows), 0, height - 1).astype(jnp.int32)
    columns = jnp.clip(jnp.round(columns), 0, width - 1).astype(jnp.int32)
    places = (height * jnp.arange(batch_size)[:, None, None] + rows) * width + columns
    return x.reshape(-1, n_channels).at[places].get(mode="promise_in_bounds")
