"""A table of results as a file, in which no user's text is a formula to a spreadsheet."""

import gzip
import io
from pathlib import Path
from typing import Any

import pandas as pd

_NUMBER = r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?"


def to_file(table: pd.DataFrame, name: Path) -> bytes:
    """In the format that the name's ending asks for, or else as CSV."""
    match name.suffix.lower():
        case ".gz":
            return gzip.compress(to_file(table, name.with_suffix("")), mtime=0)
        case ".xlsx":
            return _to_workbook(table)
        case ".parquet":
            return table.to_parquet(index=False)
        case ".json" | ".jsonl" | ".ndjson" as ending:
            options = {"date_format": "iso", "double_precision": 15, "force_ascii": False}
            return table.to_json(orient="records", lines=ending != ".json", **options).encode()
        case ".xls" | ".xlsm" | ".ods":
            raise ValueError(f"A workbook is written as .xlsx, not as {name.suffix}.")
        case ending:
            return to_csv(table, "\t" if ending == ".tsv" else ",")


def to_csv(table: pd.DataFrame, separator: str = ",") -> bytes:
    """In UTF-8."""
    text = {name: _defused(table[name]) for name in table if table[name].dtype.kind not in "biufM"}
    header = list(_defused(table.columns.to_series()))
    options = {"sep": separator, "index": False, "header": header, "lineterminator": "\n"}
    return table.assign(**text).to_csv(**options).encode()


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
