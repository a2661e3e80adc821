"""Tables that are read in blocks: the values of `read_table`, and the model of a fit in memory."""

import gzip
import json
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from netwright import (
    PCA,
    Bagging,
    MLPClassifier,
    MLPRegressor,
    ReadingWarning,
    load,
    read_table,
    stream_table,
)
from netwright.data import blocks, surveys
from netwright.training import Examples, pace, spool
from netwright.training.sources import Pass

QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "max_epochs": 8, "batch_size": 64}
QUICK["random_state"] = 0
ROWS = [f"{n},{n % 7}.5,{'xy'[n % 2]}" for n in range(900)]


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_CHARACTERS", 3000)
        patch.setattr(blocks, "BLOCK_CELLS", 1000)
        patch.setattr(spool, "MIX_BYTES", 1)
        patch.setattr(surveys, "LEAST_SAMPLE_ROWS", 1)
        patch.setattr(surveys, "SAMPLE_ROWS", 50)
        yield


@pytest.fixture
def ample_sample(monkeypatch):
    monkeypatch.setattr(surveys, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 20_000)


def lines(*rows, header="a,b,c", end="\n"):
    return end.join([header, *rows, ""])


def with_row(row):
    return lines(*ROWS[:700], row, *ROWS[700:])


def assert_read_alike(path):
    with warnings.catch_warnings(record=True) as whole_notes:
        warnings.simplefilter("always")
        whole = read_table(path)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        frames = list(stream_table(path))
    assert len(frames) > 1
    assert_frame_equal(pd.concat(frames), whole)
    assert {str(note.message) for note in notes} == {str(note.message) for note in whole_notes}


FILES = {
    "titles, units and notes": "Sales\n\n" + lines("(no),(kg),", *ROWS, "", "Source: the office"),
    "a total": lines(*ROWS, f"{sum(range(900))},,Total"),
    "a last row that is no total": lines(*ROWS, "5,,Total"),
    "joined files": lines(*ROWS[:400], "a,b,c", "", *ROWS, "a,b,c", ",,", *ROWS),
    "many empty rows": lines(*ROWS, *[",,"] * 4000),
    "a fence": f"```csv\n{lines(*ROWS)}```\n",
    "old line ends": lines(*ROWS, end="\r"),
    "a byte order mark": "\ufeff" + lines(*ROWS, end="\r\n"),
    "UTF-16": lines(*ROWS).encode("utf-16"),
    "one late accent in Windows-1252": with_row("1,2,café").encode("cp1252"),
    "gzip": gzip.compress(lines(*ROWS).encode()),
    "one code": with_row("007,2,x"),
    "one word": with_row("1,many,x"),
    "marks for gaps": lines(*ROWS[:300], "NA,?,x", *ROWS, "1,NA,x"),
    "one value in a column": lines(*(f"{n},x," for n in range(900)), "1,x,2.5"),
    "one decimal comma": lines(*(f"{n};1,{100 + n}" for n in range(900)), "1;2,5", header="a;b"),
    "one telling date": lines(
        *(f"{n},0{1 + n % 9}/02/2021,x" for n in range(600)), "1,02/13/2021,x"
    ),
    "one column": lines(*(str(n) * (n % 5 > 0) for n in range(1, 4000)), header="a"),
    "raw quotes": lines(*(f'{n}\t"x y' for n in range(900)), header="a\tb"),
}


@pytest.mark.parametrize("name", FILES)
def test_text_is_read_as_by_read_table(name, tmp_path):
    content = FILES[name]
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert_read_alike(tmp_path / "t.csv")


