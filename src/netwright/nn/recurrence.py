"""The one recurrence, and backpropagation through it.

Autodiff of a plain loop would add to each weight's gradient at every step, which is bound by
memory traffic. Here the backward loop only passes the error on; what it leaves at each layer's
output then meets that layer's inputs, over many steps, in one matrix product.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero, custom_vjp_primal_tree_values
from jaxtyping import Array, Bool, Float

from netwright.nn.cells import Cell, Gates, State
from netwright.nn.dense import per_channel
from netwright.nn.memory import Memory
from netwright.nn.watching import Unrolling, show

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
    state = tuple(h.astype(x.dtype) for h in state)
    hs, _, state = _run(Unrolling(cell, state, steps, mask.T[order, :, None]))
    return hs[order].swapaxes(0, 1), state


def unroll_attending(
    cell: Cell,
    x: Float[Array, "rows time inputs"],
    memory: Memory,
    state: State,
    *,
    noise: Float[Array, "rows time places"] | None = None,
) -> tuple[Float[Array, "rows time hidden"], Float[Array, "rows time places"]]:
    """`h` after each step, whose input is `[c, x]`; and the attention that gave each `c`."""
    steps, noise = jax.tree.map(lambda array: array.swapaxes(0, 1), (x, noise))
    mask = jnp.ones((*steps.shape[:2], 1), bool)
    hs, weights, _ = _run(Unrolling(cell, state, steps, mask, memory, noise))
    return hs.swapaxes(0, 1), weights.swapaxes(0, 1)


def retrace(unrolling: Unrolling) -> tuple[State, Array, list[Array]]:
    """At each step: the state before it, the cell's input with any context, and its gates."""
    *_, states, inputs, gates = _forward(*unrolling)[1]
    return states, inputs[0][..., unrolling.cell.hidden_size :], gates


def _run(unrolling: Unrolling) -> tuple[Array, Any, State]:
    show(unrolling)
    return _recur(*unrolling)


def _step(cell: Cell, state: State, real: Array, gates: Gates) -> State:
    return jax.tree.map(lambda *pair: jnp.where(real, *pair), cell.advance(state, gates), state)


def _forward(
    cell: Cell, state: State, xs: Array, mask: Array, memory: Memory | None, noise: Array | None
) -> tuple[tuple[Array, Any, State], Any]:
    matrices = [layer.weight.T for layer in cell.layers]

    def step(before: State, now: tuple[Array, Array, Array | None]) -> tuple[State, Any]:
        x, real, noise = now
        inputs, outputs, weights, context = [], [], None, []
        if memory is not None:
            weights = memory.weigh(before[0], noise)
            context = [memory.mix(weights)]

        def gates(layer: int, h: Array) -> Array:
            inputs.append(jnp.hstack([h, *context, x]))
            net = inputs[-1] @ matrices[layer] + per_channel(cell.layers[layer].bias, h)
            outputs.append(cell.activate(layer, net))
            return outputs[-1]

        after = _step(cell, before, real, gates)
        return after, (after[0], weights, before, inputs, outputs)

    state, (hs, weights, *trace) = jax.lax.scan(step, state, (xs, mask, noise))
    return (hs, weights, state), (cell, mask, memory, weights, *trace)


