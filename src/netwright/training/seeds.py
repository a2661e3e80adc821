"""The seed from which every random choice of a fit follows."""

import secrets
from numbers import Integral
from typing import Any

import numpy as np

from netwright.options.checks import SEED, check_value
from netwright.training import hosts
from netwright.training.checkpoints import Folder, lasting_seed


def draw_seed(random_state: Any, checkpoint: Folder | None = None) -> int:
    """The seed for a fit: `own_seed`, as the first host has it unless it is a number given."""
    seed = own_seed(random_state, checkpoint if hosts.is_first() else None)
    return seed if isinstance(random_state, Integral) else hosts.opinions("the seed", seed)[0]


def own_seed(random_state: Any, checkpoint: Folder | None = None) -> int:
    """The number given, or one drawn from the generator given.

    Given neither, it is a fresh one, or the one with which the `checkpoint` was begun.
    """
    if random_state is None:
        fresh = secrets.randbits(32)
        return fresh if checkpoint is None else lasting_seed(checkpoint, fresh)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    check_value("random_state", random_state, SEED)
    return int(random_state)
