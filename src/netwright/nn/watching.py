"""What passes through the layers, for whoever watches a network as it is traced.

Without a watcher, showing costs nothing and changes no program.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from jaxtyping import Array, Bool, Float

from netwright.nn.dense import Dense


class Units(NamedTuple):
    """A layer's outputs, just after their activation."""

    layer: Dense
    activation: str
    values: Float[Array, "batch *positions units"]
    mask: Bool[Array, "batch *positions"] | None


class Unrolling(NamedTuple):
    """A cell and what it is unrolled over, with time on the first axis."""

    cell: Any
    state: Any
    inputs: Float[Array, "time batch inputs"]
    mask: Bool[Array, "time batch 1"]
    memory: Any = None  # what it attends to
    noise: Array | None = None


_SEEN: ContextVar[list[Units | Unrolling] | None] = ContextVar("seen", default=None)


def show(sight: Units | Unrolling) -> None:
    """Hand `sight` to the watcher, if there is one."""
    if (seen := _SEEN.get()) is not None:
        seen.append(sight)


@contextmanager
def watching() -> Iterator[list[Units | Unrolling]]:
    """A list that collects what the layers show within."""
    seen: list[Units | Unrolling] = []
    token = _SEEN.set(seen)
    try:
        yield seen
    finally:
        _SEEN.reset(token)
