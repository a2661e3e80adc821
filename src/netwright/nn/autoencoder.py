"""The autoencoder, `h = f(W x + b)`; `r = g(W' h + b')`, and the penalties on its code."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from netwright.nn.activations import ACTIVATIONS
from netwright.nn.anatomy import Fixed
from netwright.nn.losses import gradient_only
from netwright.nn.mlp import MLP
from netwright.nn.noise import Noise, subkeys, with_noise
from netwright.nn.norms import over_devices

type Inputs = Float[Array, "batch inputs"]
type Codes = Float[Array, "batch components"]
type Mask = Bool[Array, "batch"]


class Autoencoder(eqx.Module):
    """Either half may be deep. In a tied one, the decoder's weights are None."""

    encoder: MLP
    decoder: MLP
    noise: tuple[Noise, ...] = ()  # on the inputs, in training
    corruption: Noise | None = None  # the same, but to be undone, and so in validation too
    penalties: tuple["Penalty", ...] = ()  # Equinox reads the annotations at once
    centre: Fixed | None = None  # taken off the inputs, and added to the outputs
    shortcut: Float[Array, "components inputs"] | None = None  # a linear path beside both halves
    bounds: Fixed | None = None  # the lowest and the highest output
    code_activation: str = eqx.field(static=True, default="identity")
    output_activation: str = eqx.field(static=True, default="identity")

    def encode(
        self, x: Inputs, *, mask: Mask | None = None, key: PRNGKeyArray | None = None
    ) -> Codes:
        """`h`."""
        return ACTIVATIONS[self.code_activation](self._net_input(x, mask, key))

    def decode(
        self, h: Codes, *, mask: Mask | None = None, key: PRNGKeyArray | None = None
    ) -> Inputs:
        """`r`."""
        decoder = self.decoder
        if decoder.layers[0].weight is None:
            transposed = [layer.weight.T for layer in reversed(self.encoder.layers)]
            decoder = _with_matrices(decoder, transposed)
        r = decoder(h, mask=mask, key=key)
        if self.shortcut is not None:
            r += h @ self.shortcut
        if self.centre is not None:
            r += self.centre.value[None]
        if self.bounds is not None:  # an output that is wrongly past a bound still gets pulled back
            r = jax.lax.stop_gradient(r).clip(*self.bounds.value) + gradient_only(r)
        return ACTIVATIONS[self.output_activation](r)

    def __call__(self, x: Inputs) -> Inputs:
        return self.decode(self.encode(x))

    def losses(self, x: Inputs, mask: Mask, key: PRNGKeyArray | None) -> Float[Array, "batch"]:
        """`|x - r|^2` over the values that are not NaN, plus the penalties."""
        is_gap, keys = jnp.isnan(x), subkeys(key)
        x = jnp.where(is_gap, 0 if self.centre is None else self.centre.value[None], x)
        seen, own_key = x, next(keys)
        if self.corruption is not None:
            seen = self.corruption(x, key=jax.random.key(0) if own_key is None else own_key)
        h = self.encode(with_noise(self.noise, seen, next(keys)), mask=mask, key=next(keys))
        errors = jnp.where(is_gap, 0, self.decode(h, mask=mask, key=next(keys)) - x)
        return sum((penalty(self, x, h, mask) for penalty in self.penalties), (errors**2).sum(1))

    def squared_jacobian(self, x: Inputs) -> Float[Array, "batch"]:
        """`|dh/dx|_F^2`, exactly, of the encoder as it is in prediction."""
        if len(self.encoder.layers) == 1 and self.shortcut is None:  # sum_j f'(net_j)^2 |W_j|^2
            net = self._net_input(x, None, None)
            slopes = jax.jvp(ACTIVATIONS[self.code_activation], (net,), (jnp.ones_like(net),))[1]
            return slopes**2 @ (self.encoder.layers[0].weight ** 2).sum(1)
        h, pull_back = jax.vjp(self.encode, x)
        units = jnp.eye(h.shape[1], dtype=h.dtype)[:, None].repeat(len(h), 1)
        return (jax.vmap(pull_back)(units)[0] ** 2).sum((0, 2))

    def tied(self) -> Autoencoder:
        """The same with `W' = W^T` in every layer, as one stored matrix."""
        decoder = _with_matrices(self.decoder, [None] * len(self.decoder.layers))
        return eqx.tree_at(lambda network: network.decoder, self, decoder)

    def _net_input(self, x: Inputs, mask: Mask | None, key: PRNGKeyArray | None) -> Codes:
        x = x if self.centre is None else x - self.centre.value[None]
        net = self.encoder(x, mask=mask, key=key)
        return net if self.shortcut is None else net + x @ self.shortcut.T


class KLSparsity(eqx.Module):
    """`strength sum_j KL(target | q_j)`, where `q` is the batch's mean code."""

    strength: Fixed
    target: Fixed

    def __call__(self, network: Autoencoder, x: Inputs, h: Codes, mask: Mask) -> Array:
        total = over_devices(jnp.where(mask[:, None], h, 0).sum(0))
        q = total / jnp.maximum(over_devices(mask.sum()), 1)
        q, rho = q.clip(1e-7, 1 - 1e-7), self.target.value
        divergences = rho * jnp.log(rho / q) + (1 - rho) * jnp.log((1 - rho) / (1 - q))
        return self.strength.value * divergences.sum()


class L1Sparsity(eqx.Module):
    """`strength sum_j |h_j|`."""

    strength: Fixed

    def __call__(self, network: Autoencoder, x: Inputs, h: Codes, mask: Mask) -> Array:
        return self.strength.value * abs(h).sum(1)


class Contraction(eqx.Module):
    """`strength |dh/dx|_F^2`, at the clean input."""

    strength: Fixed

    def __call__(self, network: Autoencoder, x: Inputs, h: Codes, mask: Mask) -> Array:
        return self.strength.value * network.squared_jacobian(x)


type Penalty = KLSparsity | L1Sparsity | Contraction


def _with_matrices(mlp: MLP, matrices: list[Array] | list[None]) -> MLP:
    def weights(mlp: MLP) -> list[Array]:
        return [layer.weight for layer in mlp.layers]

    return eqx.tree_at(weights, mlp, matrices, is_leaf=lambda node: node is None)
