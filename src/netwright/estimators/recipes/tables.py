"""The presets for a table."""

import math
from typing import Any

from netwright.estimators.recipes import common
from netwright.options import MLPOptions

WIDE = 32  # numbers in a row
LEAST_STEPS = 200  # however few batches an epoch has
ENDLESS_ROWS = 10_000  # the table whose network suits a stream of unknown length
_FOR_A_WHOLE_RUN = ("max_epochs", "patience", "schedule", "weight_decay")

# A member's rough cost for a useful few epochs. Fixed, so that the clock never picks the network.
MEMBER_SECONDS, ROW_SECONDS = 0.01, 5e-6


def plain_table_recipe(options: MLPOptions) -> dict[str, Any]:
    """The textbook's choices for a table."""
    return common.plain_recipe(options) | {"hidden_layer_sizes": (100,)}


def endless_table_recipe(options: MLPOptions, n_numbers: int) -> dict[str, Any]:
    """For rows that keep coming. Averaging does the work of a schedule, which would need an end."""
    recipe = plain_table_recipe(options)
    if options.preset == "tuned":
        recipe = tuned_table_recipe(options, ENDLESS_ROWS, n_numbers)
    return {name: value for name, value in recipe.items() if name not in _FOR_A_WHOLE_RUN}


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

    steps_per_epoch = common.steps_per_epoch(options, n_rows, batch_size)
    n_epochs = options.max_epochs or max(n_epochs, -(-LEAST_STEPS // steps_per_epoch))
    n_steps = n_epochs * steps_per_epoch
    decay = min(max(0.5, n_numbers / 50), 3.0)  # the more columns, the more of them are noise
    return {
        **common.tuned_optimizer(options, adam_rate=0.006, decay=decay, n_steps=n_steps),
        "init": "he",
        "n_members": n_members,
        "hidden_layer_sizes": widths,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 4),
        "averaging": 0.15,
    }
