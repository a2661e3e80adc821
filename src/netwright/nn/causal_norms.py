"""The norms for a recurrent network, whose statistics never span the steps that lie ahead."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn.norms import (
    EPS,
    BatchNorm,
    InstanceNorm,
    Norm,
    RunningMoments,
    make_norm,
    over_devices,
)
from netwright.options.network import NormName


class Sums(NamedTuple):
    """Over the real steps so far: their number, and each channel's values and squares."""

    count: Any
    values: Any
    squares: Any

    def standardise(self, x: Array) -> Array:
        """`(x - mean) / sqrt(var + eps)`."""
        mean, variance = self.moments()
        return (x - mean) * jax.lax.rsqrt(variance + EPS)

    def moments(self) -> tuple[Array, Array]:
        """The mean and the variance."""
        share = 1 / jnp.maximum(self.count, 1)
        mean = share * self.values
        return mean, jnp.maximum(share * self.squares - mean**2, 0)


class CausalNorm(eqx.Module):
    """Layer and group norm take each step alone; batch and instance norm span the steps so far."""

    norm: Norm

    def __init__(self, name: NormName, channels: int, n_groups: int | None = None) -> None:
        if name == "instance":
            self.norm = InstanceNorm(channels)
        else:
            self.norm = make_norm(name, channels, n_groups, per_position=True)

    def start(self, batch_size: int) -> Sums | None:
        """What instance norm knows before the first step."""
        if not isinstance(self.norm, InstanceNorm):
            return None
        return Sums(*np.zeros((3, batch_size, 1, self.norm.n_groups), np.float32))

    def __call__(
        self,
        x: Float[Array, "batch time channels"],
        before: Sums | None,
        *,
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None,
    ) -> tuple[Array, Sums | None]:
        """The normalised `x`, and the sums for a next stretch of steps."""
        real = jnp.broadcast_to(mask[..., None], x.shape)
        terms = Sums(*(jnp.where(real, x**power, 0) for power in range(3)))
        if before is not None:
            sums = jax.tree.map(lambda earlier, term: earlier + term.cumsum(1), before, terms)
            return self.norm.affine(sums.standardise(x)), _at_end(sums)
        if key is None or not isinstance(self.norm, BatchNorm):
            return self.norm(x), None

        sums = jax.tree.map(lambda term: over_devices(term.sum(0, keepdims=True)).cumsum(1), terms)
        whole = _at_end(sums)
        mean, variance = (jnp.ravel(whole.count * moment) for moment in whole.moments())
        x = self.norm.running.reporting(x, RunningMoments(mean, variance, whole.count[0, 0, 0]))
        return self.norm.affine(sums.standardise(x)), None


def _at_end(sums: Sums) -> Sums:
    return Sums(*(part[:, -1:] for part in sums))
