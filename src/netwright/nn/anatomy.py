"""What each array in a network is for, and a network as a skeleton plus named arrays."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, PyTree
from numpy.typing import ArrayLike

type Arrays = dict[str, Any]


class Role(Enum):
    """How training treats an array."""

    WEIGHT = auto()  # trained and penalised: two or more axes, and not named as a bias
    BIAS = auto()  # trained, never penalised: biases and gains
    STATISTIC = auto()  # tracked from batch to batch
    FIXED = auto()  # left as it is


class Fixed(eqx.Module):
    """An array that training leaves alone. Unlike a static field, a new value costs no compile."""

    value: Array

    def __init__(self, value: ArrayLike, dtype: Any = np.float32) -> None:
        self.value = np.asarray(value, dtype)  # type: ignore[assignment]


class Tracked(eqx.Module):
    """Base of running statistics, which report each batch through the backward pass.

    The forward pass then stays a pure function, with no state to thread through every module
    above it. The training loop hands what arrives in place of a gradient to `absorb`.
    """

    def absorb(self, report: Any) -> Tracked:
        """These statistics, updated with one step's report."""
        raise NotImplementedError


@dataclass(frozen=True)
class Skeleton:
    """All of a network but its arrays. Networks with equal skeletons share compiled programs."""

    structure: Any
    names: tuple[str, ...]
    roles: tuple[Role | None, ...]  # None for a leaf that is no array
    constants: tuple[Hashable, ...]  # those leaves, with None in the arrays' places

    def select(self, arrays: Mapping[str, Any], *roles: Role) -> Arrays:
        """Those of `arrays` that have one of `roles`."""
        pairs = zip(self.names, self.roles, strict=True)
        return {name: arrays[name] for name, role in pairs if role in roles}

    def assemble(self, arrays: Mapping[str, Any]) -> PyTree:
        """The network with these arrays."""
        slots = zip(self.names, self.roles, self.constants, strict=True)
        leaves = [arrays[name] if role else constant for name, role, constant in slots]
        return jax.tree.unflatten(self.structure, leaves)


def take_apart(network: PyTree) -> tuple[Skeleton, Arrays]:
    """A network's skeleton, and its arrays under names such as `layers.0.weight`."""
    paths, structure = jax.tree.flatten_with_path(network)
    names = [jax.tree_util.keystr(path, simple=True, separator=".") for path, _ in paths]
    arrays, roles, constants = {}, [], []
    for name, (_, leaf), marked in zip(names, paths, _marked_roles(network), strict=True):
        role = (marked or _plain_role(name, leaf)) if eqx.is_array(leaf) else None
        roles.append(role)
        constants.append(None if role else leaf)
        if role:
            arrays[name] = leaf
    return Skeleton(structure, tuple(names), tuple(roles), tuple(constants)), arrays


def _marked_roles(network: PyTree) -> Iterator[Role | None]:
    for node in jax.tree.leaves(network, is_leaf=lambda node: isinstance(node, Fixed | Tracked)):
        if isinstance(node, Tracked):
            yield from [Role.STATISTIC] * len(jax.tree.leaves(node))
        else:
            yield Role.FIXED if isinstance(node, Fixed) else None


def _plain_role(name: str, leaf: Array) -> Role:
    if not eqx.is_inexact_array(leaf):
        return Role.FIXED
    return Role.WEIGHT if leaf.ndim > 1 and "bias" not in name.rpartition(".")[2] else Role.BIAS


def stack[Network](networks: Sequence[Network]) -> Network:
    """Networks of one shape as one, each array with a leading axis; a lone network as it is."""

    def join(*leaves: Any) -> Any:
        return jax.device_put(np.stack(leaves)) if eqx.is_array(leaves[0]) else leaves[0]

    return jax.tree.map(join, *networks) if len(networks) > 1 else networks[0]
