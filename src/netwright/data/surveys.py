"""One pass over a large file, for a sample that is read as the whole file would be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from netwright.data.blocks import Blocks
from netwright.data.cells import misfits, possible_spellings, without_marks
from netwright.data.gaps import Gaps
from netwright.data.notes import Tally, renumbering, report
from netwright.data.reader import Reading, as_spelled
from netwright.data.targets import MOST_CLASSES

SAMPLE_ROWS, LEAST_SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 5000, 2**23
MOST_WITNESSES = 10  # for each column


@dataclass(frozen=True, eq=False)
class Survey:
    """Rows drawn evenly from a file, with those few that show a rare class or spelling."""

    blocks: Blocks
    sample: pd.DataFrame  # of cells, under the rows' places in the file
    n_rows: int

    @staticmethod
    def take(blocks: Blocks, missing: Sequence[str], targets: Sequence[str] = ()) -> Survey:
        """Read the file, and report what is left out of it. The draw is the same each time."""
        size = int(np.clip(SAMPLE_CELLS // blocks.head.shape[1], LEAST_SAMPLE_ROWS, SAMPLE_ROWS))
        draw, tally, n_rows = _Draw(size), Tally(), 0
        spellings, classes = _Spellings(missing), [_Classes(name) for name in targets]
        for cells in blocks.read(tally):
            n_rows += len(cells)
            for see in (draw.see, spellings.see, *(one.see for one in classes)):
                see(cells)
        for (message, noun), count in tally.items():
            report(message, count, noun)

        drawn = draw.rows()
        sample = pd.concat([drawn, *spellings.rows, *(one.lacking_in(drawn) for one in classes)])
        return Survey(blocks, sample[~sample.index.duplicated()].sort_index(), n_rows)

    def map[Result](
        self, function: Callable[[pd.DataFrame, pd.DataFrame], Result], reading: Reading
    ) -> Iterator[Result]:
        """`function` of each block's cells, and of the columns in the sample's `reading`, typed."""
        gaps = Gaps()
        for cells in self.blocks.read(Tally()):
            with renumbering(cells.index):
                gaps.add(cells, typed := as_spelled(cells, reading))
                result = function(cells, typed)
            yield result
        gaps.report()


class _Draw:
    """The rows with the lowest of random keys."""

    def __init__(self, size: int) -> None:
        self._size, self._rng = size, np.random.default_rng(0)
        self._parts: list[pd.DataFrame] = []
        self._keys, self._limit = np.empty(0), 1.0

    def see(self, cells: pd.DataFrame) -> None:
        keys = self._rng.random(len(cells))
        self._parts.append(cells[keys < self._limit])
        self._keys = np.append(self._keys, keys[keys < self._limit])
        if len(self._keys) > 2 * self._size:
            self.rows()

    def rows(self) -> pd.DataFrame:
        if len(self._keys) > self._size:
            self._limit = np.partition(self._keys, self._size)[self._size]
        is_kept = self._keys < self._limit
        self._parts, self._keys = [pd.concat(self._parts)[is_kept]], self._keys[is_kept]
        return self._parts[0]


class _Spellings:
    """Each row with a cell that the column's earlier witnesses would not have led one to expect."""

    def __init__(self, missing: Sequence[str]) -> None:
        self._missing = missing
        self._witnesses: dict[str, list[str]] = {}
        self._allowed_by = cache(lambda cells: possible_spellings(pd.Series(cells, dtype=str)))
        self.rows: list[pd.DataFrame] = []

    def see(self, cells: pd.DataFrame) -> None:
        places = set()
        for name, column in cells.items():
            witnesses = self._witnesses.setdefault(name, [])
            while column.dtype.kind != "f" and len(witnesses) < MOST_WITNESSES:
                if (column := self._unexpected(column, witnesses)).empty:
                    break
                places.add(column.index[0])
                witnesses.append(column.iloc[0])
                column = cells[name]
        if places:
            self.rows.append(cells.loc[sorted(places)])

    def _unexpected(self, cells: pd.Series, witnesses: list[str]) -> pd.Series:
        spellings = self._allowed_by(tuple(witnesses))
        if witnesses and not spellings:
            return cells[:0]  # text, whatever follows
        cells = without_marks(cells.mask(cells.isin(self._missing))).dropna()
        return cells[np.any([misfits(cells, one) for one in spellings], 0)] if witnesses else cells


class _Classes:
    """The first row with each value of a column, while they are few enough to be classes."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._firsts: pd.DataFrame | None = None

    def see(self, cells: pd.DataFrame) -> None:
        if self._firsts is None or len(self._firsts) <= MOST_CLASSES:
            both = pd.concat([self._firsts, cells.drop_duplicates(self._name)])
            self._firsts = both.drop_duplicates(self._name)

    def lacking_in(self, sample: pd.DataFrame) -> pd.DataFrame:
        assert self._firsts is not None
        if len(self._firsts) > MOST_CLASSES:
            return self._firsts[:0]
        return self._firsts[~self._firsts[self._name].isin(sample[self._name].unique())]
