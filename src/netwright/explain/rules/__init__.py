"""From evidence to findings.

Most rules need a symptom as well as a cause: an unusual rate or a layer of idle units is no fault
in a model that learned its job. A rule is given the findings so far, which come causes first.
"""

from collections.abc import Callable
from dataclasses import replace

from netwright.estimators.ensemble import Ensemble
from netwright.explain.evidence import Evidence
from netwright.explain.findings import Finding
from netwright.explain.rules import fit, gradients, steps

Rule = Callable[[Evidence, dict[str, Finding]], Finding | None]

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


def judge(evidence: Evidence) -> tuple[Finding, ...]:
    """All that the evidence shows."""
    found: dict[str, Finding] = {}
    for rule in (fit.leak, *(_OF_A_NETWORK if evidence.has_network else ()), fit.at_baseline):
        if finding := rule(evidence, found):
            found[finding.name] = finding
    return tuple(addressed_to(evidence.model, finding) for finding in found.values())


def addressed_to(model: object, finding: Finding) -> Finding:
    """An ensemble passes the changes on to the estimator that it wraps."""
    prefix = "estimator__" * isinstance(model, Ensemble)
    return replace(finding, changes={prefix + n: value for n, value in finding.changes.items()})
