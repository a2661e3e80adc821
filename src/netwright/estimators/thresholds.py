"""The first neurons: units that fire when a weighted sum of bits reaches a threshold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
lazy from scipy.optimize import linprog

from netwright.errors import NotLinearlySeparableError
from netwright.options.checks import COUNT, check_choice, check_value

MOST_TABLE_INPUTS = 12

type Bits = NDArray[np.int64]
type Inhibition = Literal["subtractive", "absolute"]


class _Circuit(ABC):
    """A function from bits to one bit."""

    @property
    @abstractmethod
    def n_inputs(self) -> int:
        """The bits that it takes."""

    @abstractmethod
    def _fires(self, x: Bits) -> NDArray[np.bool_]: ...

    def __call__(self, *bits: int) -> int:
        return int(self.predict([bits])[0])

    def predict(self, X: ArrayLike) -> Bits:
        """0 or 1 for each row of 0 and 1."""
        x = _as_bits(X, "The inputs")
        if x.shape[1:] != (self.n_inputs,):
            raise ValueError(f"The inputs must be shaped (rows, {self.n_inputs}), not {x.shape}.")
        return self._fires(x).astype(np.int64)

    def truth_table(self) -> pd.DataFrame:
        """The output `y` for every input, counting up in binary."""
        x = _all_inputs(self.n_inputs)
        table = pd.DataFrame(x, columns=[f"x{n + 1}" for n in range(self.n_inputs)])
        return table.assign(y=self.predict(x))


@dataclass(frozen=True)
class McCullochPitts(_Circuit):
    """`y = 1` when `sum(w x) >= threshold`.

    Parameters
    ----------
    weights
        For each input, 1 if it excites and -1 if it inhibits.
    inhibition
        An active inhibitory input subtracts from the sum or, if "absolute", forces `y = 0`.
    """

    weights: Sequence[int]
    threshold: float
    inhibition: Inhibition = "subtractive"

    def __post_init__(self) -> None:
        check_choice(self, "inhibition", ("subtractive", "absolute"))
        if np.ndim(self.weights) != 1 or not set(self.weights) <= {1, -1} or not len(self.weights):
            raise ValueError("Each weight must be 1 or -1; a ThresholdNetwork takes any.")

    @staticmethod
    def gate(name: str, n_inputs: int | None = None) -> McCullochPitts:
        """AND, OR, NAND or NOR, by default of two inputs; or NOT, of one."""
        kind = name.upper()
        n = (1 if kind == "NOT" else 2) if n_inputs is None else n_inputs
        check_value("n_inputs", n, COUNT)
        gates = {"AND": (1, n), "OR": (1, 1), "NAND": (-1, 1 - n), "NOR": (-1, 0), "NOT": (-1, 0)}
        if kind in ("XOR", "XNOR"):
            raise NotLinearlySeparableError(_NOT_SEPARABLE.format(kind))
        if kind not in gates or (kind == "NOT" and n > 1):
            raise ValueError("The gates are AND, OR, NAND, NOR and, for one input, NOT.")
        sign, threshold = gates[kind]
        return McCullochPitts((sign,) * n, threshold)

    @property
    def n_inputs(self) -> int:
        return len(self.weights)

    def _fires(self, x: Bits) -> NDArray[np.bool_]:
        w = np.asarray(self.weights)
        is_vetoed = x[:, w < 0].any(1) & (self.inhibition == "absolute")
        return (x @ w >= self.threshold) & ~is_vetoed


class ThresholdNetwork(_Circuit):
    """Layers of units, each with `y = 1` when `w . x >= threshold`; the last layer has one.

    `layers` holds a pair for each: weights shaped (units, inputs), and thresholds.
    """

    def __init__(self, layers: Sequence[tuple[ArrayLike, ArrayLike]]) -> None:
        self.layers = [(np.atleast_2d(w), np.atleast_1d(t)) for w, t in layers]
        widths = [*(w.shape[1] for w, _ in self.layers[1:]), 1]
        if [(w.shape[:-1], t.shape) for w, t in self.layers] != [((n,), (n,)) for n in widths]:
            raise ValueError(
                "Each layer needs a row of weights and a threshold for each input of the next, "
                "and the last needs one."
            )

    @staticmethod
    def from_truth_table(
        outputs: ArrayLike, inputs: ArrayLike | None = None, *, n_layers: int | None = None
    ) -> ThresholdNetwork:
        """One unit if there is one, and otherwise two layers; or as many as `n_layers` says.

        `outputs` belong to the rows of `inputs`, or else to all inputs, counting up in binary.
        """
        y = _as_bits(outputs, "The outputs")
        x = (
            _all_inputs(max(1, y.size.bit_length() - 1))
            if inputs is None
            else _as_bits(inputs, "The inputs")
        )
        if x.ndim != 2 or y.shape != x.shape[:1] or not x.size:
            raise ValueError("A truth table has an output for each row: 2, 4, 8 and so on in all.")
        if len(np.unique(np.c_[x, y], axis=0)) > len(np.unique(x, axis=0)):
            raise ValueError("The truth table gives both 0 and 1 for one input.")
        if n_layers not in (None, 1, 2):
            raise ValueError(f"n_layers must be 1 or 2, not {n_layers!r}.")
        if n_layers != 2 and (unit := _separating_unit(x, y)):
            return ThresholdNetwork([unit])
        if n_layers == 1:
            raise NotLinearlySeparableError(_NOT_SEPARABLE.format("The function"))
        # A unit fires for each input whose output is 1, and for no other; the last is their OR.
        ones = np.unique(x[y == 1], axis=0)
        return ThresholdNetwork([(2 * ones - 1, ones.sum(1)), (np.ones(len(ones), int), 1)])

    @staticmethod
    def from_function(
        function: Callable[..., Any], n_inputs: int, *, n_layers: int | None = None
    ) -> ThresholdNetwork:
        """The same for a Python function of that many bits."""
        outputs = [bool(function(*bits)) for bits in _all_inputs(n_inputs).tolist()]
        return ThresholdNetwork.from_truth_table(outputs, n_layers=n_layers)

    @property
    def n_inputs(self) -> int:
        return self.layers[0][0].shape[1]

    @property
    def n_units(self) -> int:
        """In all layers."""
        return sum(len(thresholds) for _, thresholds in self.layers)

    def __repr__(self) -> str:
        return f"ThresholdNetwork({[(w.tolist(), t.tolist()) for w, t in self.layers]})"

    def _fires(self, x: Bits) -> NDArray[np.bool_]:
        h, places = np.unique(x, axis=0, return_inverse=True)
        for weights, thresholds in self.layers:
            h = h.astype(float) @ weights.T >= thresholds - 1e-12  # 0.1 + 0.7 reaches 0.8
        return h[places, 0].astype(bool)


_NOT_SEPARABLE = "{} is not linearly separable: no one unit computes it, but two layers do."


def _separating_unit(x: Bits, y: Bits) -> tuple[ArrayLike, ArrayLike] | None:
    """The least weights with `w . x >= t` for the ones and `w . x <= t - 1` for the zeros."""
    rows = np.c_[x, -np.ones(len(x))] * (1 - 2 * y)[:, None]
    # Each unknown is a positive part less a negative part, so that their sum is its size.
    found = linprog(np.ones(2 * rows.shape[1]), np.c_[rows, -rows], y - 1)
    if not found.success:
        return None
    unit = np.subtract(*np.split(found.x, 2)).round(6)
    if (unit % 1 == 0).all():
        return unit[:-1].astype(int), int(unit[-1])
    return unit[:-1], unit[-1] - 0.5  # midway, where rounding cannot matter


def _all_inputs(n_inputs: int) -> Bits:
    if n_inputs not in COUNT or n_inputs > MOST_TABLE_INPUTS:
        raise ValueError(f"A truth table has 1 to {MOST_TABLE_INPUTS} inputs, not {n_inputs!r}.")
    return np.array(list(product((0, 1), repeat=n_inputs)))


def _as_bits(values: ArrayLike, name: str) -> Bits:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or not np.isin(array, (0, 1)).all():
        raise ValueError(f"{name} must be 0 or 1.")
    return array.astype(np.int64)
