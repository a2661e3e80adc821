"""From settled options to the layers that read the steps of a sequence."""

from typing import Any

import numpy as np

from netwright import nn
from netwright.nn.cells import CELLS
from netwright.nn.noise import Noise
from netwright.options import CellOptions, EncoderOptions, NetworkOptions, RecurrentOptions
from netwright.options.network import InitName

_SHARED = ("n_layers", "norm", "n_groups", "dropout", "hidden_noise")

# What a warm start or a tie takes over from the earlier model.
ENCODER_SHAPE = ("n_members", "cell", "activation", "hidden_size", "n_layers", "n_heads")


def scheme(settings: NetworkOptions) -> InitName:
    """The scheme to build with; given weights then take the place of what it draws."""
    return settings.init if isinstance(settings.init, str) else "zeros"


def build_recurrent(
    settings: RecurrentOptions, n_inputs: int, rng: np.random.Generator
) -> nn.Recurrent:
    """Untrained recurrent layers."""
    assert settings.hidden_size is not None
    options = _given(settings, *_SHARED, "cell", "bidirectional") | _cell_options(settings)
    return nn.Recurrent(n_inputs, settings.hidden_size, rng=rng, **options)


def build_cell(
    settings: CellOptions, n_inputs: int, size: int, rng: np.random.Generator
) -> nn.Cell:
    """An untrained cell."""
    assert settings.cell is not None
    return CELLS[settings.cell].random(n_inputs, size, rng=rng, **_cell_options(settings))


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


def input_noise(settings: NetworkOptions) -> tuple[Noise, ...]:
    """The noise asked for on the encoder's inputs."""
    return nn.noise_layers(settings.input_noise, settings.input_dropout)


def hidden_noise(settings: NetworkOptions) -> tuple[Noise, ...]:
    """The noise asked for on hidden units."""
    return nn.noise_layers(settings.hidden_noise, settings.dropout)


def with_given_weights(settings: NetworkOptions, network: Any) -> Any:
    """`network`, with the user's starting weights if there are any."""
    given = settings.init
    return network if isinstance(given, str | None) else nn.with_weights(network, given)


def _cell_options(settings: CellOptions) -> dict[str, Any]:
    blank = {"recurrent_init": "zeros"} if scheme(settings) == "zeros" else {}
    return blank | _given(settings, "activation", "recurrent_init") | {"init": scheme(settings)}


def _given(settings: NetworkOptions, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(settings, name, None)) is not None}
