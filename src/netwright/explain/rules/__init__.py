"""From evidence to findings.

Most rules need a symptom as well as a cause: an unusual rate or a layer of idle units is no fault
in a model that learned its job. A rule is given the findings so far, which come causes first.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from netwright.estimators.ensemble import Ensemble
from netwright.explain.evidence import Evidence
from netwright.explain.findings import Finding
from netwright.explain.rules import fit, gradients, steps

type Rule = Callable[[Evidence, dict[str, Finding]], Finding | None]

_OF_A_NETWORK: tuple[Rule, ...] = (
    gradients.unscaled_data,
    steps.tiny_batches,
    steps.rate_too_high,
    steps.rate_too_low,
    gradients.exploding,
    gradients.vanishing,
    gradients.dead_units,
    gradients.saturated_units,
    fit.overfitting,
    steps.stopped_too_early,
    fit.underfitting,
)


# The options that a change would leave without effect, and the changes that given weights bar.
_CONFLICTS = {"norm": ["n_groups"], "preset": ["output_activation"], "cell": ["activation"]}
_SHAPE = {"preset", "hidden_layer_sizes", "hidden_size", "channels", "cell", "pooling", "attention"}


def judge(evidence: Evidence) -> tuple[Finding, ...]:
    """All that the evidence shows."""
    found: dict[str, Finding] = {}
    for rule in (fit.leak, *(_OF_A_NETWORK if evidence.has_network else ()), fit.at_baseline):
        if finding := rule(evidence, found):
            found[finding.name] = finding
    return tuple(addressed_to(evidence.model, finding) for finding in found.values())


def addressed_to(model: Any, finding: Finding) -> Finding:
    """With changes that `model` accepts. An ensemble passes them on to the estimator it wraps."""
    prefix = "estimator__" * isinstance(model, Ensemble)
    options = model.estimator if prefix else model
    if not (changes := dict(finding.changes)):
        return finding
    conflicts = [name for change in changes for name in _CONFLICTS.get(change, ())]
    if changes.keys() & _SHAPE and not isinstance(options.init, str):
        conflicts.append("init")
    for name in (*conflicts, "checkpoint"):  # a checkpoint holds one run's settings
        if getattr(options, name, None) is not None:
            changes.setdefault(name, None)
    try:
        clone(options).set_params(**changes)._check()
    except ValueError:  # the advice still stands in words
        changes = {}
    return replace(finding, changes={prefix + name: value for name, value in changes.items()})
