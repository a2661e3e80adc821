"""Contenders in processes of their own, which take turns so that they never run side by side.

A contender is a generator function. Each `yield` hands a dictionary of figures to the job, and
the process then sleeps until the job asks for more. A process of its own gives each contender a
cold start, its own peak memory, and if need be its own Python.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, Self

import numpy as np

Figures = dict[str, Any]
Turns = Iterator[Figures]

SEEDS = (0, 1, 2)
# Keeps glibc from handing large buffers back at every step, which slows PyTorch's LSTM.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**32), "MALLOC_TRIM_THRESHOLD_": str(2**32)}


@dataclass(frozen=True)
class Setup:
    """What every job is given."""

    data: Path
    torch_python: str  # the interpreter for the peers that need PyTorch
    nhits_python: str
    only: Sequence[str]  # the cases to run; empty for all

    def chosen(self, cases: Iterable[str]) -> list[str]:
        """Those of `cases` that are to run."""
        return [case for case in cases if case in self.only or not self.only]


class Contender:
    """A generator function, running in another process."""

    def __init__(
        self,
        function: Callable[..., Turns],
        python: str = sys.executable,
        environment: Mapping[str, str] | None = None,
        **arguments: Any,
    ) -> None:
        self._name = function.__name__
        call = json.dumps([function.__module__, function.__name__, arguments])
        self._process = subprocess.Popen(
            [python, "-m", __name__, call],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=Path(__file__).parents[1],
            env=os.environ
            | {
                "JAX_ENABLE_COMPILATION_CACHE": "false",
                "KERAS_BACKEND": "jax",
                **(environment or {}),
            },
        )

    def turn(self, message: Any = None) -> Figures:
        """Run to the next `yield`. The one before it evaluates to `message`."""
        print(json.dumps(message), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"The contender {self._name} failed; its error is above.")
        return json.loads(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.communicate()


def once(function: Callable[..., Turns], *python: Any, **arguments: Any) -> Figures:
    """The figures of a contender's first turn."""
    with Contender(function, *python, **arguments) as contender:
        return contender.turn()


def timed(action: Callable[[], Any], repeats: int = 1) -> float:
    """The median seconds that `action` takes."""
    seconds = []
    for _ in range(repeats):
        began = perf_counter()
        action()
        seconds.append(perf_counter() - began)
    return median(seconds)


def trapezoid(done: float) -> float:
    """The factor on a peer's rate that netwright's default schedule gives."""
    return float(np.interp(done, [0, 0.04, 0.6, 1], [0.1, 1, 1, 0]))


def seconds_to_goal(runs: Sequence[Figures], measure: str, goal: float) -> float:
    """When `measure` falls to `goal`, on a straight line between the last two of longer runs."""
    before, last = runs[-2:] if len(runs) > 1 else [runs[0]] * 2
    if last[measure] > goal or before is last:
        return np.inf if last[measure] > goal else last["seconds"]
    share = (before[measure] - goal) / (before[measure] - last[measure])
    return before["seconds"] + share * (last["seconds"] - before["seconds"])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def print_verdict(claim: str, measured: str, holds: bool) -> bool:
    """Print a target beside its measurement, and pass on whether it holds."""
    print(f"- {'met' if holds else 'MISSED'}: {claim}: {measured}", flush=True)
    return holds


def _serve(module: str, name: str, arguments: dict[str, Any]) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # peers print as they please
    turns = None
    for line in sys.stdin:
        turns = turns or getattr(import_module(module), name)(**arguments)
        figures = turns.send(json.loads(line))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures["peak_mb"] = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(json.dumps(figures), file=replies, flush=True)


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
