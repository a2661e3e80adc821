"""From settled options and an encoding to an untrained forecasting network."""

from typing import Any

import equinox as eqx
import numpy as np

from netwright import nn
from netwright.data.forecasting import ForecastEncoding
from netwright.estimators import encoders
from netwright.nn.forecasting import N_LEVEL_FEATURES, N_OUTPUTS
from netwright.nn.smoothing import seasonal_lags
from netwright.options import ForecastOptions

CODE_SIZE = 8  # of the categories' vectors
N_PATCHES = 8
HEAD_LAYERS, HEAD_WIDENING = 2, 4
STEP_FEATURES, STEP_UNITS = 4, 16  # from the head to each step; and in the layer there


def build_forecast_network(
    settings: ForecastOptions, encoding: ForecastEncoding, rng: np.random.Generator
) -> nn.ForecastNetwork:
    """The tuned preset's network; or for the plain one, an encoder and a dense layer."""
    assert settings.lookback is not None
    lookback, horizon, tuned = settings.lookback, settings.horizon, encoding.scales
    embeddings = tuple(
        nn.Embedding(n_codes, CODE_SIZE, rng=rng, spread=0.3) if n_codes else None
        for _, n_codes in encoding.sizes
    )
    n_static, n_past, n_known = (n + CODE_SIZE * bool(n_codes) for n, n_codes in encoding.sizes)
    patch = -(-lookback // N_PATCHES) if tuned else 1
    encoder = encoders.build_encoder(settings, patch * (2 + n_past + n_known), rng)

    season = encoding.season if tuned else 1
    n_given = n_known + 2 * seasonal_lags(lookback, horizon, season).shape[1]
    n_passed_on = STEP_FEATURES if n_given else 0
    n_seen = encoder.width + n_static + (2 * lookback + horizon + N_LEVEL_FEATURES) * tuned
    hidden = [HEAD_WIDENING * encoder.width] * HEAD_LAYERS * tuned
    options: dict[str, Any] = {"rng": rng, "init": encoders.scheme(settings)}
    head = nn.MLP(
        [n_seen, *hidden, horizon * (N_OUTPUTS + n_passed_on)], dropout=settings.dropout, **options
    )
    per_step = (
        nn.MLP([n_passed_on + 1 + n_given, STEP_UNITS, N_OUTPUTS], **options) if n_given else None
    )
    if tuned:  # so that training starts near the first guess
        head, per_step = _quiet(head), per_step and _quiet(per_step)
    noise = encoders.input_noise(settings)
    network = nn.ForecastNetwork(
        embeddings, noise, encoder, head, per_step, nn.Fixed(1), patch, season, tuned
    )
    return encoders.with_given_weights(settings, network)


def _quiet(mlp: nn.MLP) -> nn.MLP:
    return eqx.tree_at(lambda mlp: mlp.layers[-1].weight, mlp, replace_fn=lambda w: w / 10)
