"""What each column of a long table of series is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netwright.data.columns import Date, holds_numbers
from netwright.data.frames import as_table, is_frame
from netwright.data.kinds import learn_column, names_a_time
from netwright.data.names import find_name
from netwright.data.times import holds_times_of_day
from netwright.options import ForecastOptions

ROW_NUMBER = "step"  # the time column of a table that has none


@dataclass(frozen=True)
class Roles:
    """The columns' names, as in the training table."""

    target: str
    time: str | None  # None if the rows were taken in order
    series: tuple[str, ...]
    static: tuple[str, ...]
    past: tuple[str, ...]
    known_future: tuple[str, ...]
    time_of_day: str | None = None  # if `time` has only the day

    @staticmethod
    def learn(frame: pd.DataFrame, options: ForecastOptions) -> Roles:
        """The columns that `options` name, with the target and the time found if they do not."""

        def find(names: Any) -> tuple[str, ...]:
            listed = [] if names is None else [names] if np.isscalar(names) else names
            return tuple(dict.fromkeys(find_name(str(name), frame.columns) for name in listed))

        target, time, series = find(options.target), find(options.time), find(options.series)
        covariates = find(options.static), find(options.past), find(options.known_future)
        named = pd.Index([*target, *time, *(name for group in covariates for name in group)])
        if twice := [*named[named.duplicated()], *set(series) & {*target, *time}]:
            raise ValueError(f"Column {twice[0]!r} is given two roles.")

        free = [name for name in frame if name not in (*named, *series)]
        if not (is_named := bool(time)):
            time = tuple(name for name in free if _holds_dates(name, frame[name]))
            time = time or tuple(filter(names_a_time, free))
            free = [name for name in free if name not in time]
        if len(time) == 2 and holds_times_of_day(time[0], frame[time[0]]):
            time = time[::-1]
        is_pair = len(time) == 2 and (is_named or holds_times_of_day(time[1], frame[time[1]]))
        # Any column that is left over might number the steps, or tell one series from another.
        if len(time) > 1 + is_pair or (not time and len(free) > (not target)):
            raise ValueError(f"Say which column is the time: {_either(time or free)}.")
        if len(target or free) != 1:
            numbers = [name for name in free if holds_numbers(frame[name])]
            texts = [name for name in free if numbers and name not in numbers]
            hint = f" If {_either(texts)} tells several series apart, name it as series." * bool(
                texts
            )
            raise ValueError(
                f"Say which column is the target: {_either(numbers or free or list(frame))}.{hint}"
            )
        day, time_of_day = (*time, None, None)[:2]
        return Roles((target or free)[0], day, series, *covariates, time_of_day)

    @property
    def time_name(self) -> str:
        """The time column of what the model writes."""
        return self.time or ROW_NUMBER

    @property
    def time_columns(self) -> list[str]:
        """Those that say together when a row is."""
        return [name for name in (self.time, self.time_of_day) if name]

    @property
    def columns(self) -> list[str]:
        """All that a history needs."""
        return self._with_keys(self.target, *self.static, *self.past, *self.known_future)

    @property
    def future_columns(self) -> list[str]:
        """All that a table of the future needs."""
        return self._with_keys(*self.known_future)

    def _with_keys(self, *names: str) -> list[str]:
        return list(dict.fromkeys([*self.series, *self.time_columns, *names]))


def as_long_frame(X: Any) -> pd.DataFrame:
    """A frame, with its index among the columns if that has a name or dates; or one series."""
    if not is_frame(X):
        if not isinstance(X, pd.Series) and np.ndim(X) != 1:
            raise ValueError(
                "X must be a frame with a row for each series and time, or one series."
            )
        X = pd.Series(X).to_frame(getattr(X, "name", None) or "value")
    frame = as_table(X)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if not isinstance(name, str):
            is_time = _holds_dates("index", pd.Series(values))
            name = "time" if is_time else f"level_{level}" if frame.index.nlevels > 1 else None
        if name is not None and name not in frame:
            frame = frame.assign(**{name: values})
    return frame.reset_index(drop=True)


def select(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """These columns under these names, in whichever letter case the frame has them."""
    return frame[[find_name(name, frame.columns) for name in names]].set_axis(names, axis="columns")


def _holds_dates(name: str, values: pd.Series) -> bool:
    return not holds_numbers(values) and isinstance(
        learn_column(name, values, spot_row_numbers=False), Date
    )


def _either(names: Sequence[str]) -> str:
    return " or ".join(map(repr, names[:8]))
