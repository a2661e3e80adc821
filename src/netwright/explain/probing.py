"""A few batches through a trained network, with its gradients and its units watched."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PyTree

from netwright import nn
from netwright.estimators.base import NetworkEstimator
from netwright.explain.lags import pass_back
from netwright.nn.anatomy import Arrays
from netwright.nn.recurrence import retrace
from netwright.nn.watching import Units, Unrolling, watching
from netwright.training import Batch
from netwright.training.compiling import compiled
from netwright.training.feed import Feed
from netwright.training.sources import Source
from netwright.training.step import Loss, weigh

N_BATCHES = 8
LARGEST_BATCH, USUAL_BATCH = 128, 32
STEPS_IN_A_BATCH = 2**14  # longer sequences get no larger batch than they were trained in
FLAT = 0.01  # of its range: so near an end, a sigmoid or a tanh has a 25th of its greatest slope
NEAR_AN_END = 0.1  # of a gate's range
SILENT = 1e-3

_LOWEST = {"sigmoid": 0, "tanh": -1}
_RECTIFIERS = ("relu", "silu", "gelu")


class UnitCounts(NamedTuple):
    """For each unit of a layer. None where the activation cannot have that fault."""

    n_values: Any
    n_active: Any  # the values that are not silent
    n_flat: Any  # the values at an end of the activation's range


class CellTrace(NamedTuple):
    """What a cell did with a batch."""

    real: Any  # (time, batch)
    growth: Any  # (time, batch): the factor by which each step changed the gradient's length
    gates: Any  # (gates, 3): over the real steps, the sums of the mean, the share shut and open


class Reading(NamedTuple):
    """What one batch showed. Layers go by the name of their first bias."""

    loss: Any  # the weighted sum
    weight: Any
    largest_value: Any
    gradients: Arrays  # of that sum
    units: dict[str, UnitCounts]
    cells: dict[str, CellTrace]


def probe(model: NetworkEstimator, X: Any, y: Any) -> list[Reading]:
    """The first member, as it is in prediction, on a sample of the data."""
    task = model._task_on(X, y, N_BATCHES * LARGEST_BATCH)
    source, size = task.folds.training[0], model.settings_["batch_size"]
    least = min(USUAL_BATCH, int(STEPS_IN_A_BATCH / (task.positions or 1)))
    size = LARGEST_BATCH if size == "full" else int(np.clip(size, least, LARGEST_BATCH))

    skeleton, arrays = nn.take_apart(model.members_[0])
    weights, carry = skeleton.select(arrays, nn.Role.WEIGHT), task.carry and task.carry(size)
    readings = []
    for data, row_weights in islice(_batches(source, size), N_BATCHES):
        batch = Batch(data, row_weights > 0, None, carry)
        reading, carry = _read(task.loss, skeleton, arrays, weights, batch, row_weights)
        readings.append(reading)
    return jax.device_get(readings)


def _batches(source: Source, size: int) -> Iterator[tuple[PyTree, Any]]:
    feed = Feed(source, size)
    feed.start(0, np.random.default_rng(0))
    while not feed.exhausted:
        chunk, _ = feed.take(1)
        yield jax.tree.map(lambda steps: steps[0].copy(), (chunk.data, chunk.weights))


@partial(compiled, hasty=True, static_argnums=(0, 1))
def _read(
    loss: Loss,
    skeleton: nn.Skeleton,
    arrays: Arrays,
    weights: Arrays,
    batch: Batch,
    row_weights: Array,
) -> tuple[Reading, PyTree]:
    names = {id(array): name for name, array in arrays.items()}

    def summed_loss(weights: Arrays) -> tuple[Array, Any]:
        with watching() as seen:
            total, weight, carry = weigh(
                loss(skeleton.assemble(arrays | weights), batch), row_weights
            )
        units = {names[id(s.layer.bias)]: _count(s) for s in seen if isinstance(s, Units)}
        cells = {names[id(s.cell.layers[0].bias)]: s for s in seen if isinstance(s, Unrolling)}
        return total, (weight, carry, units, cells)

    (total, (weight, carry, units, cells)), gradients = jax.value_and_grad(
        summed_loss, has_aux=True
    )(weights)
    traces = {}
    for name, unrolling in cells.items():
        traces[name], own_units = _trace(unrolling)
        units |= {} if own_units is None else {name: own_units}
    numbers = [x for x in jax.tree.leaves(batch.data) if jnp.issubdtype(x.dtype, jnp.floating)]
    largest = jnp.array([jnp.nan_to_num(abs(x)).max(initial=0) for x in numbers]).max(initial=0)
    return Reading(total, weight, largest, gradients, units, traces), carry


def _count(units: Units) -> UnitCounts:
    values = jax.lax.stop_gradient(units.values)
    real = jnp.ones(values.shape[:1], bool) if units.mask is None else units.mask
    real = real.reshape(real.shape + (1,) * (values.ndim - real.ndim))

    def count(is_so: Array) -> Array:
        return (real & is_so).reshape(-1, values.shape[-1]).sum(0)

    n_active = n_flat = None
    if units.activation in _RECTIFIERS:
        n_active = count(abs(values) > SILENT)
    elif units.activation in _LOWEST:
        n_flat = count(abs(_within_range(values, _LOWEST[units.activation]) - 0.5) > 0.5 - FLAT)
    return UnitCounts(count(jnp.ones(values.shape, bool)), n_active, n_flat)


def _trace(unrolling: Unrolling) -> tuple[CellTrace, UnitCounts | None]:
    """A plain RNN's one gate is counted as units too."""
    cell, real = unrolling.cell, unrolling.mask[..., 0]
    states, inputs, outputs = retrace(unrolling)
    error = np.random.default_rng(0).standard_normal(states[0].shape[1:], np.float32)
    error /= np.linalg.norm(error, axis=1, keepdims=True)
    _, growth = pass_back(cell, states, inputs, unrolling.mask, jnp.asarray(error))

    values = jnp.concatenate(outputs, -1).reshape(*real.shape, -1, cell.hidden_size)
    lowest = np.array([gate.lowest for layer in cell.gates for gate in layer], np.float32)
    place = _within_range(values, lowest.reshape(1, 1, -1, 1))
    figures = jnp.stack([values, place < NEAR_AN_END, place > 1 - NEAR_AN_END], -1).mean(3)
    trace = CellTrace(real, growth, jnp.where(real[..., None, None], figures, 0).sum((0, 1)))
    if not isinstance(cell, nn.RNNCell):
        return trace, None
    return trace, _count(Units(cell.layers[0], cell.activation, outputs[0], real))


def _within_range(values: Array, lowest: Any) -> Array:
    return (values - lowest) / (1 - lowest)
