"""What the diagnostics need to know of any estimator."""

from typing import Any

import numpy as np
from sklearn.base import clone

from netwright.data.frames import as_table
from netwright.data.targets import in_order
from netwright.data.vectors import as_table_or_images
from netwright.estimators import PCA, Perceptron
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.ensemble import Ensemble
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.rows import Rows, check_rows
from netwright.estimators.saving import Model


def fitted(estimator: Any, X: Any, y: Any) -> tuple[Any, Any]:
    """`estimator`, or a fitted copy if it is not fitted; and `y`, in the order of its targets."""
    model = (
        estimator
        if isinstance(estimator, Model) and hasattr(estimator, "encoding_")
        else copy_of(estimator).fit(X, y)
    )
    return model, in_order(y, getattr(getattr(model, "target_", None), "names", ()))


def copy_of(estimator: Any) -> Any:
    """An unfitted copy, which keeps out of the estimator's checkpoint."""
    if not isinstance(estimator, Model):
        raise TypeError(
            f"This explains netwright's own estimators, not a {type(estimator).__name__}. From a "
            "pipeline or a search, pass the netwright estimator and the data as it gets them."
        )
    folders = [name for name in estimator.get_params() if name.endswith("checkpoint")]
    return clone(estimator).set_params(**dict.fromkeys(folders))


def lead(model: Any) -> Any:
    """The model itself, or an ensemble's first member."""
    return model.estimators_[0] if isinstance(model, Ensemble) else model


def network_of(model: Any) -> NetworkEstimator | None:
    """The `lead`, if it was trained by the loop."""
    return network if isinstance(network := lead(model), NetworkEstimator) else None


def learns_in_parts(model: Any) -> bool:
    """Whether it was last trained by `partial_fit`."""
    progress = getattr(model, "_progress", None)
    return progress is not None and progress.members is model.members_


def rows_of(model: Any, X: Any, y: Any) -> Rows | None:
    """The data as checked rows; None for series and running text."""
    if isinstance(model, Perceptron):
        return check_rows(as_table(X), y)
    if isinstance(model, PCA):
        X = as_table_or_images(X)
        return check_rows(X, np.zeros(X.shape[0]))
    return lead(model)._rows(X, y) if isinstance(lead(model), RowEstimator) else None
