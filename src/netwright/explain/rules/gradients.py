"""Findings about what happens inside the network."""

from typing import Any, get_args

from netwright.explain.evidence import Evidence
from netwright.explain.findings import Finding
from netwright.explain.flow import GradientFlow
from netwright.options.network import InitName

LARGE_VALUE = 100
FADED, SWOLLEN = 0.003, 100  # one gradient's norm over another's
HALF, MOST = 0.5, 0.75  # of a layer's units, or of a sequence's steps
LEARNED = 0.9  # of the baseline's error; with so much gone, idle units did no harm


def unscaled_data(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    if seen.course.settings["preset"] != "plain" or _has_learned(seen):
        return None
    if (largest := seen.flow.largest_value) < LARGE_VALUE:
        return None
    return Finding(
        "unscaled_data",
        f"The inputs or targets reach {largest:,.0f}. The plain preset passes them on as they are, "
        "to starting weights and steps that suit numbers near 1.",
        "Standardise them, or let the tuned preset do so.",
        {"preset": "tuned"},
    )


def exploding(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    settings = seen.course.settings
    if not seen.trouble or "clip_norm" in settings:
        return None
    flow, norms = seen.flow, seen.course.network.history_["gradient_norm"]
    by_layer = _in_a_row(flow)
    # The norm also falls far when a fit learns its rows by heart.
    is_wrecked = seen.course.train.iloc[-1] > HALF * seen.course.blind_loss
    if len(flow.lags) and (growth := flow.lags.max(axis=None)) > SWOLLEN:
        lag = flow.lags.max(axis="columns").idxmax()
        evidence = f"An error grows {growth:.3g} times as it goes {lag} steps back in time."
    elif by_layer.iloc[0] > SWOLLEN * by_layer.iloc[-1] > 0:
        evidence = _from_last_to_first(by_layer)
    elif norms.max() > SWOLLEN * norms.median() and is_wrecked and "rate_too_high" not in found:
        evidence = (
            f"The gradient's norm was {norms.max():.3g} in epoch {norms.idxmax()}, and "
            f"{norms.median():.3g} in a usual one."
        )
    else:
        return None
    advice = "Clip the gradient, so that no step undoes the others, and start from smaller weights."
    changes = {"clip_norm": 1.0, **_usual_start(settings), **_from_causes(found)}
    return Finding("exploding_gradients", evidence, advice, changes)


def vanishing(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    if not seen.trouble or found.keys() - {"leak", "rate_too_low"}:
        return None
    settings, flow, by_layer = seen.course.settings, seen.flow, _in_a_row(seen.flow)
    if str(settings["init"]) == "zeros" and len(by_layer) > 1:
        evidence = "Weights of 0 pass no gradient back, and keep all of a layer's units alike."
        return Finding("vanishing_gradients", evidence, "Start them at random.", {"init": "glorot"})
    if by_layer.iloc[0] < FADED * by_layer.iloc[-1] and not flow.layers["dead"].max() > MOST:
        advice = "Use units whose slope is 1, with weights that keep the gradient's size."
        changes = {"activation": "relu", "init": "he"} if _squashes(settings) else {"norm": "layer"}
        return Finding("vanishing_gradients", _from_last_to_first(by_layer), advice, changes)

    length = getattr(seen.model.encoding_, "usual_length", 0)
    if settings.get("truncate", length) < HALF * length:
        evidence = f"It is cut off after {settings['truncate']} steps, in sequences of {length}."
        advice = "Let it go further back, if what decides the answer may lie there."
        return Finding("vanishing_gradients", evidence, advice, {"truncate": length})
    remedies = _remedies_for_forgetting(settings)
    if flow.reach is None or not remedies or flow.reach > HALF * flow.cells["steps"].max():
        return None
    return Finding(
        "vanishing_gradients",
        f"Less than a hundredth of an error gets more than {flow.reach} steps back, in sequences "
        f"of {flow.cells['steps'].max()}. What lies further back can hardly be learned.",
        "Give the gradient a way back: through gates, pooling or attention.",
        remedies,
    )


def dead_units(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    settings = seen.course.settings
    # Shrinking the weights silences the units that are not needed, and so does heavy dropout.
    is_pruned = "l2" in settings or "weight_decay" in settings or settings.get("dropout", 0) > HALF
    if "vanishing_gradients" in found or (not seen.trouble and (is_pruned or _has_learned(seen))):
        return None
    shares = seen.flow.layers["dead"].fillna(0)
    if shares.max() < (HALF if seen.trouble else MOST):
        return None
    changes = _from_causes(found) or _usual_start(settings)
    if is_pruned and not changes:
        return None
    return Finding(
        "dead_units",
        f"In {shares.idxmax()}, {shares.max():.0%} of the units give 0 for every example tried. "
        "Their slope is 0 too, so they cannot recover.",
        "Units die from large steps, large inputs or a poor start; a norm keeps them in play.",
        changes or {"norm": "layer"},
    )


def saturated_units(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    settings = seen.course.settings
    if _has_learned(seen) or not (_squashes(settings) or settings.get("cell") == "rnn"):
        return None
    shares = seen.flow.layers["saturated"].fillna(0)
    if shares.max() < (HALF if seen.trouble else MOST):
        return None
    return Finding(
        "saturated_units",
        f"In {shares.idxmax()}, {shares.max():.0%} of the values lie at an end of the "
        "activation's range, where it has hardly any slope.",
        "Keep the net inputs small, with scaled data and small weights, or use ReLU.",
        _from_causes(found) or _usual_start(settings) or {"activation": "relu"},
    )


def _in_a_row(flow: GradientFlow) -> Any:
    """The gradient by layer, without an autoencoder's path round them."""
    return flow.layers["gradient"].drop("shortcut", errors="ignore").dropna()


def _has_learned(seen: Evidence) -> bool:
    return len(seen.trial.gains) > 0 and seen.trial.gains.iloc[0] > LEARNED


def _squashes(settings: dict[str, Any]) -> bool:
    return settings.get("activation") in ("sigmoid", "tanh", "step", "softmax")


def _from_last_to_first(by_layer: Any) -> str:
    return (
        f"The gradient's norm is {by_layer.iloc[-1]:.2g} in {by_layer.index[-1]}, and "
        f"{by_layer.iloc[0]:.2g} by the time it reaches {by_layer.index[0]}."
    )


def _from_causes(found: dict[str, Finding]) -> dict[str, Any]:
    """The changes for those findings that would bring this one about."""
    causes = [found[name] for name in ("unscaled_data", "rate_too_high") if name in found]
    return {name: value for cause in causes for name, value in cause.changes.items()}


def _usual_start(settings: dict[str, Any]) -> dict[str, Any]:
    """The changes that undo starting weights of the user's own."""
    changes = (
        {"recurrent_init": "orthogonal"} if settings.get("recurrent_init") == "identity" else {}
    )
    return changes if str(settings["init"]) in get_args(InitName) else {"init": "glorot"}


def _remedies_for_forgetting(settings: dict[str, Any]) -> dict[str, Any]:
    """There are none if the gradient has a way round the recurrence already."""
    if settings.get("pooling", "last") != "last" or settings.get("attention"):
        return {}
    changes: dict[str, Any] = {"pooling": "all"} if "pooling" in settings else {}
    if "attention" in settings:
        changes["attention"] = "additive"
    if settings.get("cell") == "rnn":
        changes["cell"] = "gru"
    return changes
