"""Parquet and JSON, whose columns come with names and types, as cells."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet, types

from netwright.data.asides import WHOLE_FILE, Part, without_empty_rows
from netwright.data.cells import NUMBER_SPELLINGS, settle_points, stripped
from netwright.data.grids import check_size, named
from netwright.data.notes import counted, listed, report

PARQUET = b"PAR1"  # how a file starts and ends
PARQUET_START = (
    PARQUET + b"\x15"
)  # with the first byte of a page, unlike a header such as PAR1,PAR2
_BUFFER_BYTES = 2**16  # for each column
_MOST_DEPTH = 20


class _Fraction(str):
    """A number with a point in JSON, as it was typed."""


def read_parquet(content: bytes) -> pd.DataFrame:
    """The cells of a Parquet file. A group's fields are columns such as `address.city`."""
    with _noticing_damage():
        file = parquet.ParquetFile(pa.BufferReader(content))
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        return _parquet_cells(file.read(), 0, file.metadata.num_rows)


def count_parquet_cells(path: Path) -> int:
    """From the file's footer alone."""
    with path.open("rb") as content, _noticing_damage():
        metadata = parquet.read_metadata(content)
        return metadata.num_rows * metadata.num_columns


def parquet_blocks(path: Path, n_cells: int) -> Iterator[pd.DataFrame]:
    """`read_parquet`, about `n_cells` at a time however large the file's groups of rows are."""
    with path.open("rb") as content, _noticing_damage():
        file = parquet.ParquetFile(content, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        start, n_rows = 0, file.metadata.num_rows
        for batch in file.iter_batches(max(1, n_cells // file.metadata.num_columns)):
            yield _parquet_cells(pa.Table.from_batches([batch]), start, n_rows)
            start += len(batch)


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ValueError(f"The file is not Parquet, or is damaged: {cause}.") from None


def _parquet_cells(table: pa.Table, start: int, n_rows: int) -> pd.DataFrame:
    """Of the rows from `start`, in a file that has `n_rows`."""
    ranges = _named_ranges(table, start, n_rows)
    while any(map(types.is_struct, table.schema.types)):
        table = table.flatten()
    part = Part(start == 0, start + len(table) == n_rows)
    cells = (_cells(column, is_whole=part.is_whole) for column in table.columns)
    columns = [*ranges, *zip(table.column_names, cells, strict=True)]
    # An index without a name is called what it would be in a CSV file.
    return _table(
        [
            (name.replace("__index_level_", "Unnamed: ").removesuffix("__"), c)
            for name, c in columns
        ],
        part,
    )


def read_json(text: str) -> pd.DataFrame:
    """The cells of an object on each line, or of one list of objects."""
    records = [dict(_fields(record)) for record in _records(text)]
    names = dict.fromkeys(name for record in records for name in record)
    check_size(len(records) * len(names))
    return _table([(name, _json_cells([r.get(name) for r in records])) for name in names])


def _table(columns: list[tuple[str, pd.Series | None]], part: Part = WHOLE_FILE) -> pd.DataFrame:
    """The columns that hold one value in each cell."""
    plain = [(name, cells) for name, cells in columns if cells is not None]
    others = [repr(name) for name, cells in columns if cells is None]
    if not plain:
        raise ValueError("The file has no column of numbers, dates or text.")
    if others:
        report(f"Left out {counted(len(others), 'column')} of lists or bytes: {listed(others)}.")
    body = pd.DataFrame(dict(enumerate(cells for _, cells in plain)))
    return named(without_empty_rows(body, part), [name for name, _ in plain], part)


def _named_ranges(table: pa.Table, first: int, n_rows: int) -> list[tuple[str, pd.Series | None]]:
    """pandas keeps an index that counts evenly, such as an id, in the metadata alone."""
    match (table.schema.pandas_metadata or {}).get("index_columns"):
        case [{"name": str(name), "start": int(start), "stop": int(stop), "step": int(step)}]:
            if step and len(numbers := range(start, stop, step)) == n_rows:
                return [(name, stripped(pd.Series(numbers[first:][: len(table)])))]
    return []


def _cells(column: pa.ChunkedArray, *, is_whole: bool) -> pd.Series | None:
    """The column as a clean CSV file would have it, but that floats stay floats.

    Unless it `is_whole`, its type alone decides, so that all of its blocks come out alike.
    """
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if types.is_nested(kind):
        return None
    if is_whole and column.null_count == len(column):
        return pd.Series(index=range(len(column)), dtype=str)
    if types.is_duration(kind):
        return column.to_pandas().dt.total_seconds()
    if types.is_floating(kind):
        # By way of text, a 32-bit 0.1 stays 0.1 and does not become 0.10000000149.
        exact = column if types.is_float64(kind) else column.cast(pa.string()).cast(pa.float64())
        return exact.to_pandas()
    if types.is_temporal(kind) or types.is_boolean(kind) or isinstance(kind, pa.BaseExtensionType):
        return stripped(column.to_pandas(date_as_object=False))
    try:
        text = stripped(column.cast(pa.large_string()).to_pandas())
    except pa.ArrowInvalid:  # bytes that are not text
        return None
    if not types.is_decimal(kind) or not (is_whole or kind.scale == 3):
        return text
    return settle_points(text) if is_whole else NUMBER_SPELLINGS[0].parse(text)


def _records(text: str) -> Iterator[dict[str, Any]]:
    # Numbers stay text, so that 1.10 and integers of any length come back as typed.
    decode = json.JSONDecoder(parse_float=_Fraction, parse_int=str, parse_constant=str).decode
    is_list = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_list else re.split(r"\r\n?|\n", text), 1):
        try:
            value = decode(line) if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(
                f"Line {number + error.lineno - 1} is not JSON: {error.msg} at column "
                f"{error.colno}. The file needs an object on each line, or one list of objects."
            ) from None
        except RecursionError:
            raise ValueError(f"Line {number} is nested too deeply.") from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise ValueError(f"Each record must be an object, but one is {record!r:.60}.")
            yield record


def _fields(record: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """An inner object's fields are named as in `address.city`."""
    for key, value in record.items():
        if isinstance(value, dict) and len(path) < _MOST_DEPTH:
            yield from _fields(value, (*path, key))
        else:
            yield ".".join((*path, key)), value


def _json_cells(values: list[Any]) -> pd.Series | None:
    kinds = set(map(type, values))
    if kinds & {list, dict}:
        return None
    try:
        text = stripped(pd.Series(values, dtype=object))
    except UnicodeEncodeError as error:
        raise ValueError(f"The text {error.object!r:.60} has half of a character.") from None
    return settle_points(text) if _Fraction in kinds else text
