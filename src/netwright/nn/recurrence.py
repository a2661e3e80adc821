"""The one recurrence, and backpropagation through it.

Autodiff of a plain loop would add to each weight's gradient at every step, which is bound by
memory traffic. Here the backward loop only passes the error on; what it leaves at each layer's
output then meets that layer's inputs, over many steps, in one matrix product.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero, custom_vjp_primal_tree_values
from jaxtyping import Array, Bool, Float

from netwright.nn.cells import Cell, Gates, State
from netwright.nn.dense import per_channel

BLOCK_ROWS = 512  # steps times examples, whose errors stay in the cache until they are used


def unroll(
    cell: Cell,
    x: Float[Array, "batch time inputs"],
    *,
    mask: Bool[Array, "batch time"] | None = None,
    state: State | None = None,
    reverse: bool = False,
) -> tuple[Float[Array, "batch time hidden"], State]:
    """`h` after each step, and the last state. Where `mask` is false, the state stays as it is."""
    mask = jnp.ones(x.shape[:2], bool) if mask is None else jnp.asarray(mask)
    state = cell.start(len(x)) if state is None else state
    order = slice(None, None, -1 if reverse else 1)
    steps = x.swapaxes(0, 1)[order]
    hs, state = _recur(cell, tuple(h.astype(x.dtype) for h in state), steps, mask.T[order, :, None])
    return hs[order].swapaxes(0, 1), state


def _step(cell: Cell, state: State, real: Array, gates: Gates) -> State:
    return jax.tree.map(lambda *pair: jnp.where(real, *pair), cell.advance(state, gates), state)


def _forward(cell: Cell, state: State, xs: Array, mask: Array) -> tuple[tuple[Array, State], Any]:
    weights = [layer.weight.T for layer in cell.layers]

    def step(before: State, now: tuple[Array, Array]) -> tuple[State, Any]:
        x, real = now
        inputs, outputs = [], []

        def gates(layer: int, h: Array) -> Array:
            inputs.append(jnp.hstack([h, x]))
            net = inputs[-1] @ weights[layer] + per_channel(cell.layers[layer].bias, h)
            outputs.append(cell.activate(layer, net))
            return outputs[-1]

        after = _step(cell, before, real, gates)
        return after, (after[0], before, inputs, outputs)

    state, (hs, *trace) = jax.lax.scan(step, state, (xs, mask))
    return (hs, state), (cell, mask, *trace)


def _backward(kept: Any, errors: Any) -> tuple[Cell, State, Array, None]:
    cell, mask, states, inputs, outputs = kept
    d_hs, d_last = errors
    (n_steps, batch_size, _), size = mask.shape, cell.hidden_size
    block = max(n for n in range(1, 2 + BLOCK_ROWS // batch_size) if n_steps % n == 0)
    recurrent = [layer.weight[:, :size] for layer in cell.layers]

    def step(d_after: State, t: Array) -> tuple[State, list[Array]]:
        """The errors at the state before step `t`, and at that step's net inputs."""

        def replay(before: State, known: list[Array]) -> State:
            def gates(layer: int, h: Array) -> Array:
                return _known(known[layer], h, cell.slope(layer, known[layer]), recurrent[layer])

            return _step(cell, before, mask[t], gates)

        if not isinstance(d_hs, SymbolicZero):
            d_after = (d_after[0] + d_hs[t], *d_after[1:])
        # Fetched whole first: gate by gate, they would come from memory in short, slow strides.
        now = jax.lax.optimization_barrier(jax.tree.map(lambda all_t: all_t[t], (states, outputs)))
        return jax.vjp(replay, *now)[1](d_after)

    def some_steps(carried: Any, start: Array) -> tuple[Any, Array]:
        d_state, sums = carried
        d_state, d_nets = jax.lax.scan(step, d_state, start + jnp.arange(block), reverse=True)
        terms, d_x = [], jnp.zeros(())
        for layer, all_u, d_net in zip(cell.layers, inputs, d_nets, strict=True):
            u = jax.lax.dynamic_slice_in_dim(all_u, start, block).reshape(block * batch_size, -1)
            d = d_net.reshape(len(u), -1)
            terms += [jax.lax.optimization_barrier(u.T) @ d, d.sum(0)]
            d_x += d_net @ layer.weight[:, size:]
        return (d_state, jax.tree.map(jnp.add, sums, terms)), d_x

    arrays, structure = jax.tree.flatten(cell)
    d_last = tuple(
        jnp.zeros(d.shape, d.dtype) if isinstance(d, SymbolicZero) else d for d in d_last
    )
    first = (d_last, [jnp.zeros_like(array.T) for array in arrays])
    starts = jnp.arange(0, n_steps, block)
    (d_state, sums), d_xs = jax.lax.scan(some_steps, first, starts, reverse=True)
    d_cell = jax.tree.unflatten(structure, [total.T for total in sums])
    return d_cell, d_state, d_xs.reshape(n_steps, batch_size, -1), None


_recur = jax.custom_vjp(lambda cell, state, xs, mask: _forward(cell, state, xs, mask)[0])
_recur.defvjp(
    lambda *primals: _forward(*custom_vjp_primal_tree_values(primals)),
    _backward,
    symbolic_zeros=True,
)


@jax.custom_vjp
def _known(gates: Array, h: Array, slope: Array, weight: Array) -> Array:
    """`gates` as found before. They get the error at their net input, and pass it on to `h`."""
    return gates


def _pass_on(kept: tuple[Array, Array], d_gates: Array) -> tuple[Array, Array, None, None]:
    slope, weight = kept
    d_net = slope * d_gates
    return d_net, d_net @ weight, None, None


_known.defvjp(lambda gates, h, slope, weight: (gates, (slope, weight)), _pass_on)
