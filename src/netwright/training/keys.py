"""Random keys for use inside a training step.

With JAX's default generator, a dropout mask costs more on a CPU than the layer that it masks,
and doubles the time to compile. These keys hash a counter instead, which fuses with the
arithmetic around it. They work with `jax.random` as any key does.

A key's third word says which share of the batch its device holds. A draw with the batch on its
first axis counts on from the shares before it, and so equals that part of one device's draw.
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


def _hash(key: UInt32[Array, "3"], counter: UInt32[Array, "..."]) -> UInt32[Array, "..."]:
    return _mix(_mix(counter + key[0]) ^ key[1])


def _counters(shape: tuple[int, ...]) -> Array:
    return jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)


def _random_bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    if width == 64:
        return jax.lax.bitcast_convert_type(_random_bits(key, 32, (*shape, 2)), jnp.uint64)
    counters = _counters(shape) + key[2] * np.uint32(math.prod(shape))
    return _hash(key, counters).astype(f"uint{width}")


def _derive(key: Array, counters: UInt32[Array, "*keys 3"]) -> Array:
    """New keys for the same share."""
    is_share = _counters(counters.shape) % 3 == 2
    return jnp.where(is_share, key[2], _hash(key, counters))


def _fold_in(key: Array, data: int | Array) -> Array:
    # Counting down from the top keeps these keys apart from the words and splits of the same key.
    return _derive(key, ~(2 * jnp.asarray(data, jnp.uint32) + _counters((3,))))


_HASHED_COUNTER: Hashable = define_prng_impl(
    key_shape=(3,),
    seed=lambda seed: _fold_in(jnp.zeros(3, jnp.uint32), seed),
    split=lambda key, shape: _derive(key, _counters((*shape, 3))),
    random_bits=_random_bits,
    fold_in=_fold_in,
    name="hashed_counter",
    tag="hash",
)


def wrap_key(words: UInt32[Array, "2"], share: int | Array = 0) -> PRNGKeyArray:
    """The key made of two random words, for this share of the batch."""
    words = jnp.append(words, jnp.asarray(share, jnp.uint32))
    return jax.random.wrap_key_data(words, impl=_HASHED_COUNTER)  # type: ignore[arg-type]
