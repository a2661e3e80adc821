"""Everything that a run needs in order to go on."""

import math
from typing import NamedTuple

from netwright.nn.anatomy import Arrays
from netwright.training.step import Learner


class Epoch(NamedTuple):
    """One row of the history: means over the members, without penalties."""

    train_loss: float
    validation_loss: float  # NaN without validation data
    gradient_norm: float
    learning_rate: float  # at the epoch's last step; NaN with an Optax transform
    seconds: float  # since the run began


class TrainingState(NamedTuple):
    """A run between two epochs, as a pytree of arrays and numbers.

    Batch order and noise follow from the seed and the counters, so no generator is stored.
    """

    seed: int
    learners: tuple[Learner, ...]
    best: tuple[Arrays, ...]
    best_epoch: int = 0  # counted from 1
    history: tuple[Epoch, ...] = ()

    def after(self, epoch: Epoch, learners: tuple[Learner, ...], choose: bool) -> "TrainingState":
        """The state one epoch on. The latest epoch is the best, unless validation may `choose`."""
        state = self._replace(learners=learners, history=(*self.history, epoch))
        best_loss = self.history[self.best_epoch - 1].validation_loss if self.history else math.inf
        if choose and epoch.validation_loss >= best_loss:
            return state
        best = tuple(learner.kept() for learner in learners)
        return state._replace(best=best, best_epoch=len(state.history))
