"""Findings about the steps of training: their size, their batches and their number."""

from netwright.estimators import AnomalyDetector
from netwright.explain.evidence import Evidence
from netwright.explain.findings import Finding
from netwright.explain.models import learns_in_parts

HIGH_PACE, LOW_PACE = 10, 1 / 15  # times the usual rate
BUMPY, OVERSHOOT = 0.003, 2
# The fall over the last quarter. A rate that winds down brings one even to a run that is done.
STEEP, STEEP_IF_WINDING_DOWN, STEEP_IF_STRUGGLING = 0.06, 0.1, 0.05
LEAST_NORM_BATCH, LEAST_PATIENCE, LEAST_EPOCHS = 8, 5, 30


def tiny_batches(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    settings = seen.course.settings
    size = settings["batch_size"]
    if settings.get("norm") != "batch" or size == "full" or size >= LEAST_NORM_BATCH:
        return None
    return Finding(
        "tiny_batches",
        f"Each unit is normalised by its mean and variance over a batch of {size}. Those are "
        "mostly noise, and unlike the running averages that predictions use.",
        "Group norm does not depend on the batch; or raise the batch size to 32.",
        {"norm": "group"},
    )


def rate_too_high(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    course = seen.course
    if course.pace < HIGH_PACE:
        return None
    if course.train.max() > OVERSHOOT * course.blind_loss:
        sign = (
            f"The training loss shot up to {course.train.max():.3g}, where ignoring the inputs "
            f"gives {course.blind_loss:.3g}."
        )
    elif course.bumpiness > BUMPY:
        n_rises = (course.train.diff() > 0).sum()
        sign = f"The training loss rose in {n_rises} of {len(course.train)} epochs."
    elif not (sign := seen.trouble):
        return None
    return _about_the_rate("rate_too_high", seen, sign, "Steps so long jump over the minimum.")


def rate_too_low(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    course = seen.course
    if course.pace > LOW_PACE or not (seen.trouble or course.last_fall > STEEP):
        return None
    sign = (
        f"In {len(course.train)} epochs the training loss went only from "
        f"{course.train.iloc[0]:.3g} to {course.train.iloc[-1]:.3g}."
    )
    return _about_the_rate("rate_too_low", seen, sign, "Longer steps would get much further.")


def stopped_too_early(seen: Evidence, found: dict[str, Finding]) -> Finding | None:
    course, network = seen.course, seen.course.network
    if found.keys() - {"leak"} or isinstance(network, AnomalyDetector):  # that one is meant to
        return None
    if learns_in_parts(network):  # its history is that of one call
        return None
    n_epochs, settings = len(course.train), course.settings
    if network.stop_reason_ == "early_stopping":
        if not (seen.trouble and settings["patience"] < LEAST_PATIENCE):
            return None
        return Finding(
            "stopped_too_early",
            f"It stopped in epoch {n_epochs}, with a patience of {settings['patience']}. "
            f"{seen.trouble}",
            "Wait longer for a better validation loss.",
            {"patience": 2 * LEAST_PATIENCE},
        )

    steep = STEEP if settings.get("schedule", "constant") == "constant" else STEEP_IF_WINDING_DOWN
    is_cut_short = n_epochs < settings["max_epochs"] / 2
    is_steep = course.last_fall > (STEEP_IF_STRUGGLING if seen.trouble or is_cut_short else steep)
    if not (is_steep or (n_epochs == 1 and seen.trouble)):
        return None
    evidence = f"It ended after epoch {n_epochs}. {seen.trouble}"
    if is_steep:
        form = "The loss was still falling at the end, from {:.3g} to {:.3g}."
        if n_epochs == 1:
            form = (
                "Over its one epoch the training loss was {:.3g}; after it, that in validation "
                "was {:.3g}."
            )
        evidence = form.format(*course.last_stretch)
    if network.stop_reason_ == "interrupted":
        return Finding("stopped_too_early", evidence, "The run was interrupted; let it finish.")
    if network.stop_reason_ == "max_time":
        advice = "Allow more time; reading and compiling come out of the budget too."
        return Finding(
            "stopped_too_early", evidence, advice, {"max_time": 4 * settings["max_time"]}
        )
    longer = {"max_epochs": max(4 * n_epochs, LEAST_EPOCHS * bool(seen.trouble))}
    return Finding("stopped_too_early", evidence, "Train for longer.", longer)


def _about_the_rate(name: str, seen: Evidence, sign: str, advice: str) -> Finding:
    settings, usual = seen.course.settings, seen.course.usual_rate
    rate, rule = settings["learning_rate"], settings["optimizer"]
    rates = f"The rate is {rate:g}; {usual:g} is usual for {rule}."
    return Finding(name, f"{sign} {rates}", advice, {"learning_rate": usual})
