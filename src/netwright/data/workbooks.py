"""A sheet of an Excel or OpenDocument workbook as a grid of cells."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from netwright.data.cells import stripped
from netwright.data.grids import Grid
from netwright.data.names import match_names
from netwright.data.notes import listed
from netwright.data.text_files import check_unpacked_size

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how the files start


class SeveralSheetsError(ValueError):
    """A workbook leaves open which sheet is meant."""

    def __init__(self, names: list[str], option: str = "--sheet") -> None:
        super().__init__(
            f"Say with {option} which sheet to read: {listed(map(repr, names), most=20)}."
        )
        self.names = names


def read_sheet(content: bytes, sheet: str | int | None, *, header: bool) -> Grid:
    """The cells of the sheet with this name or number from 1, or else of the only one in use."""
    parts = _checked_parts(content) if content.startswith(ZIP) else []
    with _reading(), CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        tells_merges = "content.xml" not in parts  # the library cannot, for OpenDocument
        found = _choose(book, sheet, tells_merges)
        rows = found.to_python(preserve_errors=True)
    if not rows:
        raise ValueError(f"Sheet {found.name!r} is empty.")
    if tells_merges:
        _fill_merged(rows, found)
    columns = list(zip(*rows, strict=True))
    cells = pd.DataFrame(
        {place: stripped(pd.Series(map(_text, column))) for place, column in enumerate(columns)}
    )
    with_points = [place for place, column in enumerate(columns) if any(map(_is_fraction, column))]
    return Grid.cut(cells, with_points) if header else Grid([], cells)


def _checked_parts(content: bytes) -> list[str]:
    """The names in a zipped workbook, once it is known to unpack to a bearable size."""
    with _unzipping():
        archive = zipfile.ZipFile(io.BytesIO(content))
    names = archive.namelist()
    if not {"[Content_Types].xml", "content.xml"} & set(names):
        raise ValueError(
            f"The file is a zip of {listed(names, 3) or 'nothing':.200}; unpack it first."
        )
    check_unpacked_size(sum(part.file_size for part in archive.infolist()))
    with _unzipping():
        if damaged := archive.testzip():  # which also finds a part that understates its size
            raise zipfile.BadZipFile(f"its part {damaged} does not unpack")
    return names


@contextmanager
def _unzipping() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise _damaged(error) from None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise ValueError("The workbook has a password; save a copy without one.") from None
    except (CalamineError, OSError) as error:
        if "limit exceeded" in str(error):
            raise ValueError(f"The sheet is too large: {error}. Clear any far-off cell.") from None
        raise _damaged(error) from None


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"The file is not a workbook, or is damaged: {str(error).rstrip('.'):.200}.")


def _choose(book: CalamineWorkbook, wanted: str | int | None, merges: bool) -> CalamineSheet:
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        names = [about.name for about in sheets]
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        if not (name := (by_number | match_names([str(wanted)], names)).get(str(wanted))):
            raise ValueError(f"There is no sheet {wanted!r}, only {listed(map(repr, names))}.")
        return book.get_sheet_by_name(name, load_merged_cells=merges)

    shown = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
    loaded = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in shown)
    in_use = (sheet for sheet in loaded if sheet.height)
    if (first := next(in_use, None)) is None:
        raise ValueError("The workbook is empty.")
    if next(in_use, None) is not None:
        raise SeveralSheetsError(shown)
    return first


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """A cell that is merged down a column shows in each of its rows, but is stored in the first."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _is_fraction(cell: object) -> bool:
    return isinstance(cell, float) and not cell.is_integer()


def _text(cell: object) -> str:
    """A cell as a clean CSV file would have it."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
