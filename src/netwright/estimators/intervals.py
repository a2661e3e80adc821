"""Prediction intervals, calibrated on the errors in rows that the predictor did not train on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netwright.linalg import Floats

ROWS_PER_BAND = 150
MOST_BANDS = 10
LEVELS = np.linspace(0, 1, 2001)


def check_level(level: float) -> None:
    """Raise unless `level` is a share."""
    if not 0 < level < 1:
        raise ValueError(f"level must be above 0 and below 1, such as 0.9; not {level!r}.")


def error_range(quantiles: Floats, level: float) -> Floats:
    """Two of the errors' quantiles, at `LEVELS`, that miss equally often and have 0 between."""
    lower, upper = np.interp([(1 - level) / 2, (1 + level) / 2], LEVELS, quantiles)
    return np.array([min(lower, 0), max(upper, 0)])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Split conformal prediction for one target, with a width that follows the prediction."""

    predictions: Floats  # the middles of bands of predictions
    widths: Floats  # the mean absolute error in each band
    quantiles: Floats  # of the signed errors over their widths, at `LEVELS`
    n_rows: int

    @staticmethod
    def learn(predictions: Floats, truth: Floats, weights: Floats) -> Calibration:
        """The calibration from these predictions of unseen rows."""
        errors = truth - predictions
        n_bands = int(np.clip(len(errors) // ROWS_PER_BAND, 1, MOST_BANDS))
        bands = np.array_split(np.argsort(predictions), n_bands)
        middles = np.array([predictions[band].mean() for band in bands])
        widths = np.array([np.average(abs(errors[band]), weights=weights[band]) for band in bands])
        widths = np.maximum(widths, max(1e-3 * widths.max(), np.finfo(float).tiny))
        scores = errors / np.interp(predictions, middles, widths)
        order = np.argsort(scores)
        # A new error falls below the k-th of n with probability k / (n + 1).
        below = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
        return Calibration(middles, widths, np.interp(LEVELS, below, scores[order]), len(scores))

    def interval(self, predictions: Floats, level: float) -> Floats:
        """(rows, 2): lower and upper ends that miss equally often, and hold the prediction."""
        check_level(level)
        needed = math.ceil(round(2 / (1 - level) - 1, 6))
        if self.n_rows < needed:
            raise ValueError(
                f"An interval at level {level} needs {needed} validation rows, and the fit had "
                f"{self.n_rows}. Lower the level, or raise validation_fraction."
            )
        widths = np.interp(predictions, self.predictions, self.widths)
        return predictions[:, None] + widths[:, None] * error_range(self.quantiles, level)


def calibrate(predictions: Floats, y: NDArray[Any], weights: Floats) -> tuple[Calibration, ...]:
    """A calibration for each column of `predictions`."""
    pairs = zip(predictions.T, y.astype(float).reshape(predictions.shape).T, strict=True)
    return tuple(Calibration.learn(*pair, weights) for pair in pairs)


def intervals(calibrations: Sequence[Calibration], predictions: Floats, level: float) -> Floats:
    """(rows, 2) for one target, or (rows, targets, 2)."""
    ends = [c.interval(p, level) for c, p in zip(calibrations, predictions.T, strict=True)]
    return ends[0] if len(ends) == 1 else np.stack(ends, axis=1)
