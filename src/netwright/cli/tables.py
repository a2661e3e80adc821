"""Tables as the commands take and show them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from netwright.cli.arguments import FileArguments
from netwright.data.blocks import Blocks
from netwright.data.cells import Conventions
from netwright.data.columns import Column, Date, Number
from netwright.data.names import find_name, match_names
from netwright.data.reader import Reading
from netwright.data.surveys import Survey
from netwright.data.table_files import read_cells
from netwright.estimators.base import NetworkEstimator
from netwright.options.checks import forbid


def find_columns(typed: Iterable[str], cells: pd.DataFrame) -> list[str]:
    """The columns that these options name. `a,b` names two, unless a column is called that."""
    names = []
    for text in typed:
        parts = [text] if match_names([text], cells.columns) else text.split(",")
        names += [find_name(part, cells.columns) for part in parts]
    return list(dict.fromkeys(names))


def cells_or_sample(
    file: Path,
    form: FileArguments,
    stream: bool | None,
    missing: Sequence[str] = (),
    find_targets: Callable[[pd.DataFrame], list[str]] = lambda cells: [],
) -> tuple[pd.DataFrame, Survey | None]:
    """The file's cells; or, if it is to stream or is large, a sample of them and its survey."""
    if stream is None:
        stream = form.sheet is None and Blocks.are_needed(file)
    if not stream:
        return read_cells(file, sheet=form.sheet), None
    forbid(form, "sheet", because="on a file that streams")
    blocks = Blocks(file)
    survey = Survey.take(blocks, (*missing, *form.missing), find_targets(blocks.head))
    return survey.sample, survey


def stated_conventions(form: FileArguments) -> Conventions:
    """What the options say of how the file is written."""
    return Conventions(form.decimal, form.dayfirst)


def reading_for(
    model: NetworkEstimator,
    inputs: pd.DataFrame,
    form: FileArguments,
    columns: Sequence[Column] = (),
) -> Reading:
    """As in training. A model fitted in Python has no file to go by, but has its `columns`.

    Their numbers and dates are read as in any file, and all else is handed over as text.
    """
    if (reading := model.reading_) is None:
        values = {c.name: c.spelling for c in columns if isinstance(c, Number | Date)}
        found = match_names(values, inputs.columns)
        spellings = {name: values[own] for own, name in found.items() if values[own]}
        reading = Reading((), spellings).with_text(inputs.columns.difference(list(found.values())))
    return replace(reading, missing=(*reading.missing, *form.missing))