@settings(max_examples=12)
@given(st.lists(st.text('ab ,"\n', max_size=12), min_size=1, max_size=5))
def test_no_block_ends_within_a_quoted_cell(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    pd.DataFrame({"n": range(1200), "text": np.resize(cells, 1200), "m": 1}).to_csv(
        path, index=False
    )
    assert_read_alike(path)


def test_parquet_is_read_as_by_read_table(tmp_path):
    n = np.arange(900)
    columns = {
        "late": np.where(n < 600, np.nan, n / 8).astype("f"),
        "price": [Decimal(int(i)) + Decimal("0.125") for i in n],
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.where(n < 800, 24 * n, n), "h"),
        "place": [{"city": "xy"[i % 2]} for i in n],
        "list": [[1]] * 900,
    }
    pd.DataFrame(columns, pd.RangeIndex(5, 905, name="id")).to_parquet(tmp_path / "t.parquet")
    assert_read_alike(tmp_path / "t.parquet")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_row("1,2,x,extra"), "line 702"),
        (with_row('1,2,"open'), "line 702 is not closed"),
        (with_row("many,2,x"), "row 701 has 'many'"),
        (with_row("1,inf,x"), "infinity in row 701"),
        (lines(*(f"{row}," for row in ROWS), "1,2,x,3", header="a,b,c,"), "Row 901 has a value"),
        ('{"a": 1, "c": 2}', "read whole"),
        ("a,b,c\n", "no rows"),
        ("", "empty"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_named_by_its_place_in_the_file(content, message, tmp_path, refusal):
    (tmp_path / "t.csv").write_text(content)
    assert message in refusal(f"fit table {tmp_path}/t.csv --target c --stream -o {tmp_path}/m.nw")


def test_a_pass_has_every_example_once_and_mixes_sorted_blocks():
    source = spool.Spool(map(Examples, np.arange(8000).reshape(20, -1)), shuffle=True)

    def batches(rng):
        parts = source.batches(Pass(0, 100, rng, even=False))
        return np.vstack([examples.data[rows] for examples, rows in parts])

    first, second = (batches(np.random.default_rng(seed)) for seed in (0, 1))
    assert_array_equal(np.sort(first, None), np.arange(8000))
    assert_array_equal(np.sort(batches(None), None), np.arange(8000))
    assert min(len(set(batch // 400)) for batch in first) > 15
    assert set(first[:8].ravel()) != set(second[:8].ravel())


def drifting(n_rows, seed=0):
    """Sorted by its classes, and so by `x`."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 3000, n_rows))
    table = pd.DataFrame({"record": np.arange(n_rows), "x": x, "noise": rng.normal(size=n_rows)})
    return table.assign(zone=np.where(x > 2500, "late", "early"), y=(x // 1000).astype(int))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_sorted_file_trains_well_and_has_every_class(name, tmp_path, ample_sample):
    table, new = drifting(5000), drifting(500, seed=1)
    table.loc[4321, "y"] = 9
    getattr(table, f"to_{name[2:]}")(tmp_path / name, index=False)
    stream = stream_table(tmp_path / name, drop=["noise"])
    model = MLPClassifier(**QUICK).fit(stream, "y")
    assert model.classes_.tolist() == [0, 1, 2, 9]
    assert model.columns_.kind.to_dict() == {
        "record": "left out",
        "x": "number",
        "zone": "category",
    }
    assert model.encoding_.scaler.centre[0] == pytest.approx(1500, rel=0.1)
    assert model.score(new, new.y) > 0.97
    assert_allclose(model.predict_proba(stream), model.predict_proba(table), atol=1e-5)
    assert_frame_equal(model.evaluate(stream, "y"), model.evaluate(table, table.y), rtol=1e-4)


def test_a_stream_resumes_within_an_epoch(tmp_path, ample_sample, monkeypatch, ctrl_c):
    drifting(5000).to_parquet(tmp_path / "t.parquet")
    stream, model = stream_table(tmp_path / "t.parquet"), MLPClassifier(**QUICK)
    expected = model.fit(stream, "y").history_.validation_loss

    record = pace.Pace.record_round
    monkeypatch.setattr(pace.Pace, "record_round", lambda *given: (record(*given), ctrl_c()))
    with pytest.warns(UserWarning, match="interrupted"):
        model.set_params(checkpoint=tmp_path / "run").fit(stream, "y")
    assert_array_equal(model.fit(stream, "y").history_.validation_loss, expected)


def test_validation_rows_and_their_copies_reach_no_member_and_no_scaler(tmp_path, ample_sample):
    def lesson(table):
        table.to_parquet(tmp_path / "t.parquet")
        stream = stream_table(tmp_path / "t.parquet")
        return MLPRegressor(preset="plain", patience=3)._lesson(stream, "y", *[None] * 5)

    x = np.arange(3000.0)
    twice = lesson(pd.DataFrame({"x": np.tile(x, 2), "y": np.tile(x, 2)}))
    parts = twice.examples.batches(Pass(0, 64, None, even=False))
    trained = np.concatenate([examples.data[1].ravel() for examples, _ in parts])
    assert len(twice.val_rows.y) > 100
    assert_array_equal(np.sort(trained), np.setdiff1d(x, twice.val_rows.y).repeat(2))
    assert not set(twice.rows.y) & set(twice.val_rows.y)


def test_rows_that_are_patterns_are_still_learned(tmp_path, ample_sample):
    xor = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    pd.concat([xor] * 15).to_csv(tmp_path / "t.csv", index=False)
    model = MLPClassifier(**QUICK | {"max_epochs": 200, "class_weight": "balanced"})
    assert model.fit(stream_table(tmp_path / "t.csv"), "y").score(xor, xor.y) == 1


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (MLPRegressor(), (np.ones(900),), "name of its target"),
        (MLPRegressor(), ("b", np.ones(900)), "neither sample_weight"),
        (MLPRegressor(batch_size="full"), ("b",), "give a number"),
        (MLPRegressor(validation_fraction=0.2), ("b",), "from 0 to 0.0"),
        (Bagging(MLPRegressor()), ("b",), "does not allow"),
        (PCA(1), (), "Only MLPClassifier and MLPRegressor"),
    ],
)
def test_what_a_stream_cannot_do_is_refused(model, arguments, message, tmp_path):
    (tmp_path / "t.csv").write_text(lines(*ROWS))
    with pytest.raises(ValueError, match=message):
        model.fit(stream_table(tmp_path / "t.csv"), *arguments)


def test_rows_without_a_target_are_counted(tmp_path, ample_sample):
    table = drifting(3000).drop(columns="noise")
    table.assign(y=table.y.mask(table.record < 1200)).to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(ReadingWarning, match="1,200 rows for lack of a target"):
        model = MLPRegressor(**QUICK).fit(stream_table(tmp_path / "t.csv"), "y")
    low, high = model.predict_interval(table[1200:]).T
    assert np.mean((low <= table.y[1200:]) & (table.y[1200:] <= high)) > 0.8


def test_the_commands_stream_a_large_file_by_themselves(
    tmp_path, monkeypatch, run, refusal, ample_sample
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "LARGE_BYTES", 10_000)
    drifting(5000).to_csv("t.csv", index=False, sep=";", decimal=",")
    fit = "fit table t.csv --target y --hidden-layer-sizes 16 --n-members 2 --batch-size 64"
    said = run(f"{fit} --max-epochs 8 --drop noise --report -o m.nw")
    assert "Streaming 5,000 rows" in said
    assert "rows that the model never saw" in said
    assert (tmp_path / "m.html").exists()
    assert load("m.nw").reading_.spellings["x"].decimal == ","
    assert "cannot go with" in refusal(f"{fit} --stream --time record")

    streamed, whole = (
        json.loads(run(f"evaluate m.nw t.csv --json {option}")) for option in ("", "--no-stream")
    )
    assert streamed["rows"] == 5000
    assert streamed["model"] == pytest.approx(whole["model"], rel=1e-4)
    assert streamed["model"]["accuracy"] > 0.97

    run("predict m.nw t.csv --keep record --no-stream -o whole.csv")
    (tmp_path / "piped.csv").write_text(run("predict m.nw t.csv --keep record"))
    for name in ("p.csv.gz", "p.parquet", "p.json", "p.jsonl"):
        run(f"predict m.nw t.csv --keep record -o {name}")
        assert_frame_equal(read_table(name), read_table("whole.csv"), atol=1e-5)
    assert_frame_equal(read_table("piped.csv"), read_table("whole.csv"), atol=1e-5)
