"""Expected squared error = bias^2 + variance + noise, estimated from refits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import is_classifier

from netwright.data.frames import take_rows
from netwright.data.splits import split_rows
from netwright.data.targets import Classes
from netwright.estimators import Bagging
from netwright.estimators.answering import AnsweringEstimator
from netwright.explain.figures import inner
from netwright.explain.models import copy_of
from netwright.options.checks import SHARE, Range, check_value
from netwright.plotted import Plotted
from netwright.training.seeds import draw_seed


@dataclass(frozen=True, eq=False, repr=False)
class BiasVariance(Plotted):
    """The parts of an error.

    Attributes
    ----------
    table
        A row for each value of the parameter, or just one, with `error`, `variance` and
        `bias2_and_noise`. Bias and noise cannot be told apart from data alone.
    """

    table: pd.DataFrame

    def figure(self) -> Figure:
        return inner.decomposition(self.table)

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.4g}".format)


class _Refits(Bagging):
    _networks_in_a_member = None  # as many as in a fit of its own


def bias_variance(
    estimator: AnsweringEstimator,
    X: Any,
    y: Any,
    *,
    param_name: str | None = None,
    param_range: Sequence[Any] = (),
    true_function: Callable[[Any], Any] | None = None,
    n_fits: int = 20,
    holdout: float = 0.25,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> BiasVariance:
    """Refit on bootstrap samples, and split the error on held-out rows into its parts.

    For classes, the error is that of the probabilities (the Brier score).

    Parameters
    ----------
    param_name, param_range
        A parameter, such as a size or a penalty, and the values of it to try.
    true_function
        Gives the noiseless targets, or the classes' probabilities, of all of `X`. The table then
        has `bias2` and `noise`, which add up to `bias2_and_noise` in expectation.
    """
    check_value("n_fits", n_fits, Range("a whole number of at least 2", 2, whole=True))
    check_value("holdout", holdout, SHARE)
    if (param_name is None) != (len(param_range) == 0):
        raise ValueError("param_name and param_range must be given together.")
    bag = _Refits(
        copy_of(estimator),
        n_estimators=n_fits,
        n_jobs=n_jobs,
        random_state=draw_seed(random_state),
    )
    bag._check()
    rows = estimator._rows(X, y)
    classes = pd.factorize(rows.y)[0] if is_classifier(estimator) and rows.y.ndim == 1 else None
    units = estimator._units(estimator._content(rows.X), None)
    [(train, held_out)] = split_rows(
        units, classes, holdout, 1, np.random.default_rng(bag.random_state)
    )
    truth = (
        None if true_function is None else np.reshape(true_function(X), (len(units), -1))[held_out]
    )

    def parts(**params: Any) -> dict[str, float]:
        bag.estimator.set_params(**params)
        answers = bag.fit(take_rows(rows.X, train), rows.y[train]).predict_members(
            take_rows(rows.X, held_out)
        )
        seen, mean = rows.y[held_out], answers.mean(0)
        if isinstance(bag.target_, Classes):
            seen = seen[:, None] == bag.classes_
        seen = seen.reshape(mean.shape).astype(float)
        gaps = {"error": answers - seen, "variance": answers - mean, "bias2_and_noise": mean - seen}
        if truth is not None:
            gaps |= {"bias2": mean - truth.reshape(mean.shape), "noise": truth - seen}
        return {name: np.square(gap).sum(-1).mean() for name, gap in gaps.items()}

    if param_name is None:
        return BiasVariance(pd.DataFrame([parts()]))
    index = pd.Index(list(param_range), name=param_name, tupleize_cols=False)
    return BiasVariance(pd.DataFrame([parts(**{param_name: v}) for v in param_range], index))
