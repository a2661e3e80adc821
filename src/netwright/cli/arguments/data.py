"""The options that say how a training file is written, and where it has the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from netwright.cli.arguments.common import DATA, FILE, Names


@dataclass(frozen=True, kw_only=True)
class SheetArguments:
    """Where a workbook has its table.

    Parameters
    ----------
    sheet
        The sheet of a workbook that has several, by name or by number from 1.
    """

    sheet: str | None = None


@Parameter(name="*", group=FILE)
@dataclass(frozen=True, kw_only=True)
class FileArguments(SheetArguments):
    """What a file may leave open.

    Parameters
    ----------
    missing
        Values that stand for a gap, such as -200, beside the usual marks.
    decimal
        The decimal mark, if the file leaves numbers such as 1,234 ambiguous.
    dayfirst
        Whether the day leads, if the file leaves dates such as 03/04/2021 ambiguous.
    """

    missing: Names = ()
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class HoldoutArguments:
    """How to score a model.

    Parameters
    ----------
    group
        Hold out whole groups that share this column's value. It is not an input.
    holdout
        The share held out for the score: by default a fifth, up to 10,000 examples; of images or
        pairs of texts a tenth, up to 2,000.
    refit
        After scoring, fit again on everything. By default if over 5% or the latest were held
        out, and never for images or pairs of texts.
    """

    group: str | None = None
    holdout: float | None = None
    refit: bool | None = None


@dataclass(frozen=True, kw_only=True)
class TargetArguments(HoldoutArguments):
    """What to predict.

    Parameters
    ----------
    target
        The column to predict. Several are numbers, or labels of 0 and 1.
    task
        What the target holds. By default text, two values, or up to 20 whole numbers that recur
        are classes.
    """

    target: Sequence[str]
    task: Literal["classes", "numbers"] | None = None


@dataclass(frozen=True, kw_only=True)
class TableArguments(TargetArguments):
    """What to learn from a table.

    Parameters
    ----------
    drop
        Columns to ignore.
    time
        Hold out the latest rows by this column.
    stream
        Read the file in blocks, for bounded memory. By default, Parquet or CSV from 500 MB.
    """

    drop: Names = ()
    time: str | None = None
    stream: bool | None = None


@dataclass(frozen=True, kw_only=True)
class SequenceFileArguments(TargetArguments):
    """Where a table has its sequences.

    Parameters
    ----------
    id
        The column that names each sequence, if a sequence takes a row for each step.
    time
        The column that orders a sequence's rows. By default one of dates, or one named so.
    drop
        Columns to ignore.
    """

    target: Names = ()
    id: str | None = None
    time: str | None = None
    drop: Names = ()


@dataclass(frozen=True, kw_only=True)
class TextFileArguments(TargetArguments):
    """Where a table has its texts.

    Parameters
    ----------
    text
        The column of text. By default the one that is by far the longest.
    """

    text: str | None = None


@dataclass(frozen=True, kw_only=True)
class PairFileArguments(SheetArguments, HoldoutArguments):
    """Where a file has its pairs of texts.

    Parameters
    ----------
    source
        The column to read, by name or, without a header, by number. By default the first of two.
    target
        The column to write.
    header
        Whether the first row names the columns. By default, if it looks so.
    """

    source: str | None = None
    target: str | None = None
    header: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ImagePlaceArguments(HoldoutArguments):
    """Where a table has its images.

    Parameters
    ----------
    image
        The column of paths. By default the one that names image files.
    images
        The folder or zip that holds the images. By default the table's folder.
    """

    image: str | None = None
    images: Path | None = None


@dataclass(frozen=True, kw_only=True)
class ImageFileArguments(SheetArguments, ImagePlaceArguments):
    """What to learn from images.

    Parameters
    ----------
    target
        The column to predict. By default the only one beside the paths.
    """

    target: Names = ()


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class DropArguments:
    """What to learn from a table without a target.

    Parameters
    ----------
    drop
        Columns to ignore, such as a label.
    """

    drop: Names = ()


@dataclass(frozen=True, kw_only=True)
class CodeFileArguments(ImagePlaceArguments, DropArguments):
    """What to learn codes for."""
