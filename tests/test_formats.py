"""Workbooks, Parquet, JSON and standard input: each must read as the clean CSV file does."""

import gzip
import io
import json
import re
import sys
import tracemalloc
import zipfile
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from unicodedata import normalize

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image
from pyarrow import parquet

import netwright
from netwright import ReadingWarning, read_table
from netwright.data import text_files
from netwright.data.cells import Conventions
from netwright.data.image_files import read_images
from netwright.data.pair_files import read_pairs, read_sources
from netwright.data.reader import Reading, type_columns
from netwright.data.table_files import read_cells

QUICK = "--n-members 1 --hidden-layer-sizes 8 --max-epochs 2 --holdout 0 --random-state 0"
N = np.arange(60)
TABLE = pd.DataFrame(
    {
        "id": 2**53 + 1 + N,
        "day": pd.date_range("2021-03-01", periods=60),
        "town": np.array(["Zürich", "NA", "Köln"])[N % 3],
        "size": np.where(N == 5, np.nan, 1.125 + N / 4),
        "count": N % 7,
        "paid": N % 2 == 0,
        "label": np.array(["007", "NA", "1.10", "1.1"])[N % 4],
    }
)
NAMES = ["t.csv", "t.tsv.gz", "t.xlsx", "t.parquet", "t.jsonl", "t.json"]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(table, name):
    if name.endswith(".xlsx"):  # whose numbers have 15 digits, so that people keep ids as text
        table.astype({"id": str} if "id" in table else {}).to_excel(name, index=False)
    elif name.endswith(".parquet"):
        table.to_parquet(name, index=False)
    elif ".json" in name:
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        lines = [json.dumps(record, default=str) for record in records]
        Path(name).write_text("\n".join(lines) if "jsonl" in name else f"[{','.join(lines)}]")
    else:
        table.to_csv(name, index=False, sep="\t" if ".tsv" in name else ",")
    return Path(name)


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return book


def test_every_format_gives_the_same_model_and_predictions(run, monkeypatch):
    outputs = set()
    for name in [*NAMES, "-"]:
        content = save(TABLE, "t.xlsx" if name == "-" else name).read_bytes()
        for line in (
            "fit table {} --target label -o own.nw " + QUICK,
            "predict own.nw {} --keep id",
        ):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            output = run(line.format(name))
        outputs.add(output)
    [output] = outputs
    found = pd.read_csv(io.StringIO(output), dtype=str, na_filter=False)
    assert list(found.id) == [str(2**53 + 1 + n) for n in range(60)]
    assert list(found)[2:] == [f"probability_{label}" for label in ("007", "1.1", "1.10", "NA")]


def test_one_row_in_any_format_is_read_as_the_training_file_was(run, refusal):
    european = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "index": False}
    TABLE.to_csv("train.csv", **european)
    run(f"fit table train.csv --target label --decimal , {QUICK}")
    row = TABLE[:1]  # of 01/03/2021, and a size of 1.125
    row.assign(town=normalize("NFD", "ZÜRICH")).to_csv("row.csv", **european)
    expected = netwright.load("train.nw").predict_proba(row)[0]
    for name in ["row.csv", *(save(row, name) for name in NAMES[2:])]:
        found = pd.read_csv(io.StringIO(run(f"predict train.nw {name}"))).iloc[0, 1:]
        assert list(found) == pytest.approx(expected, abs=1e-12)

    run(f"fit table {save(TABLE, 't.xlsx')} --target label {QUICK}")
    assert re.search("row.csv: Column 'day'.*--dayfirst", refusal("predict t.nw row.csv"))


def test_a_model_from_python_takes_the_options_and_counts_gaps(run, capsys):
    model = netwright.MLPRegressor(n_members=1, hidden_layer_sizes=(8,), max_epochs=2)
    model.fit(TABLE[["day", "size"]], N).save("python.nw")
    Path("new.csv").write_text("day;size\n01/03/2021;1,125\n06/03/2021;n/a\n")
    netwright.cli.main(["predict", "python.nw", "new.csv", "--dayfirst", "--decimal", ","])
    output, notes = capsys.readouterr()
    assert list(map(float, output.split()[1:])) == list(model.predict(TABLE.iloc[[0, 5]]))
    assert "1 cell with 'n/a'" in notes


