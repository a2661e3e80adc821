"""Forecast intervals, calibrated on the errors in steps that the network did not train on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from netwright.estimators.intervals import LEVELS, check_level

PRIOR_WEIGHT = 30  # in forecasts that do not overlap
PRIOR_FREEDOM = 4
_PRIOR_MEAN_SIZE = 1.0  # of Student's t with 4 degrees of freedom

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Bands:
    """The quantiles of the errors, in units of the spread that the network gave with each."""

    quantiles: Floats

    @staticmethod
    def learn(scores: Floats, n_independent: float) -> "Bands":
        """A forecast's errors hang together, so few forecasts say little of the tails.

        Their quantiles are blended with those of a heavy-tailed curve of the same mean size, which
        is widened for the doubt about that size.
        """
        size = abs(scores).mean() / _PRIOR_MEAN_SIZE * (1 + 0.5 / n_independent)
        prior = size * stdtrit(PRIOR_FREEDOM, LEVELS.clip(2e-4, 1 - 2e-4))
        trust = n_independent / (n_independent + PRIOR_WEIGHT)
        return Bands(trust * np.quantile(scores, LEVELS) + (1 - trust) * prior)

    def interval(self, median: Floats, spread: Floats, level: float) -> tuple[Floats, Floats]:
        """Lower and upper ends that miss equally often, and hold the forecast."""
        check_level(level)
        lower, upper = np.interp([(1 - level) / 2, (1 + level) / 2], LEVELS, self.quantiles)
        return median + spread * min(lower, 0), median + spread * max(upper, 0)
