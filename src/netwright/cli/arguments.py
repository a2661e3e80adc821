"""Groups of command-line options."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from netwright.options import (
    AnomalyOptions,
    AutoencoderOptions,
    CaptionOptions,
    ClassOptions,
    ForecastOptions,
    ImageOptions,
    LanguageOptions,
    MLPOptions,
    NetworkOptions,
    Seq2SeqOptions,
    SequenceOptions,
)
from netwright.options.decoding import ScoreName
from netwright.options.images import Change
from netwright.options.network import InitName
from netwright.options.training import OptimizerName, ScheduleName

DATA = Group.create_ordered("Data")
USE = Group.create_ordered("For some kinds of model")
FILE = Group.create_ordered("Reading the file")
NETWORK = Group.create_ordered("Network and training")

Names = Annotated[Sequence[str], Parameter(show_default=False)]
Flag = Annotated[bool | None, Parameter(negative=())]
Unused = Parameter(parse=False)


@Parameter(name="*", group=FILE)
@dataclass(frozen=True, kw_only=True)
class FileArguments:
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
    """

    drop: Names = ()
    time: str | None = None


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
class PairFileArguments(HoldoutArguments):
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
class ImageFileArguments(ImagePlaceArguments):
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
    prompt: Annotated[None, Unused] = None
    length: Annotated[None, Unused] = None
    temperature: Annotated[None, Unused] = None
    random_state: Annotated[None, Unused] = None


@Parameter(name="*", group=NETWORK)
@dataclass(kw_only=True, eq=False, repr=False)
class NetworkArguments(NetworkOptions):
    """The estimators' parameters, narrowed to what can be typed."""

    optimizer: OptimizerName = "adam"
    schedule: ScheduleName | None = None
    init: InitName | None = None
    warm_start: Annotated[bool, Unused] = False
    tie_strength: Annotated[float | None, Unused] = None
    verbose: bool | None = True


@dataclass(kw_only=True, eq=False, repr=False)
class ClassArguments(ClassOptions):
    """The same for classifiers."""

    class_weight: Literal["balanced"] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LayerArguments(NetworkArguments, MLPOptions):
    """The same for any network on a table."""

    hidden_layer_sizes: Sequence[int] | None = None
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class MLPArguments(LayerArguments, ClassArguments):
    """The same for a table with a target."""


@dataclass(kw_only=True, eq=False, repr=False)
class AutoencoderArguments(LayerArguments, AutoencoderOptions):
    """The same for an autoencoder."""

    n_components: int | None = None
    image_size: Sequence[int] | None = None
    n_members: Annotated[None, Unused] = None


@dataclass(kw_only=True, eq=False, repr=False)
class AnomalyArguments(LayerArguments, AnomalyOptions):
    """The same for an anomaly detector."""


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceArguments(NetworkArguments, ClassArguments, SequenceOptions):
    """The same for sequences and texts."""


@dataclass(kw_only=True, eq=False, repr=False)
class ForecastArguments(NetworkArguments, ForecastOptions):
    """The same for a forecaster."""

    horizon: int = field()
    series: Sequence[str] | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageArguments(NetworkArguments, LanguageOptions):
    """The same for a language model."""


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2SeqArguments(NetworkArguments, Seq2SeqOptions):
    """The same for pairs of texts."""

    attention: Literal[ScoreName, "none"] = "additive"  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.attention == "none":
            self.attention = None  # type: ignore[assignment]


@dataclass(kw_only=True, eq=False, repr=False)
class ImageNetworkArguments(NetworkArguments, ImageOptions):
    """The same for any network on images."""

    augment: Sequence[Literal[Change, "none"]] | None = None  # type: ignore[assignment]
    image_size: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if list(self.augment or ()) == ["none"]:
            self.augment = ()


@dataclass(kw_only=True, eq=False, repr=False)
class ImageArguments(ImageNetworkArguments, ClassArguments):
    """The same for classes of images."""


@dataclass(kw_only=True, eq=False, repr=False)
class CaptionArguments(ImageNetworkArguments, CaptionOptions):
    """The same for captions."""
