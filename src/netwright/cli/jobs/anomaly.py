"""The commands for finding a table's strange rows."""

from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from netwright.cli.arguments import AnomalyArguments, DropArguments, FileArguments, UseArguments
from netwright.cli.jobs import supervised, table, unlabelled
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.tables import find_columns
from netwright.cli.terminal import heading, note, say_table
from netwright.data.cells import Conventions
from netwright.data.reader import Reading, type_columns
from netwright.data.table_files import read_cells
from netwright.estimators import AnomalyDetector
from netwright.estimators.descriptions import N_BLAMED, strangest_rows

OPTIONS = ("keep", "target")
N_SHOWN = 5


def fit(
    file: Path, output: Path, given: DropArguments, form: FileArguments, network: AnomalyArguments
) -> Fitted:
    """Read, fit and save, and show the strangest rows."""
    with blaming(file):
        cells = read_cells(file, sheet=form.sheet)
        ignored = find_columns(given.drop, cells)
        X, reading, parameters = unlabelled.read(file, cells, ignored, form, network)
        started = perf_counter()
        model = AnomalyDetector(**parameters).fit(X)

    model.reading_ = reading
    model.save(output)
    table.say_columns(model.columns_, ignored)
    say_training(model, perf_counter() - started)
    scores = model.score_samples(X)
    heading(f"Flagged {(scores < model.offset_).sum():,} rows, by --contamination. The strangest:")
    worst = strangest_rows(model, X, scores, N_SHOWN)
    lines = [[f"{row:,}", f"{score:,.1f}", blamed] for row, score, blamed in worst.itertuples()]
    say_table([["row", *worst.columns], *lines], ">><")
    heading(f"Saved {output}.")
    return Fitted(model, X)


def predict(
    model: AnomalyDetector, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame:
    """The kept columns, each row's score and flag, and the columns most to blame."""
    cells = read_cells(file, sheet=form.sheet)
    X = table.typed_inputs(model, cells, form)
    scores, shares = model.score_samples(X), model.column_shares(X)
    columns = {"score": scores, "anomaly": (scores < model.offset_).astype(int)}
    order = np.argsort(-shares.to_numpy(), axis=1, kind="stable")[:, :N_BLAMED]
    for rank, places in enumerate(order.T, 1):
        columns[f"column_{rank}"] = shares.columns[places]
        columns[f"share_{rank}"] = shares.to_numpy()[np.arange(len(X)), places].round(3)
    return supervised.beside(cells[find_columns(use.keep, cells)], columns)


def evaluate(model: AnomalyDetector, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """How well the known anomalies are found."""
    cells = read_cells(file, sheet=form.sheet)
    if len(targets := find_columns(use.target, cells)) != 1:
        raise ValueError("Say with --target which column marks the anomalies.")
    if model.encoding_.schema.named and targets[0] in table.used_cells(model, cells):
        raise ValueError(f"The model was trained on {targets[0]!r}; fit it again with --drop.")
    y = type_columns(cells[targets], Reading(), Conventions())[0].iloc[:, 0].dropna()
    if len(y) < len(cells):
        note(f"Left out {len(cells) - len(y):,} rows for lack of a label.")
    X = table.typed_inputs(model, cells.drop(columns=targets), form).loc[y.index]
    return Scores(model.evaluate(X, y), len(y), "row")
