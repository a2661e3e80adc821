"""A file of Parquet or separated values as the cells of `read_cells`, a block of rows at a time."""

import os
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import pandas as pd

from netwright.data.asides import Part
from netwright.data.grids import NO_ROWS, Grid, as_cells
from netwright.data.notes import Tally, renumbering, tallying
from netwright.data.record_files import PARQUET_START, count_parquet_cells, parquet_blocks
from netwright.data.separated import Separated, whole_records
from netwright.data.table_files import is_json, is_workbook, separated
from netwright.data.text_files import find_encoding, has_suffix, is_gzipped, open_text, opened
from netwright.files import STANDARD_INPUT

BLOCK_CHARACTERS = 8 * 2**20
BLOCK_CELLS = 2**20
LARGE_BYTES = 500 * 10**6  # as text; reading it whole takes several times as much
GZIP_RATIO, CELL_BYTES = 4, 8  # usual ones


class Blocks:
    """Reads the file anew for each pass. The index counts its rows from 0."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, kind = Path(path), _kind(Path(path))
        if kind is None:
            raise ValueError(
                "Only a file of Parquet or of separated values streams; a pipe, JSON or a "
                "workbook is read whole."
            )
        self._is_parquet = kind == "parquet"

    @staticmethod
    def are_needed(path: Path) -> bool:
        """Whether the file can stream, and is too large to be read whole with ease."""
        match _kind(path):
            case "parquet":
                return CELL_BYTES * count_parquet_cells(path) > LARGE_BYTES
            case "text":
                ratio = GZIP_RATIO if is_gzipped(path) else 1
                return ratio * path.stat().st_size > LARGE_BYTES
        return False

    @cached_property
    def head(self) -> pd.DataFrame:
        """No rows, under the file's columns."""
        return next(self.read(Tally()))[:0].copy()

    def read(self, tally: Tally) -> Iterator[pd.DataFrame]:
        """One pass. What it leaves out goes to `tally`."""
        blocks = parquet_blocks(self.path, BLOCK_CELLS) if self._is_parquet else self._of_text()
        n_rows, columns = 0, None
        while True:
            with tallying(tally), renumbering(range(n_rows, sys.maxsize)):
                if (cells := next(blocks, None)) is None:
                    break
            if cells.empty:
                continue
            columns = cells.columns if columns is None else columns
            yield _under(columns, cells.set_axis(pd.RangeIndex(n_rows, n_rows + len(cells))))
            n_rows += len(cells)
        if not n_rows:
            raise ValueError(NO_ROWS)

    @cached_property
    def _encoding(self) -> str:
        return find_encoding(self.path)

    def _of_text(self) -> Iterator[pd.DataFrame]:
        for index, (grid, is_last) in enumerate(self._grids()):
            earlier = (grid.body for grid, _ in islice(self._grids(), index))
            yield as_cells(grid, Part(index == 0, is_last, earlier))

    def _grids(self) -> Iterator[tuple[Grid, bool]]:
        """Each block's, and whether it is the last, which is long enough to show any notes."""
        with open_text(self.path, self._encoding) as file:
            start = file.read(BLOCK_CHARACTERS)
            separator = separated(start, self.path).separator
            first: Separated | None = None
            texts = whole_records(start, file, separator, BLOCK_CHARACTERS)
            text, following, n_lines = next(texts), next(texts, ""), 0
            while text:
                if is_last := not (after := next(texts, "")):
                    text, following = text + following, ""
                with renumbering(range(n_lines, sys.maxsize), "line"):
                    block = first.followed_by(text) if first else separated(text, self.path)
                    grid = block.grid(header=True)
                yield grid, is_last
                first, n_lines = first or block, n_lines + (text.count("\n") or text.count("\r"))
                text, following = following, after


def _kind(path: Path) -> str | None:
    if path == STANDARD_INPUT or (path.exists() and not path.is_file()):
        return None
    with opened(path) as file:
        start = file.read(4096)
    if not start:
        raise ValueError("The file is empty.")
    if start.startswith(PARQUET_START) or has_suffix(path, ".parquet"):
        return None if is_gzipped(path) else "parquet"
    text = start.decode("ascii", "ignore").replace("\0", "")
    return None if is_workbook(start, path) or is_json(text, path) else "text"


def _under(columns: pd.Index, cells: pd.DataFrame) -> pd.DataFrame:
    """With the first block's columns. One without a name is only there while it has values."""
    for name in cells.columns.difference(columns):
        if (row := cells[name].first_valid_index()) is not None:
            raise ValueError(f"Row {row + 1} has a value in a column without a name; name it.")
    absent = {name: pd.Series(dtype=str) for name in columns.difference(cells.columns)}
    return cells.assign(**absent)[columns]
