"""Stacked recurrent layers."""

from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from netwright.nn.causal_norms import CausalNorm, Sums
from netwright.nn.cells import CELLS, Cell, State
from netwright.nn.noise import Noise, noise_layers, subkeys, with_noise
from netwright.nn.recurrence import unroll
from netwright.options.network import NormName


class LayerState(NamedTuple):
    """What a layer hands from one stretch of a sequence to the next."""

    cell: State
    norm: Sums | None


class RecurrentLayer(eqx.Module):
    """`noise(norm(h))` at each step, where `h` has the backward cell's state after the other's."""

    forward: Cell
    backward: Cell | None
    norm: CausalNorm | None
    noise: tuple[Noise, ...]

    def start(self, batch_size: int) -> LayerState:
        """The state before the first step."""
        sums = None if self.norm is None else self.norm.start(batch_size)
        return LayerState(self.forward.start(batch_size), sums)

    def __call__(
        self, x: Array, state: LayerState, mask: Array, key: PRNGKeyArray | None
    ) -> tuple[Array, LayerState]:
        h, last = unroll(self.forward, x, mask=mask, state=state.cell)
        if self.backward is not None:
            h = jnp.concatenate([h, unroll(self.backward, x, mask=mask, reverse=True)[0]], -1)
        sums = None
        if self.norm is not None:
            h, sums = self.norm(h, state.norm, mask=mask, key=key)
        return with_noise(self.noise, h, key), LayerState(last, sums)


class Recurrent(eqx.Module):
    """Recurrent layers, each reading the outputs of the one before.

    Dropout acts on each layer's outputs, with one mask for all steps of a sequence.
    """

    layers: tuple[RecurrentLayer, ...]

    def __init__(
        self,
        n_inputs: int,
        hidden_size: int,
        *,
        rng: np.random.Generator,
        cell: str = "lstm",
        n_layers: int = 1,
        bidirectional: bool = False,
        norm: NormName | None = None,
        n_groups: int | None = None,
        dropout: float | None = None,
        hidden_noise: float | None = None,
        **cell_options: Any,
    ) -> None:
        """`cell_options` go to `Cell.random`."""
        width = hidden_size * (1 + bidirectional)

        def new_cell(n_inputs: int) -> Cell:
            return CELLS[cell].random(n_inputs, hidden_size, rng=rng, **cell_options)

        self.layers = tuple(
            RecurrentLayer(
                new_cell(size),
                new_cell(size) if bidirectional else None,
                CausalNorm(norm, width, n_groups) if norm else None,
                noise_layers(hidden_noise, dropout, same_over_time=True),
            )
            for size in (n_inputs, *[width] * (n_layers - 1))
        )

    @property
    def width(self) -> int:
        """The outputs at each step."""
        last = self.layers[-1]
        return last.forward.hidden_size * (1 if last.backward is None else 2)

    def start(self, batch_size: int) -> tuple[LayerState, ...]:
        """The state before the first step."""
        return tuple(layer.start(batch_size) for layer in self.layers)

    def __call__(
        self,
        x: Float[Array, "batch time inputs"],
        state: tuple[LayerState, ...] | None = None,
        *,
        mask: Bool[Array, "batch time"] | None = None,
        key: PRNGKeyArray | None = None,
    ) -> tuple[Float[Array, "batch time width"], tuple[LayerState, ...]]:
        """The top layer's outputs, and the state from which a next stretch of steps goes on."""
        mask = jnp.ones(x.shape[:2], bool) if mask is None else mask
        after, keys = [], subkeys(key)
        for layer, before in zip(self.layers, state or self.start(len(x)), strict=True):
            x, its_state = layer(x, before, mask, next(keys))
            after.append(its_state)
        return x, tuple(after)

    def last(
        self,
        outputs: Float[Array, "batch time width"],
        state: tuple[LayerState, ...],
        lengths: Int[Array, "batch"],
    ) -> Float[Array, "batch width"]:
        """Each direction's output once it has read the whole sequence."""
        top = self.layers[-1]
        if top.backward is None and top.norm is None and not top.noise:
            return state[-1].cell[0]  # the same, and the outputs then need not be kept
        size = top.forward.hidden_size
        at_end = outputs.swapaxes(0, 1)[jnp.maximum(lengths, 1) - 1, jnp.arange(len(outputs))]
        return jnp.hstack([at_end[:, :size], outputs[:, 0, size:]])