def test_a_sheet_as_people_lay_it_out():
    rows = [
        [None, "Sales"],
        [],
        [None, "shop", "day", "at", "sold"],
        [None, "a", date(2021, 3, 4), time(6, 30), 1.5],
        [None, None, date(2021, 3, 5), time(7), "#DIV/0!"],
        [None, "b", date(2021, 3, 6), time(8), 2],
        [],
        [None, "Checked by Ann"],
    ]
    book = workbook("t.xlsx", empty=[], sales=rows, hidden=[["x"]])
    book["sales"].merge_cells("B4:B5")
    book["hidden"].sheet_state = "hidden"
    book.save("t.xlsx")
    with pytest.warns(ReadingWarning) as caught:
        table = read_table("t.xlsx")
    assert len(caught) == 3
    assert list(table.shop) == ["a", "a", "b"]
    assert list(table.day) == list(pd.date_range("2021-03-04", periods=3))
    assert list(table["at"].dt.time) == [time(6, 30), time(7), time(8)]
    assert list(table.sold.fillna(0)) == [1.5, 0, 2]


def test_one_of_several_sheets_must_be_named():
    workbook("t.xlsx", old=[["x"], [1]], New=[["x"], [2]])
    with pytest.raises(ValueError, match="--sheet which sheet to read: 'old', 'New'"):
        read_table("t.xlsx")
    assert [read_table("t.xlsx", sheet=sheet).x[0] for sheet in ("new", 1, "2")] == [2, 1, 2]
    with pytest.raises(ValueError, match="no sheet 'z', only 'old', 'New'"):
        read_table("t.xlsx", sheet="z")
    with pytest.raises(ValueError, match="not a workbook"):
        read_table(save(TABLE, "t.csv"), sheet="old")


def test_a_forecast_by_day_and_hour_from_two_sheets(run, refusal):
    times = pd.date_range("2021-03-12", periods=42, freq="6h")
    rows = [[at.date(), at.time(), n % 2, n % 4] for n, at in enumerate(times)]
    header = ["Date", "Time", "sale", "y"]
    workbook("t.xlsx", past=[header, *rows[:40]], plan=[header, *rows[40:]])
    options = "--horizon 2 --known-future sale --n-members 1 --max-epochs 1 --no-refit"
    assert "by Date and Time, in steps of 6 hours" in run(
        f"fit forecast t.xlsx --sheet 1 {options}"
    )
    predict = "predict t.nw t.xlsx --sheet past --future t.xlsx"
    assert "Say with --future-sheet" in refusal(predict)
    found = pd.read_csv(io.StringIO(run(f"{predict} --future-sheet plan")), parse_dates=["Date"])
    assert list(found.Date) == list(times[40:])


def test_the_types_of_parquet():
    columns = {
        "small": pa.array([0.1, None], pa.float32()),
        "long": pa.array([2**63 - 1, None]),
        "version": pa.array([Decimal("1.10"), Decimal("2.00")]),
        "weight": pa.array([Decimal("1.234"), Decimal("2.000")]),
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "at": pa.array([3600, 7200], pa.timestamp("s", "Europe/Paris")),
        "took": pa.array([1500, 0], pa.duration("ms")),
        "home": pa.array([{"city": "Bern"}, None]),
        "tags": pa.array([["x"], []]),
    }
    parquet.write_table(pa.table(columns), "t.parquet")
    with pytest.warns(ReadingWarning, match="1 column of lists or bytes: 'tags'"):
        table = read_table("t.parquet", text=["version"], decimal=",")
    at = pd.Timestamp("1970-01-01 01:00")
    assert list(table.iloc[0]) == [0.1, str(2**63 - 1), "1.10", 1.234, "a", at, 1.5, "Bern"]
    pd.DataFrame({"x": [0.5, 1.5]}, pd.RangeIndex(7, 9, name="id")).to_parquet("t.parquet")
    assert read_table("t.parquet").to_dict("list") == {"id": [7, 8], "x": [0.5, 1.5]}


