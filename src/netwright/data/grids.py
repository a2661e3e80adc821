"""A grid of cells as a table: finding its header, and naming its columns."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from netwright.data.asides import (
    WHOLE_FILE,
    Part,
    without_asides,
    without_empty_rows,
    without_total,
)
from netwright.data.cells import settle_points
from netwright.data.notes import counted, report

SAMPLE_ROWS = 100
MOST_CELLS = 10**9  # that a small file may stand for
NO_ROWS = "There are no rows under the header."


class Grid(NamedTuple):
    """A file's cells, with any titles, notes and empty rows."""

    top: list[list[str]]  # the rows down to the header, if there is one
    body: pd.DataFrame  # `stripped` columns, numbered from 0
    with_points: Collection[int] = ()  # the columns in which the file stores fractions as numbers

    @staticmethod
    def cut(rows: pd.DataFrame, with_points: Collection[int] = ()) -> Grid:
        """These rows, parted below their header."""
        first = _first_records(rows)
        n_top = find_header(first) + 1
        body = rows[n_top:].set_axis(range(rows.shape[1]), axis="columns")
        return Grid(first[:n_top], body.reset_index(drop=True), with_points)


def as_cells(grid: Grid, part: Part = WHOLE_FILE) -> pd.DataFrame:
    """The rows of data, under their names. What else the grid holds is left out, and counted."""
    *titles, header = grid.top
    if all_numbers(header) and not _count_up_or_down(header):
        raise ValueError("The first row holds numbers; add a header that names the columns.")
    if titles := [row for row in titles if any(row)]:
        first = next(filter(None, titles[0]))
        report(f"Left out {counted(len(titles), 'line')} above the header, from {first[:60]!r}.")

    body = without_asides(grid.body, header, part)
    body = body[[place for place in body if any(header[place : place + 1]) or body[place].count()]]
    for place in body:
        if place >= len(header):
            row = body[place].first_valid_index() + 1
            raise ValueError(f"Row {row} has more cells than the header's {len(header)}.")
    body = without_total(without_empty_rows(body, part), part)
    for place in set(grid.with_points) & set(body):
        body[place] = settle_points(body[place])
    return named(body, [header[place] or f"Unnamed: {place}" for place in body], part)


def named(body: pd.DataFrame, names: Collection[str], part: Part = WHOLE_FILE) -> pd.DataFrame:
    """The columns under these names, which must differ."""
    index = pd.Index([normalize("NFC", name.strip()) for name in names])
    if index.has_duplicates:
        raise ValueError(f"Two columns are named {index[index.duplicated()][0]!r}; rename one.")
    if body.empty and part.is_whole:
        raise ValueError(NO_ROWS)
    return body.set_axis(index, axis="columns")


def numbered(grid: Grid) -> pd.DataFrame:
    """A body's columns that have a value, named by their numbers from 1."""
    return grid.body.rename(columns=lambda place: str(place + 1)).dropna(axis=1, how="all")


def header_row(cells: pd.DataFrame) -> pd.Series:
    """Of cells that were read without a header, the row that would be one."""
    return cells.iloc[find_header(_first_records(cells))]


def with_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells that were read without a header, under their `header_row`."""
    return as_cells(Grid.cut(cells))


def find_header(records: list[list[str]]) -> int:
    """The first record that reaches as far as most do, since titles stop short."""
    extents = {
        index: max(place for place, cell in enumerate(record) if cell)
        for index, record in enumerate(records)
        if any(record)
    }
    if not extents:
        raise ValueError(f"There is nothing in the first {counted(len(records), 'row')}.")
    counts = Counter(extents.values())
    usual = max(counts, key=lambda extent: (counts[extent], extent))
    first = next(index for index, extent in extents.items() if extent >= usual)
    if _names_groups(records[first : first + 3], usual + 1):
        return first + 1
    # If that is a row of numbers, the header before it merely lacks a name at its end.
    before = [index for index in extents if index < first]
    if before and 2 * extents[before[-1]] >= usual:
        return before[-1] if _has_number(records[first]) else first
    return first


def all_numbers(record: list[str]) -> bool:
    """Whether every cell is a plain number, or empty."""
    return all(re.fullmatch(r"([-+]?\.?\d[-+.\de]*)?", cell) for cell in record)


def check_size(n_cells: int) -> None:
    """Raise before a table is laid out that is far too large to be meant."""
    if n_cells > MOST_CELLS:
        raise ValueError(f"The table has more than the limit of {MOST_CELLS:,} cells.")


def _names_groups(records: list[list[str]], width: int) -> bool:
    """Whether a row with holes stands over a full row of names, and that over values."""
    if len(records) < 3:
        return False
    groups, names, values = (record[:width] for record in records)
    is_full = len(set(names) - {""}) == width and not _has_number(names)
    return is_full and not all(groups[1:]) and _has_number(values)


def _has_number(record: list[str]) -> bool:
    return any(re.match(r"-?\d", cell) for cell in record)


def _first_records(rows: pd.DataFrame) -> list[list[str]]:
    return rows[:SAMPLE_ROWS].to_numpy(object, na_value="").tolist()


def _count_up_or_down(numbers: list[str]) -> bool:
    """As years or positions do when they name columns."""
    if not all(re.fullmatch(r"(-?\d{1,15})?", number) for number in numbers):
        return False
    steps = np.diff([int(number) for number in numbers if number])
    return bool((steps > 0).all() or (steps < 0).all())
