"""The one recurrence, and backpropagation through it.

Autodiff of a plain loop would add to each weight's gradient at every step, which is bound by
memory traffic. Here the backward loop only passes the error on; what it leaves at each layer's
output then meets that layer's inputs, over many steps, in one matrix product.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from netwright.nn.cells import Cell, Gates, State
from netwright.nn.dense import per_channel

BLOCK_ROWS = 512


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


def _backward(kept: Any, errors: tuple[Array, State]) -> tuple[Cell, State, Array, None]:
    cell, mask, states, inputs, outputs = kept
    d_hs, d_state = errors
    n_steps, size = len(mask), cell.hidden_size
    recurrent = [layer.weight[:, :size] for layer in cell.layers]

    def step(n_done: Array, carried: tuple[State, list[Array]]) -> tuple[State, list[Array]]:
        """The errors at a step's net inputs overwrite its gates, which are no longer needed."""
        (d_h, *d_rest), slots = carried
        t = n_steps - 1 - n_done

        def replay(before: State, known: list[Array]) -> State:
            def gates(layer: int, h: Array) -> Array:
                return _known(known[layer], h, cell.slope(layer, known[layer]), recurrent[layer])

            return _step(cell, before, mask[t], gates)

        # Fetched whole first: gate by gate, they would come from memory in short, slow strides.
        now = jax.lax.optimization_barrier(jax.tree.map(lambda all_t: all_t[t], (states, slots)))
        _, pull_back = jax.vjp(replay, *now)
        d_before, found = pull_back((d_h + d_hs[t], *d_rest))
        return d_before, jax.tree.map(
            lambda slot, d: jax.lax.dynamic_update_index_in_dim(slot, d, t, 0), slots, found
        )

    d_state, d_nets = jax.lax.fori_loop(0, n_steps, step, (d_state, outputs))
    d_arrays, d_xs = [], jnp.zeros(())
    for layer, u, d_net in zip(cell.layers, inputs, d_nets, strict=True):
        d_arrays += [_summed_outer_products(u, d_net).T, d_net.sum((0, 1))]
        d_xs += d_net @ layer.weight[:, size:]
    return jax.tree.unflatten(jax.tree.structure(cell), d_arrays), d_state, d_xs, None


_recur = jax.custom_vjp(lambda cell, state, xs, mask: _forward(cell, state, xs, mask)[0])
_recur.defvjp(_forward, _backward)


@jax.custom_vjp
def _known(gates: Array, h: Array, slope: Array, weight: Array) -> Array:
    """`gates` as found before. They get the error at their net input, and pass it on to `h`."""
    return gates


def _pass_on(kept: tuple[Array, Array], d_gates: Array) -> tuple[Array, Array, None, None]:
    slope, weight = kept
    d_net = slope * d_gates
    return d_net, d_net @ weight, None, None


_known.defvjp(lambda gates, h, slope, weight: (gates, (slope, weight)), _pass_on)


def _summed_outer_products(a: Array, b: Array) -> Array:
    """Over time and the batch, in blocks of steps that stay in the cache."""
    n_steps, batch_size = a.shape[:2]
    size = max(n for n in range(1, 2 + BLOCK_ROWS // batch_size) if n_steps % n == 0)
    a, b = (x.reshape(-1, size * batch_size, x.shape[-1]) for x in (a, b))
    zeros = jnp.zeros((a.shape[-1], b.shape[-1]), b.dtype)
    return jax.lax.fori_loop(
        0, len(a), lambda i, total: total + jax.lax.optimization_barrier(a[i].T) @ b[i], zeros
    )
