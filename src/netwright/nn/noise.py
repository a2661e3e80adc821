"""Dropout and Gaussian noise: active in training, absent in prediction."""

from collections.abc import Iterator
from itertools import count

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from netwright.nn.anatomy import Fixed


class Dropout(eqx.Module):
    """Inverted dropout: zero each unit with probability `rate`; divide the rest by `1 - rate`."""

    rate: Fixed

    def __init__(self, rate: float) -> None:
        self.rate = Fixed(rate)

    def __call__(self, x: Array, *, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            return x
        keep = 1 - self.rate.value
        return x * jnp.where(jax.random.bernoulli(key, keep, x.shape), 1 / keep, 0)


class GaussianNoise(eqx.Module):
    """`x + std e`, with `e` standard normal."""

    std: Fixed

    def __init__(self, std: float) -> None:
        self.std = Fixed(std)

    def __call__(self, x: Array, *, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            return x
        return x + self.std.value * jax.random.normal(key, x.shape, x.dtype)


Noise = Dropout | GaussianNoise


def noise_layers(std: float | None, dropout: float | None) -> tuple[Noise, ...]:
    """The layers asked for. A strength of 0 keeps its layer, so that a search compiles once."""
    noise = () if std is None else (GaussianNoise(std),)
    return noise if dropout is None else (*noise, Dropout(dropout))


def subkeys(key: PRNGKeyArray | None) -> Iterator[PRNGKeyArray | None]:
    """Endless independent keys in training, or endless None in prediction."""
    return (None if key is None else jax.random.fold_in(key, index) for index in count())
