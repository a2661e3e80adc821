"""A folder with a page for each experiment that has been run, and an index of them."""

import re
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from netwright.explain.pages import Page, render
from netwright.files import check_writable
from netwright.lab.claims import Claim
from netwright.lab.experiment import find
from netwright.lab.listing import script
from netwright.lab.timeline import NAMES, TIMELINE
from netwright.lab.typesetting import equation_address, highlighted

INDEX = "index"
# Marks a page as the lab's own, and tells a later index how that run went.
STAMP = re.compile(rb'<article data-netwright-lab="(\w+)">')
STAMP_BYTES = 2**14

type Verdict = Literal["holds", "fails", "crashed"]


@dataclass(frozen=True)
class Outcome:
    """An experiment's claims, or the error that ended it."""

    claims: Sequence[Claim] = ()
    error: str | None = None

    @property
    def verdict(self) -> Verdict:
        if self.error is not None:
            return "crashed"
        return "holds" if all(claim.holds for claim in self.claims) else "fails"


@dataclass(frozen=True)
class Site:
    """The pages in one folder."""

    folder: Path

    def path(self, name: str) -> Path:
        """Where an experiment's page goes, or the index."""
        return self.folder / f"{name}.html"

    def prepare(self, names: Iterable[str]) -> None:
        """Make the folder, or raise if one of these pages would replace another kind of file."""
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"{self.folder} is a file; name a folder for the pages.")
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in (INDEX, *names):
            self._check_free(name)

    def run(self, name: str, seed: int = 0) -> Outcome:
        """Run an experiment, and write its page and the index. A crash gets a page that says so."""
        try:
            outcome, page = examine(name, seed, find(name).measure(seed=seed))
        except Exception as error:
            outcome = Outcome(error=f"{type(error).__name__}: {error}")
            page = _page("crashed", name, seed, outcome, traceback=traceback.format_exc())
        self._save(name, page)
        verdicts = {name: self._stamp(name) for name in NAMES}
        titles = {name: find(name).title for name in NAMES}
        index = render(
            __package__, "index.html", timeline=TIMELINE, verdicts=verdicts, titles=titles
        )
        self._save(INDEX, index)
        return outcome

    def _save(self, name: str, page: Page) -> None:
        self._check_free(name)
        page.save(self.path(name))

    def _check_free(self, name: str) -> None:
        path = self.path(name)
        if (path.exists() or path.is_symlink()) and self._stamp(name) is None:
            raise ValueError(f"{path} is not a page of the lab; move it, or name another folder.")
        check_writable(path)

    def _stamp(self, name: str) -> str | None:
        if not self.path(name).is_file():
            return None
        with self.path(name).open("rb") as file:
            found = STAMP.search(file.read(STAMP_BYTES))
        return found[1].decode() if found else None


def examine(name: str, seed: int, results: dict[str, Any]) -> tuple[Outcome, Page]:
    """Judge what an experiment measured, and illustrate it."""
    experiment = find(name)
    outcome = Outcome(experiment.claims(results))
    return outcome, _page(
        "experiment",
        name,
        seed,
        outcome,
        experiment=experiment,
        equations=[(text, equation_address(text)) for text in experiment.equations],
        figure=experiment.figure(results),
        tables=[(caption, results[key]) for key, caption in experiment.tables.items()],
        code=highlighted(script(experiment, seed)),
    )


def _page(template: str, name: str, seed: int, outcome: Outcome, **more: Any) -> Page:
    return render(__package__, f"{template}.html", name=name, seed=seed, outcome=outcome, **more)
