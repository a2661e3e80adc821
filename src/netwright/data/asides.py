"""The rows under a header that are not data. Each kind is counted as it is left out."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from netwright.data.cells import MISSING_MARKS, NUMBER_SPELLINGS, possible_spellings
from netwright.data.notes import counted, listed, report

MOST_NOTES = 30
NOTE = re.compile(r"(?i)(?:data )?(?:source|(?:foot)?note)s?:|[*†‡#©].* |\(\d+ rows?\b")
_LEAST_WORDS = 4  # of a sentence
_SAMPLE = 100
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_UNIT = re.compile(
    r"(?!.*\d\d)\D.*[/^²³].*|[%‰°$€£¥µμ]\D*|[kmc]?[gms]|ml|k?Wh?|[kh]?Pa|k?Hz|pp[mb]|USD|EUR|GBP"
    r"|(?:year|month|day|hour|minute|second)s"
)
_RULE = re.compile(r":?[-=]{3,}:?")  # under the header of a table in Markdown or from a database
_TOTAL = re.compile("(?i)(?:grand )?(?:totals?|sum):?")


class Part(NamedTuple):
    """Where some rows lie in a file that is read in blocks; by default, they are all of it."""

    is_first: bool = True
    is_last: bool = True
    earlier: Iterable[pd.DataFrame] = ()  # the blocks before, which only a total needs

    @property
    def is_whole(self) -> bool:
        """Whether the file has no other rows."""
        return self.is_first and self.is_last


WHOLE_FILE = Part()


def without_asides(body: pd.DataFrame, header: Sequence[str], part: Part) -> pd.DataFrame:
    """Without a row of units, copies of the header, and footnotes."""
    body = _without_copies(_without_units(body) if part.is_first else body, header)
    return _without_notes(body) if part.is_last else body


def without_empty_rows(
    body: pd.DataFrame, part: Part = WHOLE_FILE, *, may_have_gaps: bool = True
) -> pd.DataFrame:
    """Without the rows that have no value, unless they are gaps that a lone column may have."""
    is_empty = body.isna().all(axis="columns").to_numpy()
    is_spacing = is_empty[::2].all() or (is_empty[1::2].all() and len(body) > 3)
    if is_empty.any() and not (is_empty.all() and part.is_whole):
        if may_have_gaps and body.shape[1] == 1 and (is_empty.all() or not is_spacing):
            report("Read {} of the only column as gaps.", is_empty.sum(), "empty row")
            return body.reset_index(drop=True)
        report("Left out {}.", is_empty.sum(), "empty row")
    return (body[~is_empty] if is_empty.any() else body).reset_index(drop=True)


def without_total(body: pd.DataFrame, part: Part) -> pd.DataFrame:
    """Without a last row that is labelled as a total, and is the sum of some column."""
    if not part.is_last or len(body) < 3 or not any(map(_TOTAL.fullmatch, body.iloc[-1].dropna())):
        return body

    def sums(rows: pd.DataFrame) -> np.ndarray:
        return np.array(
            [one.parse(rows[place]).sum() for place in body for one in NUMBER_SPELLINGS]
        )

    totals, expected = sums(body[-1:]), sum(map(sums, chain(part.earlier, [body[:-1]])))
    if not (np.isclose(totals, expected, rtol=1e-6, atol=0) & (totals != 0)).any():
        return body
    report("The last row totals the others, so it is left out.")
    return body[:-1]


def _without_units(body: pd.DataFrame) -> pd.DataFrame:
    if len(body) < 2:
        return body
    first = body.iloc[0].dropna()
    is_unitless = set(first) == {"-"} and len(first) < body.shape[1]
    if is_unitless or (len(first) and all(map(_RULE.fullmatch, first))):
        report("Left out 1 line of dashes under the header.")
        return body[1:]
    words = {place: cell for place, cell in first.items() if cell.lower() not in MISSING_MARKS}
    for place, word in words.items():
        cells = body[place][:_SAMPLE]
        is_misfit = not re.search(r"\d\d|^\W*\d\W*$", word) and _holds_values(cells[1:])
        if not (is_misfit or _BRACKETED.fullmatch(word)) or _holds_values(cells):
            return body
    over_values = {word for place, word in words.items() if _holds_values(body[place][1:_SAMPLE])}
    # One word of no known unit is more likely a slip or a mark for a gap.
    if len(over_values) > 1 or any(_UNIT.fullmatch(w) or _BRACKETED.match(w) for w in over_values):
        report(f"Left out 1 row of units under the header: {listed(map(repr, words.values()), 4)}.")
        return body[1:]
    return body


def _holds_values(cells: pd.Series) -> bool:
    """Numbers or dates, as opposed to text."""
    return bool(possible_spellings(cells, codes_are_text=False))


def _without_copies(body: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Files that were joined end to end each bring their header."""
    names = {place: name for place, name in enumerate(header) if name}
    if len(names) < 2:
        return body
    copies = body
    for place, name in names.items():
        if (copies := copies[copies[place] == name]).empty:
            return body
    report("Left out {} that repeated the header.", len(copies), "row")
    return body.drop(copies.index)


def _without_notes(body: pd.DataFrame) -> pd.DataFrame:
    is_filled = body.notna().to_numpy()
    rows = np.flatnonzero(is_filled.any(1))
    columns = np.flatnonzero(is_filled[rows[: (len(rows) + 1) // 2][:_SAMPLE]].any(0))
    if len(columns) < 2:
        return body
    labels, counts = body[columns[0]].iloc[rows], is_filled.sum(1)[rows]

    def is_slight(at: int) -> bool:
        return 2 * counts[at] <= len(columns) or bool(NOTE.match(str(labels.iloc[at])))

    start = len(rows)
    while start > max(1, len(rows) - MOST_NOTES) and is_slight(start - 1):
        start -= 1
    above = labels[:start].dropna()[-_SAMPLE:].tolist()
    steps = np.diff(rows)
    for at in range(start, len(rows)):
        is_apart = bool(steps[at - 1] > steps[:at].min() or (at == 1 and steps[0] > 1))
        if _is_note(labels.iloc[at], above, is_alone=counts[at] == 1, is_apart=is_apart):
            lines = counted(len(rows) - at, "line")
            report(f"Left out {lines} of notes under the table, from {labels.iloc[at][:60]!r}.")
            return body[: rows[at - 1] + 1]
    return body


def _is_note(label: object, above: list[str], *, is_alone: bool, is_apart: bool) -> bool:
    """Whether a first cell starts the notes. A row that merely has gaps must never pass for one."""
    if not isinstance(label, str) or not re.search(r"[^\W\d]", label):
        return False
    longest = max((len(cell.split()) for cell in above), default=0)
    is_marked = bool(NOTE.match(label)) and not any(map(NOTE.match, above))
    if is_marked and longest < _LEAST_WORDS:  # among sentences, one may well start so
        return True
    is_unlike = is_marked or len(label.split()) >= max(_LEAST_WORDS, 2 * longest)
    return sum((is_unlike, is_alone, is_apart)) >= 2
