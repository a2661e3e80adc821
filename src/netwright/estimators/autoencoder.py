"""Autoencoders for tables and images."""

from dataclasses import dataclass, replace
from typing import Any, Self

import equinox as eqx
import numpy as np
from jaxtyping import PyTree

from netwright import nn
from netwright.data import vectors
from netwright.data.scaling import in_float32, sample_rows
from netwright.data.table_vectors import Vectors
from netwright.data.vectors import Encoding
from netwright.estimators import encoders
from netwright.estimators.axes import Axes
from netwright.estimators.base import Task
from netwright.estimators.coding import Coder
from netwright.estimators.folds import Folds
from netwright.estimators.recipes import autoencoders as recipes
from netwright.estimators.rows import Rows
from netwright.estimators.unsupervised import (
    ReconstructionLoss,
    UnsupervisedEstimator,
    build_halves,
    mean_of,
)
from netwright.nn.autoencoder import Penalty
from netwright.options import AutoencoderOptions
from netwright.options.representations import SPARSITY_TARGET
from netwright.training import Examples

MOST_EXACT_WIDTH = 2000  # of vectors; the axes of longer ones come from as many rows


@dataclass(kw_only=True, eq=False, repr=False)
class Autoencoder(AutoencoderOptions, Coder, UnsupervisedEstimator):
    """A network that learns a short code for each row or image, from which it can be rebuilt.

    Its parameters are the fields of `netwright.options.AutoencoderOptions`.

    Attributes
    ----------
    target_
        The training data's principal axes, as many as the code has numbers.
    """

    _saved = UnsupervisedEstimator._saved
    _architecture = ("hidden_layer_sizes", "n_components", "code_activation")
    _encoding_options = ("categorical", "numeric", "standardize", "image_size")
    _least_rows_to_validate = recipes.LEAST_ROWS_TO_VALIDATE
    _most_rows_to_validate = recipes.MOST_VALIDATION_ROWS

    @property
    def n_components_(self) -> int:
        return self.settings_["n_components"]

    @property
    def _axes(self) -> Axes:
        return self.target_

    def _to_codes(self, x: Vectors) -> Vectors:
        return mean_of([self.network_.encode], in_float32(x)).astype(x.dtype)

    def _from_codes(self, codes: Vectors) -> Vectors:
        return mean_of([self.network_.decode], codes)

    def _baseline(self, x: Vectors) -> Vectors:
        return self._axes.decode(self._axes.encode(x))

    def _accept(self, X: Any) -> Any:
        return vectors.as_table_or_images(X)

    def _learn_encoding(self, X: Any) -> tuple[Encoding, Vectors]:
        encoding, x = vectors.learn_vectors(X, self, for_network=True, tuned=self.preset == "tuned")
        return encoding, in_float32(x)

    def _encode(self, encoding: Encoding, X: Any) -> Vectors:
        return in_float32(vectors.encode(encoding, X, self))

    def _learn_target(self, rows: Rows, encoding: Encoding, x: Vectors) -> Axes:
        return _axes_of(x, self.n_components or recipes.n_components(x.shape[1]))

    def _example_data(self, x: Vectors, rows: Rows, target: Axes) -> tuple[PyTree, Any]:
        return (x,), rows.weights

    def _recipe(self, examples: Examples, encoding: Encoding, target: Axes) -> dict[str, Any]:
        return recipes.autoencoder_recipe(self, len(examples), encoding.width)

    def _build(
        self, settings: Self, encoding: Encoding, target: Axes, rng: np.random.Generator
    ) -> nn.Autoencoder:
        assert settings.n_components
        assert settings.code_activation
        network = nn.Autoencoder(
            *build_halves(settings, encoding.width, settings.n_components, rng),
            noise=encoders.input_noise(settings),
            corruption=_corruption(settings),
            penalties=_penalties(settings),
            code_activation=settings.code_activation,
            output_activation=settings.output_activation or "identity",
        )
        if settings.preset == "tuned":
            network = _tuned(network, settings, encoding, target)
        network = encoders.with_given_weights(settings, network)
        return network.tied() if settings.tied else network

    def _primed(self, network: nn.Autoencoder, training: Examples) -> nn.Autoencoder:
        if network.shortcut is None or training.rows is None:
            return network
        # The axes of all rows would fit the validation rows too well for any epoch to improve on.
        shortcut = np.zeros_like(network.shortcut)
        components = _axes_of(training.data[0][training.rows], len(shortcut)).components
        shortcut[: len(components)] = components
        return eqx.tree_at(lambda network: network.shortcut, network, shortcut)

    def _task(self, settings: Self, folds: Folds[Examples], network: Any, target: Axes) -> Task:
        return Task(folds, ReconstructionLoss(), positions=1)


def _axes_of(x: Vectors, n_components: int) -> Axes:
    x = sample_rows(x, MOST_EXACT_WIDTH) if x.shape[1] > MOST_EXACT_WIDTH else x
    return Axes.learn(x, min(n_components, *x.shape))


def _corruption(settings: AutoencoderOptions) -> nn.GaussianNoise | nn.Masking | None:
    kind = nn.Masking if settings.corruption_kind == "masking" else nn.GaussianNoise
    return None if settings.corruption is None else kind(settings.corruption)


def _penalties(settings: AutoencoderOptions) -> tuple[Penalty, ...]:
    penalties: list[Penalty] = []
    if settings._has_kl:
        target = nn.Fixed(settings.sparsity_target or SPARSITY_TARGET)
        penalties.append(nn.KLSparsity(nn.Fixed(settings.sparsity or 0), target))
    elif settings.sparsity is not None and settings.sparsity_kind == "l1":
        penalties.append(nn.L1Sparsity(nn.Fixed(settings.sparsity)))
    if settings.contraction is not None:
        penalties.append(nn.Contraction(nn.Fixed(settings.contraction)))
    return tuple(penalties)


def _tuned(
    network: nn.Autoencoder, settings: AutoencoderOptions, encoding: Encoding, axes: Axes
) -> nn.Autoencoder:
    """Centred and kept within the data's bounds. A deep one with a short code starts as PCA."""
    network = replace(network, centre=nn.Fixed(axes.mean))
    if encoding.is_bounded and settings.activation != "identity":
        network = replace(network, bounds=nn.Fixed([0, 1]))
    is_short = len(axes.components) == settings.n_components != encoding.width
    if not (is_short and settings._widths() and settings.code_activation == "identity"):
        return network

    def last_weights(network: nn.Autoencoder) -> list[Any]:
        return [half.layers[-1].weight for half in (network.encoder, network.decoder)]

    network = eqx.tree_at(last_weights, network, replace_fn=lambda w: recipes.DEEP_GAIN * w)
    return replace(network, shortcut=axes.components.astype("f"))  # type: ignore[arg-type]
