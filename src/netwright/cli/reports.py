"""The page that a `fit` command writes beside its model."""

import shlex
from pathlib import Path

from netwright.cli.paths import report_path
from netwright.cli.results import Fitted
from netwright.cli.terminal import note, printed, say
from netwright.explain import Finding
from netwright.explain.evidence import Evidence
from netwright.explain.findings import ALL_IS_WELL
from netwright.explain.reporting import compose
from netwright.explain.trials import Trial


def write_report(fitted: Fitted, model_file: Path) -> None:
    """Write it, and name its findings. The model is saved already, so no failure here is fatal."""
    model, X, y, result = fitted
    try:
        evidence = Evidence.gather(model, X, y, Trial.held_out(result) if result else None)
        page, diagnosis = compose(evidence, model_file.name, phrase=as_options, transcript=printed)
        page.save(path := report_path(model_file))
    except Exception as error:
        note(f"Warning: The model is saved, but its report could not be made: {error}")
        return
    say(f"Wrote {path}. {'It finds:' if diagnosis else ALL_IS_WELL}")
    for finding in diagnosis:
        options = as_options(finding)
        say(f"  {finding.title}" + f"; try {options}" * bool(options))


def as_options(finding: Finding) -> str:
    """Its changes, as they would be typed."""
    words, unset = [f"--drop={name}" for name in finding.drop], []
    for name, value in finding.changes.items():
        option = "--" + name.replace("_", "-")
        if value is None:
            unset.append(option)
        else:
            values = [] if value is True else value if isinstance(value, tuple) else [value]
            words += [option, *map(str, values)]
    return shlex.join(words) + f", without {' or '.join(unset)}" * bool(unset)
