"""The commands for codes and reconstructions, of a table's rows or of images."""

from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

from netwright.cli.arguments import (
    AutoencoderArguments,
    CodeFileArguments,
    FileArguments,
    UseArguments,
)
from netwright.cli.jobs import images, supervised, table, unlabelled
from netwright.cli.paths import blaming
from netwright.cli.pictures import Pictures
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.tables import find_columns
from netwright.cli.terminal import say, source_name
from netwright.data.cells import MISSING_MARKS
from netwright.data.image_files import is_collection
from netwright.data.notes import counted
from netwright.data.table_files import read_cells
from netwright.data.vectors import ImageVectors
from netwright.estimators import Autoencoder
from netwright.estimators.assessment import fit_and_assess
from netwright.estimators.coding import Coder
from netwright.options.checks import forbid

OPTIONS = ("keep", "image", "images", "reconstruct", "fill_gaps")


def fit(
    file: Path,
    output: Path,
    given: CodeFileArguments,
    form: FileArguments,
    network: AutoencoderArguments,
) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    has_images = bool(given.image or given.images) or is_collection(file)
    with blaming(file):
        if has_images:
            found = images.read(file, "train", given, form.sheet)
            say(f"Read {counted(len(found.X), 'image')} from {source_name(file)}.")
        cells = found.rows if has_images else read_cells(file, sheet=form.sheet)
        group = find_columns([given.group] if given.group else [], cells)
        ignored = list(dict.fromkeys([*find_columns(given.drop, cells), *group]))
        if has_images:
            X, reading, parameters = found.X, None, asdict(network)
        else:
            X, reading, parameters = unlabelled.read(file, cells, ignored, form, network)
        started = perf_counter()
        result = fit_and_assess(
            Autoencoder(**parameters),
            X,
            None,
            holdout=given.holdout,
            refit=given.refit,
            groups=cells[group[0]] if group else None,
            is_slow=has_images,
        )

    result.model.reading_ = reading
    result.model.save(output)
    if not has_images:
        table.say_columns(result.model.columns_, ignored)
    say_training(result.model, perf_counter() - started)
    noun = "image" if has_images else "row"
    supervised.say_outcome(result, len(X), noun, output)
    return Fitted(result.model, X, None, result)


def predict(
    model: Coder, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame | Pictures:
    """The kept columns and the codes; or the file's own columns or images, rebuilt."""
    if (use.reconstruct and use.fill_gaps) or (use.keep and (use.reconstruct or use.fill_gaps)):
        raise ValueError(
            "Give one of --reconstruct, --fill-gaps and --keep; the first two keep all."
        )
    X, cells, kept = _read(model, file, use, form, None)
    if not (use.reconstruct or use.fill_gaps):
        codes = zip(model.get_feature_names_out(), model.transform(X).T, strict=True)
        return supervised.beside(kept, dict(codes))
    rebuilt = model.reconstruct(X)
    if isinstance(model.encoding_, ImageVectors):
        return Pictures(rebuilt, model.encoding_.span, kept)
    if use.fill_gaps:
        numbers = X[[name for name, column in rebuilt.items() if column.dtype.kind in "bfM"]]
        is_marked = numbers.astype(str).apply(lambda cells: cells.str.lower().isin(MISSING_MARKS))
        is_gap = X.isna() | is_marked.reindex(columns=X.columns, fill_value=False)
        rebuilt = X.astype(object).mask(is_gap, rebuilt).infer_objects()
        whole = [name for name, column in rebuilt.select_dtypes(float).items() if _is_whole(column)]
        rebuilt = rebuilt.astype(dict.fromkeys(whole, int))
    return cells.assign(**dict(rebuilt.items()))


def evaluate(model: Coder, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The reconstruction's error."""
    X, _, _ = _read(model, file, use, form, "test")
    noun = "image" if isinstance(model.encoding_, ImageVectors) else "row"
    return Scores(model.evaluate(X), len(X), noun)


def _is_whole(numbers: pd.Series) -> bool:
    return bool(((numbers % 1 == 0) & (numbers.abs() < 2**53)).all())


def _read(
    model: Coder, file: Path, use: UseArguments, form: FileArguments, part: Any
) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """The model's inputs, the file's cells, and those to put beside the codes."""
    if isinstance(model.encoding_, ImageVectors):
        forbid(use, "fill_gaps", because="on images")
        found = images.read(file, part, use, form.sheet)
        return found.X, found.rows, images.kept_columns(found, use)
    forbid(use, "image", "images", because="on a model of a table")
    cells = read_cells(file, sheet=form.sheet)
    return table.typed_inputs(model, cells, form), cells, cells[find_columns(use.keep, cells)]
