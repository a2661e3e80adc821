"""`netwright fit table`."""

from dataclasses import asdict
from pathlib import Path
from time import perf_counter

import pandas as pd

from netwright.cli.arguments import FileArguments, MLPArguments, TableArguments
from netwright.cli.paths import blaming
from netwright.cli.tables import find_columns, say_scores, stated_conventions
from netwright.cli.terminal import counted, heading, listed, say, say_table
from netwright.data.delimited import read_cells
from netwright.data.labelled import Labelled, split_targets
from netwright.data.names import find_name
from netwright.data.reader import Reading
from netwright.estimators import MLPClassifier, MLPRegressor
from netwright.estimators.assessment import Assessment, fit_and_assess
from netwright.estimators.mlp import TableEstimator
from netwright.training import enable_compile_cache

_ENDINGS = {
    "max_epochs": "",
    "early_stopping": ", stopped early",
    "max_time": ", stopped by --max-time",
    "interrupted": ", interrupted",
}


def fit_table(
    file: Path, output: Path, table: TableArguments, form: FileArguments, network: MLPArguments
) -> None:
    """Read, fit, score and save, and say what was done."""
    enable_compile_cache()
    parameters = asdict(network)
    with blaming(file):
        cells = read_cells(file)
        targets, dropped = find_columns(table.target, cells), find_columns(table.drop, cells)
        group = table.group and find_name(table.group, cells.columns)
        time = table.time and find_name(table.time, cells.columns)
        if clash := set(targets) & {*dropped, group, time}:
            raise ValueError(f"The target {min(clash)!r} cannot be dropped or held out by.")
        ignored = list(dict.fromkeys([*dropped, group] if group else dropped))
        inputs = cells.drop(columns=[*targets, *ignored])
        for kind in ("categorical", "numeric"):
            parameters[kind] = find_columns(parameters[kind] or (), inputs) or None

        as_typed = [*(parameters["categorical"] or ()), *(set(ignored) - {time})]
        data = split_targets(
            cells,
            targets,
            Reading(tuple(form.missing)).with_text(as_typed),
            stated_conventions(form),
            is_classes=table.task and table.task == "classes",
        )
        _say_task(file, data, chosen=table.task is None)
        started = perf_counter()
        result = fit_and_assess(
            _estimator(data, parameters),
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
    _say_columns(result.model.columns_, ignored)
    _say_training(result.model, perf_counter() - started)
    _say_score(result, len(data.y))
    heading(f"Saved {output}, fitted on {counted(result.n_fitted, 'row')}.")


def _estimator(data: Labelled, parameters: dict[str, object]) -> TableEstimator:
    if data.is_classes:
        return MLPClassifier().set_params(**parameters)
    if parameters.pop("class_weight") is not None:
        raise ValueError("--class-weight has no effect on numbers; add --task classes or drop it.")
    return MLPRegressor().set_params(**parameters)


def _say_task(file: Path, data: Labelled, *, chosen: bool) -> None:
    skipped = f", and {data.n_unlabelled:,} more left out for lack of a target"
    say(f"Read {counted(len(data.y), 'row')} from {file.name}{skipped * bool(data.n_unlabelled)}.")
    first = data.y.iloc[:, 0]
    if not data.is_classes:
        task = "numbers"
    elif data.y.shape[1] > 1:
        task = "labels of 0 and 1"
    else:
        task = f"{first.nunique():,} classes: {listed(sorted(first.unique()))}"
    in_doubt = chosen and first.dtype.kind in "if" and 2 < first.nunique() <= 100
    in_doubt = in_doubt and bool((first % 1 == 0).all())
    hint = f" (or say --task {'numbers' if data.is_classes else 'classes'})" * in_doubt
    say(f"Predicting {listed(data.y.columns)} as {task}{hint}.")


def _say_columns(columns: pd.DataFrame, ignored: list[str]) -> None:
    numbers = columns.index[columns["kind"] == "number"]
    rows = [[str(name), *rest] for name, rest in columns.drop(numbers).iterrows()]
    rows += [[name, "left out", "as asked"] for name in ignored]
    heading("Columns")
    if len(numbers):
        say(f"  {counted(len(numbers), 'number')}: {listed(numbers, most=20)}")
    if rows:
        say_table(rows, "<<<")


def _say_training(model: TableEstimator, seconds: float) -> None:
    settings = model.settings_
    heading(
        f"Trained {counted(settings['n_members'], 'network')} with hidden layers "
        f"{list(settings['hidden_layer_sizes'])} in {seconds:.1f} s; kept epoch "
        f"{model.best_epoch_} of {len(model.history_)}"
        f"{_ENDINGS[model.stop_reason_]}; --random-state {settings['random_state']}."
    )


def _say_score(result: Assessment, n_rows: int) -> None:
    if result.scores is None:
        heading("No rows were held out, so there is no score.")
        return
    if result.scored_on == "held out":
        by = "a first fit on the others" if result.n_fitted == n_rows else "the model"
        heading(f"Held-out score, on {counted(result.n_scored, 'row')} that {by} never saw")
    else:
        chose = result.model.settings_["early_stopping"]
        caveat = "chose the epoch, so it may flatter" if chose else "reached the scaler"
        heading(f"Validation score, not held out: its {counted(result.n_scored, 'row')} {caveat}")
    say_scores(result.scores)
