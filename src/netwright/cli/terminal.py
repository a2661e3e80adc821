"""Printing, as plain text: a user's names and labels never become markup or control codes."""

import sys
from collections.abc import Sequence
from pathlib import Path
from unicodedata import category

from netwright.files import STANDARD_INPUT

printed: list[str] = []  # the lines of results and the notes so far, for the report


def say(line: str) -> None:
    """Print a line of results."""
    printed.append(_printable(line))
    _print(_printable(line))


def say_text(text: str) -> None:
    """Print lines of results, keeping their tabs and spaces of any kind."""
    _print("".join(_printable(c) if category(c) == "Cc" and c not in "\n\t" else c for c in text))


def heading(line: str) -> None:
    """Print a line of results after an empty one."""
    say("")
    say(line)


def note(line: str) -> None:
    """Print a line that is not a result."""
    printed.extend(lines := [_printable(part) for part in line.splitlines()])
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def say_table(rows: Sequence[Sequence[str]], align: str) -> None:
    """Print indented columns; `align` has < or > for each."""
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        parts = zip(row, align, widths, strict=True)
        say("  " + "  ".join(f"{cell:{side}{width}}" for cell, side, width in parts).rstrip())


def source_name(file: Path) -> str:
    """What to call an input."""
    return "standard input" if file == STANDARD_INPUT else file.name


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
