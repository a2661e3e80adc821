"""Telling people, in counts and short lists, what was made of their data."""

import warnings
from collections.abc import Iterable

from netwright.errors import ReadingWarning


def report(message: str) -> None:
    """Say that part of a file was left out, or was not taken at face value."""
    warnings.warn(message, ReadingWarning, stacklevel=2)


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first items, and how many more there are."""
    names = list(map(str, items))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
