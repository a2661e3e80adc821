"""A multilayer perceptron with a front end for the columns of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray
from numpy.typing import NDArray

from netwright.nn.anatomy import Fixed
from netwright.nn.mlp import MLP
from netwright.nn.norms import Mask

GROUP = 8  # units that read one column together
GROUPS_ROUNDED_TO = 4  # so that tables which differ by a few units share a compiled program
EMBEDDING_SIZE = 16
RAMP_HEIGHT = 0.5  # below the plain number's spread, so that a straight line is learned first


class Bins(eqx.Module):
    """Expands columns into fixed units `clip(slope (x - start), 0, height) [x <= last] - centre`.

    A number gets a ramp between each two of its knots, from which a dense layer makes any
    piecewise-linear function of it. A category gets an indicator for each level: the ramp up to
    its code, cut off after it. Units come in groups, since fetching a column once for each unit
    takes as long as the layer that follows.
    """

    column: Fixed  # (groups,)
    units: Fixed  # (5, groups, GROUP): start, slope, height, last, centre

    def __init__(self, units: Mapping[int, NDArray[Any]]) -> None:
        """`units` maps a column to its `ramps` or `indicators`."""
        padded = [np.pad(part, ((0, 0), (0, -part.shape[1] % GROUP))) for part in units.values()]
        column = np.repeat(list(units), [part.shape[1] // GROUP for part in padded])
        spare = -len(column) % GROUPS_ROUNDED_TO
        self.column = Fixed(np.pad(column, (0, spare)), np.int32)
        self.units = Fixed(np.hstack([*padded, np.zeros((5, spare * GROUP))]).reshape(5, -1, GROUP))

    @staticmethod
    def ramps(knots: NDArray[Any], shares: NDArray[Any]) -> NDArray[Any]:
        """Units that rise between successive knots, centred by the `shares` of rows above each."""
        heights, never = np.full(len(shares), RAMP_HEIGHT), np.full(len(shares), np.inf)
        return np.array([knots[:-1], heights / np.diff(knots), heights, never, heights * shares])

    @staticmethod
    def indicators(n_levels: int) -> NDArray[Any]:
        """Units that are 1 for the codes 1 to `n_levels` in turn. Code 0 raises none."""
        codes, ones = np.arange(1, n_levels + 1), np.ones(n_levels)
        return np.array([codes - 1, ones, ones, codes, np.zeros(n_levels)])

    def sources(self) -> NDArray[Any]:
        """The column behind each unit."""
        return np.repeat(self.column.value, GROUP)

    def __call__(self, table: Float[Array, "columns batch"]) -> Float[Array, "units batch"]:
        x = table[self.column.value, None]
        start, slope, height, last, centre = self.units.value[..., None]
        units = jnp.where(x <= last, jnp.clip(slope * (x - start), 0, height), 0) - centre
        return units.reshape(-1, table.shape[1])


class Embeddings(eqx.Module):
    """A learned vector for each level of some columns of codes, all in one matrix."""

    vectors: Float[Array, "levels size"]
    column: Fixed
    first_row: Fixed

    def __init__(self, n_levels: Mapping[int, int], *, rng: np.random.Generator) -> None:
        """`n_levels` maps a column to its highest code."""
        ends = np.cumsum([count + 1 for count in n_levels.values()])
        rows = 1 << int(ends[-1] - 1).bit_length()  # rounded up, as in `Bins`
        vectors = 0.05 * rng.standard_normal((rows, EMBEDDING_SIZE), np.float32)
        self.vectors = vectors  # type: ignore[assignment]
        self.column = Fixed(list(n_levels), np.int32)
        self.first_row = Fixed([0, *ends[:-1]], np.int32)

    def sources(self) -> NDArray[Any]:
        """The column behind each output."""
        return np.repeat(self.column.value, EMBEDDING_SIZE)

    def __call__(self, table: Float[Array, "columns batch"]) -> Float[Array, "outputs batch"]:
        rows = table[self.column.value].T.astype(jnp.int32) + self.first_row.value[None]
        return self.vectors[rows].reshape(len(rows), -1).T


class TableMLP(eqx.Module):
    """An MLP on a table's numbers and on expansions of its columns, with a gain for each column.

    Expansions count columns through the numbers and then the codes. They work with the batch on
    the last axis, along which a CPU vectorises.
    """

    expansions: tuple[Bins | Embeddings, ...]
    gain: Float[Array, "columns"]
    gain_speed: Fixed  # the gain is 1 + gain_speed * gain, so that it learns faster than a weight
    source: Fixed  # the column behind each of the MLP's inputs
    mlp: MLP

    def __init__(
        self,
        n_numbers: int,
        n_codes: int,
        expansions: Sequence[Bins | Embeddings],
        sizes: Sequence[int],
        *,
        gain_speed: float,
        **mlp_options: Any,
    ) -> None:
        """`sizes` are the hidden layers' and the output's; `mlp_options` go to `MLP`."""
        source = np.concatenate([np.arange(n_numbers), *(part.sources() for part in expansions)])
        self.expansions = tuple(expansions)
        self.gain = np.zeros(n_numbers + n_codes, np.float32)  # type: ignore[assignment]
        self.gain_speed = Fixed(gain_speed)
        self.source = Fixed(source, np.int32)
        self.mlp = MLP([len(source), *sizes], **mlp_options)

    def __call__(
        self,
        inputs: tuple[Float[Array, "batch numbers"], Int[Array, "batch codes"]],
        *,
        mask: Mask = None,
        key: PRNGKeyArray | None = None,
    ) -> Float[Array, "batch outputs"]:
        numbers, codes = inputs
        table = jnp.hstack([numbers, codes.astype(numbers.dtype)]).T
        x = jnp.vstack([numbers.T, *(expand(table) for expand in self.expansions)]).T
        # Scaling the weights equals scaling x, and spares the backward pass a matrix product.
        gains = 1 + self.gain_speed.value * self.gain[self.source.value]
        weight = self.mlp.layers[0].weight * gains[None]
        mlp = eqx.tree_at(lambda mlp: mlp.layers[0].weight, self.mlp, weight)
        return mlp(x, mask=mask, key=key)
