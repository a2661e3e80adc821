"""A network that forecasts a whole horizon at once from a window of the past."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn import smoothing
from netwright.nn.anatomy import Fixed
from netwright.nn.attention import TransformerEncoder
from netwright.nn.embedding import Embedding
from netwright.nn.mlp import MLP
from netwright.nn.noise import Noise, subkeys
from netwright.nn.recurrent import Recurrent

N_OUTPUTS = 2  # for each step: the median, and the spread around it
N_LEVEL_FEATURES = 1


class Covariates(NamedTuple):
    """Columns beside the target."""

    numbers: Any
    codes: Any


class ForecastInputs(NamedTuple):
    """What is known at the origin of a forecast."""

    values: Any  # (batch, lookback), less `offset`, with NaN for gaps
    age: Any  # how many of those steps, from the end, belong to the series
    offset: Any
    flat_scale: Any  # stands in for the scale of a window in which nothing changes
    static: Covariates  # (batch, columns)
    past: Covariates  # (batch, lookback, columns)
    known: Covariates  # (batch, lookback + horizon, columns)


class Forecast(NamedTuple):
    """A forecast in its window's units: a value is `centre + scale x`."""

    median: Float[Array, "batch horizon"]
    spread: Float[Array, "batch horizon"]
    centre: Float[Array, "batch 1"]
    scale: Float[Array, "batch 1"]
    roughness: Float[Array, "batch 1"]  # the window's mean change from one season to the next


class ForecastNetwork(eqx.Module):
    """An encoder reads the window in patches, and `head` turns its summary into the horizon.

    If it `scales`, each window is in units of its own mean and mean deviation, `head` sees it whole
    as well, and what is learned is the correction to `smoothing.first_guess`. `per_step` corrects
    each step by what is known of it: its covariates, and the same point of earlier seasons.
    """

    embeddings: tuple[Embedding | None, ...]  # of the static, the past and the known codes
    input_noise: tuple[Noise, ...]
    encoder: Recurrent | TransformerEncoder
    head: MLP
    per_step: MLP | None
    trust: Fixed  # the share of the learned correction that is applied; 1 in training
    patch: int = eqx.field(static=True)
    season: int = eqx.field(static=True)
    scales: bool = eqx.field(static=True)

    def __call__(self, inputs: ForecastInputs) -> Float[Array, "batch horizon 2"]:
        """The median and the spread, in the units of `inputs.values`."""
        median, spread, centre, scale, _ = self.forecast(inputs)
        return jnp.stack([centre + scale * median, scale * spread], -1)

    def trusting(self, trust: float) -> ForecastNetwork:
        """The same network, with another share of its correction."""
        return eqx.tree_at(
            lambda network: network.trust.value, self, jax.device_put(np.float32(trust))
        )

    def forecast(
        self,
        inputs: ForecastInputs,
        *,
        mask: Bool[Array, "batch"] | None = None,
        key: PRNGKeyArray | None = None,
    ) -> Forecast:
        """The forecast in each window's own units."""
        (n_windows, lookback), keys = inputs.values.shape, subkeys(key)
        horizon = inputs.known.numbers.shape[1] - lookback
        exists = jnp.arange(lookback, 0, -1)[None] <= inputs.age[:, None]
        exists = exists if mask is None else exists & mask[:, None]
        is_seen = exists & ~jnp.isnan(inputs.values)
        centre, scale = self._units(inputs, is_seen)
        z = jnp.where(is_seen, (inputs.values - centre) / scale, 0)
        for noise in self.input_noise:
            z = jnp.where(is_seen, noise(z, key=next(keys)), 0)
        static, past, known = map(
            _embed, self.embeddings, (inputs.static, inputs.past, inputs.known), strict=True
        )

        steps = jnp.dstack([z, is_seen, past, known[:, :lookback]])
        seen = [self._summarise(steps, exists, next(keys)), static]
        guess, roughness = jnp.zeros((n_windows, horizon)), jnp.ones_like(scale)
        if self.scales:
            guess = smoothing.first_guess(z, is_seen, horizon, self.season)
            roughness = smoothing.roughness(z, is_seen, self.season)
            level = centre + inputs.offset[:, None]  # tells how much a series can still fall
            seen += [z, is_seen, guess, level / (abs(level) + 10 * scale)]
        outputs = self.head(jnp.hstack(seen), mask=mask, key=next(keys))
        outputs = outputs.reshape(n_windows, -1, horizon)

        median, spread = outputs[:, 0], outputs[:, 1]
        lags = smoothing.seasonal_lags(lookback, horizon, self.season)
        if self.per_step is not None:
            features = [
                outputs[:, N_OUTPUTS:].mT,
                guess[..., None],
                known[:, lookback:],
                z[:, lags],
                is_seen[:, lags],
            ]
            flat = jnp.concatenate(features, -1).reshape(median.size, -1)
            change = self.per_step(flat).reshape(*median.shape, N_OUTPUTS)
            median, spread = median + change[..., 0], spread + change[..., 1]
        median = guess + self.trust.value * median
        return Forecast(median, jax.nn.softplus(spread), centre, scale, roughness)

    def _units(self, inputs: ForecastInputs, is_seen: Array) -> tuple[Array, Array]:
        if not self.scales:
            return jnp.zeros((len(is_seen), 1)), jnp.ones((len(is_seen), 1))
        centre = smoothing.mean(inputs.values, is_seen)
        scale = smoothing.mean(abs(inputs.values - centre), is_seen)
        scale = jnp.where(scale > 0, scale, inputs.flat_scale[:, None])
        return centre, jnp.where(scale > 0, scale, 1)  # padding has no scale of either kind

    def _summarise(self, steps: Array, exists: Array, key: PRNGKeyArray | None) -> Array:
        spare = ((0, 0), (-steps.shape[1] % self.patch, 0))
        steps = jnp.pad(jnp.where(exists[..., None], steps, 0), (*spare, (0, 0)))
        mask = jnp.pad(exists, spare)[:, self.patch - 1 :: self.patch]
        patches = steps.reshape(*mask.shape, -1)
        if isinstance(self.encoder, Recurrent):
            return self.encoder(patches, mask=mask, key=key)[0][:, -1]
        return self.encoder(patches, mask=mask, key=key)[:, -1]


def _embed(embedding: Embedding | None, covariates: Covariates) -> Array:
    if embedding is None:
        return covariates.numbers
    return jnp.concatenate([covariates.numbers, embedding(covariates.codes).sum(-2)], -1)
