"""From settled options to the layers that read the steps of a sequence."""

from typing import Any

import numpy as np

from netwright import nn
from netwright.options import EncoderOptions, RecurrentOptions
from netwright.options.network import InitName

_SHARED = ("n_layers", "norm", "n_groups", "dropout", "hidden_noise")

# What a warm start or a tie takes over from the earlier model.
ENCODER_SHAPE = ("n_members", "cell", "activation", "hidden_size", "n_layers", "n_heads")


def scheme(settings: RecurrentOptions) -> InitName:
    """The scheme to build with; given weights then take the place of what it draws."""
    return settings.init if isinstance(settings.init, str) else "zeros"


def build_recurrent(
    settings: RecurrentOptions, n_inputs: int, rng: np.random.Generator
) -> nn.Recurrent:
    """Untrained recurrent layers."""
    assert settings.hidden_size is not None
    options = _given(settings, *_SHARED, "cell", "activation", "recurrent_init", "bidirectional")
    if scheme(settings) == "zeros":
        options.setdefault("recurrent_init", "zeros")
    return nn.Recurrent(n_inputs, settings.hidden_size, rng=rng, init=scheme(settings), **options)


def build_encoder(
    settings: EncoderOptions, n_inputs: int, rng: np.random.Generator
) -> nn.Recurrent | nn.TransformerEncoder:
    """Untrained recurrent layers, or a transformer."""
    if settings.encoder == "recurrent":
        return build_recurrent(settings, n_inputs, rng)
    assert settings.hidden_size is not None
    options = _given(settings, *_SHARED, "n_heads")
    return nn.TransformerEncoder(
        n_inputs, settings.hidden_size, rng=rng, init=scheme(settings), **options
    )


def input_noise(settings: RecurrentOptions) -> tuple[nn.Dropout | nn.GaussianNoise, ...]:
    """The noise asked for on the encoder's inputs."""
    return nn.noise_layers(settings.input_noise, settings.input_dropout)


def with_given_weights(settings: RecurrentOptions, network: Any) -> Any:
    """`network`, with the user's starting weights if there are any."""
    given = settings.init
    return network if isinstance(given, str | None) else nn.with_weights(network, given)


def _given(settings: RecurrentOptions, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(settings, name, None)) is not None}
