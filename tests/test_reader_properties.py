"""Any table in any dialect reads as it was written, and any bytes give a table or a clear error."""

import csv
import gzip
import io
import random
import traceback
import zipfile
from datetime import date
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import netwright
from netwright import read_table
from netwright.data.pair_files import read_pairs, read_sources
from netwright.data.schema import Schema
from netwright.data.ts_files import read_ts
from netwright.options import ColumnOptions
from tests.test_formats import NAMES, TABLE, save

pytestmark = pytest.mark.filterwarnings("ignore::netwright.ReadingWarning")

HEADER = ["word", "code", "number", "day"]
ROWS = st.lists(
    st.tuples(
        st.text('ab ,;|"\né€', min_size=1).map(lambda word: f"w{word}w"),
        st.integers(0, 10**20).map(lambda number: f"0{number}"),
        st.integers(-(10**12), 10**12).map(lambda number: number / 1000),
        st.dates(date(1950, 1, 1), date(2035, 1, 1)).map(pd.Timestamp),
    ),
    min_size=1,
    max_size=6,
)
DIALECTS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
        "days": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "end": st.sampled_from(["\n", "\r\n"]),
        "padding": st.sampled_from(["", " "]),
        "above": st.sampled_from([[], [["A title"], []]]),
        "below": st.sampled_from([[], [[], ["Source: made up"]], [[""] * 4]]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "pack": st.sampled_from([bytes, gzip.compress]),
    }
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def written(rows, separator, marks, days, quoting, end, padding, above, below, encoding, pack):
    respell = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [[w, c, f"{n:,.3f}".translate(respell), day.strftime(days)] for w, c, n, day in rows]
    padded = [[f"{padding}{cell}{padding}" for cell in row] for row in [HEADER, *cells]]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([*above, *padded, *below])
    return pack(text.getvalue().encode(encoding))


def as_rows(table):
    assert list(table) == HEADER
    return list(table.itertuples(index=False, name=None))


@given(ROWS, DIALECTS)
def test_any_dialect_comes_back_exactly(folder, rows, dialect):
    (path := folder / "t.csv").write_bytes(written(rows, **dialect))
    stated = {"decimal": dialect["marks"][1], "dayfirst": dialect["days"].startswith("%d")}
    assert as_rows(read_table(path, **stated)) == rows


@given(ROWS, st.sampled_from(NAMES), st.floats(-1e14, 1e14))
def test_any_format_comes_back_exactly(folder, rows, name, number):
    word, code, _, day = rows[0]
    rows = [*rows, (word, code, float(f"{number:.15g}") if "xls" in name else number, day)]
    path = save(pd.DataFrame(rows, columns=HEADER), str(folder / name))
    assert as_rows(read_table(path)) == rows


@given(ROWS, st.randoms(use_true_random=False))
def test_a_row_is_encoded_alike_alone_in_any_dtype_and_spelling(rows, rng):
    table = pd.DataFrame(rows, columns=HEADER)
    schema = Schema.learn(table, ColumnOptions(), spot_row_numbers=False)
    whole, row = schema.read(table), rng.randrange(len(table))
    assert_array_equal(whole.numbers[:, 0], table.number)
    assert_array_equal(whole.codes[:, 0], np.unique(table.word, return_inverse=True)[1] + 1)

    text = table[row : row + 1].astype(str).map(lambda cell: normalize("NFD", f" {cell}"))
    for other in (text, text.astype("category"), table[row : row + 1].astype(object)):
        alone = schema.read(other[rng.sample(HEADER, 4)].rename(columns=str.upper))
        assert_array_equal(alone.numbers, whole.numbers[[row]])
        assert_array_equal(alone.codes, whole.codes[[row]])


N_TRIALS = 100
PIECES = [
    *(bytes([byte]) for byte in b',;\t|"\n\r .-:{}[]0\0\xff'),
    *(b"\n\n", b"```\n", b"\xef\xbb\xbf", b"1e999", b"NA", b"Total", b"Note: ", b"\\ud800"),
    *(b"9999-99-99", b"0001-01-01", b"Jan-18", b"2021-W60", b"null", b"@data\n"),
]
TS = b"@classLabel true a b\n@data\n1,2,?:3,4,5:a\n1,2:3,4:b\n"
READERS = {
    "table": read_table,
    "pairs": lambda path: read_pairs(path, None, None, None),
    "sources": lambda path: read_sources(path, None, None, None),
    "ts": read_ts,
}


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        start = rng.randrange(len(content) + 1)
        piece = rng.choice(PIECES) * rng.choice([0, 1, 1, 3])
        content[start : start + rng.choice([0, len(piece), len(piece), 30])] = piece
    return content


def with_mutated_sheet(content, rng):
    """A change to the packed bytes would get no further than the zip's checksum."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), rng) if "sheet1" in name else old.read(name))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("reader", "name"),
    [
        *(("table", name) for name in NAMES),
        ("pairs", "t.csv"),
        ("sources", "t.txt"),
        ("ts", "t.ts"),
    ],
)
def test_any_bytes_give_a_table_or_an_error_of_our_own(folder, reader, name):
    rng = random.Random(name)
    table = TABLE[:4] if reader == "table" else TABLE[["town", "label"]][:4]
    path = save(table, str(folder / name))
    content = TS if reader == "ts" else path.read_bytes()
    spoil = with_mutated_sheet if name.endswith(".xlsx") else mutated
    for trial in range(N_TRIALS):
        noise = b"".join(rng.choices(PIECES, k=rng.randrange(12)))
        path.write_bytes(spoil(content, rng) if trial % 4 else noise)
        try:
            READERS[reader](path)
        except ValueError as error:
            if not is_our_own(error.__cause__ or error):
                raise


def is_our_own(error):
    source = traceback.extract_tb(error.__traceback__)[-1]
    is_inside = Path(source.filename).is_relative_to(Path(netwright.__file__).parent)
    return is_inside and source.line.startswith("raise") and len(str(error)) < 400
