"""Self-attention, and the transformer encoder built on it."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn.activations import relu
from netwright.nn.dense import Dense
from netwright.nn.noise import Noise, noise_layers, subkeys
from netwright.nn.norms import Norm, make_norm
from netwright.nn.watching import Units, show
from netwright.options.network import InitName, NormName

EXPANSION = 2  # of the width, in each block's hidden layer

type Steps = Float[Array, "batch time width"]
type Mask = Bool[Array, "batch time"]


def masked_softmax(scores: Array, mask: Array) -> Array:
    """Softmax along the last axis, with a weight of 0 where `mask` is false, be that everywhere."""
    lowest = jnp.finfo(scores.dtype).min
    return jnp.where(mask, jax.nn.softmax(jnp.where(mask, scores, lowest)), 0)


def positions(n_steps: int, width: int) -> Float[Array, "time width"]:
    """Sines in the even channels and cosines in the odd, of `t / 10000^(2i / width)`."""
    channel = jnp.arange(width)[None]
    angles = jnp.arange(n_steps)[:, None] / 10_000 ** (2 * (channel // 2) / width)
    return jnp.where(channel % 2, jnp.cos(angles), jnp.sin(angles))


class SelfAttention(eqx.Module):
    """`softmax(Q K^T / sqrt(d_k)) V` in each head, then a dense layer on the joined heads."""

    project: Dense  # gives [Q, K, V], each with its heads side by side
    join: Dense
    n_heads: int = eqx.field(static=True)

    def __init__(
        self, width: int, n_heads: int, *, rng: np.random.Generator, init: InitName = "glorot"
    ) -> None:
        if width % n_heads:
            raise ValueError(f"n_heads={n_heads} does not divide a layer of {width} units.")
        self.project = Dense.random(width, 3 * width, rng=rng, init=init)
        self.join = Dense.random(width, width, rng=rng, init=init)
        self.n_heads = int(n_heads)

    def attend(
        self, x: Steps, mask: Mask
    ) -> tuple[Steps, Float[Array, "batch heads queries keys"]]:
        """The outputs, and the weight that each step gives to each other."""
        heads = self.project(x).reshape(*x.shape[:2], 3, self.n_heads, -1)
        q, k, v = heads.transpose(2, 0, 3, 1, 4)
        weights = masked_softmax(q @ k.mT / k.shape[-1] ** 0.5, mask[:, None, None])
        return self.join((weights @ v).swapaxes(1, 2).reshape(x.shape)), weights

    def __call__(self, x: Steps, mask: Mask) -> Steps:
        return self.attend(x, mask)[0]


class TransformerBlock(eqx.Module):
    """`x += noise(attention(norm(x)))`, then `x += noise(W2 relu(W1 norm(x) + b1) + b2)`."""

    attention: SelfAttention
    expand: Dense
    reduce: Dense
    norms: tuple[Norm, Norm]
    noise: tuple[Noise, ...]

    def __call__(self, x: Steps, mask: Mask, key: PRNGKeyArray | None) -> Steps:
        def feed_forward(x: Steps) -> Steps:
            hidden = relu(self.expand(x))
            show(Units(self.expand, "relu", hidden, mask))
            return self.reduce(hidden)

        keys, branches = subkeys(key), (lambda x: self.attention(x, mask), feed_forward)
        for branch, norm in zip(branches, self.norms, strict=True):
            change = branch(norm(x, mask=mask, key=key))
            for noise in self.noise:
                change = noise(change, key=next(keys))
            x += change
        return x


class TransformerEncoder(eqx.Module):
    """A dense layer on each step, plus its position; transformer blocks; and a last norm."""

    embed: Dense
    blocks: tuple[TransformerBlock, ...]
    norm: Norm

    def __init__(
        self,
        n_inputs: int,
        width: int,
        *,
        rng: np.random.Generator,
        n_layers: int = 1,
        n_heads: int = 4,
        init: InitName = "glorot",
        norm: NormName | None = None,
        n_groups: int | None = None,
        dropout: float | None = None,
        hidden_noise: float | None = None,
    ) -> None:
        """A transformer always has norms: by default, layer norm of each step."""

        def new_norm() -> Norm:
            return make_norm(norm or "layer", width, n_groups, per_position=norm != "instance")

        self.embed = Dense.random(n_inputs, width, rng=rng, init=init)
        self.blocks = tuple(
            TransformerBlock(
                SelfAttention(width, n_heads, rng=rng, init=init),
                Dense.random(width, EXPANSION * width, rng=rng, init=init),
                Dense.random(EXPANSION * width, width, rng=rng, init=init),
                (new_norm(), new_norm()),
                noise_layers(hidden_noise, dropout),
            )
            for _ in range(n_layers)
        )
        self.norm = new_norm()

    @property
    def width(self) -> int:
        """The outputs at each step."""
        return self.embed.bias.shape[-1]

    def __call__(
        self,
        x: Float[Array, "batch time inputs"],
        *,
        mask: Mask | None = None,
        key: PRNGKeyArray | None = None,
    ) -> Steps:
        mask = jnp.ones(x.shape[:2], bool) if mask is None else mask
        x = self.embed(x) + positions(x.shape[1], self.width)[None]
        for block, subkey in zip(self.blocks, subkeys(key), strict=False):
            x = block(x, mask, subkey)
        return self.norm(x, mask=mask, key=key)
