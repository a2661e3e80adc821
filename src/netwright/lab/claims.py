"""Claims, and the comparisons of measured numbers that decide them."""

import math
from dataclasses import dataclass
from typing import SupportsFloat

from netwright.explain.pages import shown


@dataclass(frozen=True)
class Check:
    """A measured number, and the range in which it must lie. NaN lies in none."""

    quantity: str
    value: SupportsFloat
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def holds(self) -> bool:
        return self.at_least <= float(self.value) <= self.at_most

    @property
    def needed(self) -> str:
        """The range, in words."""
        low, high = shown(self.at_least), shown(self.at_most)
        if self.at_least == -math.inf:
            return f"at most {high}"
        if self.at_most == math.inf:
            return f"at least {low}"
        return low if low == high else f"{low} to {high}"

    def __str__(self) -> str:
        return f"{self.quantity}: {shown(self.value)} (needs {self.needed})"


class Claim:
    """A statement, which holds in a run if all of its checks do."""

    def __init__(self, statement: str, check: Check, *more: Check) -> None:
        self.statement, self.checks = statement, (check, *more)

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)
