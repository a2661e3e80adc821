"""The presets' values for the options that a user leaves open."""

from typing import Any

from netwright.options import MLPOptions, NetworkOptions
from netwright.training import plan

LEAST_STEPS = 200  # however few batches an epoch has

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


def tuned_table_recipe(options: MLPOptions, n_rows: int) -> dict[str, Any]:
    """Choices that follow the number of rows, in few steps so that folds share their programs."""
    if n_rows < 1500:
        n_members, widths, batch_size, n_epochs = 8, (128, 64), 64, 40
    elif n_rows < 10_000:
        n_members, widths, batch_size, n_epochs = 4, (128, 64), 256, 40
    elif n_rows < 100_000:
        n_members, widths, batch_size, n_epochs = 4, (128, 64), 256, 24
    else:
        n_members, widths, batch_size, n_epochs = 2, (256, 128), 1024, 16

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
    if options.hidden_layer_sizes is None or options._widths():
        recipe["dropout"] = 0.05
    if isinstance(options.optimizer, str):
        recipe |= {"learning_rate": _TUNED_RATES[options.optimizer], "schedule": "trapezoid"}
    if options.optimizer == "adam":
        recipe |= {"beta2": 0.95, "weight_decay": 0.1}
    return recipe
