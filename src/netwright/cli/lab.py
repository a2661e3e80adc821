"""`netwright lab`: run the experiments, say their verdicts, and write their pages."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import Annotated

from cyclopts import Parameter

from netwright.cli.terminal import heading, note, say
from netwright.lab import NAMES
from netwright.options.checks import SEED, check_value
lazy from netwright.lab.experiment import find
lazy from netwright.lab.site import INDEX, Outcome, Site
lazy from netwright.training import enable_compile_cache


def lab(
    name: str | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("netwright-lab"),
    random_state: int = 0,
) -> None:
    """Run small experiments that show each method at work, and write a page for each.

    Parameters
    ----------
    name
        One experiment, such as xor or attention. By default all, which takes a few minutes.
    output
        The folder for the pages.
    random_state
        The seed of every random choice.
    """
    if name is not None and name not in NAMES:
        listed = fill(", ".join(NAMES), break_on_hyphens=False)
        raise ValueError(f"There is no experiment {name!r}. There are:\n{listed}")
    check_value("random_state", random_state, SEED)

    site, names, outcomes = Site(output), NAMES if name is None else (name,), []
    site.prepare(names)
    enable_compile_cache()
    with _ending_at_ctrl_c():
        for number, each in enumerate(names, 1):
            note(f"Running {each} ({number} of {len(names)})")
            outcomes.append(site.run(each, random_state))
            _say_outcome(f"{each}: {find(each).title}", outcomes[-1])

    holds = [claim.holds for outcome in outcomes for claim in outcome.claims]
    heading(f"{sum(holds)} of {len(holds)} claims hold. Open {site.path(name or INDEX)}")
    if crashed := [each for each, outcome in zip(names, outcomes, strict=True) if outcome.error]:
        note(f"Error: {', '.join(crashed)} crashed; the traceback is on the page.")
        sys.exit(1)


def _say_outcome(title: str, outcome: Outcome) -> None:
    say(title)
    if outcome.error:
        say(f"  CRASHED: {outcome.error}")
    for claim in outcome.claims:
        say(f"  {'holds' if claim.holds else 'DOES NOT HOLD'}: {claim.statement}")
        for check in claim.checks:
            if not check.holds:
                say(f"    {check}")


@contextmanager
def _ending_at_ctrl_c() -> Iterator[None]:
    """Under Python's own handler a fit would only stop early, and then be judged half trained."""
    usual = signal.signal(signal.SIGINT, lambda *details: signal.default_int_handler(*details))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
