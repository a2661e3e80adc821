"""Where a trained network's gradient goes: through its layers, and back through time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from netwright import nn
from netwright.estimators.base import NetworkEstimator
from netwright.explain.figures import inner
from netwright.explain.lags import compounded, spectrum
from netwright.explain.models import fitted, network_of
from netwright.explain.probing import CellTrace, Reading, UnitCounts, probe
from netwright.plotted import Plotted

AUDIBLE = 0.01  # of the gradient at the last step; less is lost among that of the nearer steps


@dataclass(frozen=True, eq=False, repr=False)
class GradientFlow(Plotted):
    """A network's gradient by layer and by lag, with its units and gates.

    It is measured on the first member. The frames about cells are empty if that has none.

    Attributes
    ----------
    loss
        The mean loss on the sample, in the units of `history_`.
    largest_value
        The size of the largest input or target in it, as the network gets them.
    layers
        For each layer, the norms of its `weights` and their `gradient`; the share of its units
        that are `dead`, and of its values that are `saturated`, where the activation allows that.
    lags
        For each cell, the median share of an error at its last step that gets so many steps back.
    cells
        Each cell's `spectral_radius` and `largest_singular_value`, the `steps` that it was run
        for, and its `reach`: the longest lag that gets a hundredth of the error.
    gates
        Each gate's `mean`, and the shares of its values in the `low` and the `high` tenth.
    eigenvalues
        Of each cell's matrix from `h` to the new content.
    """

    loss: float
    largest_value: float
    layers: pd.DataFrame
    lags: pd.DataFrame
    cells: pd.DataFrame
    gates: pd.DataFrame
    eigenvalues: dict[str, NDArray[Any]]

    @property
    def reach(self) -> int | None:
        """How many steps back the recurrence can learn; pooling and attention go round it."""
        return int(self.cells["reach"].max()) if len(self.cells) else None

    def figure(self) -> Figure:
        return inner.flow(self.layers, self.lags, self.eigenvalues, AUDIBLE)

    def __repr__(self) -> str:
        tables = (self.layers, self.cells, self.gates)
        return "\n\n".join(t.to_string(float_format="{:.3g}".format) for t in tables if len(t))


def gradient_flow(estimator: Any, X: Any, y: Any = None) -> GradientFlow:
    """Pass up to 1,024 examples through a network, and their loss's gradient back.

    An estimator that is not fitted is left as it is, and a copy is fitted on the data.
    """
    model, y = fitted(estimator, X, y)
    if (network := network_of(model)) is None:
        raise ValueError(f"A {type(estimator).__name__} has no gradients that flow through layers.")
    return measure_flow(network, X, y)


def measure_flow(model: NetworkEstimator, X: Any, y: Any) -> GradientFlow:
    """`gradient_flow` of a fitted network."""
    network, readings = model.members_[0], probe(model, X, y)
    weight = sum(float(reading.weight) for reading in readings) or np.nan
    # Convolutions and patches make one step of a cell out of several of the input.
    stride = getattr(network, "stride", None) or getattr(network, "patch", 1)
    lags, cells, gates, eigenvalues = {}, {}, {}, {}
    for path, cell in _layers(network).items():
        if not isinstance(cell, nn.Cell):
            continue
        name, traces = _name(path), [r.cells[f"{path}.layers.0.bias"] for r in readings]
        lags[name] = shares = _shares_by_lag(traces).rename(lambda lag: lag * stride)
        eigenvalues[name], largest = spectrum(cell)
        reach = shares.index[shares >= AUDIBLE].max()
        cells[name] = (abs(eigenvalues[name]).max(), largest, shares.index[-1], reach)
        sums, n_steps = np.sum([t.gates for t in traces], 0), sum(t.real.sum() for t in traces)
        for gate, row in zip((g for layer in cell.gates for g in layer), sums, strict=True):
            gates[name, gate.name] = row / max(1, n_steps)
    gate_table = _frame(gates, "mean", "low", "high")
    return GradientFlow(
        loss=sum(float(reading.loss) for reading in readings) / weight,
        largest_value=max(float(reading.largest_value) for reading in readings),
        layers=_layer_table(network, readings, weight),
        lags=pd.DataFrame(lags).rename_axis("lag"),
        cells=_frame(cells, "spectral_radius", "largest_singular_value", "steps", "reach"),
        gates=gate_table.set_axis(pd.MultiIndex.from_tuples(gates, names=["cell", "gate"])),
        eigenvalues=eigenvalues,
    )


def _layers(network: Any) -> dict[str, Any]:
    """The cells, the dense layers outside them, and all other arrays, by their paths."""
    nodes, _ = jax.tree.flatten_with_path(network, lambda n: isinstance(n, nn.Dense | nn.Cell))
    return {jax.tree_util.keystr(path, simple=True, separator="."): node for path, node in nodes}


def _name(path: str) -> str:
    """Such as "encoder layer 1 forward" for `encoder.layers.0.forward`."""
    path = re.sub(r"\b(mlp|kernel|vectors|convolution|layers(?!\.\d))\b", "", path).replace(
        "expansions", "embeddings"
    )
    counted = re.sub(r"s\.(\d+)", lambda found: f" {int(found[1]) + 1}", path)
    return " ".join(re.split(r"[._]+", counted)).strip()


def _layer_table(network: Any, readings: Sequence[Reading], weight: float) -> pd.DataFrame:
    arrays, rows = nn.take_apart(network)[1], {}
    for path in _layers(network):
        own = [name for name in arrays if f"{name}.".startswith(f"{path}.")]
        trained = [name for name in own if name in readings[0].gradients]
        counts = [r.units[name] for r in readings for name in own if name in r.units]
        if trained or counts:  # a tied decoder has units, and no weights
            gradients = [sum(r.gradients[name] for r in readings) / weight for name in trained]
            sizes = _norm([arrays[name] for name in trained]), _norm(gradients)
            rows[_name(path)] = (*sizes, *_idle_shares(counts))
    return _frame(rows, "weights", "gradient", "dead", "saturated").rename_axis("layer")


def _norm(arrays: Sequence[Any]) -> float:
    squares = [np.square(array, dtype=float).sum() for array in arrays]
    return float(np.sqrt(sum(squares))) if squares else np.nan


def _idle_shares(counts: Sequence[UnitCounts]) -> tuple[float, float]:
    if not counts:
        return np.nan, np.nan
    n_values, n_active, n_flat = jax.tree.map(lambda *parts: sum(parts), *counts)
    return (
        np.nan if n_active is None else np.mean(n_active == 0),
        np.nan if n_flat is None else n_flat.sum() / max(1, n_values.sum()),
    )


def _shares_by_lag(traces: Sequence[CellTrace]) -> pd.Series:
    """Lags count from each sequence's own end, up to the length of the median sequence."""
    factors = [
        np.concatenate([[1], growth[real][::-1]], dtype=float)
        for trace in traces
        for growth, real in zip(trace.growth.T, trace.real.T, strict=True)
        if real.any()
    ] or [np.ones(1)]
    length = int(np.median([len(each) for each in factors]))
    shares = [compounded(each[:length]) for each in factors if len(each) >= length]
    return pd.Series(np.quantile(shares, 0.5, axis=0, method="lower"))


def _frame(rows: dict[Any, Any], *columns: str) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), list(rows), list(columns))
