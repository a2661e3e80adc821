"""Independent compiled calls, side by side on the cores.

XLA hardly threads the small operations of one network, but calls from several Python threads run
in parallel, and share one compiled program.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from joblib import cpu_count


def side_by_side[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`function` of each item, in order."""
    if len(items) == 1:
        return [function(items[0])]
    return list(_pool().map(function, items))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cpu_count(), thread_name_prefix="netwright")
