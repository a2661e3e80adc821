"""The commands for classes of images, and how both jobs on images read their files."""

from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

from netwright.cli.arguments import (
    FileArguments,
    ImageArguments,
    ImageFileArguments,
    ImagePlaceArguments,
    UseArguments,
)
from netwright.cli.jobs import supervised
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_inputs, say_training
from netwright.cli.tables import find_columns
from netwright.cli.terminal import note
from netwright.data.cells import Conventions
from netwright.data.image_files import ImageSet, Part, read_images
from netwright.data.labelled import Labelled, split_targets
from netwright.data.names import match_names
from netwright.data.notes import counted, listed
from netwright.data.reader import Reading
from netwright.estimators import ImageClassifier
from netwright.estimators.assessment import fit_and_assess

OPTIONS = ("keep", "target", "image", "images", "sheet")


def fit(file: Path, output: Path, table: ImageFileArguments, network: ImageArguments) -> Fitted:
    """Read, fit, score and save, and say what was done."""
    with blaming(file):
        found = read(file, "train", table, table.sheet)
        group = find_columns([table.group] if table.group else [], found.rows)
        data = _labelled(found, answer_columns(found, table.target, (), group))
        supervised.say_task(file, data, "image", chosen=False)
        X, started = found.X[data.y.index.to_numpy()], perf_counter()
        result = fit_and_assess(
            ImageClassifier(**asdict(network)),
            X,
            data.y,
            holdout=table.holdout,
            refit=table.refit,
            groups=found.rows.loc[data.y.index, group[0]] if group else None,
            is_slow=True,
        )

    result.model.save(output)
    say_inputs(result.model)
    say_training(result.model, perf_counter() - started)
    supervised.say_outcome(result, len(data.y), "image", output)
    return Fitted(result.model, X, data.y, result)


def predict(
    model: ImageClassifier, file: Path, use: UseArguments, form: FileArguments
) -> pd.DataFrame:
    """Each image's file, the kept columns, and the predictions."""
    found = read(file, None, use, form.sheet)
    return supervised.predictions(model, found.X, kept_columns(found, use), level=None)


def evaluate(model: ImageClassifier, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The scores on the images that have a class."""
    found = read(file, "test", use, form.sheet)
    data = _labelled(found, answer_columns(found, use.target, model.target_.names))
    return supervised.scores(model, found.X[data.y.index.to_numpy()], data, "image")


def read(
    file: Path, part: Part | None, given: ImagePlaceArguments | UseArguments, sheet: str | None
) -> ImageSet:
    """The images, with a note on any that are passed over."""
    found = read_images(file, part, column=given.image, folder=given.images, sheet=sheet)
    if not found.has_table and (given.image or given.images or sheet):
        raise ValueError("--image, --images and --sheet have no effect without a table of paths.")
    if found.table:
        note(f"Using the images that {found.table} lists.")
    if found.part:
        note(f"Using only the part named {found.part}.")
    if found.n_stray:
        note(f"Left out {counted(found.n_stray, 'file')}: no image, or in no class's folder.")
    return found


def answer_columns(
    found: ImageSet, named: Any, as_trained: tuple[str, ...], aside: Any = ()
) -> list[str]:
    """The columns `named`, or else those that the model was trained on, or else the only other."""
    if named:
        return find_columns(named, found.rows)
    others = [name for name in found.rows if name not in (found.column, *aside)]
    if as_trained and len(known := match_names(as_trained, others)) == len(as_trained):
        return list(known.values())
    if not others:
        raise ValueError(
            "The images have no answers beside them. Put each class in a folder of its own, or "
            "list the images in a table."
        )
    if len(others) > 1:
        raise ValueError(f"Say with --target which column to predict: {listed(others)}.")
    return others


def kept_columns(found: ImageSet, use: UseArguments) -> pd.DataFrame:
    """The files' names, if they have any, and what `--keep` asks for."""
    return found.rows[find_columns([*filter(None, [found.column]), *use.keep], found.rows)]


def _labelled(found: ImageSet, targets: list[str]) -> Labelled:
    """A folder's name is its class as it stands; a table's cells are read as in any table."""
    reading = Reading() if found.has_table or not found.column else Reading().with_text(targets)
    return split_targets(found.rows[targets], targets, reading, Conventions(), is_classes=True)
