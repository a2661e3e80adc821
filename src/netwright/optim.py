"""The classical update rules in their textbook forms, as Optax transforms.

`g` is the gradient, `p` the parameters and `lr` the learning rate. Every hyperparameter may be
a traced value, which lets one compiled program serve a whole search.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PyTree

__all__ = ["adagrad", "adam", "gradient_point", "momentum", "nesterov", "rmsprop", "sgd"]

type Scalar = float | Array


def sgd(learning_rate: Scalar = 0.01) -> optax.GradientTransformation:
    """Gradient descent: `p -= lr g`."""
    return optax.scale_by_learning_rate(learning_rate)


def momentum(learning_rate: Scalar = 0.01, momentum: Scalar = 0.9) -> optax.GradientTransformation:
    """`v = m v + lr g; p -= v`.

    The rate goes inside the velocity, so this differs from `optax.sgd` once the rate changes.
    """
    return optax.chain(sgd(learning_rate), optax.trace(momentum))


class NesterovState(NamedTuple):
    """The way from the parameters to where the next gradient is taken: `-m v`."""

    lookahead: PyTree


def nesterov(learning_rate: Scalar = 0.01, momentum: Scalar = 0.9) -> optax.GradientTransformation:
    """`v = m v + lr g(p - m v); p -= v`, given gradients taken at `gradient_point`.

    Optax's form stores `p - m v` in place of the parameters; here they are always `p`.
    """

    def update(g: PyTree, state: NesterovState, params: Any = None) -> tuple[PyTree, Any]:
        step = jax.tree.map(lambda ahead, g: ahead - learning_rate * g, state.lookahead, g)
        return step, NesterovState(optax.tree.scale(momentum, step))

    return optax.GradientTransformation(lambda p: NesterovState(optax.tree.zeros_like(p)), update)


def gradient_point(params: PyTree, state: optax.OptState) -> PyTree:
    """Where an optimiser in `state` wants its next gradient: `p`, or `p - m v` for `nesterov`."""
    for part in jax.tree.leaves(state, is_leaf=lambda node: isinstance(node, NesterovState)):
        if isinstance(part, NesterovState):
            return optax.apply_updates(params, part.lookahead)
    return params


def adagrad(learning_rate: Scalar = 0.01, eps: Scalar = 1e-8) -> optax.GradientTransformation:
    """`G += g^2` from 0; `p -= lr g / (sqrt(G) + eps)`. Optax puts `eps` inside the root."""

    def update(g: PyTree, total: PyTree, params: Any = None) -> tuple[PyTree, PyTree]:
        total = jax.tree.map(lambda total, g: total + g * g, total, g)
        return _divide_by_root(g, total, -learning_rate, eps), total

    return optax.GradientTransformation(optax.tree.zeros_like, update)


def rmsprop(
    learning_rate: Scalar = 0.001, beta2: Scalar = 0.9, eps: Scalar = 1e-8
) -> optax.GradientTransformation:
    """`E = b E + (1 - b) g^2; p -= lr g / (sqrt(E) + eps)`."""
    return optax.chain(optax.scale_by_rms(beta2, eps, eps_in_sqrt=False), sgd(learning_rate))


def adam(
    learning_rate: Scalar = 0.001, beta1: Scalar = 0.9, beta2: Scalar = 0.999, eps: Scalar = 1e-8
) -> optax.GradientTransformation:
    """`m = b1 m + (1 - b1) g; v = b2 v + (1 - b2) g^2; p -= lr m' / (sqrt(v') + eps)`,

    with `m' = m / (1 - b1^t)` and `v' = v / (1 - b2^t)`.
    """

    def update(g: PyTree, state: Any, params: Any = None) -> tuple[PyTree, Any]:
        t = state.count + 1
        m = optax.tree.update_moment(g, state.mu, beta1, 1)
        v = optax.tree.update_moment(g, state.nu, beta2, 2)
        # Both corrections move into two scalars: one division per weight where Optax has three.
        root = jnp.sqrt(1 - beta2 ** t.astype(float))
        rate = learning_rate * root / (1 - beta1 ** t.astype(float))
        return _divide_by_root(m, v, -rate, eps * root), optax.ScaleByAdamState(t, m, v)

    return optax.GradientTransformation(optax.scale_by_adam().init, update)


def _divide_by_root(top: PyTree, squares: PyTree, factor: Scalar, eps: Scalar) -> PyTree:
    return jax.tree.map(lambda top, square: factor * top / (jnp.sqrt(square) + eps), top, squares)
