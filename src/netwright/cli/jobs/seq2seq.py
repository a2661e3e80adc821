"""The commands for pairs of texts."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from netwright.cli.arguments import (
    FileArguments,
    PairFileArguments,
    Seq2SeqArguments,
    UseArguments,
)
from netwright.cli.jobs import writing
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores
from netwright.cli.tables import find_columns
from netwright.cli.terminal import say, source_name
from netwright.data.names import match_names
from netwright.data.notes import counted
from netwright.data.pair_files import read_pairs, read_sources
from netwright.estimators import Seq2Seq

OPTIONS = (*writing.OPTIONS, "source", "header", "sheet")


def fit(file: Path, output: Path, table: PairFileArguments, network: Seq2SeqArguments) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    with blaming(file):
        cells, layout = read_pairs(file, table.source, table.target, table.header, table.sheet)
        cells = cells.iloc[writing.complete_rows(cells[[layout.source, layout.target]], "pair")]
        first = "is a header" if layout.has_header else "is a pair too (or say --header)"
        say(f"Read {counted(len(cells), 'pair')} from {source_name(file)}; its first row {first}.")
        say(f"Writing column {layout.target} for column {layout.source}.")
        X = cells[layout.source].to_numpy(object)
        result, seconds = writing.fit(Seq2Seq(**asdict(network)), X, cells, layout.target, table)

    result.model.layout_ = layout
    result.model.save(output)
    writing.say_outcome(result, seconds, len(cells), "pair", output)
    return Fitted(result.model, X, cells[layout.target], result)


def predict(model: Seq2Seq, file: Path, use: UseArguments, form: FileArguments) -> pd.DataFrame:
    """Each source, the kept columns, and the text written for it."""
    cells, source = read_sources(file, model.layout_, use.source, use.header, form.sheet)
    kept = cells[find_columns([source, *use.keep], cells)]
    kept = kept.rename(columns={source: "source"}) if source.isdecimal() else kept
    return writing.predictions(model, cells[source].fillna(""), kept, use)


def evaluate(model: Seq2Seq, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The scores on the pairs that have both texts."""
    if len(use.target) > 1:
        raise ValueError("--target takes one column; give further references further rows.")
    cells, source = read_sources(
        file, model.layout_, use.source, use.header, form.sheet, has_targets=True
    )
    others = [name for name in cells if name != source]
    trained = match_names(model.target_.names, others).values()
    targets = find_columns(use.target, cells) or list(trained) or others
    if len(targets) != 1:
        raise ValueError("It needs a column of right answers; name that with --target.")
    cells = cells.iloc[writing.complete_rows(cells[[source, *targets]], "pair")]
    return writing.scores(model, cells[source], cells[targets[0]], use, "pair")
