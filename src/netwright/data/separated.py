"""Text of separated values as a grid of cells."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from netwright.data.asides import MOST_NOTES, NOTE
from netwright.data.cells import stripped
from netwright.data.grids import SAMPLE_ROWS, Grid, all_numbers, check_size, find_header

SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the earlier, since commas also sit in numbers
_SAMPLE_CHARACTERS = 4 * 2**20
_FENCE = "```"
_TEXT = pd.ArrowDtype(pa.large_string())  # `str` makes Python objects, and takes 4 times as long


@dataclass(frozen=True, eq=False)
class Separated:
    """A text, and its first records if its cells are split at `separator`."""

    text: str
    separator: str
    quoting: Any
    records: list[list[str]]
    was_padded: bool = False
    has_top: bool = True  # false for a later block of the file that `records` are from

    @staticmethod
    def find(text: str, *, prefer_tabs: bool = False) -> Separated:
        """The text, with the separator that cuts the most regular table."""
        text = _unfenced(text).rstrip("\r\n")
        separators = SEPARATORS[:1] if prefer_tabs and "\t" in text else SEPARATORS
        best = max((Separated._at(text, mark) for mark in separators), key=Separated._regularity)
        if best._is_padded_with_commas():
            return replace(Separated._at(_unpadded(text), best.separator), was_padded=True)
        return best

    def followed_by(self, text: str) -> Separated:
        """A later block of the same file."""
        text = (_unpadded(text) if self.was_padded else text).rstrip("\r\n")
        text = text.removesuffix(f"\n{_FENCE}").rstrip("\r\n")
        quoting = csv.QUOTE_NONE if _is_raw(text, self.separator) else self.quoting
        return replace(self, text=text, quoting=quoting, has_top=False)

    @staticmethod
    def _at(text: str, separator: str) -> Separated:
        quoting: Any = csv.QUOTE_NONE if _is_raw(text, separator) else csv.QUOTE_MINIMAL
        sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
        reader = csv.reader(sample, delimiter=separator, skipinitialspace=True, quoting=quoting)
        records = []
        with suppress(csv.Error):  # a huge cell: the records before it are enough
            for record in islice(reader, SAMPLE_ROWS):
                records.append([cell.strip() for cell in record])
        return Separated(text, separator, quoting, records)

    @property
    def widths(self) -> set[int]:
        """The numbers of cells that the first records have."""
        return {len(record) for record in self.records if any(record)}

    def grid(self, *, header: bool) -> Grid:
        """The cells. Without a `header`, all are in the body."""
        if not self.widths:
            raise ValueError("The file is empty.")
        n_top = find_header(self.records) + 1 if header else 0
        width = max(*map(len, self.records[max(0, n_top - 1) :]), self._width_of_notes())
        n_lines = 1 + (self.text.count("\n") or self.text.count("\r"))
        check_size(n_lines * width - len(self.text))  # short rows are padded to the full width
        try:
            body = self._split(n_top * self.has_top, width)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            self._check_quotes()
            detail = str(error).rpartition("error: ")[2].strip().rstrip(".")
            raise ValueError(f"The rows do not fit the header: {detail}.") from None
        if n_top * self.has_top + len(body) < n_lines:
            self._check_quotes()
        return Grid(self.records[:n_top], pd.DataFrame({n: stripped(body[n]) for n in body}))

    def _split(self, n_skipped: int, width: int) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns as it drops cells
            return pd.read_csv(
                io.BytesIO(self.text.encode()),
                sep=self.separator,
                header=None,
                names=range(width),
                index_col=False,
                skiprows=n_skipped,
                quoting=self.quoting,
                dtype=_TEXT,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )

    def _regularity(self) -> int:
        """How many records are as wide as the header, if it is split at all."""
        if not self.widths:
            return -1
        header = find_header(self.records)
        if header and all_numbers(self.records[header]):
            return 0  # one column with decimal commas, and its name taken for a title
        width = len(self.records[header])
        return sum(len(record) == width for record in self.records) if width > 1 else 0

    def _is_padded_with_commas(self) -> bool:
        """As lines are once a spreadsheet has split them at their decimal commas and saved them."""
        if self.separator == "," or not self.widths:
            return False
        last = self.records[find_header(self.records)][-1]
        return last == "," or last.endswith(",,")

    def _width_of_notes(self) -> int:
        """A footnote's own commas may cut it into more cells than the table has."""
        last_lines = self.text[-_SAMPLE_CHARACTERS // 100 :].splitlines()[-MOST_NOTES:]
        notes = [line for line in last_lines if NOTE.match(line)]
        return 1 + max((line.count(self.separator) for line in notes), default=0)

    def _check_quotes(self) -> None:
        """Raise if a quote was left open, and so took in the rows up to the next one."""
        if self.quoting == csv.QUOTE_NONE:
            return
        for cell in _quoted_cells(self.text, self.separator):
            if cell["end"] is None and re.search("[\r\n]", cell[0]):
                line = self.text.count("\n", 0, cell.start()) + 1
                raise ValueError(f"The quote that opens a cell in line {line} is not closed.")


def whole_records(start: str, file: IO[str], separator: str, size: int) -> Iterator[str]:
    """A file's text from its `start`, in blocks of about `size` that each end with a record."""
    text = start
    while text:
        lines, n_added = [text, file.readline()], 0
        is_open = _ends_in_a_cell("".join(lines), separator)
        # Blank lines go with the record below, so that only those that end the file are dropped.
        while lines[-1] and (is_open or not lines[-1].strip()) and n_added < size:
            lines.append(file.readline())
            is_open = _ends_in_a_cell('"' * is_open + lines[-1], separator)
            n_added += len(lines[-1])
        yield "".join(lines)
        text = file.read(size)


def _ends_in_a_cell(text: str, separator: str) -> bool:
    last = deque(_quoted_cells(text, separator), maxlen=1)
    return any(cell["end"] is None and cell.end() == len(text) for cell in last)


def _is_raw(text: str, separator: str) -> bool:
    """Between tabs, many writers leave quotes as they are, so that some enclose no whole cell."""
    return separator == "\t" and any(
        cell["end"] is None or "\t" in cell[0] for cell in _quoted_cells(text, separator)
    )


def _unpadded(text: str) -> str:
    return re.sub(r"(?<!,),++(?![^\r\n])", "", text)


def _quoted_cells(text: str, separator: str) -> Iterator[re.Match[str]]:
    """The cells that open with a quote. `end` is None unless the next lone one closes the cell."""
    stop = rf"{re.escape(separator)}\r\n"
    opening = rf'"(?:(?<![^{stop}]")|(?<=[{stop}] "))'
    return re.finditer(rf'{opening}(?:[^"]++|"")*+(?:"(?P<end> *(?![^{stop}]))?)?', text)


def _unfenced(text: str) -> str:
    """Without the fence that a table has around it in Markdown."""
    opening = re.match(rf"\s*{_FENCE}\w* *\r?\n", text)
    return text[opening.end() :].rstrip().removesuffix(_FENCE) if opening else text
