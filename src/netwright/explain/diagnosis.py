"""What went wrong in a fit, in plain words."""

from typing import Any

import pandas as pd

from netwright.errors import DivergenceError
from netwright.estimators import AnomalyDetector
from netwright.estimators.assessment import fit_and_assess
from netwright.estimators.fitting import RowEstimator
from netwright.estimators.recipes.common import usual_rate
from netwright.estimators.supervised import SupervisedEstimator
from netwright.explain.evidence import Evidence
from netwright.explain.findings import Diagnosis, Finding
from netwright.explain.models import copy_of, fitted, lead, learns_in_parts
from netwright.explain.rules import addressed_to, judge
from netwright.explain.trials import Trial

LEAST_ROWS_TO_REFIT, HOLDOUT = 80, 0.25


def diagnose(estimator: Any, X: Any, y: Any = None, *, refit: bool = True) -> Diagnosis:
    """Findings about a fit, each with its evidence and the parameters to change.

    Parameters
    ----------
    estimator
        If it is not fitted, it is left as it is, and a copy is fitted on the data.
    X, y
        The training data, or other data of its kind.
    refit
        Training rows cannot show overfitting. If none were validated on, fit a copy on three
        quarters of them, and try it on the rest.
    """
    try:
        model, y = fitted(estimator, X, y)
    except DivergenceError as error:
        return Diagnosis((addressed_to(estimator, _diverged(estimator, error)),))
    return diagnosis_from(Evidence.gather(model, X, y, _refitted(model, X, y) if refit else None))


def diagnosis_from(evidence: Evidence) -> Diagnosis:
    """The findings, with the curves behind them."""
    first = lead(evidence.model)
    return Diagnosis(
        judge(evidence), *(getattr(first, n, None) for n in ("history_", "best_epoch_"))
    )


def _refitted(model: Any, X: Any, y: Any) -> Trial | None:
    """A copy's trial, if the rows are those of training and none was validated on."""
    if not isinstance(model, RowEstimator) or isinstance(model, AnomalyDetector):
        return None
    if model.warm_start or model.tie_strength is not None or learns_in_parts(model):
        return None  # a copy would lack what it learned from elsewhere
    rows = model._rows(X, y)
    is_validated = model.history_["validation_loss"].notna().any()
    if is_validated or len(rows.y) < LEAST_ROWS_TO_REFIT or not model._was_fitted_on(rows):
        return None
    copy = copy_of(model).set_params(random_state=model.settings_["random_state"])
    targets = pd.DataFrame(rows.y) if isinstance(model, SupervisedEstimator) else None
    try:
        return Trial.held_out(fit_and_assess(copy, rows.X, targets, holdout=HOLDOUT, refit=False))
    except DivergenceError:  # a fit on the edge; the one at hand can still be judged
        return None


def _diverged(estimator: Any, error: DivergenceError) -> Finding:
    options = getattr(estimator, "estimator", estimator)
    rule, rate = getattr(options, "optimizer", "sgd"), options.learning_rate
    advice = "Steps so long overshoot further each time."
    if not isinstance(rule, str):
        return Finding("rate_too_high", str(error), f"{advice} Lower the Optax transform's rate.")
    if rate and rate > usual_rate(rule):
        return Finding("rate_too_high", str(error), advice, {"learning_rate": usual_rate(rule)})
    changes = {"clip_norm": 1.0} if getattr(options, "clip_norm", 0) is None else {}
    return Finding("exploding_gradients", str(error), "Limit the size of each step.", changes)
