"""What the commands share for the models that write a text for each input."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from netwright.cli.arguments import HoldoutArguments, UseArguments
from netwright.cli.jobs import supervised
from netwright.cli.results import Scores, say_inputs, say_training
from netwright.cli.tables import find_columns
from netwright.cli.terminal import note
from netwright.data.notes import counted
from netwright.estimators.assessment import Assessment, fit_and_assess
from netwright.estimators.decoding import DecodingEstimator
from netwright.options.checks import check_value
from netwright.options.decoding import BEAM_SIZES

OPTIONS = ("keep", "target", "beam_size", "length_penalty", "max_length", "n_best")
_SEARCH = ("beam_size", "length_penalty", "max_length")


def complete_rows(cells: pd.DataFrame, noun: str) -> Any:
    """The places of the rows that have all their cells, with a note on the others."""
    is_whole = cells.notna().all(axis="columns").to_numpy()
    if not is_whole.any():
        raise ValueError(f"No row has a text in {' and '.join(map(repr, cells))}.")
    if not is_whole.all():
        note(f"Left out {counted(int((~is_whole).sum()), noun)} with an empty cell.")
    return np.flatnonzero(is_whole)


def fit(
    estimator: DecodingEstimator, X: Any, rows: pd.DataFrame, target: str, table: HoldoutArguments
) -> tuple[Assessment, float]:
    """The model with its score, and the seconds that they took."""
    started = perf_counter()
    group = find_columns([table.group] if table.group else [], rows)
    result = fit_and_assess(
        estimator,
        X,
        rows[[target]],
        holdout=table.holdout,
        refit=table.refit,
        groups=rows[group[0]] if group else None,
        is_slow=True,
    )
    return result, perf_counter() - started


def say_outcome(result: Assessment, seconds: float, n_rows: int, noun: str, output: Path) -> None:
    """Say what the texts were cut into, how training went, and how good the model is."""
    say_inputs(result.model)
    say_training(result.model, seconds)
    supervised.say_outcome(result, n_rows, noun, output)


def predictions(
    model: DecodingEstimator, X: Any, kept: pd.DataFrame, use: UseArguments
) -> pd.DataFrame:
    """The `kept` columns and the best text; with `--n-best`, the runners-up and all scores."""
    _set_search(model, use)
    if use.n_best is None:
        return supervised.beside(kept, {"prediction": model.predict(X)})
    check_value("--n-best", use.n_best, BEAM_SIZES)
    beams, columns = model.predict_n_best(X, use.n_best), {}
    for rank in range(use.n_best):
        suffix = f"_{rank + 1}" * (rank > 0)
        found = [beam[rank] if rank < len(beam) else ("", np.nan) for beam in beams]
        columns[f"prediction{suffix}"], columns[f"score{suffix}"] = zip(*found, strict=True)
    return supervised.beside(kept, columns)


def scores(model: DecodingEstimator, X: Any, y: pd.Series, use: UseArguments, noun: str) -> Scores:
    """The scores of the texts that the model writes."""
    _set_search(model, use)
    return Scores(model.evaluate(X, y), len(y), noun)


def _set_search(model: DecodingEstimator, use: UseArguments) -> None:
    model.set_params(**{n: value for n in _SEARCH if (value := getattr(use, n)) is not None})
