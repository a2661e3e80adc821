"""The parts that the recipes share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.options import NetworkOptions, RecurrentOptions
from netwright.training import plan

USUAL_ADAM_RATE = 0.003
MOST_SHRINKAGE = 20.0  # rate times decay times steps

# Each rule's rate over Adam's, for standardised inputs under the tuned preset's schedule.
_RELATIVE_RATES = {"sgd": 16, "momentum": 3, "nesterov": 3, "adagrad": 5, "rmsprop": 0.5, "adam": 1}


def usual_rate(optimizer: str) -> float:
    """A rate that suits this rule on most scaled data."""
    return _rounded(USUAL_ADAM_RATE * _RELATIVE_RATES[optimizer])


def plain_recipe(options: NetworkOptions) -> dict[str, Any]:
    """The textbook's choices."""
    recipe = {
        "init": "glorot",
        "n_members": 1,
        "batch_size": plan.BATCH_SIZE,
        "max_epochs": plan.MAX_EPOCHS,
        "patience": plan.PATIENCE,
    }
    if isinstance(options.optimizer, str):
        recipe["learning_rate"] = plan.default_learning_rate(options.optimizer)
    return recipe


def tuned_optimizer(
    options: NetworkOptions, *, adam_rate: float, decay: float, n_steps: int, beta2: float = 0.95
) -> dict[str, Any]:
    """The rate, its schedule and Adam's extras. A long run needs less decay at each step."""
    if not isinstance(options.optimizer, str):
        return {}
    rate = _rounded(adam_rate * _RELATIVE_RATES[options.optimizer])
    recipe: dict[str, Any] = {"learning_rate": rate, "schedule": "trapezoid"}
    if options.optimizer == "adam":
        most = MOST_SHRINKAGE / (rate * n_steps)
        recipe |= {"beta2": beta2, "weight_decay": _rounded(min(decay, most))}
    return recipe


def steps_per_epoch(options: NetworkOptions, n_examples: int, batch_size: int) -> int:
    """At the user's batch size, if there is one, or else at the recipe's."""
    return (
        1 if options.batch_size == "full" else -(-n_examples // (options.batch_size or batch_size))
    )


def encoder_recipe(options: RecurrentOptions, cell: str, hidden_size: int) -> dict[str, Any]:
    """One recurrent layer of this kind, or a small transformer if that is asked for."""
    if getattr(options, "encoder", None) == "transformer":
        size = options.hidden_size or hidden_size
        n_heads = max(n for n in (1, 2, 4) if size % n == 0)
        return {"hidden_size": hidden_size, "n_layers": 2, "n_heads": n_heads}
    return {"cell": cell, "hidden_size": hidden_size, "n_layers": 1}


def log_shares(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The logits that predict each token by how often it occurs."""
    return np.log((counts + 0.5) / (counts + 0.5).sum())


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
