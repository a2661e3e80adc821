"""Which rows each member of an estimator trains and is validated on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright.data.splits import Indices, copy_units, split_rows
from netwright.options import NetworkOptions
from netwright.training import Examples, Member

LEAST_ROWS_TO_VALIDATE = 30  # with fewer, a split costs more than it gives
VALIDATION_FRACTION = 1 / 8
MOST_VALIDATION_ROWS = 10_000  # for each member; more would not choose a better epoch


@dataclass(frozen=True, eq=False)
class Folds:
    """For each member, its training examples and its validation examples, if any."""

    training: list[Examples]
    validation: list[Examples] | None
    fraction: float | None = None  # of the training rows, if the validation rows are among them

    def members(self, networks: Sequence[Any], anchors: Sequence[Any] | None) -> list[Member]:
        """Each network with its examples, and with an anchor to be tied to if there are any."""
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
    examples: Examples,
    *,
    n_members: int,
    validation: Examples | None,
    groups: Indices | None,
    classes: Indices | None,
    rng: np.random.Generator,
) -> Folds:
    """The user's `validation` for all members, or else another share of `examples` for each.

    Rows are held out if `options` ask for it, or under the tuned preset if there are enough.
    """
    asked = _asks_for_validation(options)
    whole = Folds([examples] * n_members, None if validation is None else [validation] * n_members)
    if validation is not None and options.validation_fraction is not None:
        raise ValueError("validation_fraction has no effect beside X_val; leave it out.")
    if validation is not None or not wants_validation(options):
        if groups is not None:
            raise ValueError("groups has no effect unless rows are held out of X; leave it out.")
        return whole
    if not asked and len(examples) < LEAST_ROWS_TO_VALIDATE:
        return whole

    fraction = options.validation_fraction or min(
        VALIDATION_FRACTION, MOST_VALIDATION_ROWS / len(examples)
    )
    units = copy_units(examples.data[0]) if groups is None else groups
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


def wants_validation(options: NetworkOptions) -> bool:
    """Whether a fit with these options holds rows out, given enough of them."""
    by_default = options.preset == "tuned" and options.early_stopping is None
    return by_default or _asks_for_validation(options)


def _asks_for_validation(options: NetworkOptions) -> bool:
    return bool(options.validation_fraction or options.early_stopping or options.patience)
