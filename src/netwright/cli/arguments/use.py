"""The options of `predict` and `evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from netwright.cli.arguments.common import USE, Flag, Names, Unused


@Parameter(name="*", group=USE)
@dataclass(frozen=True, kw_only=True)
class UseArguments:
    """What `predict` and `evaluate` may be told.

    Parameters
    ----------
    keep
        Columns to copy beside the predictions, such as an id.
    level
        For numbers, add an interval that holds this share of the true values, such as 0.9.
    target
        The column with the answers, if not named as in training.
    stream
        Read a table in blocks, as `fit table` does from 500 MB.
    id
        The column that names each sequence, if not as in training.
    time
        The column that orders a sequence's rows, if not as in training.
    text
        The column of text, if not as in training.
    source
        The column of sources, if not as in training.
    header
        Whether the first row of a file of sources names the columns.
    image
        The column of paths to images.
    images
        The folder or zip that holds a table's images.
    beam_size
        The beginnings kept at each step of the search for a text; 1 is greedy.
    length_penalty
        Texts are ranked by their log-probability over their length to this power.
    max_length
        The most tokens in a text.
    n_best
        Write this many texts for each input, with their scores.
    reconstruct
        In place of codes, write the rows or images that they give back.
    fill_gaps
        In place of codes, write the table with its gaps filled and its other values kept.
    future
        For a forecast, a file with the known-future columns over the horizon.
    future_sheet
        The sheet of that file, if it is a workbook with several.
    origins
        For a backtest, the horizons of each series to forecast. By default those after training.
    prompt
        The text for a language model to continue.
    length
        The characters to add to the prompt; by default 500.
    temperature
        Below 1, likelier tokens are favoured; at 0 the likeliest is always taken.
    random_state
        The seed for sampling.
    """

    keep: Names = ()
    level: float | None = None
    target: Names = ()
    stream: bool | None = None
    id: str | None = None
    time: str | None = None
    text: str | None = None
    source: str | None = None
    header: bool | None = None
    image: str | None = None
    images: Path | None = None
    beam_size: int | None = None
    length_penalty: float | None = None
    max_length: int | None = None
    n_best: int | None = None
    reconstruct: Flag = None
    fill_gaps: Flag = None
    future: Path | None = None
    future_sheet: str | None = None
    origins: int | None = None
    prompt: str | None = None
    length: int | None = None
    temperature: float | None = None
    random_state: Annotated[int | None, Parameter(alias="--seed")] = None


@dataclass(frozen=True, kw_only=True)
class PredictArguments(UseArguments):
    """Those for `predict`."""

    target: Annotated[Sequence[str], Unused] = ()
    origins: Annotated[None, Unused] = None


@dataclass(frozen=True, kw_only=True)
class EvaluateArguments(UseArguments):
    """Those for `evaluate`."""

    keep: Annotated[Sequence[str], Unused] = ()
    level: Annotated[None, Unused] = None
    n_best: Annotated[None, Unused] = None
    reconstruct: Annotated[None, Unused] = None
    fill_gaps: Annotated[None, Unused] = None
    future: Annotated[None, Unused] = None
    future_sheet: Annotated[None, Unused] = None
    prompt: Annotated[None, Unused] = None
    length: Annotated[None, Unused] = None
    temperature: Annotated[None, Unused] = None
    random_state: Annotated[None, Unused] = None
