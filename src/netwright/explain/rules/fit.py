"""Findings about how well the model fits: too closely, too loosely, or for the wrong reason."""

from typing import Any

import numpy as np

from netwright.data.notes import listed
from netwright.estimators import AnomalyDetector
from netwright.estimators.descriptions import baseline_of
from netwright.estimators.ensemble import Ensemble
from netwright.explain.evidence import Evidence
from netwright.explain.findings import Finding
from netwright.explain.models import lead, learns_in_parts

# The error from one column alone: too small to be true; or small, and far below any other's.
GIVEN_AWAY, SUSPICIOUS, FAR_BELOW = 0.01, 0.1, 1 / 4
PAST_THE_BEST = 0.1  # of the lowest validation loss
WIDE_GAP, WIDE_GAP_IF_STOPPED, NO_GAP = 0.2, 0.5, 0.03  # of the blind loss
NEARLY_PERFECT = 0.9
LEAST_ROWS_FOR_A_GAP = 20
_HEAVY = {
    "l2": 0.01,
    "dropout": 0.6,
    "input_dropout": 0.4,
    "input_noise": 1,
    "hidden_noise": 1,
    "weight_noise": 0.3,
}


def leak(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    if seen.reference is None or len(alone := seen.reference.alone) < 2:
        return None
    stands_out = alone.iloc[0] < min(SUSPICIOUS, FAR_BELOW * alone.iloc[1])
    columns = alone.index[: int(max(stands_out, (alone < GIVEN_AWAY).sum()))].tolist()
    if not columns:
        return None
    return Finding(
        "leak",
        f"{listed(map(repr, columns))} alone explains {1 - alone.iloc[0]:.1%} of the target, with "
        "no help from any other column.",
        "If that is only filled in once the target is known, the score will not hold on new rows: "
        "leave it out.",
        drop=tuple(columns),
    )


def overfitting(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    if isinstance(seen.model, Ensemble | AnomalyDetector):  # a member may, and the whole not
        return None
    course, kept = seen.course, seen.model.best_epoch_
    settings, losses = course.settings, course.validation
    stop = "Stop when the validation loss does, and keep the best epoch.", {"early_stopping": True}
    margin = NO_GAP * course.blind_loss
    if losses is not None and losses[kept] > (1 + PAST_THE_BEST) * losses.min() + margin:
        evidence = (
            f"The validation loss was lowest in epoch {losses.idxmin()}, at {losses.min():.3g}, "
            f"and had risen to {losses[kept]:.3g} in epoch {kept}, which was kept."
        )
        return Finding("overfitting", evidence, *stop)

    if seen.trial.gains.max() > NEARLY_PERFECT or (pair := _seen_and_unseen(seen)) is None:
        return None
    gap = WIDE_GAP_IF_STOPPED if settings["early_stopping"] else WIDE_GAP
    if pair[1] < max(2 * pair[0], pair[0] + gap * course.blind_loss):
        return None
    evidence = "The loss is {:.3g} on the training data, and {:.3g} on other data.".format(*pair)
    if not settings["early_stopping"]:
        return Finding("overfitting", evidence, *stop)
    stronger = {"dropout": round((1 + 2 * settings.get("dropout", 0)) / 3, 2)}
    if not np.size(settings.get("hidden_layer_sizes", 1)):
        stronger = {"l2": max(0.01, 10 * settings.get("l2", 0))}
    advice = "It has learned its examples by heart. More of them help most, and then a regulariser."
    return Finding("overfitting", evidence, advice, stronger)


def underfitting(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    course, settings = seen.course, seen.course.settings
    lighter = {n: float(f"{_HEAVY[n] / 10:g}") for n in _HEAVY if settings.get(n, 0) >= _HEAVY[n]}
    is_suspect = seen.is_outdone or lighter
    if not is_suspect or found.keys() - {"leak"} or learns_in_parts(course.network):
        return None
    pair = _seen_and_unseen(seen)
    if (gap := 0 if pair is None else (pair[1] - pair[0]) / course.blind_loss) > WIDE_GAP:
        return None
    loss = course.train[course.network.best_epoch_]
    penalty = settings.get("l2", 0) / 2 * np.square(seen.flow.layers["weights"]).sum()
    if seen.is_outdone or (seen.is_at_baseline and lighter):
        evidence = f"{seen.trouble} The training loss has levelled off, at {loss:.3g}."
    elif "l2" in lighter and penalty > loss > NO_GAP * course.blind_loss and pair and gap < NO_GAP:
        evidence = (
            f"The penalty on the weights, {penalty:.3g}, outweighs the training loss, {loss:.3g}, "
            "and the model does no worse on other data."
        )
    else:
        return None
    if lighter:
        return Finding("underfitting", evidence, "Regularise less.", lighter)
    if course.usual_rate is None:
        advice = "Either the Optax transform's steps are too short, or the network is too simple."
        return Finding("underfitting", evidence, advice, {"optimizer": "adam"})
    return Finding("underfitting", evidence, "The network is too simple.", _larger(settings))


def at_baseline(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    if not seen.is_at_baseline:
        return None
    advice, changes = "Look for more data, or for inputs that bear on the target.", {}
    if (baseline := baseline_of(seen.model)) != "baseline":
        advice = f"On this data, the baseline ({baseline}) does as well."
    if causes := [finding for finding in found.values() if finding.changes]:
        advice, changes = "This follows from the above.", dict(causes[0].changes)
    elif getattr(lead(seen.model), "preset", None) == "plain":
        advice, changes = "The tuned preset may find more.", {"preset": "tuned"}
    return Finding("no_better_than_baseline", seen.score_beside_baseline, advice, changes)


def _seen_and_unseen(seen: Evidence) -> tuple[float, float] | None:
    """The loss on the training data, and on data that took no part in a step, if there is any."""
    course, trial = seen.course, seen.trial
    if course.validation is not None:
        return course.train[course.network.best_epoch_], course.validation[
            course.network.best_epoch_
        ]
    if trial.standing == "training" or (
        trial.y is not None and len(trial.y) < LEAST_ROWS_FOR_A_GAP
    ):
        return None
    tested = lead(trial.model)
    pair = tested.history_["train_loss"][tested.best_epoch_], seen.flow.loss
    return pair if np.isfinite(pair).all() else None


def _larger(settings: dict[str, Any]) -> dict[str, Any]:
    if settings.get("activation") == "identity":
        return {"activation": "relu"}
    if "hidden_layer_sizes" in settings:
        widths = [*np.ravel(settings["hidden_layer_sizes"]).tolist(), 0, 0]
        return {
            "hidden_layer_sizes": tuple(
                max(64, 2 * int(n)) for n in widths[: max(2, len(widths) - 2)]
            )
        }
    if "hidden_size" in settings:
        return {"hidden_size": max(64, 2 * settings["hidden_size"])}
    return {"channels": tuple(max(16, 2 * n) for n in np.ravel(settings["channels"]).tolist())}
