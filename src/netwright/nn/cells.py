"""Recurrent cells: one time step of an RNN, a GRU or an LSTM.

`*` is element-wise. A cell's dense layer gives several gates at once, each `f(W [h, x] + b)`; so
its weight has the gates' rows one below another, and `W_h` to the left of `W_x`.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from netwright.nn.activations import relu
from netwright.nn.dense import Dense, initial_weights
from netwright.options.network import InitName
from netwright.options.recurrent import RecurrentInitName

type State = tuple[Float[Array, "batch hidden"], ...]  # h, and an LSTM's c
type Gates = Callable[[int, Array], Float[Array, "batch gates*hidden"]]  # of a layer, given an h


class Gate(NamedTuple):
    """A gate's name, its activation, and the bias that it starts with."""

    name: str
    lowest: float  # of its values, which reach up to 1
    bias: float = 0


SIGMOID, TANH = 0, -1
CONTENT = Gate("content", TANH)


class Cell(eqx.Module):
    """A step from one state to the next. Its only parameters are its dense layers."""

    layers: tuple[Dense, ...]

    gates: ClassVar[tuple[tuple[Gate, ...], ...]]  # of each layer
    n_states: ClassVar[int] = 1

    @abstractmethod
    def advance(self, state: State, gates: Gates) -> State:
        """The cell's equations, given the means to get each layer's gates."""

    def __call__(self, state: State, x: Float[Array, "batch inputs"]) -> State:
        def gates(layer: int, h: Array) -> Array:
            return self.activate(layer, self.layers[layer](jnp.hstack([h, x])))

        return self.advance(state, gates)

    def activate(self, layer: int, net: Array) -> Array:
        """All of a layer's gates in one pass, as `sigmoid(x) = (1 + tanh(x / 2)) / 2`."""
        half = (1 - self._lowest(layer)) / 2
        return (1 - half) + half * jnp.tanh(half * net)

    def slope(self, layer: int, gates: Array) -> Array:
        """The slope of `activate` from its result: `y (1 - y)` for sigmoid, `1 - y^2` for tanh."""
        return (gates - self._lowest(layer)) * (1 - gates)

    def _lowest(self, layer: int) -> np.ndarray:
        each = np.array([[gate.lowest for gate in self.gates[layer]]], np.float32)
        return each.repeat(self.hidden_size, 1)

    @property
    def hidden_size(self) -> int:
        """The units in `h`."""
        return self.layers[0].bias.shape[-1] // len(self.gates[0])

    def start(self, batch_size: int) -> State:
        """The state before the first step: zeros."""
        zeros = np.zeros((batch_size, self.hidden_size), np.float32)
        return (zeros,) * self.n_states  # type: ignore[return-value]

    @classmethod
    def random(
        cls,
        n_inputs: int,
        hidden_size: int,
        *,
        rng: np.random.Generator,
        init: InitName = "glorot",
        recurrent_init: RecurrentInitName = "orthogonal",
        **options: str,
    ) -> Cell:
        """A cell with fresh weights, drawn gate by gate."""

        def weight() -> np.ndarray:
            recurrent = initial_weights(recurrent_init, hidden_size, hidden_size, rng)
            return np.hstack([recurrent, initial_weights(init, hidden_size, n_inputs, rng)])

        layers = [
            Dense(
                np.vstack([weight() for _ in gates]),
                np.repeat([g.bias for g in gates], hidden_size),
            )
            for gates in cls.gates
        ]
        return cls(tuple(layers), **options)


class RNNCell(Cell):
    """`h = f(W [h, x] + b)`, where `f` is tanh or ReLU."""

    activation: str = eqx.field(static=True, default="tanh")

    gates = ((CONTENT,),)

    def advance(self, state: State, gates: Gates) -> State:
        (h,) = state
        return (gates(0, h),)

    def activate(self, layer: int, net: Array) -> Array:
        return relu(net) if self.activation == "relu" else jnp.tanh(net)

    def slope(self, layer: int, gates: Array) -> Array:
        return jnp.sign(gates) if self.activation == "relu" else 1 - gates**2


class GRUCell(Cell):
    """`z, r = sigmoid(W [h, x] + b)`; `n = tanh(Wn [r*h, x] + bn)`; `h = (1-z)*h + z*n`."""

    # z starts low, to keep the state.
    gates = ((Gate("update", SIGMOID, bias=-1), Gate("reset", SIGMOID)), (CONTENT,))

    def advance(self, state: State, gates: Gates) -> State:
        (h,) = state
        z, r = jnp.split(gates(0, h), 2, axis=-1)
        n = gates(1, r * h)
        return ((1 - z) * h + z * n,)


class LSTMCell(Cell):
    """`f, i, o = sigmoid(W [h, x] + b)`; `c = f*c + i*tanh(Wc [h, x] + bc)`; `h = o*tanh(c)`."""

    # f starts high, to keep c.
    gates = (
        (Gate("forget", SIGMOID, bias=1), Gate("input", SIGMOID), Gate("output", SIGMOID), CONTENT),
    )
    n_states = 2

    def advance(self, state: State, gates: Gates) -> State:
        h, c = state
        f, i, o, n = jnp.split(gates(0, h), 4, axis=-1)
        c = f * c + i * n
        return o * jnp.tanh(c), c


CELLS: Mapping[str, type[Cell]] = {"rnn": RNNCell, "gru": GRUCell, "lstm": LSTMCell}
