"""Reading separated values, and typing the columns."""

import gzip
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from netwright import ReadingWarning, read_table
from netwright.data.cells import Conventions
from netwright.data.reader import Reading, type_columns
from netwright.data.table_files import read_cells

CLEAN = "city,day,price,code\nZürich,2021-03-14,1234.5,007\nNA,2021-04-03,,010\n€ town,,-0.25,1\n"
EXPECTED = pd.DataFrame(
    {
        "city": ["Zürich", "NA", "€ town"],
        "day": pd.to_datetime(["2021-03-14", "2021-04-03", None]),
        "price": [1234.5, np.nan, -0.25],
        "code": ["007", "010", "1"],
    }
)


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return to_file


def respelled(first, second):
    return CLEAN.replace("2021-03-14", first).replace("2021-04-03", second)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "-$.25"),
        CLEAN.replace("1234.5", "\uff11\uff12\uff13\uff14\uff0e\uff15"),
        CLEAN.replace("-0.25", "($0.25)"),
        CLEAN.replace("-0.25", "0.25-"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n") + "\n\n",
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", ";;,,,\n"),
        f"```csv\n{CLEAN}```\n",
        normalize("NFD", CLEAN),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        respelled("14/03/2021", "03/04/2021"),
        respelled("3/14/21", "4/3/21"),
        respelled("14.03.2021", "03.04.2021"),
        respelled("14MAR2021", "03APR2021"),
        respelled("3/14/2021", "4/3/2021 12:00 AM"),
        respelled("2021-03-14 00:00:00 UTC", "2021-04-03 00:00:00 UTC"),
        respelled("14 Mar 2021", "3 Apr 2021"),
        respelled("2021-03-14T01:00+01:00", "2021-04-03T02:00+02:00"),
    ],
)
def test_a_file_as_people_save_it(write, content):
    assert_frame_equal(read_table(write(content)), EXPECTED)


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ("Prices, by city\n\n" + CLEAN, "1 line above the header, from 'Prices'"),
        ("Prices,,,\n,,,\nin 2021\n" + CLEAN, "2 lines above the header"),
        ("Where,,,What\n" + CLEAN, "1 line above the header, from 'Where'"),
        (CLEAN.replace("code\n", "code\n,,-,\n"), "1 line of dashes"),
        (CLEAN.replace("\n", ",,\n\n,,,,,\n"), "8 empty rows"),
        (CLEAN.replace(",,010", ",#DIV/0!,010").replace("town,,", "town,?,"), "gaps of 2 cells"),
        (CLEAN.replace("code\n", "code\n,,€,\n"), "1 row of units"),
        (CLEAN.replace("code\n", "code\n-,dd/mm/yyyy,(in euros),\n"), "1 row of units"),
        (CLEAN.replace("code\n", "code\n---,---,---:,---\n"), "1 line of dashes"),
        (CLEAN.replace("NA,", "city,day,price,code\nNA,"), "1 row that repeated the header"),
        (CLEAN + "\nPreliminary\n1,estimated\n", "2 lines of notes"),
        (CLEAN + "Source: a survey, 2021, page 3, table 4, revised\n", "1 line of notes"),
        (CLEAN + "All prices are before any tax,,,\n", "1 line of notes"),
    ],
)
def test_what_is_left_out_is_counted(write, content, count):
    with pytest.warns(ReadingWarning, match=count):
        assert_frame_equal(read_table(write(content)), EXPECTED)


@pytest.mark.parametrize(
    "rows",
    [
        "Bern,1,2\nRome,3,4\nBosnia and Herzegovina,,",
        "#1 hit,1,2\n#2 hit,3,4\n#3 hit,,",
        "I will be home soon,1,2\nok,3,4\nNote: call me,5,6",
        ",unknown,\nBern,3,4\nRome,5,6",
        "Oslo,low,high\nBern,3,4\nRome,5,6",
        "(none),$5,2%\nBern,$3,4%\nRome,$5,6%",
    ],
)
def test_an_odd_row_is_not_taken_for_units_or_a_note(write, rows):
    assert len(read_table(write(f"name,a,b\n{rows}\n"))) == 3


def test_an_empty_line_of_the_only_column_is_a_row(write):
    with pytest.warns(ReadingWarning, match="1 empty row of the only column"):
        assert_array_equal(read_table(write("x\n1\n\n3\n4\n\n"))["x"], [1, np.nan, 3, 4])
    with pytest.warns(ReadingWarning, match="Left out 3 empty rows"):
        assert_array_equal(read_table(write("x\r\r\n1\r\r\n2\r\r\n3\r\r\n"))["x"], [1, 2, 3])


