"""The presets for autoencoders, alone and in an anomaly detector."""

from typing import Any

import numpy as np

from netwright.estimators.recipes import common
from netwright.options import AnomalyOptions, AutoencoderOptions

LEAST_ROWS_TO_VALIDATE, MOST_VALIDATION_ROWS = 40, 1000
WIDE = 256  # numbers in a vector
DEEP_GAIN = 0.1  # keeps the first reconstructions near those of PCA
WANTED_STEPS, LEAST_EPOCHS, MOST_EPOCHS = 2500, 5, 300
MOST_PRODUCTS = 5e12  # multiplications in the forward passes: a few minutes on two cores
ANOMALY_STEPS, ANOMALY_NOISE = 400, 0.3


def n_components(width: int) -> int:
    """A code of a third of the inputs, within reason."""
    return int(np.clip(width // 3, min(2, max(1, width - 1)), 16))


def autoencoder_recipe(options: AutoencoderOptions, n_rows: int, width: int) -> dict[str, Any]:
    """The preset's choices for so many vectors of this width."""
    size = options.n_components or n_components(width)
    widths: tuple[int, ...] = (256, 128) if width >= WIDE else (96, 64)
    widths = tuple(max(units, size) for units in widths)
    if options._is_shallow_by_default:
        widths = ()
    is_deep = bool(widths if options.hidden_layer_sizes is None else options._widths())
    is_linear = options.preset == "tuned" and is_deep and not options.sparsity
    code = "sigmoid" if options._has_kl else "identity" if is_linear else options.activation
    shape = {"n_components": size, "hidden_layer_sizes": widths, "code_activation": code}
    if options.preset == "plain":
        return common.plain_recipe(options) | shape

    batch_size = 64 if n_rows < 2000 else 128 if n_rows < 50_000 else 512
    per_epoch = common.steps_per_epoch(options, n_rows, batch_size)
    affordable = MOST_PRODUCTS / (2 * n_rows * width * (*widths, size)[0])
    wanted = np.clip(WANTED_STEPS / per_epoch, LEAST_EPOCHS, MOST_EPOCHS)
    n_epochs = options.max_epochs or max(1, round(min(wanted, affordable)))
    rate = 0.004 * min(1, (1000 / width) ** 0.5)
    return {
        **shape,
        **common.tuned_optimizer(options, adam_rate=rate, decay=0.2, n_steps=n_epochs * per_epoch),
        **_steadied(options),
        "init": "lecun",
        "n_members": 1,
        "batch_size": batch_size,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 3),
        "averaging": 0.1,
    }


def anomaly_recipe(options: AnomalyOptions, n_rows: int, width: int) -> dict[str, Any]:
    """A short training, which learns what is common before what is rare."""
    shape = {"n_components": max(8, n_components(width)), "hidden_layer_sizes": (48,)}
    if options.preset == "plain":
        return common.plain_recipe(options) | shape
    per_epoch = common.steps_per_epoch(options, n_rows, 128)
    n_epochs = options.max_epochs or min(-(-ANOMALY_STEPS // per_epoch), 200)
    return {
        **shape,
        **common.tuned_optimizer(
            options, adam_rate=0.006, decay=0.01, n_steps=n_epochs * per_epoch
        ),
        **_steadied(options),
        "init": "lecun",
        "n_members": 2,
        "input_noise": ANOMALY_NOISE,
        "batch_size": 128,
        "max_epochs": n_epochs,
        "patience": max(3, n_epochs // 3),
    }


def _steadied(options: AutoencoderOptions | AnomalyOptions) -> dict[str, Any]:
    """The loss is a sum over the inputs, so some rules' steps would grow with their number."""
    return {"clip_norm": 1.0} if options.optimizer in ("sgd", "momentum", "nesterov") else {}
