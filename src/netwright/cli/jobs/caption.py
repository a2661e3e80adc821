"""The commands for images with captions."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from netwright.cli.arguments import (
    CaptionArguments,
    FileArguments,
    ImageFileArguments,
    UseArguments,
)
from netwright.cli.jobs import images, writing
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores
from netwright.cli.terminal import say, source_name
from netwright.data.image_files import ImageSet
from netwright.data.images import Images
from netwright.data.notes import counted
from netwright.estimators import Captioner

OPTIONS = (*writing.OPTIONS, "image", "images", "sheet")


def fit(file: Path, output: Path, table: ImageFileArguments, network: CaptionArguments) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    with blaming(file):
        found = images.read(file, "train", table, table.sheet)
        X, rows, target = _captioned(found, table.target, ("caption",))
        say(f"Read {counted(len(rows), 'caption')} from {source_name(file)}, in column {target}.")
        model = Captioner(**asdict(network))
        result, seconds = writing.fit(model, X, rows, target, table)

    result.model.save(output)
    writing.say_outcome(result, seconds, len(rows), "caption", output)
    return Fitted(result.model, X, rows[target], result)


def predict(model: Captioner, file: Path, use: UseArguments, form: FileArguments) -> pd.DataFrame:
    """Each image's file, the kept columns, and its caption."""
    found = images.read(file, None, use, form.sheet)
    return writing.predictions(model, found.X, images.kept_columns(found, use), use)


def evaluate(model: Captioner, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The scores on the images that have captions."""
    X, rows, target = _captioned(
        images.read(file, "test", use, form.sheet), use.target, model.target_.names
    )
    return writing.scores(model, X, rows[target], use, "caption")


def _captioned(
    found: ImageSet, named: Sequence[str], usual: tuple[str, ...]
) -> tuple[Images, pd.DataFrame, str]:
    """The images that have a caption, their rows, and the column of captions."""
    if found.column and not found.has_table:
        raise ValueError("There is no one table in it that lists the images; name that table.")
    target, *more = images.answer_columns(found, named, usual)
    if more:
        raise ValueError("--target takes one column; give further captions further rows.")
    places = writing.complete_rows(found.rows[[target]], "caption")
    return found.X[places], found.rows.iloc[places], target
