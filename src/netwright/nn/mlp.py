"""The multilayer perceptron."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import equinox as eqx
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from netwright.nn.activations import ACTIVATIONS
from netwright.nn.dense import Dense, with_weights
from netwright.nn.noise import Noise, noise_layers, subkeys
from netwright.nn.norms import Mask, Norm, make_norm
from netwright.nn.watching import Units, show
from netwright.options.network import InitName, NormName


class MLP(eqx.Module):
    """Hidden layers `h = noise(f(norm(W h + b)))`, then a dense layer with no activation."""

    layers: tuple[Dense, ...]
    norms: tuple[Norm | None, ...]
    input_noise: tuple[Noise, ...]
    hidden_noise: tuple[Noise, ...]
    activation: str = eqx.field(static=True)

    def __init__(
        self,
        sizes: Sequence[int],
        *,
        rng: np.random.Generator,
        activation: str = "relu",
        init: InitName | Sequence[tuple[Any, Any]] = "glorot",
        norm: NormName | None = None,
        n_groups: int | None = None,
        dropout: float | None = None,
        input_dropout: float | None = None,
        hidden_noise: float | None = None,
        input_noise: float | None = None,
    ) -> None:
        """`sizes` runs from the inputs, through each hidden layer, to the outputs."""
        scheme = init if isinstance(init, str) else "zeros"
        layers = tuple(Dense.random(*ends, rng=rng, init=scheme) for ends in pairwise(sizes))
        self.layers = layers if isinstance(init, str) else with_weights(layers, init)
        self.norms = tuple(
            make_norm(norm, width, n_groups, per_position=True) if norm else None
            for width in sizes[1:-1]
        )
        self.input_noise = noise_layers(input_noise, input_dropout)
        self.hidden_noise = noise_layers(hidden_noise, dropout)
        self.activation = activation

    def __call__(
        self, x: Float[Array, "batch inputs"], *, mask: Mask = None, key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch outputs"]:
        keys = subkeys(key)
        for noise in self.input_noise:
            x = noise(x, key=next(keys))

        # A CPU vectorises along the last axis, so the batch goes there when it is the longer one.
        in_columns = x.ndim == 2 and self._is_unit_wise()
        in_columns = in_columns and all(len(x) >= len(d.bias) for d in self.layers)
        dense = Dense.on_columns if in_columns else Dense.__call__
        x = x.T if in_columns else x
        for layer, norm in zip(self.layers[:-1], self.norms, strict=True):
            x = dense(layer, x)
            if norm is not None:
                x = norm(x, mask=mask, key=key)
            x = ACTIVATIONS[self.activation](x)
            show(Units(layer, self.activation, x.T if in_columns else x, mask))
            for noise in self.hidden_noise:
                x = noise(x.T, key=next(keys)).T if in_columns else noise(x, key=next(keys))
        x = dense(self.layers[-1], x)
        return x.T if in_columns else x

    def folded(self) -> Dense:
        """The one layer that linear ones amount to: `W = W2 W1`; `b = W2 b1 + b2`."""
        if len(self.layers) > 1 and (self.activation != "identity" or any(self.norms)):
            raise ValueError("Layers fold into one only with activation='identity' and no norm.")
        weight, bias = (
            np.asarray(array, float) for array in (self.layers[0].weight, self.layers[0].bias)
        )
        if weight.ndim > 2:
            raise ValueError("These are several members; fold each of members_.")
        for layer in self.layers[1:]:
            outer = np.asarray(layer.weight)
            weight, bias = outer @ weight, outer @ bias + np.asarray(layer.bias)
        return Dense(weight, bias)

    def _is_unit_wise(self) -> bool:
        return self.activation != "softmax" and all(norm is None for norm in self.norms)
