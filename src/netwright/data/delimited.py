"""A file of separated values as a frame of text: its encoding, separator and header."""

import csv
import io
import math
import re
import warnings
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import Any

import pandas as pd

from netwright.data.cells import NUMBER_SPELLINGS
from netwright.data.text_files import Readable, read_text

SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the earlier, since commas also sit in numbers
_SAMPLE_CHARACTERS = 4 * 2**20
_SAMPLE_RECORDS = 100
# A cell that starts with a quote; the group is its end, if it has one before the next tab.
_QUOTED_CELL = re.compile(r'"(?<![^\t\r\n]")(?:[^"\t]|"")*+(" *(?![^\t\r\n]))?')
_TOTAL = "(?:grand )?(?:totals?|sum):?"


def read_cells(path: Readable, *, header: bool = True) -> pd.DataFrame:
    """Every cell under the header, stripped, with NaN where empty.

    Titles, blank rows, a row of totals, and columns with no name and no value are left out.
    Without a `header`, titles stay, and the columns are named by their numbers, from 1.
    """
    text = read_text(path)
    return split_cells(text, find_separator(text, path), header=header)


def find_separator(text: str, path: Readable) -> str:
    """The one that cuts the most regular table, or a tab if the file's name says so."""
    if re.match(r'[\s\[]*\{\s*"', text):
        raise ValueError("The file is JSON; save it as CSV.")
    if "\t" in text and has_suffix(path, ".tsv"):
        return "\t"
    return max(SEPARATORS, key=lambda separator: _regularity(_records(text, separator)))


def has_suffix(path: Readable, suffix: str) -> bool:
    """Whether the file's name has this ending, perhaps before another such as .gz."""
    return suffix in PurePath(str(path).lower()).suffixes


def record_widths(text: str, separator: str) -> set[int]:
    """The numbers of cells that the first records have."""
    return {len(record) for record in _records(text, separator) if any(record)}


def split_cells(text: str, separator: str, *, header: bool) -> pd.DataFrame:
    """What `read_cells` gives, from a file's text."""
    records = _records(text, separator)
    if not any(map(any, records)):
        raise ValueError("The file is empty.")
    first = _find_header(records) if header else 0
    width = max(map(len, records[first:]))
    names = records[first] if header else [str(place + 1) for place in range(width)]
    if _all_numbers(names) and "." in "".join(names):
        raise ValueError("The first row holds numbers; add a header that names the columns.")

    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns as it drops cells
        try:
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                header=None,
                names=range(width),
                index_col=False,
                skiprows=first + header,
                quoting=_quoting(text, separator),
                dtype=str,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            detail = str(error).rpartition("error: ")[2].strip()
            raise ValueError(f"The rows do not fit the header: {detail}.") from None
    if separator != "\t" and first + header + len(cells) < text.count("\n"):
        _check_quotes(text, separator)
    return _tidy(cells, names) if header else _tidy(cells, names).dropna(axis=1, how="all")


def header_row(cells: pd.DataFrame) -> pd.Series:
    """Of cells that were read without a header, the row that would be one."""
    return cells.iloc[_find_header(cells[:_SAMPLE_RECORDS].fillna("").to_numpy().tolist())]


def with_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Cells that were read without a header, under their `header_row`."""
    names = header_row(cells)
    rest = cells[cells.index > names.name].set_axis(range(cells.shape[1]), axis="columns")
    return _tidy(rest, names.fillna("").tolist())


def _check_quotes(text: str, separator: str) -> None:
    """Raise if a quote was left open, and so took in the rows up to the next one."""
    end = rf"{re.escape(separator)}\r\n"
    quoted = rf'"(?:(?<![^{end}]")|(?<=[{end}] "))(?:[^"]++|"")*+" *([^{end}])?'
    for cell in re.finditer(quoted, text):
        if cell[1] and "\n" in cell[0]:
            line = text.count("\n", 0, cell.start()) + 1
            raise ValueError(f"The quote that opens a cell in line {line} is not closed.")


def _quoting(text: str, separator: str) -> Any:
    """Between tabs, many writers leave quotes as they are, so that some enclose no whole cell."""
    is_raw = separator == "\t" and any(not cell[1] for cell in _QUOTED_CELL.finditer(text))
    return csv.QUOTE_NONE if is_raw else csv.QUOTE_MINIMAL


def _records(text: str, separator: str) -> list[list[str]]:
    """The first records, if the cells are split at `separator`."""
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
    records, quoting = [], _quoting(sample.getvalue(), separator)
    with suppress(csv.Error):  # a huge cell: the records before it are enough
        for record in islice(
            csv.reader(sample, delimiter=separator, skipinitialspace=True, quoting=quoting),
            _SAMPLE_RECORDS,
        ):
            records.append([cell.strip() for cell in record])
    return records


def _regularity(records: list[list[str]]) -> int:
    """How many records are as wide as the header, if it is split at all."""
    if not any(map(any, records)):
        return -1
    header = _find_header(records)
    if header and _all_numbers(records[header]):
        return 0  # one column with decimal commas, and its name taken for a title
    width = len(records[header])
    return sum(len(record) == width for record in records) if width > 1 else 0


def _find_header(records: list[list[str]]) -> int:
    """The first record that reaches as far as most do, since titles stop short."""
    extents = {
        index: max(place for place, cell in enumerate(record) if cell)
        for index, record in enumerate(records)
        if any(record)
    }
    counts = Counter(extents.values())
    usual = max(counts, key=lambda extent: (counts[extent], extent))
    first = next(index for index, extent in extents.items() if extent >= usual)
    # If that is a row of numbers, the header before it merely lacks a name at its end.
    before = [index for index in extents if index < first]
    if before and 2 * extents[before[-1]] >= usual:
        return before[-1] if any(re.match(r"-?\d", cell) for cell in records[first]) else first
    return first


def _all_numbers(record: list[str]) -> bool:
    return all(re.fullmatch(r"[-+.\de]*", cell) for cell in record)


def _tidy(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    columns = {}
    for place, column in cells.items():
        column = column.str.strip()
        column = column.mask(column == "")
        name = header[place] if place < len(header) else ""
        if not name and column.isna().all():
            continue
        if place >= len(header):
            row = column.first_valid_index() + 1
            raise ValueError(f"Row {row} has more cells than the header's {len(header)}.")
        name = name or f"Unnamed: {place}"
        if name in columns:
            raise ValueError(f"Two columns are named {name!r}; rename one.")
        columns[name] = column
    table = pd.DataFrame(columns).dropna(how="all").reset_index(drop=True)
    if table.empty:
        raise ValueError("There are no rows under the header.")
    if _ends_in_total(table):
        warnings.warn("The last row totals the others, so it is left out.", stacklevel=2)
        return table[:-1]
    return table


def _ends_in_total(table: pd.DataFrame) -> bool:
    """Whether the last row is labelled as a total, and is the sum of some column."""
    if len(table) < 3 or not table.iloc[-1].str.fullmatch(_TOTAL, case=False).any():
        return False
    columns = (spelling.parse(table[name]) for name in table for spelling in NUMBER_SPELLINGS)
    return any(c.iloc[-1] and math.isclose(c.iloc[-1], c[:-1].sum(), rel_tol=1e-6) for c in columns)
