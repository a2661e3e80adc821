"""Which rows each member of an estimator trains and is validated on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright.data.splits import Indices, split_rows
from netwright.options import NetworkOptions
from netwright.options.checks import forbid
from netwright.training import Examples, Member
from netwright.training.sources import Source
from netwright.training.spool import Spool

VALIDATION_FRACTION = 1 / 8


@dataclass(frozen=True, eq=False)
class Folds[Kind: Source]:
    """For each member, its training examples and its validation examples, if any."""

    training: list[Kind]
    validation: list[Kind] | None
    fraction: float | None = None  # of the training rows, if the validation rows are among them

    @staticmethod
    def alike(
        n_members: int, training: Kind, validation: Kind | None, fraction: float | None = None
    ) -> Folds[Kind]:
        """The same examples for every member."""
        held_out = None if validation is None else [validation] * n_members
        return Folds([training] * n_members, held_out, fraction)

    def arranged(self, arrange: Callable[[Kind], Source]) -> Folds[Source]:
        """The same folds, each made into another kind of source."""
        validation = None if self.validation is None else list(map(arrange, self.validation))
        return Folds(list(map(arrange, self.training)), validation, self.fraction)

    def members(self, networks: Sequence[Any], tie_to: Any) -> list[Member]:
        """Each network with its examples and, given a fitted `tie_to`, with one of its members."""
        anchors = None if tie_to is None else tie_to.members_
        return [
            Member(
                network,
                self.training[index],
                self.validation[index] if self.validation else None,
                anchors[index % len(anchors)] if anchors else None,
            )
            for index, network in enumerate(networks)
        ]


def make_folds(
    options: NetworkOptions,
    examples: Examples | Spool,
    *,
    n_members: int,
    validation: Examples | None,
    groups: Indices | None,
    find_units: Callable[[Any, Indices | None], Indices],
    classes: Indices | None,
    rng: np.random.Generator,
    least_rows: float,
    most_rows: int,
) -> Folds[Any]:
    """The user's `validation` for all members, or else another share of `examples` for each.

    Rows are held out if `options` ask for it, or under the tuned preset from `least_rows` up.
    """
    if isinstance(examples, Spool):  # whose validation rows were set aside as it was written
        return Folds[Source].alike(n_members, examples, validation, options.validation_fraction)
    asked = asks_for_validation(options)
    whole = Folds.alike(n_members, examples, validation)
    if not holds_out(options, has_given_validation=validation is not None):
        if groups is not None:
            raise ValueError("groups has no effect unless rows are held out of X; leave it out.")
        return whole
    if not asked and len(examples) < least_rows:
        return whole

    fraction = options.validation_fraction or min(VALIDATION_FRACTION, most_rows / len(examples))
    units = find_units(examples.data[0], groups)
    splits = split_rows(units, classes, fraction, n_members, rng)
    if all(len(split.held_out) for split in splits):
        data, weights = examples.data, examples.weights
        return Folds(
            [Examples(data, weights, split.train) for split in splits],
            [Examples(data, weights, split.held_out) for split in splits],
            fraction,
        )
    if asked:
        raise ValueError("There are too few distinct rows or groups to hold any out.")
    return whole


def holds_out(options: NetworkOptions, *, has_given_validation: bool = False) -> bool:
    """Whether a fit with these options holds some of its data out, given enough of it."""
    if has_given_validation:
        forbid(options, "validation_fraction", because="beside X_val")
        return False
    by_default = options.preset == "tuned" and options.early_stopping is None
    return by_default or asks_for_validation(options)


def asks_for_validation(options: NetworkOptions) -> bool:
    """Whether the user, and not merely the preset, wants validation."""
    return bool(options.validation_fraction or options.early_stopping or options.patience)
