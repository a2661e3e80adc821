"""Choosing rows to hold out, so that their score is not flattered and no class goes unlearned."""

import math
from hashlib import blake2b
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import PyTree
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netwright.data.mapped import by_blocks
from netwright.training.ragged import Ragged

# A row that repeats this often is a pattern that new data will show again, not a stray copy.
PATTERN_COUNT = 20
PATTERN_SHARE, PATTERN_LEAST_COUNT = 0.01, 4

type Indices = NDArray[np.intp]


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


def copy_units(inputs: PyTree, *, pattern_count: float | None = None) -> Indices:
    """A number for each row, shared by its copies unless they are as many as make a pattern."""
    copies = pd.factorize(fingerprints(inputs))[0]
    if pattern_count is None:
        pattern_count = min(PATTERN_COUNT, max(PATTERN_LEAST_COUNT, PATTERN_SHARE * len(copies)))
    is_pattern = np.bincount(copies)[copies] >= pattern_count
    return pd.factorize(np.where(is_pattern, -1 - np.arange(len(copies)), copies))[0]


def joined_units(first: Indices, second: Indices) -> Indices:
    """The smallest units that keep those of both kinds whole."""
    size = 2 * len(first)
    links = sparse.coo_array((np.ones(len(first)), (first, len(first) + second)), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def fingerprints(inputs: PyTree) -> NDArray[np.uint64]:
    """A 64-bit hash of each row's bits."""
    if isinstance(inputs, Ragged):
        digests = (blake2b(steps.tobytes(), digest_size=8).digest() for steps in inputs)
        return np.frombuffer(b"".join(digests), np.uint64)
    rng = np.random.default_rng(0)

    def hash_rows(array: NDArray[Any]) -> NDArray[np.uint64]:
        # In short words: the low bits of a round float are 0, and would stay 0 in the product.
        width, word = math.prod(array.shape[1:]), min(2, array.itemsize)
        factors = rng.integers(2**64, size=width * array.itemsize // word, dtype=np.uint64)

        def hash_block(rows: NDArray[Any]) -> NDArray[np.uint64]:
            words = np.ascontiguousarray(rows).reshape(len(rows), width).view(f"u{word}")
            return np.einsum("rw,w->r", words, factors, dtype=np.uint64)

        return by_blocks(hash_block, array)

    def hash_sparse_rows(matrix: Any) -> NDArray[np.uint64]:
        parts = hash_rows(matrix.data[:, None]), matrix.indices, matrix.indptr
        factors = rng.integers(2**64, size=matrix.shape[1], dtype=np.uint64)
        return sparse.csr_array(parts, matrix.shape) @ factors

    leaves = jax.tree.leaves(inputs)
    hashes = [hash_sparse_rows(x) if sparse.issparse(x) else hash_rows(x) for x in leaves]
    return np.sum(hashes, 0, dtype=np.uint64)
