"""The shape of a run's learning curves, in units that are alike for every job."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from netwright.data.targets import Classes, Labels, Quantities
from netwright.estimators.base import NetworkEstimator
from netwright.estimators.recipes.common import usual_rate
from netwright.explain.trials import Trial

LEAST_PROGRESS = 0.2  # less is counted as this much, or else noise would look steep


@dataclass(frozen=True, eq=False)
class Course:
    """Changes in the loss are shares of `blind_loss`: that of ignoring the inputs."""

    network: NetworkEstimator
    blind_loss: float

    @staticmethod
    def of(network: NetworkEstimator, trial: Trial) -> Course:
        """`trial` supplies the spread of any numbers to be predicted."""
        return Course(network, _blind_loss(network, trial) or 1.0)

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that took effect."""
        return self.network.settings_

    @property
    def train(self) -> pd.Series:
        """The training loss, by epoch."""
        return self.network.history_["train_loss"]

    @cached_property
    def validation(self) -> pd.Series | None:
        """The validation loss, by epoch."""
        losses = self.network.history_["validation_loss"]
        return losses if losses.notna().all() else None

    @cached_property
    def usual_rate(self) -> float | None:
        """The rate that suits the update rule on scaled data; None for an Optax transform."""
        return usual_rate(self.settings["optimizer"]) if "learning_rate" in self.settings else None

    @cached_property
    def pace(self) -> float:
        """The learning rate over the usual one."""
        return self.settings["learning_rate"] / self.usual_rate if self.usual_rate else 1.0

    @cached_property
    def last_stretch(self) -> tuple[float, float]:
        """The loss a quarter of the run before its end, and at its end."""
        losses = self.train if self.validation is None else self.validation
        if len(losses) == 1:  # the training loss is the mean over the epoch, and so the earlier
            return self.train.iloc[0], losses.iloc[0]
        return losses.iloc[-1 - max(1, len(losses) // 4)], losses.iloc[-1]

    @property
    def last_fall(self) -> float:
        """The share of all the progress that came in the `last_stretch`."""
        before, last = self.last_stretch
        return (before - last) / max(self.blind_loss - last, LEAST_PROGRESS * self.blind_loss)

    @property
    def bumpiness(self) -> float:
        """The mean rise of the training loss from one epoch to the next, counting a fall as 0."""
        return float(self.train.diff().clip(0).fillna(0).mean()) / self.blind_loss


def _blind_loss(network: Any, trial: Trial) -> float:
    target = getattr(network, "target_", network)
    if isinstance(target, Classes):
        return entr(target.baseline).sum()
    if isinstance(target, Labels):
        return entr([target.baseline, 1 - target.baseline]).sum()
    if isinstance(target, Quantities):
        return np.square((target.columns(trial.y) - target.baseline) / target.spread).mean(0).sum()
    counts = getattr(target, "counts", getattr(target, "counts_", None))  # of the tokens
    return (
        network.history_["train_loss"].iloc[0]
        if counts is None
        else entr(counts / counts.sum()).sum()
    )
