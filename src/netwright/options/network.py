"""The options that every network estimator has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from netwright.options.checks import (
    FEW,
    MANY,
    NON_NEGATIVE,
    RATE,
    SHARE,
    check_choice,
    check_range,
    forbid,
)
from netwright.options.training import TrainingOptions

Preset = Literal["tuned", "plain"]
InitName = Literal["glorot", "he", "lecun", "orthogonal", "zeros"]
NormName = Literal["batch", "layer", "group", "instance"]


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkOptions(TrainingOptions):
    """How a network is built, regularised and validated.

    Parameters
    ----------
    preset
        "tuned" fits every choice left open to the data. "plain" is the textbook network: no
        scaling, schedule, regulariser or held-out rows unless asked for.
    init
        The scheme for the starting weights. In Python, also a (weight, bias) pair for each
        layer, with weights shaped (outputs, inputs).
    n_members
        Networks trained side by side, each validated on its own rows, and averaged.
    validation_fraction
        The share of the rows on which each member is validated instead of trained.
    dropout
        The share of hidden units dropped in each training step.
    input_dropout
        The share of inputs dropped in each training step.
    input_noise
        The standard deviation of Gaussian noise on the inputs, in training only.
    hidden_noise
        The standard deviation of Gaussian noise on the hidden units, in training only.
    norm
        The normalisation before each hidden activation.
    n_groups
        Groups for group norm. By default up to 32, as the width allows.
    warm_start
        Let a second fit start from the first one's weights and encoding.
    """

    preset: Preset = "tuned"
    init: InitName | Sequence[tuple[Any, Any]] | None = None
    n_members: int | None = None
    validation_fraction: float | None = None
    dropout: float | None = None
    input_dropout: float | None = None
    input_noise: float | None = None
    hidden_noise: float | None = None
    norm: NormName | None = None
    n_groups: int | None = None
    warm_start: bool = False

    def _check(self) -> None:
        super()._check()
        check_choice(self, "preset", get_args(Preset))
        check_choice(self, "norm", (*get_args(NormName), None))
        check_choice(self, "warm_start", (True, False))
        if not isinstance(self.init, list | tuple):
            check_choice(self, "init", (*get_args(InitName), None))
        check_range(self, FEW, "n_members")
        check_range(self, MANY, "n_groups")
        check_range(self, SHARE, "validation_fraction")
        check_range(self, RATE, "dropout", "input_dropout")
        check_range(self, NON_NEGATIVE, "input_noise", "hidden_noise")
        if self.norm != "group":
            forbid(self, "n_groups", because="without norm='group'")


@dataclass(kw_only=True, eq=False, repr=False)
class ClassOptions:
    """The options that only classifiers have.

    Parameters
    ----------
    class_weight
        "balanced" gives every class the same total weight. In Python, a mapping from class to
        weight works too.
    """

    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None
