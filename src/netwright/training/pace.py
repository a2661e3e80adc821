"""The run's clock: how long each compiled call lasts, the time budget, and Ctrl-C."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from types import FrameType

import numpy as np
from numpy.typing import NDArray

from netwright.training import hosts

SHORTEST_ROUND, LONGEST_ROUND = 0.5, 2.0  # seconds: to hide Python's share, and to answer Ctrl-C
AMPLE_STEPS = 24  # each call maps its working memory afresh, which takes about half a step
FIRST_ROUND_STEPS = 2
ALMOST_DONE = 0.999  # schedules end at a rate of 0, which would waste a step


class Pace:
    """Sizes rounds of steps by the clock. Without a budget, that never alters the result.

    Several hosts take each reading together, and so come to the same decisions.
    """

    def __init__(self, max_time: float | None, *, started: float, spent: float = 0) -> None:
        """A resumed run had `spent` so many seconds before it was `started` again."""
        self._started, self._spent = started - spent, spent
        self._deadline = math.inf if max_time is None else max_time
        self._compiled_at: float | None = None
        self._step_seconds = 0.0
        self._is_asked_to_stop = False

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C was pressed on any host."""
        return any(hosts.opinions("the check for Ctrl-C", self._is_asked_to_stop))

    @property
    def elapsed(self) -> float:
        """Seconds since the run began."""
        return max(hosts.opinions("the clock", perf_counter() - self._started))

    @property
    def out_of_time(self) -> bool:
        """Whether the budget has no room for another step."""
        return self.elapsed + self._step_seconds >= self._deadline

    def round_steps(self) -> int:
        """How many steps each member should take next."""
        if not self._step_seconds:
            return FIRST_ROUND_STEPS
        wanted = max(SHORTEST_ROUND, AMPLE_STEPS * self._step_seconds)
        seconds = min(wanted, LONGEST_ROUND, self._deadline - self.elapsed)
        return max(1, int(seconds / self._step_seconds))

    def record_round(self, n_steps: int, began: float) -> None:
        """Learn from a round that has just ended. The first tells nothing: it may have compiled."""
        if self._compiled_at is None:
            self._compiled_at = self.elapsed
        else:
            self._step_seconds = (self.elapsed - began) / n_steps

    def budget_used(self, n_steps: int) -> NDArray[np.float64]:
        """The share of the budget, compiling aside, that will be gone at each coming step."""
        now = self.elapsed
        first = (self._compiled_at or now) - self._spent
        times = now - first + self._step_seconds * np.arange(n_steps)
        return np.minimum(times / max(self._deadline - first, 1e-9), ALMOST_DONE)

    @contextmanager
    def catching_interrupt(self) -> Iterator[None]:
        """Turn a first Ctrl-C into a request to stop. A second one raises as usual."""
        usual = signal.default_int_handler
        in_main_thread = threading.current_thread() is threading.main_thread()
        if not in_main_thread or signal.getsignal(signal.SIGINT) is not usual:
            yield
            return

        def request_stop(number: int, frame: FrameType | None) -> None:
            self._is_asked_to_stop = True
            signal.signal(signal.SIGINT, usual)

        signal.signal(signal.SIGINT, request_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)
