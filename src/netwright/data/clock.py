"""The frequency of a set of series: inferring it, counting steps by it, and naming later times."""

from dataclasses import dataclass, replace
from datetime import timezone
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netwright.data.times import CYCLES, show_time

DAY = 86_400 * 10**6  # times are counted in microseconds
TOLERANCE = 0.02  # of a step, for step numbers with rounded decimals
LEAST_SHARE_OF_STEPS = 0.05  # of the intervals, that must be as short as the step

# "local time" is that of the wall clock, on which a day has 24 hours even as summer time begins.
type Unit = Literal["number", "time", "local time", "business day", "month"]

_BUSINESS_ANCHORS = {
    "first weekday": pd.offsets.BMonthBegin(0),
    "last weekday": pd.offsets.BMonthEnd(0),
}


@dataclass(frozen=True)
class Clock:
    """Times lie `step` units apart, from wherever each series starts."""

    unit: Unit
    step: float = 1
    anchor: int | str | None = None  # the day of the month, 31 for the last, if all share one
    zone: str | None = None
    dayfirst: bool | None = None  # in the training times, if they were text that shows it

    @staticmethod
    def learn(times: pd.Index, follows: NDArray[np.bool_]) -> Clock:
        """The coarsest clock for series in order of time; each but a first time `follows`."""
        if not follows.any():
            raise ValueError("No series has two different times.")
        unit: Unit = "number"
        zone = None
        if isinstance(times, pd.DatetimeIndex):
            unit = _date_unit(times, follows)
            zone = str(times.tz) if isinstance(times.tz, ZoneInfo | timezone) else None
        intervals = _intervals(Clock(unit).ticks(times), follows)
        step = (
            np.gcd.reduce(intervals) if intervals.dtype.kind == "i" else _fractional_step(intervals)
        )
        if np.mean(intervals < 1.5 * step) < LEAST_SHARE_OF_STEPS:
            usual = pd.Series(intervals).mode()[0]
            odd = times[follows][
                np.argmax(abs(intervals / usual - np.rint(intervals / usual)) > 1e-9)
            ]
            raise ValueError(
                f"The times keep to no one frequency: {show_time(odd)} is out of step. Correct it, "
                "or round the times to a regular grid."
            )
        return Clock(unit, step.item(), zone=zone)

    def adopt(self, times: pd.Index) -> pd.Index:
        """`times` in the zone of training, or a ValueError if they are of the other kind."""
        if isinstance(times, pd.DatetimeIndex) == (self.unit == "number"):
            kind = "numbers" if self.unit == "number" else "dates"
            raise ValueError(f"The times must be {kind}, as they were in training.")
        return times.tz_convert(self.zone) if self.zone and times.tz else times

    def anchored(self, times: pd.Index) -> Clock:
        """This clock, with months that fall on the day on which `times` do."""
        if self.unit != "month":
            return self
        days = times.tz_localize(None).normalize().unique()
        choices = (self.anchor, 31, int(days.day.max()), *_BUSINESS_ANCHORS)
        fitting = (a for a in choices if a and (_in_month(days, a) == days).all())
        return replace(self, anchor=next(fitting, None))

    def ticks(self, times: pd.Index) -> NDArray[Any]:
        """The times in this clock's unit."""
        if self.unit == "number":
            return times.to_numpy()
        local = times.tz_localize(None).to_numpy()
        if self.unit == "month":
            return local.astype("M8[M]").astype(np.int64)
        if self.unit == "business day":
            return np.busday_count("1970-01-01", local.astype("M8[D]"))
        return (times if self.unit == "time" else times.tz_localize(None)).as_unit("us").asi8

    def count_steps(self, times: pd.Index, since: pd.Index) -> tuple[NDArray[np.intp], Any]:
        """The steps from each of `since` to each of `times`, and which times fall between steps."""
        ticks = self.ticks(times) - self.ticks(since)
        steps = np.rint(ticks / self.step).astype(np.intp)
        slack = TOLERANCE * self.step if isinstance(self.step, float) else 0
        is_off = abs(ticks - steps * self.step) > slack
        return steps, is_off | (times.day_of_week > 4 if self.unit == "business day" else False)

    def advance(self, times: pd.Index, n_steps: NDArray[np.intp]) -> pd.Index:
        """Each of `times`, so many steps later."""
        ticks = n_steps * self.step
        if self.unit == "number":
            return pd.Index(np.round(times.to_numpy() + ticks, 9))
        if self.unit == "time":
            return (times + pd.to_timedelta(ticks, "us")).as_unit(times.unit)
        local = times.tz_localize(None)
        days = local.to_numpy().astype("M8[D]")
        if self.unit == "month":
            months = pd.DatetimeIndex(
                (days.astype("M8[M]") + ticks.astype("m8[M]")).astype("M8[s]")
            )
            anchor = self.anchor or np.where(local.is_month_end, 31, local.day)
            later = _in_month(months, anchor) + (local - local.normalize())
        elif self.unit == "business day":
            later = local + (np.busday_offset(days, ticks.astype(int)) - days)
        else:
            later = local + pd.to_timedelta(ticks, "us")
        summer = np.ones(len(later), bool)
        return later.as_unit(times.unit).tz_localize(times.tz, summer, "shift_forward")

    @property
    def duration(self) -> pd.Timedelta | None:
        """About how long a step is, if the times are dates."""
        micros = {"month": 30.436875 * DAY, "business day": DAY}.get(self.unit, 1)
        return None if self.unit == "number" else pd.Timedelta(microseconds=micros * self.step)

    @property
    def season(self) -> int | None:
        """The steps in the shortest calendar cycle that has several, if the times are dates."""
        if self.duration is None:
            return None
        if self.unit == "business day":
            return 5 if self.step == 1 else 1
        counts = (length / self.duration for length, _ in CYCLES.values())
        return next((round(n) for n in counts if n > 1.9 and abs(n / round(n) - 1) < 0.005), 1)

    def describe(self) -> str:
        """A step in words."""
        if self.unit == "number":
            return f"{self.step:g}"
        count, name = self.step, str(self.unit)
        if self.unit in ("time", "local time"):
            sizes = {"day": DAY, "hour": DAY // 24, "minute": 60 * 10**6, "second": 10**6}
            name = next((name for name, size in sizes.items() if not count % size), "second")
            count /= sizes[name]
        return f"{count:g} {name}{'s' * (count != 1)}"


def _in_month(days: pd.DatetimeIndex, anchor: Any) -> pd.DatetimeIndex:
    """The day in each one's month that `anchor` names, or the month's last if it is too short."""
    firsts = days - pd.to_timedelta(days.day - 1, "D")
    if isinstance(anchor, str):
        return firsts + _BUSINESS_ANCHORS[anchor]
    return firsts + pd.to_timedelta(np.minimum(anchor, days.days_in_month) - 1, "D")


def _intervals(ticks: NDArray[Any], follows: NDArray[np.bool_]) -> NDArray[Any]:
    return np.diff(ticks)[follows[1:]]


def _fractional_step(intervals: NDArray[np.float64]) -> np.float64:
    """The mean step, in which the rounding of the single times cancels."""
    return intervals.sum() / np.rint(intervals / intervals.min()).sum()


def _date_unit(times: pd.DatetimeIndex, follows: NDArray[np.bool_]) -> Unit:
    def intervals(unit: Unit) -> NDArray[np.int64]:
        return _intervals(Clock(unit).ticks(times), follows)

    local = intervals("local time")
    step = np.gcd.reduce(local)
    if local.min() >= 25 * DAY and intervals("month").all():
        same_day = not _intervals(times.day.to_numpy(), follows).any()
        if same_day or step < 7 * DAY or Clock("month").anchored(times).anchor:
            return "month"
    if (
        step == DAY
        and (times.day_of_week < 5).all()
        and (local > intervals("business day") * DAY).any()
    ):
        return "business day"
    by_wall_clock = not step % DAY or step > np.gcd.reduce(intervals("time"))
    return "local time" if by_wall_clock and local.min() > 0 else "time"
