"""A table of results as a file, in which no user's text is a formula to a spreadsheet."""

import gzip
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

_JSON = {"orient": "records", "date_format": "iso", "double_precision": 15, "force_ascii": False}
_NUMBER = r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?"


def to_file(blocks: Iterable[pd.DataFrame], name: Path) -> Iterable[bytes]:
    """Blocks of rows in the format that the name's ending asks for, or else as CSV."""
    match name.suffix.lower():
        case ".gz":
            return (gzip.compress(part, mtime=0) for part in to_file(blocks, name.with_suffix("")))
        case ".xlsx":
            return [_to_workbook(pd.concat(blocks))]
        case ".parquet":
            return _to_parquet(blocks)
        case ".json":
            return _to_list(blocks)
        case ".jsonl" | ".ndjson":
            return (block.to_json(lines=True, **_JSON).encode() for block in blocks)
        case ".xls" | ".xlsm" | ".ods":
            raise ValueError(f"A workbook is written as .xlsx, not as {name.suffix}.")
        case ending:
            return to_csv(blocks, "\t" if ending == ".tsv" else ",")


def to_csv(blocks: Iterable[pd.DataFrame], separator: str = ",") -> Iterator[bytes]:
    """In UTF-8."""
    for index, table in enumerate(blocks):
        text = {n: _defused(table[n]) for n in table if table[n].dtype.kind not in "biufM"}
        header = False if index else list(_defused(table.columns.to_series()))
        options = {"sep": separator, "index": False, "header": header, "lineterminator": "\n"}
        yield table.assign(**text).to_csv(**options).encode()


def _to_list(blocks: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    for index, block in enumerate(blocks):
        yield (("," if index else "[") + block.to_json(**_JSON)[1:-1]).encode()
    yield b"]"


def _to_parquet(blocks: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    tables = (pa.Table.from_pandas(block, preserve_index=False) for block in blocks)
    first, unsent = next(tables), io.BytesIO()
    with parquet.ParquetWriter(unsent, first.schema) as writer:  # it keeps its own count of bytes
        for table in chain([first], tables):
            writer.write_table(table)
            yield unsent.getvalue()
            unsent.truncate(unsent.seek(0))
    yield unsent.getvalue()


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype(str)
    is_formula = text.str.match(r"(?s)\s*[=+\-@].") & ~text.str.fullmatch(_NUMBER)
    return text.mask(is_formula, "'" + text)


def _to_workbook(table: pd.DataFrame) -> bytes:
    def as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
        return sheet.write_string(row, column, text, *style) if text else 0

    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        # The library's own switch for formulas still lets {=...} through.
        writer.book.add_worksheet("results").add_write_handler(str, as_text)
        table.to_excel(writer, sheet_name="results", index=False)
    return content.getvalue()
