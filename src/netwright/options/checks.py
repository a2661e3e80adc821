"""Checks of single options, with errors that name the option and what it takes."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Range:
    """The finite numbers from `low` up to, but without, `high`."""

    description: str
    low: float
    high: float = math.inf
    whole: bool = False

    def __contains__(self, value: Any) -> bool:
        kind = Integral if self.whole else Real
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        return is_number and self.low <= value < self.high


def up_to(most: int) -> Range:
    """The whole numbers from 1 to `most`."""
    return Range(f"a whole number from 1 to {most:,}", 1, most + 1, whole=True)


_JUST_ABOVE_ZERO = math.ulp(0)
COUNT, MANY, FEW = up_to(10**12), up_to(10**6), up_to(1000)
SEED = Range("a whole number of at least 0", 0, whole=True)
POSITIVE = Range("a number above 0", _JUST_ABOVE_ZERO)
NON_NEGATIVE = Range("a number of at least 0", 0)
RATE = Range("a number of at least 0 and below 1", 0, 1)
SHARE = Range("a number above 0 and below 1", _JUST_ABOVE_ZERO, 1)


def check_range(options: object, allowed: Range, *names: str) -> None:
    """Raise unless each named option is None or within `allowed`."""
    for name in names:
        if (value := getattr(options, name)) is not None:
            check_value(name, value, allowed)


def check_value(name: str, value: Any, allowed: Range) -> None:
    """Raise unless `value` is within `allowed`."""
    if value not in allowed:
        raise ValueError(f"{name} must be {allowed.description}, not {value!r}.")


def as_counts(name: str, given: Any) -> tuple[int, ...]:
    """One size or several, such as those of a network's layers, checked and as a tuple."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    counts = tuple(given) if is_several else (given,)
    if len(counts) >= FEW.high:
        raise ValueError(f"{name} has {len(counts):,} layers; the limit is {FEW.high - 1:,}.")
    for count in counts:
        check_value(f"Each of {name}", count, MANY)
    return counts


def check_choice(options: object, name: str, choices: Collection[object]) -> None:
    """Raise unless the option is one of `choices`."""
    value = getattr(options, name)
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def forbid(options: object, *names: str, because: str) -> None:
    """Raise if any named option is set, since it could not take effect."""
    for name in names:
        if getattr(options, name) is not None:
            raise ValueError(f"{name} has no effect {because}; leave it out.")
