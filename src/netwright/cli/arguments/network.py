"""The estimators' parameters as options."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from netwright.cli.arguments.common import NETWORK, Unused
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


@Parameter(name="*", group=NETWORK)
@dataclass(kw_only=True, eq=False, repr=False)
class NetworkArguments(NetworkOptions):
    """The estimators' parameters, narrowed to what can be typed."""

    optimizer: OptimizerName = "adam"
    schedule: ScheduleName | None = None
    init: InitName | None = None
    warm_start: Annotated[bool, Unused] = False
    tie_strength: Annotated[float | None, Unused] = None
    checkpoint: Path | None = None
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
    time: Sequence[str] | None = None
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
