"""A table's file, in any format, as cells.

Cells are stripped text, with NaN where empty, so that every format is typed by the same rules and
labels come back as they were written. Only a column that the file stores as fractions may be floats
already: as text, its 1.234 could be taken for a thousand.
"""

import re

import pandas as pd

from netwright.data.cells import stripped
from netwright.data.grids import Grid, as_cells, numbered
from netwright.data.record_files import PARQUET, read_json, read_parquet
from netwright.data.separated import Separated
from netwright.data.text_files import Readable, decode, has_suffix, read_bytes
from netwright.data.workbooks import OLD_EXCEL, ZIP, read_sheet

type Sheet = str | int | None


def read_cells(path: Readable, *, sheet: Sheet = None, header: bool = True) -> pd.DataFrame:
    """The rows of data, under their names.

    Without a `header`, every row stays, and the columns are numbered from 1.
    """
    content = open_table(path, sheet, header=header)
    if isinstance(content, str):
        content = separated(content, path).grid(header=header)
    if header:
        return as_cells(content) if isinstance(content, Grid) else content
    if not isinstance(content, Grid):
        columns = (pd.Series([name, *content[name]], dtype=object) for name in content)
        content = Grid([], pd.DataFrame(dict(enumerate(map(stripped, columns)))))
    return numbered(content)


def open_table(path: Readable, sheet: Sheet, *, header: bool) -> str | Grid | pd.DataFrame:
    """Text that is yet to be split, a workbook's grid, or the cells of a format that has names.

    The content tells the format, since a pipe has no name and many an .xls file is text.
    """
    content = read_bytes(path)
    if not content:
        raise ValueError("The file is empty.")
    if is_workbook(content, path):
        return read_sheet(content, sheet, header=header)
    if sheet is not None:
        raise ValueError("--sheet has no effect on a file that is not a workbook; leave it out.")
    if content[:4] == content[-4:] == PARQUET or has_suffix(path, ".parquet"):
        return read_parquet(content)
    text = decode(content)
    return read_json(text) if is_json(text, path) else text


def is_workbook(start: bytes, path: Readable) -> bool:
    """Whether a file that starts so is one."""
    return start.startswith((ZIP, OLD_EXCEL)) or has_suffix(path, ".xlsx", ".xlsm", ".ods")


def is_json(start: str, path: Readable) -> bool:
    """Whether a text that starts so is JSON."""
    return bool(re.match(r'[\s\[]*\{\s*"', start)) or has_suffix(path, ".json", ".jsonl", ".ndjson")


def separated(text: str, path: Readable) -> Separated:
    """A file's text, with its separator."""
    return Separated.find(text, prefer_tabs=has_suffix(path, ".tsv"))
