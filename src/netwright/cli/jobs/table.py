"""The commands for a table."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

from netwright.cli.arguments import FileArguments, MLPArguments, TableArguments, UseArguments
from netwright.cli.jobs import supervised
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.tables import cells_or_sample, find_columns, reading_for, stated_conventions
from netwright.cli.terminal import heading, say, say_table
from netwright.data.labelled import split_targets
from netwright.data.names import find_name
from netwright.data.notes import counted, listed, renumbering
from netwright.data.reader import Reading, type_columns
from netwright.data.streams import LabelledStream
from netwright.estimators import MLPClassifier, MLPRegressor
from netwright.estimators.assessment import fit_and_assess, fit_and_assess_stream
from netwright.estimators.mlp import TableEstimator
from netwright.estimators.scores import score_table
from netwright.estimators.streaming import stream_answers

OPTIONS = ("keep", "level", "stream", "target")


def fit(
    file: Path, output: Path, table: TableArguments, form: FileArguments, network: MLPArguments
) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    with blaming(file):
        find_targets = partial(find_columns, table.target)
        cells, survey = cells_or_sample(file, form, _may_stream(table), (), find_targets)
        targets, dropped = find_columns(table.target, cells), find_columns(table.drop, cells)
        group = table.group and find_name(table.group, cells.columns)
        time = table.time and find_name(table.time, cells.columns)
        if clash := set(targets) & {*dropped, group, time}:
            raise ValueError(f"The target {min(clash)!r} cannot be dropped or held out by.")
        ignored = list(dict.fromkeys([*dropped, group] if group else dropped))
        inputs = cells.drop(columns=[*targets, *ignored])
        parameters = with_columns_found(network, inputs)

        as_typed = [*(parameters["categorical"] or ()), *(set(ignored) - {time})]
        with renumbering(cells.index):
            data = split_targets(
                cells,
                targets,
                Reading(tuple(form.missing)).with_text(as_typed),
                stated_conventions(form),
                is_classes=table.task and table.task == "classes",
                is_sample=survey is not None,
            )
        estimator = supervised.estimator_for(data, (MLPClassifier, MLPRegressor), parameters)
        started, n_rows = perf_counter(), survey.n_rows if survey else len(data.y)
        if survey is None:
            supervised.say_task(file, data, "row", chosen=table.task is None)
            result = fit_and_assess(
                estimator,
                data.X[inputs.columns],
                data.y,
                holdout=table.holdout,
                refit=table.refit,
                groups=data.X[group] if group else None,
                time=data.X[time] if time else None,
            )
        else:
            say(f"Streaming {counted(n_rows, 'row')} from {file.name}.")
            supervised.say_target(data, chosen=table.task is None)
            stream = LabelledStream(survey, replace(data, X=data.X[inputs.columns]))
            result = fit_and_assess_stream(estimator, stream, table.holdout)

    # Saved first: nothing that goes wrong in printing may lose the model.
    result.model.reading_ = data.reading
    result.model.save(output)
    say_columns(result.model.columns_, ignored)
    say_training(result.model, perf_counter() - started)
    supervised.say_outcome(result, n_rows, "row", output)
    return Fitted(result.model, data.X[inputs.columns], data.y, result)


def predict(
    model: TableEstimator, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """The kept columns and the predictions; from a file that streams, in blocks."""
    cells, survey = cells_or_sample(file, form, use.stream, _codes_for_gaps(model))
    kept, inputs = find_columns(use.keep, cells), used_cells(model, cells)
    with renumbering(cells.index):
        X, reading = type_columns(
            inputs, _reading(model, inputs, form), stated_conventions(form), is_sample=bool(survey)
        )

    def predictions(cells: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
        return supervised.predictions(model, X, cells[kept], use.level)

    return survey.map(predictions, reading) if survey else predictions(cells, X)


def evaluate(model: TableEstimator, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The scores on the rows that have a target."""
    find_targets = partial(supervised.target_columns, model, use.target)
    cells, survey = cells_or_sample(file, form, use.stream, _codes_for_gaps(model), find_targets)
    targets = find_targets(cells)
    inputs = used_cells(model, cells.drop(columns=targets))
    with renumbering(cells.index):
        data = split_targets(
            pd.concat([inputs, cells[targets]], axis="columns"),
            targets,
            _reading(model, inputs, form),
            stated_conventions(form),
            is_classes=supervised.predicts_classes(model),
            is_sample=survey is not None,
        )
    if survey is None:
        return supervised.scores(model, data.X, data, "row")
    decoded, y = stream_answers(model, LabelledStream(survey, data))
    scores = score_table(model.target_, decoded, y)
    supervised.note_unknown_classes(model, y, "row")
    return Scores(scores, len(y), "row")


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


def _may_stream(table: TableArguments) -> bool | None:
    """Some ways of holding out need all rows at hand."""
    if not (table.group or table.time or table.refit):
        return table.stream
    if table.stream:
        raise ValueError("--stream cannot go with --group, --time or --refit.")
    return False


def _codes_for_gaps(model: Any) -> tuple[str, ...]:
    return model.reading_.missing if model.reading_ else ()


def _reading(model: Any, inputs: pd.DataFrame, form: FileArguments) -> Reading:
    schema = model.encoding_.schema
    if schema.named:
        return reading_for(model, inputs, form, schema.columns)
    by_position = zip(schema.columns, inputs, strict=False)
    return reading_for(model, inputs, form, [replace(c, name=name) for c, name in by_position])
