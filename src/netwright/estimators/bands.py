"""Forecast intervals, calibrated on the errors in steps that the network did not train on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from netwright.estimators.forecasts import Forecasts
from netwright.estimators.intervals import LEVELS, check_level, error_range
from netwright.linalg import Floats

PRIOR_WEIGHT = 30  # in forecasts that do not overlap
PRIOR_FREEDOM = 4  # of Student's t, whose mean size is then 1
LARGEST_SCORE = 50.0


@dataclass(frozen=True, eq=False)
class Bands:
    """The quantiles of the errors, in units of the spread that the network gave with each."""

    quantiles: Floats

    @staticmethod
    def learn(forecasts: Forecasts, naive: Floats) -> Bands:
        """A forecast's errors hang together, so few forecasts say little, and may have been lucky.

        Their quantiles are blended with those of a heavy-tailed curve. Its size is that of the
        errors, drawn towards that of the `naive` forecast's if those are larger.
        """
        is_known = ~np.isnan(forecasts.truth)
        errors = forecasts.truth - np.stack([forecasts.median, naive])
        in_spreads = (errors / np.maximum(forecasts.spread, 1e-300))[:, is_known]
        scores, naive_scores = in_spreads.clip(-LARGEST_SCORE, LARGEST_SCORE)
        n_independent = forecasts.n_independent
        own = abs(scores).mean()
        size = own + max(0, abs(naive_scores).mean() - own) / (1 + n_independent)
        prior = size * stdtrit(min(1 + n_independent, PRIOR_FREEDOM), LEVELS.clip(2e-4, 1 - 2e-4))
        trust = n_independent / (n_independent + PRIOR_WEIGHT)
        return Bands(trust * np.quantile(scores, LEVELS) + (1 - trust) * prior)

    def interval(self, forecasts: Forecasts, level: float) -> tuple[Floats, Floats]:
        """Lower and upper ends that miss equally often, and hold the forecast."""
        check_level(level)
        lower, upper = error_range(self.quantiles, level)
        median, spread = forecasts.median, forecasts.spread
        return np.maximum(median + spread * lower, forecasts.floor), median + spread * upper
