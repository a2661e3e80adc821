"""Learning-rate schedules: factors on the rate, by the share of the run that is done."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

type Schedule = Callable[[NDArray[np.float64]], NDArray[np.float64]]

SCHEDULES: Mapping[str, Schedule] = {
    "constant": np.ones_like,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
    "trapezoid": lambda done: np.interp(done, [0, 0.04, 0.6, 1], [0.1, 1, 1, 0]),
}


def find_schedule(schedule: str | Callable[[float], float]) -> Schedule:
    """A named schedule, or a user's function made to take arrays."""
    if isinstance(schedule, str):
        return SCHEDULES[schedule]
    return np.vectorize(schedule, otypes=[float])
