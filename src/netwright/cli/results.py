"""Saying how training went, and how good a model is."""

from typing import NamedTuple

import pandas as pd

from netwright.cli.terminal import counted, heading, say_table
from netwright.estimators.base import NetworkEstimator

_ENDINGS = {
    "max_epochs": "",
    "early_stopping": ", stopped early",
    "max_time": ", stopped by --max-time",
    "interrupted": ", interrupted",
}


class Scores(NamedTuple):
    """What `evaluate` found."""

    table: pd.DataFrame
    n_scored: int
    noun: str  # of what was scored
    baseline: str = "baseline"  # its heading


def say_training(model: NetworkEstimator, seconds: float) -> None:
    """Say what was trained, and for how long."""
    settings = model.settings_
    if "hidden_layer_sizes" in settings:
        shape = f"hidden layers {list(settings['hidden_layer_sizes'])}"
    else:
        kind = settings.get("cell", "").upper() or "transformer"
        kind = f"bidirectional {kind}" if settings.get("bidirectional") else kind
        shape = f"{counted(settings['n_layers'], f'{kind} layer')} of {settings['hidden_size']}"
    heading(
        f"Trained {counted(settings['n_members'], 'network')} with {shape} in {seconds:.1f} s; "
        f"kept epoch {model.best_epoch_} of {len(model.history_)}"
        f"{_ENDINGS[model.stop_reason_]}; --random-state {settings['random_state']}."
    )


def say_scores(scores: pd.DataFrame, baseline: str = "baseline") -> None:
    """Print each measure for the model and the baseline."""
    rows = [[str(name), *map(_figure, values)] for name, values in scores.iterrows()]
    say_table([["", "model", baseline], *rows], "<>>")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"
