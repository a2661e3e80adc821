"""A file of separated values as a frame of text: its encoding, separator and header."""

import csv
import gzip
import io
import os
import warnings
import zlib
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the earlier, since commas also sit in numbers
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_CHARACTERS = 4 * 2**20
_SAMPLE_RECORDS = 100


def read_cells(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Every cell under the header, stripped, with NaN where empty.

    Title lines, blank rows, and columns with neither a name nor a value are left out.
    """
    text = _decode(Path(path))
    separator = max(SEPARATORS, key=lambda separator: _regularity(_records(text, separator)))
    records = _records(text, separator)
    if not any(map(any, records)):
        raise ValueError("The file is empty.")
    header = _find_header(records)

    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns as it drops cells
        try:
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                header=None,
                names=range(max(map(len, records[header:]))),
                index_col=False,
                skiprows=header + 1,
                dtype=str,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            detail = str(error).rpartition("error: ")[2].strip()
            raise ValueError(f"The rows do not fit the header: {detail}.") from None
    return _tidy(cells, records[header])


def _decode(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"The file cannot be unpacked: {error}.") from None
    text = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise ValueError("The file is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV.")
    return str(text)


def _records(text: str, separator: str) -> list[list[str]]:
    """The first records, if the cells are split at `separator`."""
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
    records = []
    with suppress(csv.Error):  # a huge cell: the records before it are enough
        for record in islice(
            csv.reader(sample, delimiter=separator, skipinitialspace=True), _SAMPLE_RECORDS
        ):
            records.append([cell.strip() for cell in record])
    return records


def _regularity(records: list[list[str]]) -> int:
    """How many records are as wide as the header, if it is split at all."""
    if not any(map(any, records)):
        return -1
    width = len(records[_find_header(records)])
    return sum(len(record) == width for record in records) if width > 1 else 0


def _find_header(records: list[list[str]]) -> int:
    """The first record that is filled like a header. A title or a note has few cells."""
    width = Counter(len(record) for record in records if any(record)).most_common(1)[0][0]
    filled = [sum(map(bool, record[:width])) for record in records]
    return next((index for index, count in enumerate(filled) if 2 * count > max(filled)), 0)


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
    return table
