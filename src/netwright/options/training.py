"""The options of the training loop."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args, runtime_checkable

from netwright.options.checks import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    RATE,
    check_choice,
    check_range,
    forbid,
)

OptimizerName = Literal["sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]
ScheduleName = Literal["constant", "linear", "cosine", "trapezoid"]

_OPTIMIZERS_THAT_USE = {
    "momentum": ("momentum", "nesterov"),
    "beta1": ("adam",),
    "beta2": ("adam", "rmsprop"),
}


@runtime_checkable
class OptaxTransform(Protocol):
    """An `optax.GradientTransformation`, described without importing Optax."""

    init: Any
    update: Any


@dataclass(kw_only=True, eq=False, repr=False)
class TrainingOptions:
    """How a network is trained. None leaves a choice to netwright.

    Parameters
    ----------
    optimizer
        The update rule. In Python, an Optax transform works too.
    learning_rate
        The step size, before the schedule scales it.
    momentum
        The share of the velocity kept at each step, for momentum and nesterov.
    beta1
        The decay of Adam's mean gradient.
    beta2
        The decay of the mean squared gradient, for adam and rmsprop.
    schedule
        How the learning rate changes over the run. In Python, a function from the share of
        the run done (0 to 1) to a factor works too.
    batch_size
        Examples in each step, or "full" for all of them.
    shuffle
        Visit the examples in a new order each epoch.
    max_epochs
        The most passes over the data.
    max_time
        A budget in seconds. The schedule speeds up to end within it.
    early_stopping
        Stop when the validation loss no longer falls, and keep the best epoch.
    patience
        Epochs without a better validation loss before stopping.
    l2
        Adds l2/2 times the sum of the squared weights (not biases) to the mean loss.
    weight_decay
        Decoupled decay: each step shrinks the weights by the learning rate times this.
    weight_noise
        The standard deviation of Gaussian noise on the weights, in training only.
    clip_norm
        Scale each gradient down to at most this global norm.
    tie_strength
        Adds this times the squared distance from the parameters of `tie_to` to the loss.
    averaging
        Validate and keep a running average of the parameters, over about this share of the
        steps so far. 0 keeps the last step's.
    checkpoint
        A folder in which the run keeps its state as it goes. The same fit, started again, goes on
        from there.
    random_state
        The seed of every random choice.
    verbose
        Show progress on standard error. None shows it in a terminal or notebook only.
    """

    optimizer: OptimizerName | OptaxTransform = "adam"
    learning_rate: float | None = None
    momentum: float | None = None
    beta1: float | None = None
    beta2: float | None = None
    schedule: ScheduleName | Callable[[float], float] | None = None
    batch_size: int | Literal["full"] | None = None
    shuffle: bool = True
    max_epochs: int | None = None
    max_time: float | None = None
    early_stopping: bool | None = None
    patience: int | None = None
    l2: float | None = None
    weight_decay: float | None = None
    weight_noise: float | None = None
    clip_norm: float | None = None
    tie_strength: float | None = None
    averaging: float | None = None
    checkpoint: str | os.PathLike[str] | None = None
    random_state: int | None = None
    verbose: bool | None = None

    def _check(self) -> None:
        """Raise a ValueError for an option that is out of range or could not take effect."""
        check_range(self, POSITIVE, "learning_rate", "max_time", "clip_norm")
        check_range(self, NON_NEGATIVE, "l2", "weight_decay", "weight_noise", "tie_strength")
        check_range(self, RATE, "momentum", "beta1", "beta2", "averaging")
        check_range(self, COUNT, "max_epochs", "patience")
        check_choice(self, "shuffle", (True, False))
        check_choice(self, "early_stopping", (True, False, None))
        if not isinstance(self.checkpoint, str | os.PathLike | None) or self.checkpoint == "":
            raise ValueError(f"checkpoint must be the path of a folder, not {self.checkpoint!r}.")
        if self.batch_size != "full":
            check_range(self, COUNT, "batch_size")
        if not callable(self.schedule):
            check_choice(self, "schedule", (*get_args(ScheduleName), None))
        if self.early_stopping is not None and not self.early_stopping:
            forbid(self, "patience", because="without early stopping")

        if isinstance(self.optimizer, OptaxTransform):
            own = ("learning_rate", "schedule", "weight_decay", *_OPTIMIZERS_THAT_USE)
            forbid(self, *own, because="on an Optax transform, which brings its own")
            return
        check_choice(self, "optimizer", get_args(OptimizerName))
        for name, users in _OPTIMIZERS_THAT_USE.items():
            if self.optimizer not in users:
                forbid(self, name, because=f"with optimizer={self.optimizer!r}")
