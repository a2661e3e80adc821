"""A learned vector for each of many symbols."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int


class Embedding(eqx.Module):
    """`y = E[code]`: a dense layer without a bias on the one-hot form of `code`."""

    vectors: Float[Array, "symbols size"]

    def __init__(
        self, n_symbols: int, size: int, *, rng: np.random.Generator, spread: float = 1.0
    ) -> None:
        vectors = spread * rng.standard_normal((n_symbols, size), np.float32)
        self.vectors = vectors  # type: ignore[assignment]

    def __call__(self, codes: Int[Array, "*batch"]) -> Float[Array, "*batch size"]:
        return jnp.take(self.vectors, codes, axis=0, mode="clip")
