"""What an experiment consists of, and what a run of it finds."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from matplotlib.figure import Figure

from netwright.lab.claims import Claim

type Results = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A measurement, and the words around it. The words say what is done, never what came out.

    Parameters
    ----------
    equations
        In matplotlib's mathtext, a subset of TeX.
    tables
        A caption for each of the results that is shown as a table.
    exercise
        What a reader might change in the code.
    measure
        Takes a `seed`, and gives the results by name.
    judge, draw
        Each is given the results that its parameters name.
    """

    title: str
    idea: str
    equations: Sequence[str]
    caption: str
    tables: Mapping[str, str]
    exercise: str
    measure: Callable[..., Results]
    judge: Callable[..., Sequence[Claim]]
    draw: Callable[..., Figure]

    def claims(self, results: Results) -> Sequence[Claim]:
        """The claims, as these results decide them."""
        return _given(results, self.judge)

    def figure(self, results: Results) -> Figure:
        """These results, drawn."""
        return _given(results, self.draw)


def find(name: str) -> Experiment:
    """The experiment that has one of `NAMES`."""
    return import_module(f"netwright.lab.experiments.{name.replace('-', '_')}").EXPERIMENT


def _given[Made](results: Results, function: Callable[..., Made]) -> Made:
    return function(**{name: results[name] for name in inspect.signature(function).parameters})
