"""Choosing rows to hold out, so that their score is not flattered and no class goes unlearned."""

from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse

# A row that repeats this often is a pattern that new data will show again, not a stray copy.
PATTERN_COUNT = 20
PATTERN_SHARE, PATTERN_LEAST_COUNT = 0.01, 4

Indices = NDArray[np.intp]


class Split(NamedTuple):
    """The positions of the rows on each side."""

    train: Indices
    held_out: Indices


def split_rows(
    units: Indices,
    classes: Indices | None,
    fraction: float,
    n_splits: int,
    rng: np.random.Generator,
) -> list[Split]:
    """Splits that each hold out about `fraction` of each class, and overlap as little as they can.

    Rows of one unit stay together. Every class keeps a unit on the training side of every split.
    """
    sizes = np.bincount(units)
    strata = np.zeros(len(sizes), np.intp)
    if classes is not None:
        strata[units] = classes

    # Shuffle each stratum's units onto a circle of length 1; a split holds out one arc.
    order = rng.permutation(len(sizes))
    order = order[np.argsort(strata[order], kind="stable")]
    totals = np.bincount(strata, sizes)[strata[order]]
    ends = np.cumsum(sizes[order] / totals)
    turns = rng.random(strata.max() + 1)[strata[order]]
    places = np.empty(len(sizes))
    places[order] = ends - sizes[order] / totals / 2 + turns

    splits = []
    for index in range(n_splits):
        along_arc = (places - index / n_splits) % 1
        held = along_arc < fraction
        held[along_arc.argmin()], held[along_arc.argmax()] = True, False
        if classes is not None:
            trained = np.bincount(classes, ~held[units]) > 0
            for label in np.flatnonzero(~trained & (np.bincount(classes) > 0)):
                held[rng.choice(units[classes == label])] = False
        splits.append(Split(np.flatnonzero(~held[units]), np.flatnonzero(held[units])))
    return splits


def group_units(groups: Any, n_rows: int) -> Indices:
    """A number for each row, shared by the rows of one group."""
    groups = np.asarray(groups)
    if groups.shape != (n_rows,) or pd.isna(groups).any():
        raise ValueError(f"groups must name a group for each of the {n_rows} rows.")
    return pd.factorize(groups)[0]


def copy_units(inputs: PyTree) -> Indices:
    """A number for each row, shared by copies of one another unless they form a pattern."""
    copies = pd.factorize(_fingerprints(inputs))[0]
    counts = np.bincount(copies)[copies]
    is_pattern = counts >= min(PATTERN_COUNT, max(PATTERN_LEAST_COUNT, PATTERN_SHARE * len(copies)))
    return pd.factorize(np.where(is_pattern, -1 - np.arange(len(copies)), copies))[0]


def _fingerprints(inputs: PyTree) -> NDArray[np.uint64]:
    """A 64-bit hash of each row's bits."""
    rng = np.random.default_rng(0)
    hashes = []
    for leaf in jax.tree.leaves(inputs):
        factors = rng.integers(2**64, size=int(np.prod(leaf.shape[1:])), dtype=np.uint64)
        if sparse.issparse(leaf):
            bits = _bits(leaf.data).astype(np.uint64)
            hashes.append(sparse.csr_array((bits, leaf.indices, leaf.indptr), leaf.shape) @ factors)
        else:
            rows = _bits(leaf).reshape(len(leaf), len(factors))
            hashes.append(np.einsum("rc,c->r", rows, factors, dtype=np.uint64))
    return np.sum(hashes, axis=0)


def _bits(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(f"u{array.itemsize}")
