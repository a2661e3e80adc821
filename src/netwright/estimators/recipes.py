"""The presets' values for the options that a user leaves open."""

import math
from typing import Any

from netwright.options import MLPOptions, NetworkOptions
from netwright.training import plan

WIDE = 32  # numbers in a row
MOST_SHRINKAGE = 20.0  # rate times decay times steps
LEAST_STEPS = 200  # however few batches an epoch has

# A member's rough cost for a useful few epochs. Fixed, so that the clock never picks the network.
MEMBER_SECONDS, ROW_SECONDS = 0.01, 5e-6

# For standardised inputs under the tuned preset's schedule.
_TUNED_RATES = {
    "sgd": 0.1,
    "momentum": 0.02,
    "nesterov": 0.02,
    "adagrad": 0.03,
    "rmsprop": 0.003,
    "adam": 0.006,
}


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


def plain_table_recipe(options: MLPOptions) -> dict[str, Any]:
    """The textbook's choices for a table."""
    return plain_recipe(options) | {"hidden_layer_sizes": (100,)}


def tuned_table_recipe(options: MLPOptions, n_rows: int, n_numbers: int) -> dict[str, Any]:
    """Choices that follow the table's size, in few steps so that folds share their programs."""
    if n_rows < 1500:
        n_members, widths, batch_size, n_epochs = 8, (80, 64), 64, 40
    elif n_rows < 10_000:
        n_members, widths, batch_size, n_epochs = 4, (80, 64), 256, 40
    elif n_rows < 100_000:
        n_members, widths, batch_size, n_epochs = 4, (80, 64), 256, 30
    else:
        n_members, widths, batch_size, n_epochs = 2, (256, 128), 1024, 16
    if n_numbers > WIDE:
        widths = (max(128, widths[0]), widths[1])

    if options.max_time is not None:  # one trained member beats eight that have barely begun
        affordable = options.max_time / (MEMBER_SECONDS + ROW_SECONDS * n_rows)
        n_members = min(n_members, 2 ** int(math.log2(max(1, affordable))))

    batch_size = n_rows if options.batch_size == "full" else options.batch_size or batch_size
    steps_per_epoch = -(-n_rows // batch_size)
    n_epochs = options.max_epochs or max(n_epochs, -(-LEAST_STEPS // steps_per_epoch))
    recipe = {
        "init": "he",
        "n_members": n_members,
        "hidden_layer_sizes": widths,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 4),
        "averaging": 0.15,
    }
    if isinstance(options.optimizer, str):
        recipe |= {"learning_rate": _TUNED_RATES[options.optimizer], "schedule": "trapezoid"}
    if options.optimizer == "adam":
        # The more columns, the more of them are noise; a long run needs less decay at each step.
        decay = min(max(0.5, n_numbers / 50), 3.0)
        most = MOST_SHRINKAGE / (_TUNED_RATES["adam"] * n_epochs * steps_per_epoch)
        recipe |= {"beta2": 0.95, "weight_decay": float(f"{min(decay, most):.2g}")}
    return recipe
