"""The commands for a table."""

from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

from netwright.cli.arguments import FileArguments, MLPArguments, TableArguments, UseArguments
from netwright.cli.jobs import supervised
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.tables import find_columns, reading_for, stated_conventions
from netwright.cli.terminal import heading, say, say_table
from netwright.data.labelled import split_targets
from netwright.data.names import find_name
from netwright.data.notes import counted, listed
from netwright.data.reader import Reading, type_columns
from netwright.data.table_files import read_cells
from netwright.estimators import MLPClassifier, MLPRegressor
from netwright.estimators.assessment import fit_and_assess
from netwright.estimators.mlp import TableEstimator

OPTIONS = ("keep", "level", "target")


def fit(
    file: Path, output: Path, table: TableArguments, form: FileArguments, network: MLPArguments
) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    with blaming(file):
        cells = read_cells(file, sheet=form.sheet)
        targets, dropped = find_columns(table.target, cells), find_columns(table.drop, cells)
        group = table.group and find_name(table.group, cells.columns)
        time = table.time and find_name(table.time, cells.columns)
        if clash := set(targets) & {*dropped, group, time}:
            raise ValueError(f"The target {min(clash)!r} cannot be dropped or held out by.")
        ignored = list(dict.fromkeys([*dropped, group] if group else dropped))
        inputs = cells.drop(columns=[*targets, *ignored])
        parameters = with_columns_found(network, inputs)

        as_typed = [*(parameters["categorical"] or ()), *(set(ignored) - {time})]
        data = split_targets(
            cells,
            targets,
            Reading(tuple(form.missing)).with_text(as_typed),
            stated_conventions(form),
            is_classes=table.task and table.task == "classes",
        )
        supervised.say_task(file, data, "row", chosen=table.task is None)
        started = perf_counter()
        result = fit_and_assess(
            supervised.estimator_for(data, (MLPClassifier, MLPRegressor), parameters),
            data.X[inputs.columns],
            data.y,
            holdout=table.holdout,
            refit=table.refit,
            groups=data.X[group] if group else None,
            time=data.X[time] if time else None,
        )

    # Saved first: nothing that goes wrong in printing may lose the model.
    result.model.reading_ = data.reading
    result.model.save(output)
    say_columns(result.model.columns_, ignored)
    say_training(result.model, perf_counter() - started)
    supervised.say_outcome(result, len(data.y), "row", output)
    return Fitted(result.model, data.X[inputs.columns], data.y, result)


def predict(
    model: TableEstimator, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame:
    """The kept columns and the predictions."""
    cells = read_cells(file, sheet=form.sheet)
    X = typed_inputs(model, cells, form)
    return supervised.predictions(model, X, cells[find_columns(use.keep, cells)], use.level)


def evaluate(model: TableEstimator, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The scores on the rows that have a target."""
    cells = read_cells(file, sheet=form.sheet)
    targets = supervised.target_columns(model, use.target, cells)
    inputs = used_cells(model, cells.drop(columns=targets))
    data = split_targets(
        pd.concat([inputs, cells[targets]], axis="columns"),
        targets,
        _reading(model, inputs, form),
        stated_conventions(form),
        is_classes=supervised.predicts_classes(model),
    )
    return supervised.scores(model, data.X, data, "row")


def with_columns_found(network: Any, inputs: pd.DataFrame) -> dict[str, Any]:
    """The estimator's parameters, with the columns that they declare as the file names them."""
    kinds = ("categorical", "numeric")
    return asdict(network) | {
        k: find_columns(getattr(network, k) or (), inputs) or None for k in kinds
    }


def typed_inputs(model: Any, cells: pd.DataFrame, form: FileArguments) -> pd.DataFrame:
    """The columns that the model uses, read as they were in training."""
    inputs = used_cells(model, cells)
    return type_columns(inputs, _reading(model, inputs, form), stated_conventions(form))[0]


def used_cells(model: Any, cells: pd.DataFrame) -> pd.DataFrame:
    """Only the columns that the model uses, so that no other can get in the way."""
    schema = model.encoding_.schema
    return cells[list(schema.locate(cells).values())] if schema.named else cells


def say_columns(columns: pd.DataFrame, ignored: list[str]) -> None:
    """Say what was made of each column."""
    numbers = columns.index[columns["kind"] == "number"]
    rows = [[str(name), *rest] for name, rest in columns.drop(numbers).iterrows()]
    rows += [[name, "left out", "as asked"] for name in ignored]
    heading("Columns")
    if len(numbers):
        say(f"  {counted(len(numbers), 'number')}: {listed(numbers, most=20)}")
    if rows:
        say_table(rows, "<<<")


def _reading(model: Any, inputs: pd.DataFrame, form: FileArguments) -> Reading:
    schema = model.encoding_.schema
    if schema.named:
        return reading_for(model, inputs, form, schema.columns)
    by_position = zip(schema.columns, inputs, strict=False)
    return reading_for(model, inputs, form, [replace(c, name=name) for c, name in by_position])
