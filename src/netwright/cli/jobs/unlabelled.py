"""What the commands share for tables that have no target."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from netwright.cli.arguments import FileArguments
from netwright.cli.jobs.table import with_columns_found
from netwright.cli.tables import stated_conventions
from netwright.cli.terminal import say, source_name
from netwright.data.notes import counted
from netwright.data.reader import Reading, type_columns


class Unlabelled(NamedTuple):
    """A training table, and the estimator's parameters with their columns found in it."""

    X: pd.DataFrame
    reading: Reading
    parameters: dict[str, Any]


def read(
    file: Path, cells: pd.DataFrame, ignored: Sequence[str], form: FileArguments, network: Any
) -> Unlabelled:
    """The columns that are not `ignored`, as numbers, dates and text."""
    inputs = cells.drop(columns=list(ignored))
    parameters = with_columns_found(network, inputs)
    reading = Reading(tuple(form.missing)).with_text(parameters["categorical"] or ())
    say(f"Read {counted(len(cells), 'row')} from {source_name(file)}.")
    return Unlabelled(*type_columns(inputs, reading, stated_conventions(form)), parameters)
