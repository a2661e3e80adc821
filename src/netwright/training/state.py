"""Everything that a run needs in order to go on."""

import math
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import PyTree
from numpy.typing import NDArray

from netwright.nn.anatomy import Arrays
from netwright.training.step import Learner

type StopReason = Literal["max_epochs", "early_stopping", "max_time", "interrupted"]


class Epoch(NamedTuple):
    """One row of the history: means over the members, without penalties."""

    train_loss: float
    validation_loss: float  # NaN without validation data
    gradient_norm: float
    learning_rate: float  # at the epoch's last step; NaN with an Optax transform
    seconds: float  # since the run began


class Place(NamedTuple):
    """How far one member has come in an epoch."""

    carry: PyTree
    sums: NDArray[np.float64]  # of the loss, its weight, the sampled norms, and their number
    n_steps: int = 0
    learning_rate: float = math.nan


class TrainingState(NamedTuple):
    """A run between two steps, as a pytree of arrays and numbers.

    Batch order and noise follow from the seed and the counters, so no generator is stored.
    """

    seed: int
    learners: tuple[Learner, ...]
    best: tuple[Arrays, ...]
    best_epoch: int = 0  # counted from 1
    history: tuple[Epoch, ...] = ()  # of the whole epochs
    places: tuple[Place, ...] = ()  # none between two epochs
    seconds: float = 0.0

    def after(self, epoch: Epoch, choose: bool) -> TrainingState:
        """The state one epoch on. The latest epoch is the best, unless validation may `choose`."""
        history = (*self.history, epoch)
        state = self._replace(history=history, places=(), seconds=epoch.seconds)
        best_loss = self.history[self.best_epoch - 1].validation_loss if self.history else math.inf
        if choose and epoch.validation_loss >= best_loss:
            return state
        best = tuple(learner.kept() for learner in self.learners)
        return state._replace(best=best, best_epoch=len(state.history))