def test_json_comes_back_as_typed():
    Path("t.jsonl").write_text(
        '{"v": 1.10, "id": 123456789012345678901, "at": {"x": 1.250}}\n\n{"v": 2, "new": "NA"}\n'
    )
    cells = read_cells("t.jsonl")
    table, _ = type_columns(cells, Reading().with_text(["v"]), Conventions(decimal=","))
    expected = {"v": ["1.10", "2"], "id": ["123456789012345678901", None], "at.x": [1.25, None]}
    assert_frame_equal(table, pd.DataFrame(expected | {"new": [None, "NA"]}))


@pytest.mark.parametrize("name", NAMES)
def test_pairs_and_images_come_from_any_format(name):
    Path("1.png").touch()
    table = pd.DataFrame({"source": ["1.png", "1.png"], "number": [0.5, 1.25]})
    cells, layout = read_pairs(save(table, name), None, None, None)
    assert cells.to_dict("list") == table.astype(str).to_dict("list")
    assert read_sources(name, layout, None, None)[1] == "source"
    assert_frame_equal(read_images(Path(name), None).rows, cells)


def test_an_empty_line_among_sources_keeps_its_place():
    Path("new.txt").write_text("one, two\n\nthree\nfour\n")
    with pytest.warns(ReadingWarning, match="1 empty row"):
        cells, source = read_sources("new.txt", None, None, None)
    assert list(cells[source].fillna("")) == ["one, two", "", "three", "four"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("t.tsv.gz", "gzip file is damaged"),
        ("t.xlsx", "not a workbook, or is damaged"),
        ("t.parquet", "not Parquet, or is damaged"),
        ("t.jsonl", r"Line \d+ is not JSON"),
    ],
)
def test_an_empty_or_cut_file_is_named(name, cause):
    content = save(TABLE, name).read_bytes()
    for size, message in [(0, "is empty"), (len(content) - 20, cause)]:
        Path(name).write_bytes(content[:size])
        with pytest.raises(ValueError, match=f"^{name}: .*{message}"):
            read_table(name)
    with pytest.raises(ValueError, match=r"no rows|is empty"):
        read_table(save(TABLE[:0], name))


def test_a_small_file_that_stands_for_a_huge_one_is_refused_in_little_memory(monkeypatch):
    monkeypatch.setattr(text_files, "MOST_UNPACKED_BYTES", 2**25)
    Path("t.gz").write_bytes(gzip.compress(b"1,2\n" * 2**18) * 1000)
    with zipfile.ZipFile(save(TABLE, "t.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2**25))
    book = workbook("far.xlsx", sheet=[["x"], [1]])
    book["sheet"]["XFD1048576"] = 1
    book.save("far.xlsx")
    Path("wide.csv").write_text("a" + "," * 50_000 + "z" + "\n1" * 50_000)
    tracemalloc.start()
    try:
        for name in ("t.gz", "t.xlsx", "far.xlsx", "wide.csv"):
            with pytest.raises(ValueError, match="limit"):
                read_table(name)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_images_are_listed_on_the_sheet_named():
    Path("1.png").touch()
    workbook("t.xlsx", notes=[["x"]], labels=[["file", "kind"], ["1.png", "a"]])
    for path in (Path("t.xlsx"), Path()):
        assert list(read_images(path, "train", sheet="labels").rows.kind) == ["a"]


def test_empty_rows_in_a_list_of_images_are_counted():
    Image.new("L", (4, 4)).save("one.png")
    Path("list.txt").write_text("one.png\n\none.png\none.png\n")
    with pytest.warns(ReadingWarning, match="Left out 1 empty row"):
        assert len(read_images(Path("list.txt"), None).X) == 3
