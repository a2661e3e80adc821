"""Batch, layer, group and instance norm: `y = gamma (x - mean) / sqrt(var + eps) + beta`.

They differ in the axes that the statistics span. Inputs are (batch, *positions, channels), and
`mask` (batch, *positions) is false on padding, which counts in no statistic.
"""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn.anatomy import Tracked
from netwright.nn.dense import per_channel
from netwright.options.network import NormName

EPS = 1e-5
RUNNING_DECAY = 0.9
MOST_GROUPS = 32

type Mask = Bool[Array, "batch *positions"] | None


class Affine(eqx.Module):
    """`gamma x + beta` for each channel, starting as the identity."""

    gamma: Float[Array, "channels"]
    beta: Float[Array, "channels"]

    def __init__(self, channels: int) -> None:
        self.gamma = np.ones(channels, np.float32)  # type: ignore[assignment]
        self.beta = np.zeros(channels, np.float32)  # type: ignore[assignment]

    def __call__(self, x: Array) -> Array:
        return per_channel(self.gamma, x) * x + per_channel(self.beta, x)


class RunningMoments(Tracked):
    """Exponential averages of the batches' moments, each batch weighted by its real size."""

    mean: Any
    variance: Any
    count: Any

    def reporting(self, x: Array, report: RunningMoments) -> Array:
        """`x`, whose backward pass delivers `report`: a count, and the moments times that count.

        Sums, not means: the reports of a layer that is used twice then add up rightly.
        """
        return _reporting(x, self, report)

    def absorb(self, report: RunningMoments) -> RunningMoments:
        count = RUNNING_DECAY * self.count + report.count
        share = 1 / jnp.maximum(count, 1)
        return RunningMoments(
            self.mean + share * (report.mean - report.count * self.mean),
            self.variance + share * (report.variance - report.count * self.variance),
            count,
        )


@jax.custom_vjp
def _reporting(x: Array, running: Tracked, report: Tracked) -> Array:
    """`x`; the backward pass delivers `report` in place of the gradient of `running`."""
    return x


_reporting.defvjp(lambda x, running, report: (x, report), lambda report, g: (g, report, None))


class BatchNorm(eqx.Module):
    """Each channel over the batch and positions in training; running averages in prediction."""

    affine: Affine
    running: RunningMoments

    def __init__(self, channels: int) -> None:
        self.affine = Affine(channels)
        zeros = np.zeros(channels, np.float32)
        self.running = RunningMoments(zeros, zeros + 1, np.zeros((), np.float32))

    def __call__(self, x: Array, *, mask: Mask = None, key: PRNGKeyArray | None = None) -> Array:
        if key is None:
            running = jax.lax.stop_gradient(self.running)  # a gradient would be taken for a report
            mean, variance = per_channel(running.mean, x), per_channel(running.variance, x)
        else:
            mean, variance, count = _moments(x, mask, tuple(range(x.ndim - 1)))
            # Under `vmap`, only what depends on `x` is added up over the groups, as `n` must be.
            n = count.reshape(()) + 0 * mean.ravel()[0]
            x = self.running.reporting(x, RunningMoments(n * mean.ravel(), n * variance.ravel(), n))
        return self.affine((x - mean) * jax.lax.rsqrt(variance + EPS))


class GroupNorm(eqx.Module):
    """Each sample and group of channels, over those channels and all positions.

    With `per_position`, statistics never span positions, as a causal network needs.
    """

    affine: Affine
    n_groups: int = eqx.field(static=True)
    per_position: bool = eqx.field(static=True)

    def __init__(
        self, channels: int, n_groups: int | None = None, *, per_position: bool = False
    ) -> None:
        if n_groups is None:
            # Without positions to span, two channels normalise to +-1 and one to 0.
            most = min(MOST_GROUPS, max(1, channels // 4) if per_position else channels)
            n_groups = max(n for n in range(1, most + 1) if channels % n == 0)
        if channels % n_groups:
            raise ValueError(f"n_groups={n_groups} does not divide a layer of {channels} units.")
        if per_position and n_groups == channels:
            raise ValueError(f"Normalising {channels} units in groups of one leaves only zeros.")
        self.affine = Affine(channels)
        self.n_groups = int(n_groups)
        self.per_position = per_position

    def __call__(self, x: Array, *, mask: Mask = None, key: PRNGKeyArray | None = None) -> Array:
        groups = x.reshape(*x.shape[:-1], self.n_groups, -1)
        positions = () if self.per_position else tuple(range(1, x.ndim - 1))
        mean, variance, _ = _moments(groups, mask if positions else None, (*positions, -1))
        return self.affine(((groups - mean) * jax.lax.rsqrt(variance + EPS)).reshape(x.shape))


class LayerNorm(GroupNorm):
    """Group norm with one group."""

    def __init__(self, channels: int, *, per_position: bool = False) -> None:
        super().__init__(channels, 1, per_position=per_position)


class InstanceNorm(GroupNorm):
    """Group norm with one channel in each group: each sample and channel, over positions."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels)


type Norm = BatchNorm | GroupNorm


def make_norm(
    name: NormName, channels: int, n_groups: int | None = None, *, per_position: bool = False
) -> Norm:
    """The norm of that name."""
    if name == "batch":
        return BatchNorm(channels)
    groups = {"layer": 1, "group": n_groups, "instance": channels}[name]
    return GroupNorm(channels, groups, per_position=per_position)


def over_devices(x: Array) -> Array:
    """The sum of `x` over the devices that share the batch, if several do."""
    return jax.lax.psum(x, jax.sharding.get_abstract_mesh().manual_axes)


def _moments(x: Array, mask: Mask, axes: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """The mean, variance (over m, not m - 1) and number of the real entries along `axes`."""
    real = jnp.ones(x.shape[:1], bool) if mask is None else mask
    real = real.reshape(real.shape + (1,) * (x.ndim - real.ndim))
    spanned = [axis % x.ndim for axis in axes]
    shape = [x.shape[axis] if axis in spanned else size for axis, size in enumerate(real.shape)]

    def total(values: Array) -> Array:
        own = values.sum(axes, x.dtype, keepdims=True)
        return over_devices(own) if 0 in spanned else own

    count = total(jnp.broadcast_to(real, shape))
    share = 1 / jnp.maximum(count, 1)
    mean = share * total(jnp.where(real, x, 0))
    variance = share * total(jnp.square(jnp.where(real, x - mean, 0)))
    return mean, variance, count
