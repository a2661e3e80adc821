"""Fitted state as JSON and named arrays, and back. Only the classes listed here can be built."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.cells import DateSpelling, NumberSpelling
from netwright.data.clock import Clock
from netwright.data.columns import Category, Date, LeftOut, Number, Words
from netwright.data.forecasting import CovariateEncoding, ForecastEncoding
from netwright.data.layouts import LongLayout, TextLayout
from netwright.data.pair_files import PairLayout
from netwright.data.phrases import Wording
from netwright.data.pixels import ImageEncoding
from netwright.data.reader import Reading
from netwright.data.roles import Roles
from netwright.data.scaling import Knots, Scaler
from netwright.data.schema import Schema
from netwright.data.signals import SignalEncoding
from netwright.data.table_vectors import TableVectors
from netwright.data.tables import PlainEncoding, ScaledEncoding
from netwright.data.targets import Classes, Labels, Quantities
from netwright.data.tokens import Characters, Subwords, WordList
from netwright.data.vectors import ImageVectors
from netwright.data.wide import WideLayout
from netwright.data.words import WordEncoding
from netwright.estimators.axes import Axes
from netwright.estimators.backtest import Extent
from netwright.estimators.bands import Bands
from netwright.estimators.intervals import Calibration
from netwright.estimators.screening import Screen

# These classes' names and fields are part of the file format.
_CLASSES: Mapping[str, type] = {
    kind.__name__: kind
    for kind in (
        *(NumberSpelling, DateSpelling, Reading),
        *(Number, Date, Words, Category, LeftOut, Schema),
        *(Scaler, Knots, ScaledEncoding, PlainEncoding),
        *(Classes, Labels, Quantities, Calibration),
        *(SignalEncoding, WordEncoding, Characters, Subwords),
        *(LongLayout, TextLayout, WideLayout),
        *(WordList, Wording, PairLayout, ImageEncoding),
        *(TableVectors, ImageVectors, Axes, Screen),
        *(Roles, Clock, CovariateEncoding, ForecastEncoding, Bands, Extent),
    )
}

MOST_LABEL_BYTES = 2**28  # in one array

type Tensors = dict[str, NDArray[Any]]


def to_record(value: Any, tensors: Tensors, name: str) -> Any:
    """`value` as JSON. Its numeric arrays move to `tensors`, under names that extend `name`.

    Raises a TypeError for what only code could describe.
    """

    def inner(part: Any, key: object) -> Any:
        return to_record(part, tensors, f"{name}.{key}")

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, pd.Index | pd.Series | range | set):
        value = list(value)
    if isinstance(value, np.ndarray | jax.Array):
        if value.dtype.kind in "OUMm":
            items = value.astype(np.int64) if value.dtype.kind in "Mm" else value
            return {"items": inner(items.tolist(), "items"), "dtype": value.dtype.str}
        # safetensors silently scrambles any other layout.
        tensors[name] = np.asarray(value, order="C")
        return {"tensor": name}
    if isinstance(value, list):
        return [inner(part, place) for place, part in enumerate(value)]
    if isinstance(value, tuple):
        return {"tuple": to_record(list(value), tensors, name)}
    if isinstance(value, Mapping):
        return {"pairs": [[inner(key, "key"), inner(part, key)] for key, part in value.items()]}
    if dataclasses.is_dataclass(value) and type(value) in _CLASSES.values():
        fields = {f.name: inner(getattr(value, f.name), f.name) for f in dataclasses.fields(value)}
        return {"class": type(value).__name__, "fields": fields}
    raise TypeError(f"A model file cannot hold a {type(value).__name__}, as in {name}.")


def from_record(record: Any, tensors: Tensors) -> Any:
    """The value that `to_record` was given."""
    match record:
        case list():
            return [from_record(part, tensors) for part in record]
        case {"tensor": name}:
            return tensors[name]
        case {"items": items, "dtype": dtype}:
            labels = np.array(from_record(items, tensors), object)
            if labels.size * np.dtype(dtype).itemsize > MOST_LABEL_BYTES:
                raise ValueError("The labels would fill the memory.")
            return labels.astype(dtype)
        case {"tuple": parts}:
            return tuple(from_record(parts, tensors))
        case {"pairs": pairs}:
            return dict(from_record(pairs, tensors))
        case {"class": kind, "fields": fields}:
            return _CLASSES[kind](**{key: from_record(v, tensors) for key, v in fields.items()})
    return record