@pytest.mark.parametrize(
    ("others", "code", "is_likely"),
    [
        (np.arange(-5, 40), -200, True),
        (np.arange(1, 900), -1, True),
        (np.arange(30), 999, True),
        (np.arange(30), -1, False),
        (np.arange(-190, 190, 7), -200, False),
        (np.arange(18, 91), 99, False),
    ],
)
def test_a_likely_code_for_a_gap_is_pointed_out(write, recwarn, others, code, is_likely):
    path = write(pd.DataFrame({"x": [*others, *[code] * 4]}).to_csv(index=False))
    assert read_table(path)["x"].min() == min(code, others.min())
    hints = [f"{code} is in 4 cells of 'x'" in str(warning.message) for warning in recwarn]
    assert hints == [True] * is_likely


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["18.00.00", "09.10.11"], pd.to_datetime(["1900-01-01 18:00:00", "1900-01-01 09:10:11"])),
        (["13.10.11", "14.10.55"], pd.to_datetime(["2011-10-13", "1955-10-14"])),
        (["Jan-30", "Jan-31", "Feb-01", "Feb-02"], None),
        (["1.2.3", "1.10.0"], None),
        (["2021-03-14", "today"], None),
        (["-9007199254740993", "1"], None),
    ],
)
def test_what_only_resembles_a_date_or_a_number(write, cells, expected):
    found = read_table(write("\n".join(["x", *cells])))["x"]
    assert list(found) == (cells if expected is None else list(expected))


def test_day_numbers_are_pointed_out(write):
    with pytest.warns(ReadingWarning, match="'Date' is read as numbers, such as 44256") as caught:
        read_table(write("Date,salary\n44256,44000\n44257,45000\n"))
    assert len(caught) == 1


def test_gzip_and_a_single_column(write):
    assert_frame_equal(read_table(write(gzip.compress(CLEAN.encode()), "table.csv.gz")), EXPECTED)
    assert list(read_table(write("size\n1,5\n2,25\n"))["size"]) == [1.5, 2.25]


def test_a_sparse_header_is_still_the_header(write):
    assert list(read_table(write(",a\n0,1.5\n1,2.5\n"))) == ["Unnamed: 0", "a"]


def test_a_row_of_totals_is_left_out_but_a_level_of_that_name_is_not(write):
    with pytest.warns(UserWarning, match="totals the others"):
        assert_frame_equal(read_table(write(CLEAN + ",Total,1234.25,\n")), EXPECTED)
    assert len(read_table(write(CLEAN + "Total,,5,\n"))) == 4


def test_declared_gaps_and_text(write):
    with pytest.warns(ReadingWarning, match="2 cells with '-200', '-200,0': 1 in 'a', 1 in 'b'"):
        table = read_table(write("a;b\n-200,0;1.10\n2,5;-200\n"), missing=[-200], text=["B"])
    assert_frame_equal(table, pd.DataFrame({"a": [np.nan, 2.5], "b": ["1.10", None]}))


def test_ambiguity_is_refused_until_settled(write):
    path = write("day;n\n03/04/2021;1,234\n")
    with pytest.raises(ValueError, match=r"'day'.*'03/04/2021'.*--dayfirst"):
        read_table(path, decimal=",")
    with pytest.raises(ValueError, match=r"'n'.*'1,234'.*--decimal"):
        read_table(path, dayfirst=True)
    assert list(read_table(path, decimal=",", dayfirst=True).iloc[0]) == [
        pd.Timestamp("2021-04-03"),
        1.234,
    ]
    assert list(read_table(path, decimal=".", dayfirst=False).iloc[0]) == [
        pd.Timestamp("2021-03-04"),
        1234,
    ]


def test_other_columns_settle_an_ambiguous_one(write):
    assert list(read_table(write("a;b\n1.234;2,5\n")).iloc[0]) == [1234, 2.5]


def test_a_later_file_is_read_as_the_first_was(write):
    first = read_cells(write("day;n;code\n14/03/2021;2,5;A7\n"))
    _, reading = type_columns(first, Reading(), Conventions())
    later, _ = type_columns(
        read_cells(write("DAY;n;code\n03/04/2021;1.234;12\n")), reading, Conventions()
    )
    assert list(later.iloc[0]) == [pd.Timestamp("2021-04-03"), 1234, "12"]


def test_a_column_keeps_its_own_order_of_day_and_month(write):
    first = read_cells(write("eu,us\n14/03/2021,03/14/2021\n"))
    _, reading = type_columns(first, Reading(), Conventions())
    later = read_cells(write("eu,us\n03/04/2021,04/15/2021\n"))
    assert type_columns(later, reading, Conventions())[0].eu[0] == pd.Timestamp("2021-04-03")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("1.5,2\n3,4\n", "add a header"),
        ("5,1,3\n4,9,3\n", "add a header"),
        ("a,a\n1,2\n", "Two columns are named 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 2 has more cells"),
        ("a,b\n" + "1,2\n" * 200 + "3,4,5\n", "line 202"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3 is not closed"),
        (b"\x89PNG\x00\x00\xff\xfe\x81", "not text"),
    ],
)
def test_a_broken_file_is_named(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(content))
