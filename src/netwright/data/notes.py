"""Telling people, in counts and short lists, what was made of their data."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from netwright.errors import ReadingWarning

Tally = Counter[tuple[str, str]]  # of each message and what it counts

_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


def report(message: str, count: int = 0, noun: str = "") -> None:
    """Say that part of a file was left out, or was not taken at face value.

    Given a `noun`, the `count` of it takes the place of {} in the message.
    """
    if (tally := _tally.get()) is not None:
        tally[message, noun] += count
    else:
        text = message.format(counted(count, noun)) if noun else message
        warnings.warn(text, ReadingWarning, stacklevel=2)


@contextmanager
def tallying(tally: Tally) -> Iterator[None]:
    """Add reports up in `tally`, in place of making them, since a file's blocks repeat them."""
    token = _tally.set(tally)
    try:
        yield
    finally:
        _tally.reset(token)


@contextmanager
def renumbering(places: Any, noun: str = "row") -> Iterator[None]:
    """In an error about a part of the data, make row n the row at `places[n - 1]` of the whole."""

    def renumbered(found: re.Match[str]) -> str:
        is_known = found[2] and 1 <= int(found[2]) <= len(places)
        return f"{found[1]} {places[int(found[2]) - 1] + 1}" if is_known else found[0]

    try:
        yield
    except ValueError as error:
        error.args = (re.sub(rf"(?i)\B'.*?'\B|\b({noun}) (\d+)", renumbered, str(error)),)
        raise


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first items, and how many more there are."""
    names = list(map(str, items))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
