"""The commands for sequences and texts with one target each."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from netwright.cli.arguments import (
    FileArguments,
    SequenceArguments,
    SequenceFileArguments,
    TextFileArguments,
    UseArguments,
)
from netwright.cli.jobs import supervised
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.tables import find_columns, reading_for, stated_conventions
from netwright.cli.terminal import say
from netwright.data.labelled import Labelled, split_targets
from netwright.data.layouts import LongLayout, TextLayout
from netwright.data.names import match_names
from netwright.data.notes import listed
from netwright.data.reader import Reading
from netwright.data.sequence_files import LABEL, SequenceFile, from_table, from_ts, learn_layout
from netwright.data.table_files import read_cells
from netwright.data.ts_files import is_ts_file
from netwright.data.wide import WideLayout
from netwright.data.words import WordEncoding
from netwright.estimators import SequenceClassifier, SequenceRegressor
from netwright.estimators.assessment import fit_and_assess
from netwright.estimators.sequences import SequenceEstimator
from netwright.options.checks import forbid

OPTIONS = ("keep", "level", "target", "id", "time", "text")


def fit(
    file: Path,
    output: Path,
    table: SequenceFileArguments | TextFileArguments,
    form: FileArguments,
    network: SequenceArguments,
) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    noun = "text" if isinstance(table, TextFileArguments) else "sequence"
    with blaming(file):
        found, targets, group, unused = _read_training(file, table, form)
        is_classes = found.is_classes if table.task is None else table.task == "classes"
        data = _labelled(found, targets, form, is_classes)
        supervised.say_task(file, data, noun, chosen=is_classes is None)
        say(_describe(found))
        if unused:
            say(f"Not used: {listed(unused)}.")
        X, started = found.X[data.y.index.to_numpy()], perf_counter()
        result = fit_and_assess(
            supervised.estimator_for(
                data, (SequenceClassifier, SequenceRegressor), asdict(network)
            ),
            X,
            data.y,
            holdout=table.holdout,
            refit=table.refit,
            groups=found.rows.loc[data.y.index, group[0]] if group else None,
        )

    result.model.reading_, result.model.layout_ = data.reading, found.layout
    result.model.save(output)
    say_training(result.model, perf_counter() - started)
    supervised.say_outcome(result, len(data.y), noun, output)
    return Fitted(result.model, X, data.y, result)


def predict(
    model: SequenceEstimator, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame:
    """The kept columns, a long table's ids among them, and the predictions."""
    found = _read_later(model, file, use, form, use.keep)
    ids = [found.layout.id] if isinstance(found.layout, LongLayout) else []
    kept = found.rows[find_columns([*ids, *use.keep], found.rows)]
    return supervised.predictions(model, found.X, kept, use.level)


def evaluate(
    model: SequenceEstimator, file: Path, use: UseArguments, form: FileArguments
) -> Scores:
    """The scores on the sequences that have a target."""
    named = [LABEL] if is_ts_file(file) else use.target or model.target_.names
    found = _read_later(model, file, use, form, named)
    targets = supervised.target_columns(model, named, found.rows)
    data = _labelled(found, targets, form, supervised.predicts_classes(model))
    noun = "text" if isinstance(found.layout, TextLayout) else "sequence"
    return supervised.scores(model, found.X[data.y.index.to_numpy()], data, noun)


def _read_training(
    file: Path, table: SequenceFileArguments | TextFileArguments, form: FileArguments
) -> tuple[SequenceFile, list[str], list[str], list[str]]:
    """The sequences, and the columns that are the targets, the group, and of no use."""
    if isinstance(table, SequenceFileArguments) and is_ts_file(file):
        _refuse_columns(table, form)
        found = from_ts(file)
        return found, find_columns([LABEL], found.rows), [], []
    if not table.target:
        raise ValueError("Say with --target which column to predict.")
    cells = read_cells(file, sheet=form.sheet)
    targets = find_columns(table.target, cells)
    group = find_columns([table.group] if table.group else [], cells)
    reading, stated = Reading(tuple(form.missing)), stated_conventions(form)
    aside = [*targets, *group]
    if isinstance(table, TextFileArguments):
        names: dict[str, Any] = {"text": table.text, "is_text": True}
    else:
        aside += find_columns(table.drop, cells)
        names = {"id": table.id, "time": table.time}
    layout = learn_layout(cells, aside, reading, stated, **names)
    found = from_table(cells, layout, [*targets, *group], reading, stated)
    used = {*targets, *group, *layout.columns(cells.columns)}
    return found, targets, group, [name for name in cells if name not in used]


def _read_later(
    model: SequenceEstimator,
    file: Path,
    use: UseArguments,
    form: FileArguments,
    wanted: Sequence[str],
) -> SequenceFile:
    """The file as the model's training file was laid out, unless the options say otherwise."""
    is_text = isinstance(model.encoding_, WordEncoding)
    forbid(use, *(("id", "time") if is_text else ("text",)), because="on this model")
    if is_ts_file(file):
        _refuse_columns(use, form)
        return from_ts(file)
    cells = read_cells(file, sheet=form.sheet)
    others, layout = find_columns(wanted, cells), model.layout_
    reading, stated = reading_for(model, cells[[]], form), stated_conventions(form)
    if layout is None or use.id or use.time or use.text:
        aside = [*others, *match_names(model.target_.names, cells.columns).values()]
        names = {n: getattr(use, n) or getattr(layout, n, None) for n in ("id", "time", "text")}
        own = learn_layout(cells, aside, reading, stated, is_text=is_text, **names)
        if isinstance(own, LongLayout) and isinstance(layout, LongLayout):
            own = replace(
                layout, id=own.id, time=own.time, clock=layout.clock if own.time else None
            )
        layout = own
    return from_table(cells, layout, others, reading, stated)


def _refuse_columns(given: SequenceFileArguments | UseArguments, form: FileArguments) -> None:
    for name in ("target", "id", "time", "drop", "group", "sheet"):
        if getattr(given, name, None) or getattr(form, name, None):
            raise ValueError(f"--{name} has no effect on a .ts file; leave it out.")


def _labelled(
    found: SequenceFile, targets: list[str], form: FileArguments, is_classes: bool | None
) -> Labelled:
    """The targets, in the spelling of the file's other columns if they leave it open."""
    cells, stated = found.rows[targets], stated_conventions(form)
    reading = found.reading or Reading(tuple(form.missing))
    data = split_targets(cells, targets, reading, stated, is_classes=is_classes)
    return replace(data, reading=reading)


def _describe(found: SequenceFile) -> str:
    layout = found.layout
    if isinstance(layout, TextLayout):
        return f"The text is in {layout.column}."
    low, high = np.sort(found.X.lengths)[[0, -1]]
    steps = f"{low:,} steps" if low == high else f"{low:,} to {high:,} steps"
    if isinstance(layout, LongLayout):
        order = f"in order of {layout.time}" if layout.time else "in the order of the rows"
        order += f", {layout.clock.describe()} apart" if layout.clock else ""
        return f"Each has {steps}, {order}, with the channels {listed(layout.channels)}."
    channels = f"{found.X.steps.shape[1]:,} channel{'s' * (found.X.steps.shape[1] != 1)}"
    if isinstance(layout, WideLayout):
        channels += f": {listed(f'{names[0]} to {names[-1]}' for names in layout.channels)}"
    return f"Each has {steps} in {channels}."
