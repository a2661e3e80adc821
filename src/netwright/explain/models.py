"""What the diagnostics need to know of any estimator."""

from typing import Any

import numpy as np
from sklearn.base import clone

from netwright.data.frames import as_table
from netwright.data.vectors import as_table_or_images
from netwright.estimators import PCA, Perceptron
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.ensemble import Ensemble
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.saving import Model


def is_fitted(estimator: Any) -> bool:
    """Or a TypeError, if it is not one of netwright's."""
    if not isinstance(estimator, Model):
        raise TypeError(
            f"This explains netwright's own estimators, not a {type(estimator).__name__}. From a "
            "pipeline or a search, pass the netwright estimator and the data as it gets them."
        )
    return hasattr(estimator, "encoding_")


def fitted(estimator: Any, X: Any, y: Any) -> Any:
    """`estimator` if it is fitted, or else a fitted copy."""
    return estimator if is_fitted(estimator) else copy_of(estimator).fit(X, y)


def copy_of(estimator: Any) -> Any:
    """An unfitted copy, which keeps out of the estimator's checkpoint."""
    folders = [name for name in estimator.get_params() if name.endswith("checkpoint")]
    return clone(estimator).set_params(**dict.fromkeys(folders))


def lead(model: Any) -> Any:
    """The model itself, or an ensemble's first member."""
    return model.estimators_[0] if isinstance(model, Ensemble) else model


def network_of(model: Any) -> NetworkEstimator | None:
    """The `lead`, if it was trained by the loop."""
    return network if isinstance(network := lead(model), NetworkEstimator) else None


def rows_of(model: Any, X: Any, y: Any) -> Rows | None:
    """The data as checked rows; None for series and running text."""
    if isinstance(model, Perceptron):
        return check_rows(as_table(X), y)
    if isinstance(model, PCA):
        X = as_table_or_images(X)
        return check_rows(X, np.zeros(X.shape[0]))
    return lead(model)._rows(X, y) if isinstance(lead(model), RowEstimator) else None
