"""Finding the season of series whose times are mere numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MOST_SERIES, MOST_STEPS, LONGEST_SEASON = 300, 20_000, 400
LEAST_STEPS = 12


def find_season(series: Sequence[NDArray[np.float64]]) -> int:
    """The lag at which the series' mean autocorrelation rises most above its earlier low, or 1."""
    usable = [values[-MOST_STEPS:] for values in series if np.isfinite(values).sum() >= LEAST_STEPS]
    usable = usable[:: 1 + len(usable) // MOST_SERIES]
    if not usable:
        return 1
    n_lags = min(LONGEST_SEASON, int(np.median(list(map(len, usable)))) // 3) + 2
    correlations = np.mean([_autocorrelation(values, n_lags) for values in usable], 0)
    rise = correlations - np.minimum.accumulate(correlations)
    is_peak = correlations[1:-1] > np.maximum(correlations[:-2], correlations[2:])
    rise = np.where(is_peak & (correlations[1:-1] > 0), rise[1:-1], 0)
    # A lone random walk shows chance peaks; among many series they average out.
    if rise.max() < 0.05 + 0.5 / len(usable) ** 0.5:
        return 1
    return 1 + int(np.argmax(rise > 0.8 * rise.max()))  # a season's multiples peak as well


def _autocorrelation(values: NDArray[np.float64], n_lags: int) -> NDArray[np.float64]:
    """Of the values about a parabola, with gaps as zeros."""
    steps = np.flatnonzero(np.isfinite(values))
    known = values[steps] - values[steps[0]]
    residuals = np.zeros(len(values) + n_lags)
    residuals[steps] = known - np.polynomial.Polynomial.fit(steps, known, 2)(steps)
    products = np.fft.irfft(abs(np.fft.rfft(residuals)) ** 2, len(residuals))[:n_lags]
    overlaps = np.maximum(1 - np.arange(n_lags) / len(values), 0.5)  # fewer pairs at longer lags
    is_noise = products[0] <= 1e-20 * (known**2).sum()
    return np.zeros(n_lags) if is_noise else products / products[0] / overlaps
