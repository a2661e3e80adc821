"""A file's sequences, with whatever else it says of each."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from netwright.data.cells import Conventions
from netwright.data.layouts import Layout, LongLayout, TextLayout
from netwright.data.names import find_name
from netwright.data.reader import Reading, type_columns
from netwright.data.sequences import as_sequences
from netwright.data.ts_files import read_ts
from netwright.data.wide import WideLayout

LABEL = "label"  # what a .ts file's last field is called


@dataclass(frozen=True, eq=False)
class SequenceFile:
    """What was read."""

    X: Any  # as from `as_sequences`
    rows: pd.DataFrame  # cells as typed, with a row for each sequence
    layout: Layout | None = None
    reading: Reading | None = None
    is_classes: bool | None = None  # if the file says


def from_ts(path: str | os.PathLike[str]) -> SequenceFile:
    """The content of a `.ts` file."""
    sequences, labels, is_classes = read_ts(path)
    rows = pd.DataFrame({LABEL: labels} if labels else {}, range(len(sequences)), dtype=str)
    return SequenceFile(
        as_sequences(sequences), rows.mask(rows.isin(("", "?"))), is_classes=is_classes
    )


def learn_layout(
    cells: pd.DataFrame,
    aside: Sequence[str],
    reading: Reading,
    stated: Conventions,
    *,
    is_text: bool = False,
    text: str | None = None,
    id: str | None = None,
    time: str | None = None,
) -> Layout:
    """How the columns not set `aside` hold sequences. With an `id` that repeats, it is long."""
    text, id, time = (name and find_name(name, cells.columns) for name in (text, id, time))
    inputs = cells.drop(columns=list(set(aside) - {id}))
    if clash := {text, time} & set(aside):
        raise ValueError(f"Column {clash.pop()!r} is given two roles.")
    if is_text:
        return TextLayout(text) if text else TextLayout.learn(inputs)
    table, _ = type_columns(inputs, reading.with_text([id] if id else []), stated, quiet=True)
    if id and (time or table[id].duplicated().any()):
        return LongLayout.learn(table, id, time)
    if time:
        raise ValueError("--time has no effect without --id, which tells the sequences apart.")
    return WideLayout.learn(table.drop(columns=id or []), cells.columns)


def from_table(
    cells: pd.DataFrame,
    layout: Layout,
    others: Sequence[str],
    reading: Reading,
    stated: Conventions,
) -> SequenceFile:
    """The sequences in `cells`, with their values in the `others` columns."""
    inputs = cells[layout.columns(cells.columns)]
    if isinstance(layout, TextLayout):
        return SequenceFile(layout.read(inputs), cells, layout, reading)
    ids = [find_name(layout.id, cells.columns)] if isinstance(layout, LongLayout) else []
    table, reading = type_columns(inputs, reading.with_text(ids), stated)
    sequences = as_sequences(layout.read(table))
    if isinstance(layout, LongLayout):
        by_sequence = cells[list(dict.fromkeys([*ids, *others]))].groupby(layout.owners(table))
        cells, varies = by_sequence.first(), by_sequence.nunique() > 1
        for name in varies.columns[varies.any()]:
            raise ValueError(
                f"Column {name!r} must have one value for each sequence, but it changes within "
                f"{cells[ids[0]][varies[name]].iloc[0]!r}."
            )
    return SequenceFile(sequences, cells, layout, reading)
