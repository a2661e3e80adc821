"""What tells one run from another, in a form that is the same in every process."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import joblib
import numpy as np
from jaxtyping import PyTree

from netwright.nn.anatomy import Role, take_apart
from netwright.options import TrainingOptions
from netwright.training.plan import Plan
from netwright.training.sources import Pass, as_source
from netwright.training.trainee import Member

_WITHOUT_EFFECT = ("checkpoint", "verbose")
_SCHEDULE_POINTS = np.linspace(0, 1, 256, endpoint=False)


def identify(
    members: Sequence[Member], options: TrainingOptions, plan: Plan, seed: int
) -> dict[str, str]:
    """A text for each option, one for the data and one for the starting weights."""
    names = [f.name for f in dataclasses.fields(options) if f.name not in _WITHOUT_EFFECT]
    values = {name: getattr(options, name) for name in names} | {
        "random_state": seed,
        "schedule": _hash(plan.schedule(_SCHEDULE_POINTS)),
        "optimizer": _rule(options.optimizer, members[0].network),
    }
    parts = [part for member in members for part in (member.data, member.validation)]
    return {
        **{name: _text(value) for name, value in values.items()},
        "the data": _hash([_first_pass(part, plan) for part in parts if part is not None]),
        "the starting weights": _hash([take_apart((m.network, m.tie_to))[1] for m in members]),
    }


def _text(value: Any) -> str:
    """The same for a list as for a tuple, and for NumPy's numbers as for Python's."""
    return str([str(leaf) for leaf in jax.tree.leaves(value)] or None)


def _rule(optimizer: Any, network: PyTree) -> str:
    """An Optax transform hides its settings in closures; its program shows them."""
    if isinstance(optimizer, str):
        return optimizer
    skeleton, arrays = take_apart(network)
    parameters = skeleton.select(arrays, Role.WEIGHT, Role.BIAS)
    state = jax.eval_shape(optimizer.init, parameters)
    return _hash(jax.jit(optimizer.update).lower(parameters, state, parameters).as_text())


def _first_pass(data: Any, plan: Plan) -> list[str]:
    batches = as_source(data).batches(Pass(0, plan.batch_size, None, even=False))
    return [_hash((examples.data, examples.weights, rows)) for examples, rows in batches]


def _hash(tree: PyTree) -> str:
    leaves = jax.device_get(jax.tree.leaves(tree))
    return joblib.hash([joblib.hash(leaf, coerce_mmap=True) for leaf in leaves])
