"""Frequencies, seasons, and series on their grids."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from netwright.data.panel import Panel
from netwright.data.roles import Roles, as_long_frame
from netwright.data.seasons import find_season
from netwright.options import ForecastOptions

ROLES = Roles("y", "t", (), (), (), ())
FREQUENCIES = ["MS", "ME", "BMS", "BME", "QS", "QE-NOV", "YS", "YE", "W-WED", "4W", "B", "D", "30D"]


def read(times, room=0, y=None):
    y = np.arange(len(times), dtype=float) if y is None else y
    return Panel.read(pd.DataFrame({"t": times, "y": y}), ROLES, room)


def grid(panel):
    return panel.times(np.arange(len(panel.owners)))


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("frequency", [*FREQUENCIES, "h", "15min", "250ms"])
@given(start=st.integers(0, 3000), gaps=st.sets(st.integers(1, 38), max_size=5))
def test_the_frequency_goes_on_as_pandas_would(frequency, zone, start, gaps):
    first = pd.Timestamp("2015-03-07") + pd.Timedelta(days=start)
    times = pd.date_range(first, periods=60, freq=frequency, tz=zone)
    kept = np.random.default_rng(start).permutation(sorted(set(range(40)) - gaps))
    panel = read(times[kept], 20, kept)
    assert list(grid(panel)) == list(times)
    assert_array_equal(np.flatnonzero(panel.values == np.arange(60)), np.sort(kept))


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([1, 2, 3, 5, 6], [7, 8]),
        ([1990, 1995, 2005], [2010, 2015]),
        ([202310, 202311, 202401], ["2024-02-01", "2024-03-01"]),
        ([20240130, 20240131, 20240201], ["2024-02-02", "2024-02-03"]),
        ([202351, 202352, 202401], ["2024-01-08", "2024-01-15"]),
        (["2023Q3", "2023-Q4", "2024 Q1"], ["2024-04-01", "2024-07-01"]),
        (["Q3 2023", "Q4 2023", "Q1 2024"], ["2024-04-01", "2024-07-01"]),
        (["2020-W52", "2020-W53", "2021-W01"], ["2021-01-11", "2021-01-18"]),
        (["Nov-68", "Dec-68", "Jan-69"], ["1969-02-01", "1969-03-01"]),
        (["2018M11", "2018M12", "2019M01"], ["2019-02-01", "2019-03-01"]),
        ([0.1, 0.2, 0.3, 0.5], [0.6, 0.7]),
        (["2023-10-30", "2023-11-30", "2023-12-30"], ["2024-01-30", "2024-02-29"]),
        (["2022-12-30", "2023-01-30", "2023-02-28"], ["2023-03-30", "2023-04-30"]),
        (["2024-01", "2024-02", "2024-04"], ["2024-05-01", "2024-06-01"]),
        (["30/01/2024", "31/01/2024", "01/02/2024"], ["2024-02-02", "2024-02-03"]),
        (
            ["2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00", "2024-04-01T00:00+02:00"],
            ["2024-04-02", "2024-04-03"],
        ),
        (
            ["2024-03-31T00:00+01:00", "2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"],
            ["2024-03-31T04:00+02:00", "2024-03-31T05:00+02:00"],
        ),
    ],
)
def test_times_as_people_write_them(times, following):
    found = grid(read(times, 2))[-2:]
    if isinstance(following[0], str):
        assert list(found) == list(pd.to_datetime(following))
    else:
        assert_allclose(found, following)


def test_rounded_fractions_of_a_year():
    assert_allclose(
        grid(read(np.round(1949 + np.arange(50) / 12, 3), 12))[-1], 1949 + 61 / 12, atol=2e-3
    )


def test_a_copied_row_counts_once_and_a_conflict_is_named():
    assert_array_equal(read([1, 2, 2, 3], y=[5, 6, 6, 7]).values, [5, 6, 7])
    with pytest.raises(ValueError, match=r"Rows 2 and 4 differ.* at 2024-01-02\."):
        read(["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-02"])


HOURS = pd.date_range("2024-01-01", periods=100, freq="h")


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (
            HOURS.append(pd.DatetimeIndex(["2024-01-02 03:30"])),
            "2024-01-02 03:30:00 is out of step",
        ),
        (HOURS.append(pd.DatetimeIndex(["2204-01-02"])), "before row 101, at 2204-01-02"),
        ([1, 2, None], "empty in row 3"),
        (["soon", "later"], "must hold dates or numbers"),
        ([5], "No series has two different times"),
    ],
)
def test_bad_times_are_named(times, message):
    with pytest.raises(ValueError, match=message):
        read(times)


@pytest.mark.parametrize(
    ("frequency", "season"),
    [("h", 24), ("D", 7), ("B", 5), ("W", 52), ("ME", 12), ("QS", 4), ("YS", 1)],
)
def test_the_calendar_gives_the_season(frequency, season):
    assert read(pd.date_range("2000", periods=30, freq=frequency)).clock.season == season


@pytest.mark.parametrize("season", [1, 2, 7, 12, 52])
def test_a_season_is_found_in_numbered_steps(season):
    rng, t = np.random.default_rng(season), np.arange(400)
    wave = np.cos(2 * np.pi * t / season)
    assert find_season([wave + 0.02 * t + rng.normal(0, 0.3, 400)]) == pytest.approx(season, 0.02)
    assert find_season([rng.normal(size=400).cumsum() for _ in range(20)] + [np.ones(400)]) == 1


def test_roles_are_found_only_where_there_is_no_doubt():
    frame = pd.DataFrame({"When": ["2024-01-13", "2024-01-14"], "a": [1, 2], "b": [3, 4]})
    assert Roles.learn(frame, ForecastOptions(target="A")) == Roles("a", "When", (), (), (), ())
    indexed = as_long_frame(pd.Series([1, 2], HOURS[:2], name="load"))
    assert Roles.learn(indexed, ForecastOptions()) == Roles("load", "time", (), (), (), ())
    for index in (["2024-01-14", "2024-01-13"], [day.date() for day in HOURS[::50]]):
        assert (
            Roles.learn(as_long_frame(pd.Series([1, 2], index)), ForecastOptions()).time == "time"
        )
    assert Roles.learn(as_long_frame([1, 2]), ForecastOptions()).time is None
    with pytest.raises(ValueError, match="which column is the target: 'a' or 'b'"):
        Roles.learn(frame, ForecastOptions())
    with pytest.raises(ValueError, match="which column is the time: 'b'"):
        Roles.learn(frame[["a", "b"]], ForecastOptions(target="a"))
    with pytest.raises(ValueError, match="'a' is given two roles"):
        Roles.learn(frame, ForecastOptions(target="a", known_future=["a"]))
