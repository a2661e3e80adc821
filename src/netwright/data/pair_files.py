"""A file of sources and targets, with or without a header."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from netwright.data.asides import without_empty_rows
from netwright.data.cells import stripped
from netwright.data.grids import Grid, header_row, numbered, with_header
from netwright.data.names import find_name, match_names
from netwright.data.separated import Separated
from netwright.data.table_files import Sheet, open_table, separated
from netwright.data.text_files import has_suffix

_NAME = r"[^\W\d]\w*(?:[ ./(-]+\w+\)?){0,3}"
_USUAL_WORD = (
    r"(?:source|target|input|output|question|answer|prompt|response|translation|sentence|word)s?"
    r"|src|tgt|trg|original|text|summary|(?:in)?correct|x|y|en|eng|de|fr|es|pt|nl|ru|zh|ja"
    r"|english|french|german|spanish|italian|portuguese|englisch|deutsch|anglais|français"
)


@dataclass(frozen=True)
class PairLayout:
    """Where a file has its texts. Without a header, columns are named by their numbers."""

    source: str
    target: str
    has_header: bool
    n_columns: int
    source_number: int
    separator: str


def read_pairs(
    path: str | os.PathLike[str],
    source: str | None,
    target: str | None,
    header: bool | None,
    sheet: Sheet = None,
) -> tuple[pd.DataFrame, PairLayout]:
    """A training file's cells. The texts are in the columns named, or else in the only two."""
    content, separator = open_table(path, sheet, header=False), "\t"
    if isinstance(content, str):
        text = separated(content, path)
        content, separator = text.grid(header=False), text.separator
    named = [name for name in (source, target) if name]
    cells, header = _cells(
        content,
        header,
        lambda cells: not all(map(str.isdecimal, named)) or _starts_with_names(cells),
    )
    source, target = (name and find_name(name, cells.columns) for name in (source, target))
    others = [name for name in cells if name not in (source, target)]
    if cells.shape[1] < 2 or (source and source == target):
        raise ValueError("The file needs two columns, with a tab or a comma between them.")
    if cells.shape[1] > 2 and len(named) < 2:
        raise ValueError(
            f"Row {cells.iloc[:, 2].notna().argmax() + 1} has a third cell. Mend it, or say with "
            f"--source and --target which columns to use: {', '.join(cells.columns[:8])}."
        )
    source, target = source or others[0], target or others[-1]
    number = cells.columns.get_loc(source) + 1
    return cells, PairLayout(source, target, header, cells.shape[1], number, separator)


def read_sources(
    path: str | os.PathLike[str],
    layout: PairLayout | None,
    source: str | None,
    header: bool | None,
    sheet: Sheet = None,
    *,
    has_targets: bool = False,
) -> tuple[pd.DataFrame, str]:
    """A later file's cells, and the column of sources. Plain text has one on each line."""
    trained = layout.source if layout and layout.has_header else None
    name = trained if source is None else None if source.isdecimal() else source
    content = open_table(path, sheet, header=False)
    is_plain = isinstance(content, str) and not has_suffix(path, ".csv")
    if isinstance(content, str):
        text = Separated.find(content, prefer_tabs=True)
        if has_targets or _is_table(text, path, layout, name):
            content = text.grid(header=False)
        else:
            lines = pd.Series(re.split(r"\r*\n|\r", text.text.strip()))
            content = Grid([], stripped(lines).to_frame(0))

    def has_names(cells: pd.DataFrame) -> bool:
        if name and match_names([name], header_row(cells).dropna().tolist()):
            return True
        return (cells.shape[1] > 1 or not is_plain) and _starts_with_names(cells)

    cells, header = _cells(content, header, has_names)
    if wanted := source or (header and name and match_names([name], cells.columns) and name):
        return cells, find_name(wanted, cells.columns)
    if cells.shape[1] == 1 or (layout is None and cells.shape[1] == 2 and not header):
        return cells, cells.columns[0]
    if layout and not header and cells.shape[1] == layout.n_columns:
        return cells, cells.columns[layout.source_number - 1]
    raise ValueError(
        f"Say with --source which column has the sources ({', '.join(cells.columns[:8])}), or "
        "put one on each line of a .txt file."
    )


def _cells(
    content: Grid | pd.DataFrame, header: bool | None, has_names: Callable[[pd.DataFrame], bool]
) -> tuple[pd.DataFrame, bool]:
    """The cells as text, and whether they have a header: as stated, or else as it looks."""
    if not isinstance(content, Grid):
        if header is False:
            raise ValueError("--no-header has no effect on Parquet or JSON; leave it out.")
        return content.astype(str), True
    cells = numbered(content)
    header = has_names(cells) if header is None else header
    return with_header(cells) if header else without_empty_rows(cells), header


def _is_table(
    text: Separated, path: str | os.PathLike[str], layout: PairLayout | None, name: str | None
) -> bool:
    """As opposed to lines of text, which have commas and semicolons of their own."""
    separator, widths = text.separator, text.widths
    if "\t" in text.text or not widths:
        return True
    first = next(filter(any, text.records))
    if name and len(first) > 1 and match_names([name], first):
        return True
    is_prose = text.text.count(separator) == text.text.count(f"{separator} ")
    if len(widths) > 1 or (widths != {1} and is_prose):
        return False
    as_trained = layout and (separator, widths) == (layout.separator, {layout.n_columns})
    return bool(as_trained) or has_suffix(path, ".csv")


def _starts_with_names(cells: pd.DataFrame) -> bool:
    """Whether the first row is words, one of them a usual name or unlike all below it."""
    names = header_row(cells).dropna()
    rest = cells[cells.index > names.name][:1000]
    if rest.empty or not names.str.fullmatch(_NAME).all():
        return False
    for column, name in names.items():
        words, below = re.findall(r"[^\W\d_]+", name.lower()), set("".join(rest[column].dropna()))
        is_usual = all(re.fullmatch(_USUAL_WORD, word) for word in words)
        if is_usual or (len(rest) >= 20 and 2 * len(set(name) - below) > len(set(name))):
            return True
    return False
