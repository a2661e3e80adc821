import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from netwright import read_table
from netwright.data.cells import Conventions
from netwright.data.delimited import read_cells
from netwright.data.reader import Reading, type_columns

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
        CLEAN.replace(",,010", ",n/a,010").replace("town,,", "town,?,"),
        CLEAN.replace("-0.25", "($0.25)"),
        CLEAN.replace("-0.25", "0.25-"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n\n,,,,,\n"),
        "Prices, by city\n\n" + CLEAN,
        "Prices,,,\n,,,\n" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        respelled("14/03/2021", "03/04/2021"),
        respelled("3/14/21", "4/3/21"),
        respelled("14.03.2021", "03.04.2021"),
        respelled("14 Mar 2021", "3 Apr 2021"),
        respelled("2021-03-14T01:00+01:00", "2021-04-03T02:00+02:00"),
    ],
)
def test_a_file_as_people_save_it(write, content):
    assert_frame_equal(read_table(write(content)), EXPECTED)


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


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("1.5,2\n3,4\n", "add a header"),
        ("a,a\n1,2\n", "Two columns are named 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 2 has more cells"),
        ("a,b\n" + "1,2\n" * 200 + "3,4,5\n", "line 202"),
        ('a,b\n1,2\n3,"4\n5,6\n', "EOF inside string"),
        (b"PK\x03\x04\x00\x00\xff\xfe\x81", "not text"),
    ],
)
def test_a_broken_file_is_named(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(content))


WORDS = st.text('ab ,;"\né', min_size=1).map(lambda word: f"w{word}w")
NUMBERS = st.floats(-1e14, 1e14)


@given(st.lists(st.tuples(WORDS, NUMBERS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_comes_back_exactly(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("word", "number"), *rows])
    path = tmp_path_factory.mktemp("written") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    assert list(read_table(path).itertuples(index=False, name=None)) == rows
