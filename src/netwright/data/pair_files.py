"""A file of sources and targets, with or without a header."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from netwright.data.delimited import read_cells, with_header
from netwright.data.names import find_name, match_names
from netwright.data.text_files import read_text

_NAME = r"[^\W\d]\w*(?:[ .-]\w+)?"
_USUAL_NAME = (
    r"source|target|src|tgt|trg|input|output|question|answer|prompt|response|original|translation"
    r"|text|summary|sentence|word|english|french|german|spanish|italian|portuguese|en|eng|x|y"
)


@dataclass(frozen=True)
class PairLayout:
    """Where a file has its texts. Without a header, columns are named by their numbers."""

    source: str
    target: str
    has_header: bool
    n_columns: int


def read_pairs(
    path: str | os.PathLike[str], source: str | None, target: str | None, header: bool | None
) -> tuple[pd.DataFrame, PairLayout]:
    """A training file's cells. The texts are in the columns named, or else in the only two."""
    cells = read_cells(path, header=False)
    named = [name for name in (source, target) if name]
    if header is None:
        header = any(name not in cells for name in named) or _starts_with_names(cells)
    cells = with_header(cells) if header else cells
    source, target = (name and find_name(name, cells.columns) for name in (source, target))
    others = [name for name in cells if name not in (source, target)]
    if cells.shape[1] < 2 or (source and source == target):
        raise ValueError("The file needs two columns, with a tab or a comma between them.")
    if cells.shape[1] > 2 and len(named) < 2:
        raise ValueError(
            f"There are {cells.shape[1]} columns; say with --source and --target which to use: "
            f"{', '.join(cells.columns[:8])}."
        )
    return cells, PairLayout(source or others[0], target or others[-1], header, cells.shape[1])


def read_sources(
    path: str | os.PathLike[str], layout: PairLayout | None, source: str | None, header: bool | None
) -> tuple[pd.DataFrame, str]:
    """A later file's cells, and the column of sources. Plain text has one on each line."""
    cells = _lines_or_cells(path)
    source = source or (layout.source if layout else None)
    if header is None:
        is_named = source and source not in cells and match_names([source], _first_row(cells))
        header = bool(is_named) or (layout is None and _starts_with_names(cells))
    cells = with_header(cells) if header else cells
    if cells.shape[1] == 1 or source is None:
        return cells, cells.columns[0]
    if not header and layout and source == layout.source:
        if layout.has_header and cells.shape[1] == layout.n_columns == 2:
            return cells, cells.columns[0]
        if cells.shape[1] != layout.n_columns:
            raise ValueError(
                f"It has {cells.shape[1]} columns, and the training file had {layout.n_columns}. "
                "Name the sources' column with --source, or put one on each line of a .txt file."
            )
    return cells, find_name(source, cells.columns)


def _lines_or_cells(path: str | os.PathLike[str]) -> pd.DataFrame:
    text = read_text(path)
    if "\t" in text or ".csv" in Path(str(path).lower()).suffixes or not text.strip():
        return read_cells(path, header=False)
    lines = (line.strip() for line in re.split(r"[\r\n]+", text))
    return pd.DataFrame({"1": list(filter(None, lines))})


def _first_row(cells: pd.DataFrame) -> Sequence[str]:
    return cells.iloc[0].dropna().tolist()


def _starts_with_names(cells: pd.DataFrame) -> bool:
    """Whether the first row is words, one of them a usual name or unlike all below it."""
    if len(cells) < 2 or not all(re.fullmatch(_NAME, name) for name in _first_row(cells)):
        return False
    for _, column in cells.dropna(axis="columns", subset=cells.index[0]).items():
        name, below = column.iloc[0], set("".join(column.iloc[1:1000].dropna()))
        is_usual = any(re.fullmatch(_USUAL_NAME, part) for part in re.split(r"[\W_]", name.lower()))
        if is_usual or (len(column) > 20 and 2 * len(set(name) - below) > len(set(name))):
            return True
    return False
