"""A file of sources and targets, with or without a header."""

import os
import re
from dataclasses import dataclass

import pandas as pd

from netwright.data import delimited
from netwright.data.names import find_name, match_names
from netwright.data.text_files import read_text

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
    path: str | os.PathLike[str], source: str | None, target: str | None, header: bool | None
) -> tuple[pd.DataFrame, PairLayout]:
    """A training file's cells. The texts are in the columns named, or else in the only two."""
    separator = delimited.find_separator(text := read_text(path), path)
    cells = delimited.split_cells(text, separator, header=False)
    named = [name for name in (source, target) if name]
    if header is None:
        header = not all(map(str.isdecimal, named)) or _starts_with_names(cells)
    cells = delimited.with_header(cells) if header else cells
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
    *,
    has_targets: bool = False,
) -> tuple[pd.DataFrame, str]:
    """A later file's cells, and the column of sources. Plain text has one on each line."""
    trained = layout.source if layout and layout.has_header else None
    name = trained if source is None else None if source.isdecimal() else source
    separator = delimited.find_separator(text := read_text(path), path)
    if has_targets or _is_table(text, path, separator, layout, name):
        cells = delimited.split_cells(text, "\t" if "\t" in text else separator, header=False)
    else:
        lines = (line.strip() for line in re.split(r"[\r\n]+", text))
        cells = pd.DataFrame({"1": list(filter(None, lines))})

    is_named = bool(name and match_names([name], delimited.header_row(cells).dropna().tolist()))
    if header is None:
        may_have_names = cells.shape[1] > 1 or delimited.has_suffix(path, ".csv")
        header = is_named or (may_have_names and _starts_with_names(cells))
    cells = delimited.with_header(cells) if header else cells
    if wanted := source or (header and is_named and name):
        return cells, find_name(wanted, cells.columns)
    if cells.shape[1] == 1 or (layout is None and cells.shape[1] == 2 and not header):
        return cells, cells.columns[0]
    if layout and not header and cells.shape[1] == layout.n_columns:
        return cells, cells.columns[layout.source_number - 1]
    raise ValueError(
        f"Say with --source which column has the sources ({', '.join(cells.columns[:8])}), or "
        "put one on each line of a .txt file."
    )


def _is_table(
    text: str,
    path: str | os.PathLike[str],
    separator: str,
    layout: PairLayout | None,
    name: str | None,
) -> bool:
    """As opposed to lines of text, which have commas and semicolons of their own."""
    if "\t" in text or not text.strip():
        return True
    first = [cell.strip('" ') for cell in text.lstrip().splitlines()[0].split(separator)]
    if name and len(first) > 1 and match_names([name], first):
        return True
    widths = delimited.record_widths(text, separator)
    if len(widths) > 1 or (widths != {1} and text.count(separator) == text.count(f"{separator} ")):
        return False
    as_trained = layout and (separator, widths) == (layout.separator, {layout.n_columns})
    return bool(as_trained) or delimited.has_suffix(path, ".csv")


def _starts_with_names(cells: pd.DataFrame) -> bool:
    """Whether the first row is words, one of them a usual name or unlike all below it."""
    names = delimited.header_row(cells).dropna()
    rest = cells[cells.index > names.name][:1000]
    if rest.empty or not names.str.fullmatch(_NAME).all():
        return False
    for column, name in names.items():
        words, below = re.findall(r"[^\W\d_]+", name.lower()), set("".join(rest[column].dropna()))
        is_usual = all(re.fullmatch(_USUAL_WORD, word) for word in words)
        if is_usual or (len(rest) >= 20 and 2 * len(set(name) - below) > len(set(name))):
            return True
    return False
