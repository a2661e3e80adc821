"""The options of the forecaster."""

from collections.abc import Sequence
from dataclasses import dataclass

from netwright.options.checks import MANY, check_choice, check_range, up_to
from netwright.options.recurrent import EncoderOptions

STEPS = up_to(20_000)


@dataclass(kw_only=True, eq=False, repr=False)
class ForecastOptions(EncoderOptions):
    """A network that forecasts the series in a long table.

    Parameters
    ----------
    horizon
        How many steps ahead to forecast.
    target
        The column to forecast. By default the only column that has no other role.
    time
        The column of dates or step numbers, or a column of days and one of times of day. By
        default those that hold dates, or the index; without any, the rows are taken in order.
    series
        The column or columns that say which series a row belongs to.
    static
        Columns that are constant within a series.
    past
        Columns that are known only up to the present.
    known_future
        Columns that are known over the horizon too.
    lookback
        How many past steps the network sees.
    season
        The steps in a season, for the network and the seasonal naive forecast; 1 for none. By
        default from the frequency, or from the data if the times are numbers.
    calendar
        Show the network the time of day, the weekday and the time of year.
    refit
        Once the latest steps have served for validation, train on them too.
    """

    horizon: int = 1
    target: str | None = None
    time: str | Sequence[str] | None = None
    series: str | Sequence[str] | None = None
    static: Sequence[str] | None = None
    past: Sequence[str] | None = None
    known_future: Sequence[str] | None = None
    lookback: int | None = None
    season: int | None = None
    calendar: bool | None = None
    refit: bool | None = None

    def _check(self) -> None:
        super()._check()
        if self.horizon is None:
            raise ValueError("Say how many steps to forecast with horizon.")
        check_range(self, STEPS, "horizon", "lookback")
        check_range(self, MANY, "season")
        check_choice(self, "calendar", (True, False, None))
        check_choice(self, "refit", (True, False, None))
