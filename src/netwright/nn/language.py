"""A recurrent network that predicts the next token."""

from typing import Any

import equinox as eqx
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from netwright.nn.dense import Dense
from netwright.nn.embedding import Embedding
from netwright.nn.noise import Noise, subkeys
from netwright.nn.recurrent import Recurrent


class LanguageNetwork(eqx.Module):
    """Embeddings, recurrent layers, and a dense layer to the next token's logits."""

    embedding: Embedding
    input_noise: tuple[Noise, ...]
    recurrent: Recurrent
    head: Dense

    def __call__(
        self,
        tokens: Int[Array, "batch time"],
        state: Any = None,
        *,
        mask: Bool[Array, "batch time"] | None = None,
        key: PRNGKeyArray | None = None,
    ) -> tuple[Float[Array, "batch time symbols"], Any]:
        """The logits after each token, and the state from which the text goes on."""
        x, keys = self.embedding(tokens), subkeys(key)
        for noise in self.input_noise:
            x = noise(x, key=next(keys))
        h, state = self.recurrent(x, state, mask=mask, key=next(keys))
        return self.head(h), state
