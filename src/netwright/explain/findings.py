"""What a diagnosis says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from netwright.explain.figures import inner
from netwright.plotted import Plotted

ALL_IS_WELL = "The training shows no sign of trouble."

TITLES = {
    "leak": "A column gives the target away",
    "unscaled_data": "The numbers are too large for a plain network",
    "tiny_batches": "Batch norm has too few examples in a batch",
    "rate_too_high": "The learning rate is too high",
    "rate_too_low": "The learning rate is too low",
    "exploding_gradients": "The gradient explodes",
    "vanishing_gradients": "The gradient vanishes",
    "dead_units": "Many units are dead",
    "saturated_units": "Many units are saturated",
    "overfitting": "The model overfits",
    "stopped_too_early": "Training stopped too early",
    "underfitting": "The model underfits",
    "no_better_than_baseline": "The model is no better than the baseline",
}


@dataclass(frozen=True)
class Finding:
    """One thing that went wrong.

    Attributes
    ----------
    name
        Its kind, such as "overfitting".
    evidence, advice
        What was measured, and what to do, in words.
    changes
        The advice as parameters, for `estimator.set_params(**changes)`.
    drop
        The columns to leave out.
    """

    name: str
    evidence: str
    advice: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    drop: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """What went wrong, in a line."""
        return TITLES[self.name]

    @property
    def code(self) -> str:
        """The changes as Python's keyword arguments."""
        return ", ".join(f"{name}={value!r}" for name, value in self.changes.items())

    def __str__(self) -> str:
        advice = f"{self.advice} Try: {self.code}" if self.changes else self.advice
        lines = (
            fill(text, 96, initial_indent="  ", subsequent_indent="  ")
            for text in (self.evidence, advice)
        )
        return "\n".join([f"{self.title}.", *lines])


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Plotted, Sequence[Finding]):
    """The findings, causes first; empty if all is well. It plots the learning curves."""

    findings: tuple[Finding, ...]
    history: pd.DataFrame | None = None
    best_epoch: int | None = None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each finding."""
        columns = ["name", "title", "evidence", "advice", "changes", "drop"]
        rows = [[getattr(finding, name) for name in columns] for finding in self]
        return pd.DataFrame(rows, columns=columns).set_index("name")

    def figure(self) -> Figure:
        if self.history is None:
            raise ValueError("There are no epochs to draw.")
        return inner.curves(self.history, self.best_epoch)

    def __getitem__(self, index: Any) -> Any:
        return self.findings[index]

    def __len__(self) -> int:
        return len(self.findings)

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self)) or ALL_IS_WELL
