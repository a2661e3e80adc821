"""Saying how training went, and how good a model is."""

from typing import Any, NamedTuple

import pandas as pd

from netwright.cli.terminal import heading, say, say_table
from netwright.estimators.assessment import Assessment
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.descriptions import baseline_of, describe_inputs, summary


class Fitted(NamedTuple):
    """What `fit` made, and from which data."""

    model: Any
    X: Any
    y: Any = None
    assessment: Assessment | None = None


class Scores(NamedTuple):
    """What `evaluate` found."""

    table: pd.DataFrame
    n_scored: int
    noun: str  # of what was scored


def say_training(model: NetworkEstimator, seconds: float) -> None:
    """Say what was trained, and for how long."""
    seed = model.settings_["random_state"]
    heading(f"Trained {summary(model)}; {seconds:.1f} s; --random-state {seed}.")


def say_inputs(model: NetworkEstimator) -> None:
    """Say what the inputs were made into."""
    for line in describe_inputs(model):
        say(line)


def say_scores(scores: pd.DataFrame, model: Any) -> None:
    """Print each measure for the model and the baseline."""
    rows = [[str(name), *map(_figure, values)] for name, values in scores.iterrows()]
    say_table([["", "model", baseline_of(model)], *rows], "<>>")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"
