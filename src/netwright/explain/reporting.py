"""One page on a fitted model."""

import os
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from netwright.data.notes import counted
from netwright.data.targets import Classes
from netwright.estimators.base import CUSTOM
from netwright.estimators.descriptions import baseline_of, describe_inputs, summary
from netwright.estimators.saving import is_data
from netwright.explain.diagnosis import diagnosis_from
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits import exhibits_for
from netwright.explain.exhibits.exhibit import Exhibit
from netwright.explain.figures import inner
from netwright.explain.findings import ALL_IS_WELL, Diagnosis, Finding
from netwright.explain.models import fitted, lead, network_of
from netwright.explain.pages import Page, render
from netwright.options import MLPOptions

MOST_COLUMNS = 60
LONG_FIT = 20  # seconds
WARNING = "Warning: "

_STANDINGS = {
    "held out": "On {} that took no part in the fit.",
    "validation": (
        "On {} held back from the training steps. They may have chosen the epoch, and so may "
        "flatter."
    ),
    "training": (
        "On {} that the model was fitted on, so it flatters. Give other data for a fair score."
    ),
    "unlabelled": "On {}, whose labels the model never saw.",
    "given": (
        "On {} given for this report. That is a fair test only if the model was not fitted on them."
    ),
}


def report(
    estimator: Any, X: Any, y: Any = None, *, path: str | os.PathLike[str] | None = None
) -> Page:
    """The findings, the score, the curves and the job's own pictures, as one HTML page.

    Parameters
    ----------
    estimator
        If it is not fitted, it is left as it is, and a copy is fitted on the data.
    X, y
        Data that the model has not seen, or else its training data.
    path
        A file to write the page to. The result also shows in a notebook, and has `save`.
    """
    model, y = fitted(estimator, X, y)
    page, _ = compose(Evidence.gather(model, X, y), type(model).__name__)
    if path is not None:
        page.save(path)
    return page


def compose(
    evidence: Evidence,
    title: str,
    *,
    phrase: Callable[[Finding], str] = attrgetter("code"),
    transcript: Sequence[str] = (),
) -> tuple[Page, Diagnosis]:
    """The page and its findings, whose changes `phrase` words. A command adds what it printed."""
    diagnosis = diagnosis_from(evidence)
    model, trial, first = evidence.model, evidence.trial, lead(evidence.model)
    standing = _STANDINGS[trial.standing].format(trial.extent)
    if trial.model is not model:
        standing += " The saved model, whose curves follow, was then fitted on all rows."
    has_classes = isinstance(getattr(model, "target_", None), Classes) and trial.y is not None
    if has_classes and (n_new := (trial.model.target_.codes(trial.y) < 0).sum()):
        standing += f" {n_new:,} are of classes new to it, and count as sure mistakes."
    page = render(
        "netwright.explain",
        "report.html",
        title=title,
        summary=summary(model),
        findings=[(finding, phrase(finding)) for finding in diagnosis],
        warnings=[line.removeprefix(WARNING) for line in transcript if line.startswith(WARNING)],
        all_is_well=ALL_IS_WELL,
        scores=trial.scores,
        baseline=baseline_of(model),
        standing=standing,
        exhibits=[*_curves(evidence), *exhibits_for(evidence), *_inside(evidence, diagnosis)],
        reading=describe_inputs(first),
        columns=getattr(first, "columns_", None),
        most_columns=MOST_COLUMNS,
        transcript="\n".join(transcript),
        settings=_settings(model) | ({} if first is model else _settings(first)),
    )
    return page, diagnosis


def _curves(evidence: Evidence) -> Iterator[Exhibit]:
    if not hasattr(first := lead(evidence.model), "history_"):
        return
    caption = "Each epoch's mistakes, as they were met."
    if evidence.has_network:
        caption = "The training loss is a mean over the epoch, with any dropout and noise at work."
        if first.history_["validation_loss"].notna().any():
            caption += " If it falls while the validation loss rises, the network learns by heart."
    yield Exhibit(
        "Learning curves",
        caption,
        inner.curves(first.history_, getattr(first, "best_epoch_", None)),
    )


def _inside(evidence: Evidence, diagnosis: Diagnosis) -> Iterator[Exhibit]:
    if (network := network_of(evidence.model)) is None:
        return
    is_dense, seconds = isinstance(network, MLPOptions), network.history_["seconds"].iloc[-1]
    if not (diagnosis or is_dense or seconds > LONG_FIT):
        return  # the probe's compile would be a large share of such a fit, and show nothing amiss
    flow = evidence.flow
    caption = (
        "From the inputs at the top to the outputs. A layer with far less gradient than the rest "
        "hardly learns."
    )
    if flow.reach is not None:
        caption += (
            f" Through the recurrence alone, it can learn from {counted(flow.reach, 'step')} back."
        )
    yield Exhibit("Inside the network", caption, flow.figure())
    if len(flow.gates):
        gates = flow.gates.set_axis(flow.gates.index.map(": ".join)).round(2)
        caption = (
            "Each gate's mean, and the shares of its values in the lowest and the highest tenth."
        )
        yield Exhibit("", caption, table=gates.rename_axis("gate"))


def _settings(model: Any) -> dict[str, Any]:
    settings = getattr(model, "settings_", None) or model.get_params(deep=False)
    return {
        name: value if is_data(name, value) else CUSTOM
        for name, value in sorted(settings.items())
        if value is not None and name not in ("estimator", "verbose")
    }
