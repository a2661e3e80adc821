"""Tables as the commands take and show them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from netwright.cli.arguments import FileArguments
from netwright.data.cells import Conventions
from netwright.data.columns import Column, Date, Number
from netwright.data.names import find_name, match_names
from netwright.data.reader import Reading
from netwright.estimators.base import NetworkEstimator


def find_columns(typed: Iterable[str], cells: pd.DataFrame) -> list[str]:
    """The columns that these options name. `a,b` names two, unless a column is called that."""
    names = []
    for text in typed:
        parts = [text] if match_names([text], cells.columns) else text.split(",")
        names += [find_name(part, cells.columns) for part in parts]
    return list(dict.fromkeys(names))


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
