"""A network that reads a whole sequence and gives one answer."""

import math
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from netwright.nn.activations import relu
from netwright.nn.attention import TransformerEncoder
from netwright.nn.convolution import Conv1D
from netwright.nn.dense import Dense
from netwright.nn.embedding import Embedding
from netwright.nn.noise import Noise, subkeys
from netwright.nn.pooling import maximum
from netwright.nn.recurrent import Recurrent
from netwright.nn.watching import Units, show

type Lengths = Int[Array, "batch"]
type Inputs = tuple[Array, Lengths]  # (batch, time, channels), whatever lies past each length


class Progress(NamedTuple):
    """What has been read of each sequence so far."""

    encoder: Any
    n_steps: Any
    total: Any  # of the encoder's outputs
    highest: Any


class SequenceNetwork(eqx.Module):
    """Embeddings or convolutions if any, an encoder, pooling over time, and a dense layer."""

    embedding: Embedding | None  # a step's channels are then codes, whose vectors are added
    input_noise: tuple[Noise, ...]
    convolutions: tuple[Conv1D, ...]
    encoder: Recurrent | TransformerEncoder
    head: Dense
    pooling: tuple[str, ...] = eqx.field(static=True)  # any of "last", "mean" and "max"

    def __call__(
        self,
        inputs: Inputs,
        *,
        mask: Bool[Array, "batch"] | None = None,
        key: PRNGKeyArray | None = None,
    ) -> Float[Array, "batch outputs"]:
        return self.read(inputs, self.start(len(inputs[1])), mask=mask, key=key)[0]

    @property
    def stride(self) -> int:
        """The input's steps for each of the encoder's."""
        return math.prod(convolution.stride for convolution in self.convolutions)

    def start(self, batch_size: int) -> Progress:
        """The progress before the first step."""
        state = self.encoder.start(batch_size) if isinstance(self.encoder, Recurrent) else None
        zeros = np.zeros((batch_size, self.encoder.width), np.float32)
        return Progress(state, zeros[:, :1], zeros, zeros - np.inf)

    def read(
        self,
        inputs: Inputs,
        before: Progress,
        *,
        mask: Bool[Array, "batch"] | None = None,
        key: PRNGKeyArray | None = None,
    ) -> tuple[Float[Array, "batch outputs"], Progress]:
        """The answer once these further steps are read too. Convolutions do not reach back."""
        x, lengths = inputs
        lengths = lengths if mask is None else jnp.where(mask, lengths, 0)
        keys = subkeys(key)
        if self.embedding is not None:
            x = self.embedding(x).sum(2)
        for noise in self.input_noise:
            x = noise(x, key=next(keys))
        for convolution in self.convolutions:
            x = relu(convolution(jnp.where(_is_real(x, lengths), x, 0)))
            lengths = -(-lengths // convolution.stride)
            show(Units(convolution.kernel, "relu", x, _is_real(x, lengths)[..., 0]))

        real, pooled, state = _is_real(x, lengths), {}, None
        x = jnp.where(real, x, 0)
        if isinstance(self.encoder, Recurrent):
            h, state = self.encoder(x, before.encoder, mask=real[..., 0], key=next(keys))
            pooled["last"] = self.encoder.last(h, state, lengths)
        else:
            h = self.encoder(x, mask=real[..., 0], key=next(keys))

        n_steps = before.n_steps + lengths[:, None]
        total = before.total + jnp.where(real, h, 0).sum(1)
        highest = jax.lax.max(before.highest, maximum(h, real))
        pooled |= {"mean": total / jnp.maximum(n_steps, 1), "max": jnp.where(n_steps, highest, 0)}
        outputs = self.head(jnp.hstack([pooled[name] for name in self.pooling]))
        return outputs, Progress(state, n_steps, total, highest)


def _is_real(x: Array, lengths: Lengths) -> Bool[Array, "batch time 1"]:
    return jnp.arange(x.shape[1])[None, :, None] < lengths[:, None, None]
