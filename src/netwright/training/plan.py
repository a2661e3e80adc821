"""Training options with every open choice settled by its textbook default."""

import inspect
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright import optim
from netwright.options import TrainingOptions
from netwright.training.schedules import Schedule, find_schedule
from netwright.training.step import OPTIMIZER_RATES

BATCH_SIZE = 32
MAX_EPOCHS = 200
PATIENCE = 10
TIE_STRENGTH = 0.01

_STRENGTHS = ("l2", "weight_decay", "weight_noise", "clip_norm", "averaging", *OPTIMIZER_RATES)


def default_learning_rate(optimizer: str) -> float:
    """The rate that the named rule declares as its default."""
    return inspect.signature(getattr(optim, optimizer)).parameters["learning_rate"].default


@dataclass(frozen=True)
class Plan:
    """What the loop does."""

    learning_rate: float  # NaN for an Optax transform, which has its own
    schedule: Schedule
    rates: dict[str, Any]
    batch_size: int
    shuffle: bool
    max_epochs: int
    patience: float  # infinite without early stopping

    @staticmethod
    def settle(
        options: TrainingOptions, largest_batch: int, *, validated: bool, tied: bool
    ) -> Plan:
        """The plan for `options`, or a ValueError if one of them could not take effect."""
        options._check()
        if not validated and (options.early_stopping or options.patience):
            raise ValueError("Early stopping needs validation data.")
        if not tied and options.tie_strength is not None:
            raise ValueError("tie_strength has no effect without tie_to; leave it out.")

        rates = {name: getattr(options, name) for name in _STRENGTHS}
        if tied:
            strength = options.tie_strength
            rates["tie_strength"] = TIE_STRENGTH if strength is None else strength
        rule = options.optimizer
        default_rate = default_learning_rate(rule) if isinstance(rule, str) else math.nan
        stops_early = validated if options.early_stopping is None else options.early_stopping
        batch_size = largest_batch
        if options.batch_size != "full":
            batch_size = min(batch_size, int(options.batch_size or BATCH_SIZE))
        return Plan(
            learning_rate=options.learning_rate or default_rate,
            schedule=find_schedule(options.schedule or "constant"),
            rates={name: np.float32(rate) for name, rate in rates.items() if rate is not None},
            batch_size=batch_size,
            shuffle=options.shuffle,
            max_epochs=int(options.max_epochs or MAX_EPOCHS),
            patience=(options.patience or PATIENCE) if stops_early else math.inf,
        )

    @property
    def stops_early(self) -> bool:
        """Whether the validation loss chooses the epoch."""
        return self.patience < math.inf
