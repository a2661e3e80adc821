"""A table that stays in its file."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import pandas as pd

from netwright.data.blocks import Blocks
from netwright.data.cells import Conventions
from netwright.data.labelled import Labelled, split_targets
from netwright.data.names import find_name
from netwright.data.notes import counted, renumbering, report
from netwright.data.reader import Reading, type_columns
from netwright.data.surveys import Survey


@dataclass(frozen=True, eq=False)
class LabelledStream:
    """A file's rows that have every target."""

    survey: Survey
    sample: Labelled
    held_out: pd.Index = field(default_factory=lambda: pd.Index([], int))  # of the sample's rows

    def map[Result](self, function: Callable[[Labelled], Result]) -> Iterator[Result]:
        """`function` of each block."""
        n_labelled = 0

        def apply(cells: pd.DataFrame, typed: pd.DataFrame) -> list[Result]:
            nonlocal n_labelled
            block = self.sample.of_block(cells, typed)
            n_labelled += len(block.y)
            with renumbering(block.y.index - cells.index[0]):
                return [function(block)] if len(block.y) else []

        for results in self.survey.map(apply, self.sample.reading):
            yield from results
        if n_unlabelled := self.survey.n_rows - n_labelled:
            report(f"Left out {counted(n_unlabelled, 'row')} for lack of a target.")


@dataclass(frozen=True, eq=False)
class TableStream:
    """What `stream_table` gives. Iterating over it yields frames of successive rows."""

    blocks: Blocks
    reading: Reading
    stated: Conventions
    dropped: Sequence[str] = ()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.map(lambda frame: frame)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            "Only MLPClassifier and MLPRegressor take a stream; iterate over it for its frames."
        )

    def map[Result](self, function: Callable[[pd.DataFrame], Result]) -> Iterator[Result]:
        """`function` of each frame."""
        survey = Survey.take(self.blocks, self.reading.missing)
        with renumbering(survey.sample.index):
            _, reading = type_columns(self._kept(survey), self.reading, self.stated, is_sample=True)
        return survey.map(lambda cells, typed: function(typed), reading)

    def labelled(self, y: Any, *, is_classes: bool) -> LabelledStream:
        """The stream with the column that `y` names, or the columns, as its targets."""
        names = [y] if isinstance(y, str) else y
        if not (isinstance(names, list | tuple) and {type(name) for name in names} == {str}):
            raise ValueError("With a stream, y is the name of its target column, or several names.")
        columns = self.blocks.head.columns.drop(self.dropped)
        targets = [find_name(name, columns) for name in names]
        survey = Survey.take(self.blocks, self.reading.missing, targets)
        with renumbering(survey.sample.index):
            sample = split_targets(
                self._kept(survey),
                targets,
                self.reading,
                self.stated,
                is_classes=is_classes,
                is_sample=True,
            )
        return LabelledStream(survey, sample)

    def _kept(self, survey: Survey) -> pd.DataFrame:
        return survey.sample.drop(columns=self.dropped)


def stream_table(
    path: str | os.PathLike[str],
    *,
    drop: Sequence[str] = (),
    text: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> TableStream:
    """`read_table` for a file that is too large for the memory: it is read in blocks, when used.

    `MLPClassifier` and `MLPRegressor` take it as `X`, with the target column's name as `y`.

    Parameters
    ----------
    path
        Parquet, or separated values that may be gzipped.
    drop
        Columns to ignore.
    text, missing, decimal, dayfirst
        As for `read_table`.
    """
    try:
        blocks = Blocks(path)
        as_typed, dropped = ([find_name(n, blocks.head.columns) for n in x] for x in (text, drop))
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error
    reading = Reading(tuple(map(str, missing))).with_text(as_typed)
    return TableStream(blocks, reading, Conventions(decimal, dayfirst), dropped)
