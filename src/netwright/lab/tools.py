"""Small parts that the code of several experiments uses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import optax
import pandas as pd
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from netwright import MLPRegressor, nn, optim
from netwright.training import Batch

type Floats = NDArray[np.floating]


def descend(
    rule: optax.GradientTransformation,
    gradient: Callable[[Floats], ArrayLike],
    start: ArrayLike,
    n_steps: int,
) -> Floats:
    """The start, and the point after each step of an update rule."""
    path = [np.asarray(start, np.float32)]
    state = rule.init(path[0])
    for _ in range(n_steps):
        point = np.asarray(optim.gradient_point(path[-1], state))
        step, state = rule.update(np.asarray(gradient(point), np.float32), state)
        path.append(path[-1] + np.asarray(step))
    return np.array(path, float)


def linear_model(n_inputs: int, **options: Any) -> MLPRegressor:
    """`w . x + b` from zeros, trained by plain descent on all rows unless `options` differ."""
    zeros = [(np.zeros((1, n_inputs)), np.zeros(1))]
    usual: dict[str, Any] = {"optimizer": "sgd", "learning_rate": 0.2, "batch_size": "full"}
    return MLPRegressor(preset="plain", hidden_layer_sizes=(), init=zeros, **usual | options)


def weights_of(model: MLPRegressor) -> Floats:
    """The `w` of a fitted linear model."""
    return np.asarray(model.network_.layers[0].weight, float)[0]


def ridge(X: Floats, y: Floats, l2: float) -> Floats:
    """The `w` with the least `mean((X w - y)^2) + (l2 / 2) |w|^2`, by algebra."""
    return np.linalg.solve(X.T @ X + len(X) * l2 / 2 * np.eye(X.shape[1]), X.T @ y)


def distance(found: ArrayLike, expected: ArrayLike) -> float:
    """How far `found` lies from `expected`, as a share of the length of `expected`."""
    return float(
        np.linalg.norm(np.asarray(found) - np.asarray(expected)) / np.linalg.norm(expected)
    )


def ridge_gaps(w: Floats, X: Floats, y: Floats, l2: float) -> dict[str, float]:
    """How far `w` lies from the weights under this penalty, and from those under none."""
    return {
        "matching λ": l2,
        "gap from ridge": distance(w, ridge(X, y, l2)),
        "gap from no penalty": distance(w, ridge(X, y, 0)),
    }


def power(values: pd.Series) -> float:
    """The `p` with which `values` follow `index ** p` most nearly."""
    return np.polyfit(np.log(values.index), np.log(values), 1)[0]


def parameters(network: Any) -> Floats:
    """All of a network's numbers, in one vector."""
    return np.concatenate([np.ravel(array) for array in jax.tree.leaves(network)])


@dataclass(frozen=True)
class CrossEntropy:
    """The loss of an `nn.MLP` on (inputs, labels). Being frozen, it compiles once for many runs."""

    def __call__(self, network: nn.MLP, batch: Batch) -> Array:
        x, labels = batch.data
        return nn.cross_entropy(network(x, mask=batch.mask, key=batch.key), labels)
