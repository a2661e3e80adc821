"""A progress bar with the time left, on standard error."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress

from netwright.training.state import Epoch

FIRST_LOG_SECONDS = 2.0
LOG_SECONDS = 10.0

# Takes the share of the run that is done, and the history so far.
type Report = Callable[[float, Sequence[Epoch]], None]


@contextmanager
def showing_progress(verbose: bool | None, max_epochs: int) -> Iterator[Report]:
    """A bar in a terminal or notebook; elsewhere, if `verbose`, a line every few seconds."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if verbose is None else verbose):
        yield lambda done, history: None
        return

    describe = _Description(max_epochs)
    if not watched:
        yield _Log(describe)
        return

    columns = BarColumn(20), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("compiling", total=1)
        yield lambda done, history: bar.update(
            task, completed=done, description=describe(done, history)
        )


class _Description:
    """Words for the run's state. The estimate counts from the first report, after compiling."""

    def __init__(self, max_epochs: int) -> None:
        self._max_epochs = max_epochs
        self._first: tuple[float, float] | None = None

    def __call__(self, done: float, history: Sequence[Epoch]) -> str:
        now = perf_counter()
        self._first = then, done_then = self._first or (now, done)
        parts = [f"epoch {min(len(history) + 1, self._max_epochs)}/{self._max_epochs}"]
        if history:
            parts.append(f"loss {history[-1].train_loss:.4g}")
            if not math.isnan(history[-1].validation_loss):
                parts.append(f"validation {history[-1].validation_loss:.4g}")
        if done > done_then:
            minutes, seconds = divmod(math.ceil((now - then) * (1 - done) / (done - done_then)), 60)
            parts.append(f"up to {minutes}:{seconds:02} left")
        return ", ".join(parts)


class _Log:
    def __init__(self, describe: _Description) -> None:
        self._describe = describe
        self._due = perf_counter() + FIRST_LOG_SECONDS

    def __call__(self, done: float, history: Sequence[Epoch]) -> None:
        line = self._describe(done, history)
        if perf_counter() >= self._due:
            print(line, file=sys.stderr, flush=True)
            self._due = perf_counter() + LOG_SECONDS
