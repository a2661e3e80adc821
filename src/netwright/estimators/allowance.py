"""A bound on a network's size that holds while it is built, before it can fill the memory."""

import math
from typing import Any

import numpy as np

MOST_WEIGHTS = 500_000_000  # in all members


class Allowance(np.random.Generator):
    """Stands in for `rng`, from which every layer draws its weights, and refuses too many."""

    def __init__(self, rng: np.random.Generator, n_weights: int = MOST_WEIGHTS) -> None:
        super().__init__(rng.bit_generator)
        self._limit = self._left = n_weights

    def standard_normal(self, size: Any = None, *more: Any, **options: Any) -> Any:
        self._left -= math.prod(map(int, np.atleast_1d(size)))
        if self._left < 0:
            raise ValueError(
                f"The network would have more than {self._limit:,} weights, which is the limit; "
                "make its layers smaller, or have fewer layers or members."
            )
        return super().standard_normal(size, *more, **options)
