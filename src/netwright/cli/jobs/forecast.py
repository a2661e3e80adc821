"""The commands for a forecaster."""

from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter

import pandas as pd

from netwright.cli.arguments import (
    FileArguments,
    ForecastArguments,
    UseArguments,
)
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_inputs, say_scores, say_training
from netwright.cli.tables import find_columns, reading_for, stated_conventions
from netwright.cli.terminal import heading, say, source_name
from netwright.data.columns import Number
from netwright.data.notes import counted, listed
from netwright.data.reader import Reading, type_columns
from netwright.data.roles import select
from netwright.data.table_files import read_cells
from netwright.data.times import OFFSET
from netwright.data.workbooks import SeveralSheetsError
from netwright.estimators import Forecaster

OPTIONS = ("level", "future", "future_sheet", "origins")


def fit(file: Path, output: Path, form: FileArguments, network: ForecastArguments) -> Fitted:
    """Read, fit and save, and say what was done."""
    parameters = asdict(network)
    with blaming(file):
        cells = read_cells(file, sheet=form.sheet)
        used = find_columns(filter(None, [network.target]), cells)
        for role in ("time", "series", "static", "past", "known_future"):
            parameters[role] = find_columns(parameters[role] or (), cells) or None
            used += parameters[role] or ()
        if len(parameters["time"] or ()) == 1:
            [parameters["time"]] = parameters["time"]
        # With every column named, no other can get in the way.
        inputs = cells[list(dict.fromkeys(used))] if network.target and network.time else cells
        reading = Reading(tuple(form.missing)).with_text(parameters["series"] or ())
        frame, reading = _typed(inputs, reading, form)
        started = perf_counter()
        model = Forecaster(**parameters).fit(frame)

    model.reading_ = reading
    model.save(output)
    _say_data(file, cells, model)
    say_training(model, perf_counter() - started)
    if model.validation_scores_ is None:
        heading("No steps were held out, so there is no score and there are no intervals.")
    else:
        heading("Backtest on the latest steps; they chose the epoch, so it may flatter")
        say_scores(model.validation_scores_, model)
    heading(f"Saved {output}.")
    return Fitted(model, frame)


def predict(model: Forecaster, file: Path, use: UseArguments, form: FileArguments) -> pd.DataFrame:
    """A row for each series and step to come, with the series in the order of the file."""
    roles, future = model.encoding_.roles, None
    if (use.future is None) == bool(roles.known_future):
        raise ValueError(
            f"The model needs the future of {listed(roles.known_future)}; give it with --future."
            if roles.known_future
            else "--future has no effect on a model fitted without --known-future; leave it out."
        )
    history = _read(model, file, roles.columns, form)
    if use.future is not None:
        with blaming(use.future):
            future = _read_future(model, use.future, replace(form, sheet=use.future_sheet))
    elif use.future_sheet is not None:
        raise ValueError("--future-sheet has no effect without --future; leave it out.")
    forecasts = model.predict(history, future, use.level)
    if not roles.series:
        return forecasts
    return history[list(roles.series)].drop_duplicates().merge(forecasts, how="left")


def evaluate(model: Forecaster, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """A rolling-origin backtest."""
    scores = model.evaluate(_read(model, file, model.encoding_.roles.columns, form), use.origins)
    return Scores(scores, scores.attrs["forecasts"], "forecast")


def _read(model: Forecaster, file: Path, names: list[str], form: FileArguments) -> pd.DataFrame:
    cells = select(read_cells(file, sheet=form.sheet), names)
    return _typed(
        cells, reading_for(model, cells, form, [Number(model.encoding_.roles.target)]), form
    )[0]


def _read_future(model: Forecaster, file: Path, form: FileArguments) -> pd.DataFrame:
    try:
        return _read(model, file, model.encoding_.roles.future_columns, form)
    except SeveralSheetsError as error:
        raise SeveralSheetsError(error.names, "--future-sheet") from None


def _typed(
    cells: pd.DataFrame, reading: Reading, form: FileArguments
) -> tuple[pd.DataFrame, Reading]:
    """Times with an offset from UTC stay text, since their local clock matters to a forecast."""
    zoned = [
        name
        for name in cells
        if cells[name].dropna()[:1].astype(str).str.fullmatch(f".*{OFFSET}").any()
    ]
    return type_columns(cells, reading.with_text(zoned), stated_conventions(form))


def _say_data(file: Path, cells: pd.DataFrame, model: Forecaster) -> None:
    roles, n_series = model.encoding_.roles, len(model.extent_.keys)
    say(f"Read {counted(len(cells), 'row')} of {n_series:,} series from {source_name(file)}.")
    say_inputs(model)
    if unused := [name for name in cells if name not in roles.columns]:
        say(f"Not used: {listed(unused)} (see --static, --past and --known-future).")
