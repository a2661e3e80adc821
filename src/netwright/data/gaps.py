"""Values that stand for a gap: making them gaps, counting them, and spotting undeclared ones."""

import re
from collections import Counter, defaultdict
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


class Gaps:
    """Counts the cells that had a value in the file, and have none in the table."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._marks: set[str] = set()

    def add(self, cells: pd.DataFrame, table: pd.DataFrame) -> None:
        """Count those in a block of rows."""
        for name, column in table.items():
            if count := cells[name].count() - column.count():
                self._counts[name] += count
                self._marks.update(map(str, cells[name][column.isna()].dropna().unique()))

    def report(self) -> None:
        """Say how many there were, if any."""
        if self._counts:
            places = listed((f"{n:,} in {name!r}" for name, n in self._counts.items()), most=4)
            cells = counted(self._counts.total(), "cell")
            report(
                f"Made gaps of {cells} with {listed(map(repr, sorted(self._marks)), 4)}: {places}."
            )


def report_likely_codes(table: pd.DataFrame, *, is_sample: bool) -> None:
    """Point out the numbers that seem to stand for a gap."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name, column in table.items():
        if column.dtype.kind == "f" and (code := _likely_code(column.to_numpy())):
            found[f"{code:.15g}"][name] = int((column == code).sum())
    for text, counts in found.items():
        report(
            f"{text} is in {'at least ' * is_sample}{counted(sum(counts.values()), 'cell')} of "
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
