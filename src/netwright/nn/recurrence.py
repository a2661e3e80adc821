"""The one recurrence, and backpropagation through it.

Autodiff of a plain loop would add to each weight's gradient at every step, which is bound by
memory traffic. Here the backward loop only passes the error on; what it leaves at each layer's
output then meets that layer's inputs, over all steps, in one matrix product.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from netwright.nn.cells import Affine, Cell, State
from netwright.nn.dense import per_channel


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


def _step(cell: Cell, state: State, real: Array, affine: Affine) -> State:
    return jax.tree.map(lambda *pair: jnp.where(real, *pair), cell.advance(state, affine), state)


def _forward(cell: Cell, state: State, xs: Array, mask: Array) -> tuple[tuple[Array, State], Any]:
    weights = [layer.weight.T for layer in cell.layers]

    def step(before: State, now: tuple[Array, Array]) -> tuple[State, Any]:
        x, real = now
        inputs, products = [], []

        def affine(layer: int, h: Array) -> Array:
            inputs.append(jnp.hstack([h, x]))
            products.append(inputs[-1] @ weights[layer])
            return products[-1] + per_channel(cell.layers[layer].bias, h)

        after = _step(cell, before, real, affine)
        return after, (after[0], before, inputs, products)

    state, (hs, *trace) = jax.lax.scan(step, state, (xs, mask))
    return (hs, state), (cell, mask, *trace)


def _backward(kept: Any, errors: tuple[Array, State]) -> tuple[Cell, State, Array, None]:
    cell, mask, states, inputs, products = kept
    d_hs, d_state = errors
    n_steps, size = len(mask), cell.hidden_size
    recurrent = [layer.weight[:, :size] for layer in cell.layers]

    def step(n_done: Array, carried: tuple[State, list[Array]]) -> tuple[State, list[Array]]:
        """Each step's errors overwrite its products, which are no longer needed."""
        (d_h, *d_rest), slots = carried
        t = n_steps - 1 - n_done

        def replay(before: State, products: list[Array]) -> State:
            def affine(layer: int, h: Array) -> Array:
                product = _known_product(products[layer], h, recurrent[layer])
                return product + per_channel(cell.layers[layer].bias, h)

            return _step(cell, before, mask[t], affine)

        _, pull_back = jax.vjp(replay, *jax.tree.map(lambda all_t: all_t[t], (states, slots)))
        d_before, found = pull_back((d_h + d_hs[t], *d_rest))
        return d_before, jax.tree.map(
            lambda slot, error: jax.lax.dynamic_update_index_in_dim(slot, error, t, 0), slots, found
        )

    d_state, d_products = jax.lax.fori_loop(0, n_steps, step, (d_state, products))
    d_arrays, d_xs = [], jnp.zeros(())
    for layer, u, d in zip(cell.layers, inputs, d_products, strict=True):
        d_arrays += [jnp.einsum("tbo,tbi->oi", d, u), d.sum((0, 1))]
        d_xs += d @ layer.weight[:, size:]
    return jax.tree.unflatten(jax.tree.structure(cell), d_arrays), d_state, d_xs, None


_recur = jax.custom_vjp(lambda cell, state, xs, mask: _forward(cell, state, xs, mask)[0])
_recur.defvjp(_forward, _backward)


@jax.custom_vjp
def _known_product(product: Array, h: Array, weight: Array) -> Array:
    """`product`, whose error also goes back to `h`, through the `weight` that `h` met in it."""
    return product


_known_product.defvjp(
    lambda product, h, weight: (product, weight), lambda weight, d: (d, d @ weight, None)
)
