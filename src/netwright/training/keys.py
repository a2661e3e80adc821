"""Random keys for use inside a training step.

With JAX's default generator, a dropout mask costs more on a CPU than the layer that it masks,
and doubles the time to compile. These keys hash a counter instead, which fuses with the
arithmetic around it. They work with `jax.random` as any key does.
"""

import math
from collections.abc import Hashable

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl
from jaxtyping import Array, PRNGKeyArray, UInt32


def _mix(x: UInt32[Array, "..."]) -> UInt32[Array, "..."]:
    """A bijection in which each input bit flips half of the output (Wellons's lowbias32)."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        x = jax.lax.mul(_fold(x, shift), np.uint32(factor))
    return _fold(x, 16)


def _fold(x: Array, shift: int) -> Array:
    return jax.lax.bitwise_xor(x, jax.lax.shift_right_logical(x, np.uint32(shift)))


def _hash(key: UInt32[Array, "2"], counter: UInt32[Array, "..."]) -> UInt32[Array, "..."]:
    return _mix(_mix(counter + key[0]) ^ key[1])


def _words(key: Array, shape: tuple[int, ...]) -> Array:
    return _hash(key, jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape))


def _random_bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    if width == 64:
        return jax.lax.bitcast_convert_type(_words(key, (*shape, 2)), jnp.uint64)
    return _words(key, shape).astype(f"uint{width}")


def _fold_in(key: Array, data: int | Array) -> Array:
    # Counting down from the top keeps these keys apart from the words and splits of the same key.
    return _hash(key, ~(2 * jnp.asarray(data, jnp.uint32) + jnp.arange(2, dtype=jnp.uint32)))


_HASHED_COUNTER: Hashable = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _fold_in(jnp.zeros(2, jnp.uint32), seed),
    split=lambda key, shape: _words(key, (*shape, 2)),
    random_bits=_random_bits,
    fold_in=_fold_in,
    name="hashed_counter",
    tag="hash",
)


def wrap_key(words: UInt32[Array, "2"]) -> PRNGKeyArray:
    """The key made of two random words."""
    return jax.random.wrap_key_data(words, impl=_HASHED_COUNTER)  # type: ignore[arg-type]
