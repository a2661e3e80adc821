"""Values that stand for a gap: making them gaps, counting them, and spotting undeclared ones."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from netwright.data.cells import NUMBER_SPELLINGS
from netwright.data.notes import counted, listed, report

_LEAST_COUNT = 3  # of a code
_LEAST_DISTINCT = 10  # of the other values; fewer may be a scale that starts at -1
_LOW_CODE, _HIGH_CODE = r"-(?:\d0*|9+\.?9+|8888+|7777+|3276[78])", r"99+(?:\.9+)?"


def without_codes(numbers: pd.Series, codes: Sequence[str]) -> pd.Series:
    """With gaps for the declared codes, however the file spelled them: -200 covers -200,0 too."""
    return numbers.mask(numbers.isin(NUMBER_SPELLINGS[0].parse(pd.Series(codes, dtype=str))))


def report_gaps(cells: pd.DataFrame, table: pd.DataFrame) -> None:
    """Count the cells that had a value in the file, and have none in the table."""
    counts = cells.count() - table.count()
    if (counts := counts[counts > 0]).empty:
        return
    marks = {
        str(mark)
        for name in counts.index
        for mark in cells[name][table[name].isna()].dropna().unique()
    }
    places = listed((f"{count:,} in {name!r}" for name, count in counts.items()), most=4)
    spelled = listed(map(repr, sorted(marks)), most=4)
    report(f"Made gaps of {counted(counts.sum(), 'cell')} with {spelled}: {places}.")


def report_likely_codes(table: pd.DataFrame) -> None:
    """Point out the numbers that seem to stand for a gap."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name, column in table.items():
        if column.dtype.kind == "f" and (code := _likely_code(column.to_numpy())):
            found[f"{code:.15g}"][name] = int((column == code).sum())
    for text, counts in found.items():
        report(
            f"{text} is in {counted(sum(counts.values()), 'cell')} of "
            f"{listed(map(repr, counts), most=4)}, apart from the other values. If it stands for "
            f"a gap, say --missing {text} (in Python, missing=[{text}])."
        )


def _likely_code(numbers: np.ndarray) -> float | None:
    """A round number or a row of nines that recurs, beyond where the other values end."""
    for extreme, spelling in ((np.fmin, _LOW_CODE), (np.fmax, _HIGH_CODE)):
        code = extreme.reduce(numbers)
        if not re.fullmatch(spelling, f"{code:.15g}") or (numbers == code).sum() < _LEAST_COUNT:
            continue
        others = np.unique(numbers[np.isfinite(numbers) & (numbers != code)])
        if len(others) < _LEAST_DISTINCT:
            continue
        distance = abs(others - code).min()
        is_only_negative = code < 0 <= others[0] and distance > np.median(np.diff(others))
        if is_only_negative or distance > others[-1] - others[0]:
            return float(code)
    return None
