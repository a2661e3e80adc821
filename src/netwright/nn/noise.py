"""Dropout and Gaussian noise: active in training, absent in prediction."""

from collections.abc import Iterator, Sequence
from itertools import count

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from netwright.nn.anatomy import Fixed


class Dropout(eqx.Module):
    """Inverted dropout: zero each unit with probability `rate`; divide the rest by `1 - rate`.

    With `same_over_time`, an example of shape (time, units) keeps one mask for all its steps.
    """

    rate: Fixed
    same_over_time: bool = eqx.field(static=True)

    def __init__(self, rate: float, *, same_over_time: bool = False) -> None:
        self.rate = Fixed(rate)
        self.same_over_time = same_over_time

    def __call__(self, x: Array, *, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            return x
        keep = 1 - self.rate.value
        shape = (len(x), 1, *x.shape[2:]) if self.same_over_time else x.shape
        return x * jnp.where(jax.random.bernoulli(key, keep, shape), 1 / keep, 0)


class GaussianNoise(eqx.Module):
    """`x + std e`, with `e` standard normal."""

    std: Fixed

    def __init__(self, std: float) -> None:
        self.std = Fixed(std)

    def __call__(self, x: Array, *, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            return x
        return x + self.std.value * jax.random.normal(key, x.shape, x.dtype)


class Masking(eqx.Module):
    """Zero each unit with probability `rate`, and leave the rest as they are."""

    rate: Fixed

    def __init__(self, rate: float) -> None:
        self.rate = Fixed(rate)

    def __call__(self, x: Array, *, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            return x
        return jnp.where(jax.random.bernoulli(key, self.rate.value, x.shape), 0, x)


type Noise = Dropout | GaussianNoise | Masking


def noise_layers(
    std: float | None, dropout: float | None, *, same_over_time: bool = False
) -> tuple[Noise, ...]:
    """The layers asked for. A strength of 0 keeps its layer, so that a search compiles once."""
    noise = () if std is None else (GaussianNoise(std),)
    return noise if dropout is None else (*noise, Dropout(dropout, same_over_time=same_over_time))


def with_noise(layers: Sequence[Noise], x: Array, key: PRNGKeyArray | None) -> Array:
    """`x` through each of `layers`."""
    for layer, subkey in zip(layers, subkeys(key), strict=False):
        x = layer(x, key=subkey)
    return x


def subkeys(key: PRNGKeyArray | None) -> Iterator[PRNGKeyArray | None]:
    """Endless independent keys in training, or endless None in prediction."""
    return (None if key is None else jax.random.fold_in(key, index) for index in count())
