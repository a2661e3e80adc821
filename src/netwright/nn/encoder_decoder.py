"""A network that writes a text for a text or for an image."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from netwright.nn.attention import TransformerEncoder
from netwright.nn.decoder import Decoder, Encoded
from netwright.nn.dense import Dense
from netwright.nn.embedding import Embedding
from netwright.nn.image import CNN
from netwright.nn.noise import Noise, subkeys, with_noise
from netwright.nn.recurrent import Recurrent

N_WAVES = 4  # along each axis, to tell a region where it lies

type Mask = Bool[Array, "batch"] | None


class TextEncoder(eqx.Module):
    """A vector for each token. The summary is the last state, or a transformer's mean output."""

    embedding: Embedding
    input_noise: tuple[Noise, ...]
    layers: Recurrent | TransformerEncoder

    def __call__(
        self,
        inputs: tuple[Int[Array, "batch time"], Int[Array, "batch"]],
        *,
        mask: Mask = None,
        key: PRNGKeyArray | None = None,
    ) -> Encoded:
        (tokens, lengths), keys = inputs, subkeys(key)
        lengths = lengths if mask is None else jnp.where(mask, lengths, 0)
        real = jnp.arange(tokens.shape[1])[None] < lengths[:, None]
        x = with_noise(self.input_noise, self.embedding(jnp.where(real, tokens, 0)), next(keys))
        if isinstance(self.layers, Recurrent):
            h, state = self.layers(x, mask=real, key=next(keys))
            return Encoded(h, real, self.layers.last(h, state, lengths))
        h = self.layers(x, mask=real, key=next(keys))
        total = jnp.where(real[..., None], h, 0).sum(1)
        return Encoded(h, real, total / jnp.maximum(lengths, 1)[:, None])


class RegionEncoder(eqx.Module):
    """A vector for each region of a CNN's grid, row by row. The summary is their mean."""

    cnn: CNN
    noise: tuple[Noise, ...]
    project: Dense  # of a region's features and its position

    def __call__(
        self, images: Array, *, mask: Mask = None, key: PRNGKeyArray | None = None
    ) -> Encoded:
        keys = subkeys(key)
        grid = with_noise(self.noise, self.cnn(images, mask=mask, key=next(keys)), next(keys))
        batch_size, n_rows, n_columns, n_features = grid.shape
        places = jnp.tile(_positions(n_rows, n_columns), (batch_size, 1, 1))
        regions = grid.reshape(batch_size, -1, n_features)
        h = self.project(jnp.concatenate([regions, places], -1))
        return Encoded(h, jnp.ones(h.shape[:2], bool), h.mean(1))


class EncoderDecoder(eqx.Module):
    """An encoder, and the decoder that attends to its vectors."""

    encoder: TextEncoder | RegionEncoder
    decoder: Decoder


def _positions(n_rows: int, n_columns: int) -> Float[np.ndarray, "regions 2*N_WAVES"]:
    """`cos(pi k u)` of each coordinate `u`, from 0 to 1. The first wave orders the regions."""
    centres = (np.indices((n_rows, n_columns)).reshape(2, -1).T + 0.5) / (n_rows, n_columns)
    waves = np.cos(np.pi * centres[..., None] * np.arange(1, N_WAVES + 1))
    return 2 * waves.reshape(len(centres), -1).astype(np.float32)
