"""The `.ts` format of the UCR and UEA archives of time series."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from netwright.data.text_files import read_text


class TsFile(NamedTuple):
    """A file's content."""

    sequences: list[NDArray[np.float64]]  # each (time, channels)
    labels: list[str] | None
    is_classes: bool


def is_ts_file(path: str | os.PathLike[str]) -> bool:
    """Whether the name says so."""
    return Path(path).name.lower().removesuffix(".gz").endswith(".ts")


def read_ts(path: str | os.PathLike[str]) -> TsFile:
    """Lines such as `1,2,?:4,5,6:label`, with colons between channels, after `@data`."""
    lines = (line.strip() for line in read_text(path).splitlines())
    lines = (line for line in lines if line and line[0] not in "#%")
    tags = set()
    for line in lines:
        if line.lower() == "@data":
            break
        tags.add(tuple(line.lower().split()[:2]))
    if ("@timestamps", "true") in tags:
        raise ValueError("A .ts file with time stamps is not read; save it as a long table.")
    is_classes = ("@classlabel", "true") in tags
    has_labels = is_classes or ("@targetlabel", "true") in tags

    records = [line.split(":") for line in lines]
    if not records:
        raise ValueError("There are no sequences after a line that says @data.")
    labels = [fields.pop().strip() for fields in records] if has_labels else None
    sequences = [_sequence(fields, row) for row, fields in enumerate(records, 1)]
    return TsFile(sequences, labels, is_classes)


def _sequence(fields: list[str], row: int) -> NDArray[np.float64]:
    channels = [field.replace("?", "nan").split(",") for field in fields]
    length = max(map(len, channels), default=0)
    try:
        return np.array([values + ["nan"] * (length - len(values)) for values in channels], float).T
    except ValueError as error:
        raise ValueError(f"Sequence {row} must hold only numbers and gaps: {error}.") from None
