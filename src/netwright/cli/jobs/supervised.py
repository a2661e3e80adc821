"""What the commands share for classifiers and regressors, whatever their inputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netwright.cli.results import Scores, say_scores
from netwright.cli.tables import find_columns
from netwright.cli.terminal import heading, note, say, source_name
from netwright.data.labelled import Labelled, match_labels
from netwright.data.notes import counted, listed
from netwright.data.targets import Classes, Quantities
from netwright.estimators.assessment import Assessment
from netwright.estimators.supervised import SupervisedEstimator


def estimator_for(
    data: Labelled, kinds: tuple[type[Any], type[Any]], parameters: dict[str, Any]
) -> Any:
    """The first of `kinds` for classes, or the second for numbers."""
    if data.is_classes:
        return kinds[0](**parameters)
    if parameters.pop("class_weight") is not None:
        raise ValueError("--class-weight has no effect on numbers; add --task classes or drop it.")
    return kinds[1](**parameters)


def say_task(file: Path, data: Labelled, noun: str, *, chosen: bool) -> None:
    """Say what was read, and what is to be predicted."""
    skipped = f", and {data.n_unlabelled:,} more left out for lack of a target"
    skipped *= bool(data.n_unlabelled)
    say(f"Read {counted(len(data.y), noun)} from {source_name(file)}{skipped}.")
    say_target(data, chosen=chosen)


def say_target(data: Labelled, *, chosen: bool) -> None:
    """Say what is to be predicted, with a hint if the task was `chosen` and is in doubt."""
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


def say_outcome(result: Assessment, n_rows: int, noun: str, output: Path) -> None:
    """Say how good the model is, how that is known, and where it is."""
    scored = counted(result.n_scored, noun)
    if result.scores is None:
        heading(f"No {noun}s were held out and scored.")
    elif result.scored_on == "held out":
        by = "a first fit on the others" if result.n_fitted == n_rows else "the model"
        heading(f"Held-out score, on {scored} that {by} never saw")
    else:
        chose = result.model.settings_["early_stopping"]
        caveat = "chose the epoch, so it may flatter" if chose else "reached the scaler"
        heading(f"Validation score, not held out: its {scored} {caveat}")
    if result.scores is not None:
        say_scores(result.scores, result.model)
    heading(f"Saved {output}, fitted on {counted(result.n_fitted, noun)}.")


def predictions(model: Any, X: Any, kept: pd.DataFrame, level: float | None) -> pd.DataFrame:
    """The `kept` columns, and the model's answer for each example."""
    target = model.target_
    names = target.names or range(target.n_outputs)

    def named(prefix: str, values: Any, labels: Any = names) -> dict[str, Any]:
        columns = np.reshape(values, (len(kept), -1)).T
        if len(columns) == 1:
            return {prefix: columns[0]}
        return {f"{prefix}_{label}": column for label, column in zip(labels, columns, strict=True)}

    if isinstance(target, Quantities):
        columns = named("prediction", model.predict(X))
        if level is not None:
            ends = model.predict_interval(X, level)
            columns |= named("lower", ends[..., 0]) | named("upper", ends[..., 1])
    elif level is not None:
        raise ValueError("--level gives intervals for numbers, and this model predicts classes.")
    else:
        probabilities = model.predict_proba(X)
        labels = target.classes if isinstance(target, Classes) else names
        columns = named("prediction", target.decide(probabilities))
        columns |= named("probability", probabilities, labels)
    return beside(kept, columns)


def beside(kept: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """The `kept` columns, and then the model's."""
    if clash := set(kept) & set(columns):
        raise ValueError(f"--keep {min(clash)} would clash with a column of the output.")
    return pd.concat([kept.reset_index(drop=True), pd.DataFrame(columns)], axis="columns")


def target_columns(
    model: SupervisedEstimator, named: Sequence[str], cells: pd.DataFrame
) -> list[str]:
    """The columns that hold the right answers."""
    if not (named or model.target_.names):
        raise ValueError("The model's target had no name; name its column with --target.")
    return find_columns(named or model.target_.names, cells)


def predicts_classes(model: SupervisedEstimator) -> bool:
    """As opposed to numbers."""
    return not isinstance(model.target_, Quantities)


def scores(model: SupervisedEstimator, X: Any, data: Labelled, noun: str) -> Scores:
    """The model's scores for inputs `X`, and notes on the examples that needed a decision."""
    y = data.y
    if isinstance(model.target_, Classes) and y.shape[1] == 1:
        y = match_labels(y.iloc[:, 0], model.target_.classes)
    table = model.evaluate(X, y)
    if data.n_unlabelled:
        note(f"Left out {counted(data.n_unlabelled, noun)} for lack of a target.")
    note_unknown_classes(model, y.to_numpy(), noun)
    return Scores(table, len(y), noun)


def note_unknown_classes(model: SupervisedEstimator, y: Any, noun: str) -> None:
    """Count the examples that the model could not have got right."""
    if isinstance(model.target_, Classes) and (count := int((model.target_.codes(y) < 0).sum())):
        note(f"Counted as wrong: {counted(count, noun)} of a class not seen in training.")
