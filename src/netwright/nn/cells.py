"""Recurrent cells: one time step of an RNN, a GRU or an LSTM.

`*` is element-wise. Each dense layer reads `[h, x]`, so its weight is `[W_h, W_x]`, side by side.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from netwright.nn.activations import ACTIVATIONS
from netwright.nn.dense import Dense, initial_weights
from netwright.options.network import InitName
from netwright.options.recurrent import RecurrentInitName

State = tuple[Float[Array, "batch hidden"], ...]  # h, and an LSTM's c
Affine = Callable[[int, Array], Array]  # (layer, h) -> W [h, x] + b


class Cell(eqx.Module):
    """A step from one state to the next. Its only parameters are its dense layers."""

    layers: tuple[Dense, ...]

    biases: ClassVar[tuple[tuple[float, ...], ...]]  # to start from, for each layer's gates
    n_states: ClassVar[int] = 1

    @abstractmethod
    def advance(self, state: State, affine: Affine) -> State:
        """The cell's equations, with its layers' products left to `affine`."""

    def __call__(self, state: State, x: Float[Array, "batch inputs"]) -> State:
        return self.advance(state, lambda layer, h: self.layers[layer](jnp.hstack([h, x])))

    @property
    def hidden_size(self) -> int:
        """The units in `h`."""
        return self.layers[0].bias.shape[-1] // len(self.biases[0])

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
    ) -> "Cell":
        """A cell with fresh weights, drawn gate by gate."""

        def gate() -> np.ndarray:
            recurrent = initial_weights(recurrent_init, hidden_size, hidden_size, rng)
            return np.hstack([recurrent, initial_weights(init, hidden_size, n_inputs, rng)])

        layers = [
            Dense(np.vstack([gate() for _ in biases]), np.repeat(biases, hidden_size))
            for biases in cls.biases
        ]
        return cls(tuple(layers), **options)


class RNNCell(Cell):
    """`h = f(W [h, x] + b)`, where `f` is tanh or ReLU."""

    activation: str = eqx.field(static=True, default="tanh")

    biases = ((0,),)

    def advance(self, state: State, affine: Affine) -> State:
        (h,) = state
        return (ACTIVATIONS[self.activation](affine(0, h)),)


class GRUCell(Cell):
    """`z, r = sigmoid(W [h, x] + b)`; `n = tanh(Wn [r*h, x] + bn)`; `h = (1-z)*h + z*n`."""

    biases = ((-1, 0), (0,))  # z starts low, so that the state is kept

    def advance(self, state: State, affine: Affine) -> State:
        (h,) = state
        z, r = map(_sigmoid, jnp.split(affine(0, h), 2, axis=-1))
        n = jnp.tanh(affine(1, r * h))
        return ((1 - z) * h + z * n,)


class LSTMCell(Cell):
    """`f, i, o, n = W [h, x] + b`; `c = s(f)*c + s(i)*tanh(n)`; `h = s(o)*tanh(c)`; s: sigmoid."""

    biases = ((1, 0, 0, 0),)  # f starts high, so that the state is kept
    n_states = 2

    def advance(self, state: State, affine: Affine) -> State:
        h, c = state
        f, i, o, n = jnp.split(affine(0, h), 4, axis=-1)
        c = _sigmoid(f) * c + _sigmoid(i) * jnp.tanh(n)
        return _sigmoid(o) * jnp.tanh(c), c


CELLS: Mapping[str, type[Cell]] = {"rnn": RNNCell, "gru": GRUCell, "lstm": LSTMCell}


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5  # XLA's tanh is quicker than its exp and a division
