"""Fitting autoencoders, which need no targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Array

from netwright import nn
from netwright.data.table_vectors import Vectors
from netwright.estimators import encoders
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.saving import all_or_nothing
from netwright.options import MLPOptions
from netwright.training import Batch
from netwright.training.predicting import mean_outputs


@dataclass(frozen=True)
class ReconstructionLoss:
    """The autoencoder's own loss on a batch of vectors."""

    def __call__(self, network: nn.Autoencoder, batch: Batch) -> Array:
        return network.losses(batch.data[0], batch.mask, batch.key)


class UnsupervisedEstimator(MLPOptions, RowEstimator):
    """Learns from the inputs alone."""

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        groups: Any = None,
        tie_to: Self | None = None,
    ) -> Self:
        """Train on `X`; `y` is ignored. The other arguments are as for `MLPClassifier.fit`."""
        start = self._start(tie_to)
        val_rows = None if X_val is None else self._rows(X_val)
        lesson = self._prepare(self._rows(X, y, sample_weight, groups), val_rows, start.parent)
        return self._learn(lesson, start)

    def _rows(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Rows:
        X = self._accept(X)
        return check_rows(X, np.zeros(X.shape[0]), sample_weight, groups)


def build_halves(
    settings: MLPOptions, n_inputs: int, n_components: int, rng: np.random.Generator
) -> tuple[nn.MLP, nn.MLP]:
    """An untrained encoder, and a decoder that mirrors it."""
    sizes = [n_inputs, *settings._widths(), n_components]
    names = ("activation", "norm", "n_groups", "dropout", "hidden_noise")
    options: dict[str, Any] = {name: getattr(settings, name) for name in names} | {
        "init": encoders.scheme(settings)
    }
    return nn.MLP(sizes, rng=rng, **options), nn.MLP(sizes[::-1], rng=rng, **options)


def mean_of(functions: Sequence[Callable[[Array], Array]], x: Vectors) -> Vectors:
    """The mean of what these networks, or methods of theirs, give for `x`."""
    return mean_outputs(functions, x.astype(np.float32, copy=False), lambda outputs: outputs)
