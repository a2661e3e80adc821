"""`netwright predict` and `netwright evaluate`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netwright.cli.arguments import FileArguments
from netwright.cli.paths import blaming
from netwright.cli.tables import find_columns, say_scores, stated_conventions, to_csv
from netwright.cli.terminal import counted, note, say
from netwright.data.delimited import read_cells
from netwright.data.labelled import match_labels, split_targets
from netwright.data.reader import Reading, type_columns
from netwright.data.targets import Classes, Quantities
from netwright.estimators import MLPRegressor, load
from netwright.estimators.mlp import TableEstimator
from netwright.files import write_atomically
from netwright.training import enable_compile_cache


def predict(
    model_path: Path,
    file: Path,
    output: Path | None,
    keep: Sequence[str],
    level: float | None,
    form: FileArguments,
) -> None:
    """Write the kept columns and the predictions as CSV."""
    model = _load(model_path)
    if level is not None and not isinstance(model, MLPRegressor):
        raise ValueError("--level gives intervals for numbers, and this model predicts classes.")
    with blaming(file):
        cells = read_cells(file)
        kept = cells[find_columns(keep, cells)]
        inputs = _inputs(model, cells)
        X, _ = type_columns(inputs, _reading(model, inputs, form), stated_conventions(form))
        results = _results(model, X, level)
    if clash := set(kept) & set(results):
        raise ValueError(f"--keep {min(clash)} would clash with a column of the output.")

    content = to_csv(pd.concat([kept, results], axis="columns"))
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        write_atomically(output, content)
        note(f"Wrote {counted(len(results), 'row')} to {output}.")


def evaluate(
    model_path: Path, file: Path, target: Sequence[str], as_json: bool, form: FileArguments
) -> None:
    """Print the model's scores beside the baseline's."""
    model = _load(model_path)
    if not (target or model.target_.names):
        raise ValueError("The model's target had no name; name its column with --target.")
    with blaming(file):
        cells = read_cells(file)
        targets = find_columns(target or model.target_.names, cells)
        inputs = _inputs(model, cells.drop(columns=targets))
        data = split_targets(
            pd.concat([inputs, cells[targets]], axis="columns"),
            targets,
            _reading(model, inputs, form),
            stated_conventions(form),
            is_classes=not isinstance(model.target_, Quantities),
        )
        y, n_unknown = data.y, 0
        if isinstance(model.target_, Classes) and len(targets) == 1:
            y = match_labels(y[targets[0]], model.target_.classes)
            n_unknown = int((model.target_.codes(y.to_numpy()) < 0).sum())
        scores = model.evaluate(data.X, y)

    if data.n_unlabelled:
        note(f"Left out {counted(data.n_unlabelled, 'row')} for lack of a target.")
    if n_unknown:
        note(f"Counted as wrong: {counted(n_unknown, 'row')} of a class not seen in training.")
    if as_json:
        print(json.dumps({"rows": len(y), **scores.to_dict()}, indent=2))
    else:
        say(f"Score on {counted(len(y), 'row')} of {file.name}")
        say_scores(scores)


def _load(path: Path) -> TableEstimator:
    enable_compile_cache()
    model = load(path)
    assert isinstance(model, TableEstimator)
    return model


def _inputs(model: TableEstimator, cells: pd.DataFrame) -> pd.DataFrame:
    """Only the columns that the model uses, so that no other can get in the way."""
    schema = model.encoding_.schema
    return cells[list(schema.locate(cells).values())] if schema.named else cells


def _reading(model: TableEstimator, inputs: pd.DataFrame, form: FileArguments) -> Reading:
    """As in training. A model fitted in Python is handed the text, and reads it by its columns."""
    reading = model.reading_ or Reading().with_text(inputs.columns)
    return replace(reading, missing=(*reading.missing, *form.missing))


def _results(model: TableEstimator, X: pd.DataFrame, level: float | None) -> pd.DataFrame:
    target = model.target_
    names = target.names or range(target.n_outputs)

    def named(prefix: str, values: Any, labels: Any = names) -> dict[str, Any]:
        columns = np.reshape(values, (len(X), -1)).T
        if len(columns) == 1:
            return {prefix: columns[0]}
        return {f"{prefix}_{label}": column for label, column in zip(labels, columns, strict=True)}

    if isinstance(model, MLPRegressor):
        columns = named("prediction", model.predict(X))
        if level is not None:
            ends = model.predict_interval(X, level)
            columns |= named("lower", ends[..., 0]) | named("upper", ends[..., 1])
        return pd.DataFrame(columns)

    assert not isinstance(target, Quantities)
    probabilities = model.predict_proba(X)
    labels = target.classes if isinstance(target, Classes) else names
    predictions = named("prediction", target.decide(probabilities))
    return pd.DataFrame(predictions | named("probability", probabilities, labels))
