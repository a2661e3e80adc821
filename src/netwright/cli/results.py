"""Saying how training went, and how good a model is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from netwright.cli.terminal import heading, say_table
from netwright.data.notes import counted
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
    networks = counted(settings["n_members"], "network")
    heading(
        f"Trained {networks} with {_shape(settings)} in {seconds:.1f} s; "
        f"kept epoch {model.best_epoch_} of {len(model.history_)}"
        f"{_ENDINGS[model.stop_reason_]}; --random-state {settings['random_state']}."
    )


def say_scores(scores: pd.DataFrame, baseline: str = "baseline") -> None:
    """Print each measure for the model and the baseline."""
    rows = [[str(name), *map(_figure, values)] for name, values in scores.iterrows()]
    say_table([["", "model", baseline], *rows], "<>>")


def _shape(settings: Mapping[str, Any]) -> str:
    parts, cell = [], settings.get("cell", "").upper()
    if "hidden_layer_sizes" in settings:
        parts.append(f"hidden layers {list(settings['hidden_layer_sizes'])}")
    if "n_components" in settings:
        parts.append(f"a code of {settings['n_components']}")
    if "channels" in settings:
        parts.append(f"convolutions {list(settings['channels'])}")
    if "n_layers" in settings:
        kind = "transformer" if settings.get("encoder") == "transformer" else cell
        kind = f"bidirectional {kind}" if settings.get("bidirectional") else kind
        layers = counted(settings["n_layers"], f"{kind} layer")
        parts.append(f"{layers} of {settings['hidden_size']}")
    if "attention" in settings:
        parts.append(f"one {cell} decoder with {settings['attention'] or 'no'} attention")
    return " and ".join(parts)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"
