"""A model's scores beside those of a baseline that ignores the inputs."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import metrics

from netwright.data.targets import Classes, Labels, Quantities, Target

_LEAST_PROBABILITY = 1e-15


def score_table(target: Target, decoded: NDArray[np.float64], y: NDArray[Any]) -> pd.DataFrame:
    """A row for each measure, with columns `model` and `baseline`.

    `decoded` holds probabilities or numbers. The baseline gives the training rows' class shares,
    or their mean, for every row.
    """
    if len(y) != len(decoded):
        raise ValueError(f"X has {len(decoded)} rows, but y has {len(y)}.")
    baseline = np.broadcast_to(target.baseline, decoded.shape)
    table = pd.DataFrame({"model": _scores(target, decoded, y)})
    return table.assign(baseline=pd.Series(_scores(target, baseline, y))).rename_axis("measure")


def _scores(target: Target, decoded: NDArray[np.float64], y: NDArray[Any]) -> dict[str, float]:
    if isinstance(target, Classes):
        return _class_scores(target, decoded, y)
    if isinstance(target, Labels):
        return _label_scores(decoded, target.encode(y) > 0)
    return _number_scores(target, decoded, target.columns(y))


def _class_scores(target: Classes, decoded: NDArray[Any], y: NDArray[Any]) -> dict[str, float]:
    codes = target.codes(y)  # a class never seen in training counts as a confident mistake
    if (codes < 0).all():
        known = ", ".join(map(repr, target.classes[:5].tolist()))
        raise ValueError(f"No label is a class that the model knows, such as {known}.")
    given = np.where(codes >= 0, decoded[np.arange(len(y)), codes], 0)
    scores = {"accuracy": np.mean(decoded.argmax(1) == codes), "log_loss": _log_loss(given)}
    if len(target.classes) == 2 and set(codes.tolist()) == {0, 1}:
        scores["roc_auc"] = metrics.roc_auc_score(codes, decoded[:, 1])
    return scores


def _label_scores(decoded: NDArray[Any], truth: NDArray[np.bool_]) -> dict[str, float]:
    return {
        "accuracy": ((decoded > 0.5) == truth).all(1).mean(),
        "f1_micro": metrics.f1_score(truth, decoded > 0.5, average="micro", zero_division=0),
        "log_loss": _log_loss(np.where(truth, decoded, 1 - decoded)),
    }


def _number_scores(
    target: Quantities, decoded: NDArray[Any], truth: NDArray[Any]
) -> dict[str, float]:
    measures = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    if len(truth) > 1:
        measures["r2"] = metrics.r2_score
    names = target.names or range(target.n_outputs)
    suffixes = [""] if target.n_outputs == 1 else [f" {name}" for name in names]
    return {
        name + suffix: measure(truth[:, place], decoded[:, place])
        for place, suffix in enumerate(suffixes)
        for name, measure in measures.items()
    }


def _log_loss(probabilities: NDArray[Any]) -> float:
    return float(-np.log(np.maximum(probabilities, _LEAST_PROBABILITY)).mean())