def _backward(kept: Any, errors: Any) -> tuple[Cell, State, Array, None, Memory | None, None]:
    cell, mask, memory, weights, states, inputs, outputs = kept
    d_hs, d_weights, d_last = errors
    n_steps, batch_size, _ = mask.shape
    block = _steps_in_block(n_steps, batch_size)
    n_context = 0 if memory is None else memory.values.shape[-1]
    size = cell.hidden_size + n_context  # of the inputs that depend on the state
    recurrent = [layer.weight[:, :size] for layer in cell.layers]

    def step(carried: tuple[State, Any], t: Array) -> tuple[tuple[State, Any], Any]:
        """The errors at the state before step `t`, and at that step's net inputs and context."""

        def replay(before: State, known: list[Array], context: Array) -> State:
            def gates(layer: int, h: Array) -> Array:
                slope = cell.slope(layer, known[layer])
                return _known(known[layer], jnp.hstack([h, context]), slope, recurrent[layer])

            return _step(cell, before, mask[t], gates)

        d_after, d_scoring = carried
        if not isinstance(d_hs, SymbolicZero):
            d_after = (d_after[0] + d_hs[t], *d_after[1:])
        # Fetched whole first: gate by gate, they would come from memory in short, slow strides.
        now = jax.lax.optimization_barrier(jax.tree.map(lambda all_t: all_t[t], (states, outputs)))
        context = jnp.zeros((batch_size, n_context), d_after[0].dtype)  # only its error matters
        d_before, d_nets, d_context = jax.vjp(replay, *now, context)[1](d_after)
        if memory is not None:
            d_own = 0 if isinstance(d_weights, SymbolicZero) else d_weights[t]
            d_h, more = _through_attention(memory, now[0][0], weights[t], d_own, d_context)
            d_before = (d_before[0] + d_h, *d_before[1:])
            d_scoring = jax.tree.map(jnp.add, d_scoring, more)
        return (d_before, d_scoring), (d_nets, d_context)

    def some_steps(carried: Any, start: Array) -> tuple[Any, tuple[Array, Array]]:
        passed, sums = carried
        times = start + jnp.arange(block)
        passed, (d_nets, d_contexts) = jax.lax.scan(step, passed, times, reverse=True)
        terms, d_x = [], jnp.zeros(())
        for layer, all_u, d_net in zip(cell.layers, inputs, d_nets, strict=True):
            u = jax.lax.dynamic_slice_in_dim(all_u, start, block).reshape(block * batch_size, -1)
            d = d_net.reshape(len(u), -1)
            terms += [jax.lax.optimization_barrier(u.T) @ d, d.sum(0)]
            d_x += d_net @ layer.weight[:, size:]
        return (passed, jax.tree.map(jnp.add, sums, terms)), (d_x, d_contexts)

    arrays, structure = jax.tree.flatten(cell)
    d_last = tuple(
        jnp.zeros(d.shape, d.dtype) if isinstance(d, SymbolicZero) else d for d in d_last
    )
    d_scoring = memory and jax.tree.map(jnp.zeros_like, (memory.score, memory.keys))
    first = ((d_last, d_scoring), [jnp.zeros_like(array.T) for array in arrays])
    starts = jnp.arange(0, n_steps, block)
    ((d_state, d_scoring), sums), (d_xs, d_contexts) = jax.lax.scan(
        some_steps, first, starts, reverse=True
    )
    d_cell = jax.tree.unflatten(
        structure, jax.lax.optimization_barrier([total.T for total in sums])
    )
    d_memory = None
    if memory is not None:
        pair = (
            x.reshape(n_steps, len(memory.mask), -1, x.shape[-1]) for x in (weights, d_contexts)
        )
        d_memory = Memory(*d_scoring, jnp.einsum("tbqp,tbqw->bpw", *pair), None)  # type: ignore
    return d_cell, d_state, d_xs.reshape(n_steps, batch_size, -1), None, d_memory, None


def _steps_in_block(n_steps: int, batch_size: int) -> int:
    """The divisor of `n_steps` that comes nearest to BLOCK_ROWS."""
    divisors = (n for n in range(1, n_steps + 1) if n_steps % n == 0)
    return min(divisors, key=lambda n: abs(math.log(n * batch_size / BLOCK_ROWS)))


def _through_attention(
    memory: Memory, h: Array, weights: Array, d_weights: Any, d_context: Array
) -> tuple[Array, Any]:
    """The errors at `h`, and at the score's parameters and keys. Hard weights pass on none."""
    d_weights += jax.linear_transpose(memory.mix, weights)(d_context)[0]
    d_scores = weights * (d_weights - (weights * d_weights).sum(-1, keepdims=True))

    def scores(h: Array, scoring: Any) -> Array:
        return memory._replace(score=scoring[0], keys=scoring[1]).scores(h)

    return jax.vjp(scores, h, (memory.score, memory.keys))[1](d_scores)


_recur = jax.custom_vjp(lambda *primals: _forward(*primals)[0])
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
