"""The one reader of tables."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from netwright.data.cells import (
    Conventions,
    NumberSpelling,
    Spelling,
    choose_spelling,
    composed,
    parse_column,
    possible_spellings,
    spellings_like,
)
from netwright.data.gaps import Gaps, report_likely_codes, without_codes
from netwright.data.kinds import names_a_time
from netwright.data.names import find_name, match_names
from netwright.data.notes import report
from netwright.data.table_files import read_cells

_STORED = NumberSpelling(None)  # floats in a file say nothing of how its author writes numbers
_DAY_NUMBERS = 25_569, 54_789  # a spreadsheet's for 1970 and 2050


@dataclass(frozen=True)
class Reading:
    """How a table's cells are read. A model keeps it, to read new files as it read its own."""

    missing: tuple[str, ...] = ()
    spellings: Mapping[str, Spelling | None] = field(default_factory=dict)  # None keeps the text

    def with_text(self, names: Collection[str]) -> Reading:
        """The same, but keeping these columns as typed."""
        return replace(self, spellings={**self.spellings, **dict.fromkeys(names)})

    def known(self, names: Collection[str]) -> dict[str, Spelling | None]:
        """The spellings that it has for these columns, in whichever letter case."""
        matches = match_names(self.spellings, names)
        return {name: self.spellings[own] for own, name in matches.items()}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    text: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read a table as columns of numbers, dates and text.

    A `ReadingWarning` counts any rows that are left out and any values that become gaps.

    Parameters
    ----------
    path
        Separated values, a workbook, Parquet or JSON Lines, gzipped or not; "-" for standard input.
    sheet
        A workbook's sheet, by name or by number from 1, if several are in use.
    text
        Columns to keep as typed, even if they look like numbers or dates.
    missing
        Values that stand for a gap, such as -200, beside the usual marks.
    decimal
        "." or ",", for numbers such as 1,234 that the file leaves ambiguous.
    dayfirst
        Whether the day leads in dates such as 03/04/2021 that the file leaves ambiguous.
    """
    stated = Conventions(decimal, dayfirst)
    try:
        cells = read_cells(path, sheet=sheet)
        as_typed = [find_name(name, cells.columns) for name in text]
        return type_columns(cells, Reading(tuple(map(str, missing))).with_text(as_typed), stated)[0]
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error


def type_columns(
    cells: pd.DataFrame,
    reading: Reading,
    stated: Conventions,
    *,
    quiet: bool = False,
    is_sample: bool = False,
) -> tuple[pd.DataFrame, Reading]:
    """Cells as numbers, dates or text, and `reading` completed with what they showed.

    Unless `quiet`, new gaps are counted, and what looks amiss in new columns is pointed out.
    A sample's gaps are not: they are counted with the whole file's.
    """
    columns = _ready_to_parse(cells, reading)
    completed = Reading(reading.missing, _find_spellings(columns, reading, stated))
    table = _parsed(columns, completed, cells.index)
    if not (quiet or is_sample):
        (gaps := Gaps()).add(cells, table)
        gaps.report()
    if not quiet:
        new = table.drop(columns=list(reading.known(cells.columns)))
        report_likely_codes(new, is_sample=is_sample)
        _report_day_numbers(new)
    return table, completed


def as_spelled(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """More rows of the file for which `type_columns` gave this `reading`, in the same columns."""
    return _parsed(_ready_to_parse(cells[list(reading.spellings)], reading), reading, cells.index)


def _ready_to_parse(cells: pd.DataFrame, reading: Reading) -> dict[str, pd.Series]:
    earlier, missing, columns = reading.known(cells.columns), reading.missing, {}
    for name, column in cells.items():
        if not isinstance(earlier.get(name, _STORED), NumberSpelling):
            column = column.astype(str)
        columns[name] = column.mask(column.isin(missing)) if missing else column
    return columns


def _parsed(columns: Mapping[str, pd.Series], reading: Reading, index: pd.Index) -> pd.DataFrame:
    typed = {n: _parse(n, columns[n], reading.spellings[n], reading.missing) for n in columns}
    return pd.DataFrame(typed, index, copy=False)


def _find_spellings(
    columns: Mapping[str, pd.Series], reading: Reading, stated: Conventions
) -> dict[str, Spelling | None]:
    """Each column's spelling. An ambiguous one follows what is `stated`; then any columns that
    show this file to be written in a new way; then its own past, and that of the others.
    """
    earlier = reading.known(columns)
    possible = {name: _possible(name, column, earlier) for name, column in columns.items()}
    certain = {name: options[0] for name, options in possible.items() if len(options) == 1}
    news = Conventions.shown_by([s for name, s in certain.items() if s != earlier.get(name)])
    remembered = Conventions.shown_by(list(reading.spellings.values()))

    spellings = {name: earlier.get(name) for name in columns}
    for name, options in possible.items():
        if options:
            own = Conventions.shown_by([spellings[name]])
            known = stated.before(news).before(own).before(remembered)
            spellings[name] = choose_spelling(name, columns[name], options, known)
    return spellings


def _possible(
    name: str, cells: pd.Series, earlier: Mapping[str, Spelling | None]
) -> list[Spelling]:
    if cells.dtype.kind == "f":
        return [_STORED]
    if name not in earlier:
        return possible_spellings(cells)
    return spellings_like(learned, cells) if (learned := earlier[name]) else []


def _parse(
    name: str, cells: pd.Series, spelling: Spelling | None, missing: Sequence[str]
) -> pd.Series:
    if spelling is None:
        return composed(cells)
    values = cells if cells.dtype.kind == "f" else parse_column(name, cells, spelling)
    return without_codes(values, missing) if missing and values.dtype.kind == "f" else values


def _report_day_numbers(table: pd.DataFrame) -> None:
    """A spreadsheet saves a date that has lost its format as a count of days."""
    first, last = _DAY_NUMBERS
    for name in filter(names_a_time, table):
        if table[name].dtype.kind == "f" and first <= table[name].min() <= table[name].max() < last:
            report(
                f"Column {name!r} is read as numbers, such as {table[name].min():g}. If they are a "
                "spreadsheet's dates, format them as dates there."
            )
