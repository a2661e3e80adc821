"""The one reader of tables."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from netwright.data.cells import (
    NUMBER_SPELLINGS,
    Conventions,
    NumberSpelling,
    Spelling,
    choose_spelling,
    parse_column,
    possible_spellings,
)
from netwright.data.delimited import read_cells
from netwright.data.names import find_name, match_names


@dataclass(frozen=True)
class Reading:
    """How a table's cells are read. A model keeps it, to read new files as it read its own."""

    missing: tuple[str, ...] = ()
    spellings: Mapping[str, Spelling | None] = field(default_factory=dict)  # None keeps the text

    def with_text(self, names: Collection[str]) -> "Reading":
        """The same, but keeping these columns as typed."""
        return replace(self, spellings={**self.spellings, **dict.fromkeys(names)})


def read_table(
    path: str | os.PathLike[str],
    *,
    text: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read a file of separated values, gzipped or not, as columns of numbers, dates and text.

    Parameters
    ----------
    text
        Columns to keep as typed, even if they look like numbers or dates.
    missing
        Values that stand for a gap, such as -200, beside the usual marks.
    decimal
        "." or ",", for numbers such as 1,234 that the file leaves ambiguous.
    dayfirst
        Whether the day leads in dates such as 03/04/2021 that the file leaves ambiguous.
    """
    cells = read_cells(path)
    as_typed = [find_name(name, cells.columns) for name in text]
    reading = Reading(tuple(map(str, missing))).with_text(as_typed)
    return type_columns(cells, reading, Conventions(decimal, dayfirst))[0]


def type_columns(
    cells: pd.DataFrame, reading: Reading, stated: Conventions
) -> tuple[pd.DataFrame, Reading]:
    """Columns of text as numbers, dates or text, and `reading` completed with what they showed.

    An ambiguous column follows what is `stated`, then the file's other columns, then `reading`.
    """
    cells = cells.mask(cells.isin(reading.missing)) if reading.missing else cells
    matches = match_names(reading.spellings, cells.columns)
    earlier = {name: reading.spellings[wanted] for wanted, name in matches.items()}
    possible = {
        name: possible_spellings(column, codes_are_text=name not in earlier)
        for name, column in cells.items()
        if earlier.get(name, True)
    }
    shown = Conventions.shown_by([options[0] for options in possible.values() if len(options) == 1])
    remembered = Conventions.shown_by(list(reading.spellings.values()))

    columns, spellings = {}, {}
    for name, column in cells.items():
        spelling = earlier.get(name)
        options = [s for s in possible.get(name, ()) if not spelling or type(s) is type(spelling)]
        if options:
            known = stated.before(shown).before(Conventions.shown_by([spelling]).before(remembered))
            spelling = choose_spelling(name, column, options, known)
        spellings[name] = spelling
        columns[name] = _parse(name, column, spelling, reading.missing) if spelling else column
    return pd.DataFrame(columns), Reading(reading.missing, spellings)


def _parse(name: str, cells: pd.Series, spelling: Spelling, missing: Sequence[str]) -> pd.Series:
    values = parse_column(name, cells, spelling)
    if missing and isinstance(spelling, NumberSpelling):  # -200 also covers -200,0
        codes = NUMBER_SPELLINGS[0].parse(pd.Series(missing, dtype=str))
        return values.mask(values.isin(codes))
    return values
