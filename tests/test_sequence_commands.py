"""The commands for sequences, texts, forecasts and language."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netwright
from netwright.data.cells import Conventions
from netwright.data.reader import Reading
from netwright.data.sequence_files import from_table, from_ts, learn_layout
from netwright.data.table_files import read_cells
from tests.cases import reviews, sentences, shops, signals

QUICK = "--n-members 1 --hidden-size 8 --random-state 0"
X, SLOPES = signals(60)
LABELS = np.where(SLOPES > 0, "up", "down")
LONG = pd.concat(
    pd.DataFrame({"trial": f"{row:03}", "t": range(len(x)), "a": x[:, 0], "b": x[:, 1], "way": way})
    for row, (x, way) in enumerate(zip(X, LABELS, strict=True))
)
WIDE = LONG.pivot(index=["trial", "way"], columns="t", values=["a", "b"])
WIDE = WIDE.set_axis([f"{name}_{t}" for name, t in WIDE.columns], axis="columns").reset_index()
TS = "# comment\n@problemName ways\n@classLabel true up down\n@DATA\n" + "\n".join(
    ":".join([*(",".join(map(repr, c)).replace("nan", "?") for c in x.T.tolist()), way])
    for x, way in zip(X, LABELS, strict=True)
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LONG.to_csv("long.csv", index=False)
    WIDE.to_csv("wide.csv", index=False)
    Path("ways.ts").write_text(TS)


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype={"trial": str, "shop": str})


def read(table, **names):
    table.to_csv("table.csv", index=False, sep=";", decimal=",")
    cells, how = read_cells("table.csv"), (Reading(), Conventions())
    return from_table(cells, learn_layout(cells, ["way"], *how, **names), ["way"], *how)


def test_every_layout_gives_the_same_sequences(run):
    by_time = LONG.sort_values("t", ascending=False, kind="stable")
    by_time = pd.concat([LONG[LONG.t == 0], by_time])  # with copied rows too
    layouts = [read(by_time, id="trial"), read(LONG.drop(columns="t"), id="TRIAL"), read(WIDE)]
    for found in (*layouts, from_ts("ways.ts")):
        assert_array_equal(found.rows.iloc[:, -1 if "way" not in found.rows else 1], LABELS)
        for ours, expected in zip(found.X, X, strict=True):
            assert_allclose(ours, expected, rtol=1e-14)


def test_a_skipped_step_is_a_gap_unless_the_times_are_irregular(run):
    table = pd.DataFrame({"id": 1, "time": [1, 2, 3, 5, 6], "x": [1, 2, 3, 4, 5], "way": "up"})
    assert_array_equal(read(table, id="id").X.steps.ravel(), [1, 2, 3, np.nan, 4, 5])
    assert_array_equal(read(table.assign(time=[1, 8, 9, 50, 52]), id="id").X.steps.ravel(), table.x)


def test_a_long_table_from_fit_to_evaluate(run):
    said = run(f"fit sequence long.csv --id trial --target way {QUICK}")
    assert "6 to 12 steps, in order of t, 1 apart, with the channels a, b" in said
    assert "Held-out score, on 12 sequences" in said
    LONG[["b", "t", "a", "trial"]].to_csv("new.csv", index=False)
    out = frame(run("predict long.nw new.csv"))
    assert list(out) == ["trial", "prediction", "probability_down", "probability_up"]
    assert list(out.trial) == list(WIDE.trial)
    assert_allclose(out.iloc[:, 2:], netwright.load("long.nw").predict_proba(X), atol=1e-6)
    for file in ("long.csv", "ways.ts"):
        scores = json.loads(run(f"evaluate long.nw {file} --json"))
        assert scores["sequences"] == 60
        assert scores["model"]["accuracy"] == (out.prediction == LABELS).mean() > 0.85


def test_a_wide_table_may_later_be_shorter_or_longer(run):
    said = run(f"fit sequence wide.csv --target way --holdout 0 {QUICK}")
    assert "2 channels: a_0 to a_11, b_0 to b_11" in said
    assert "Not used: trial." in said
    model = netwright.load("wide.nw")
    WIDE[["b_1", "a_0", "a_1", "b_0"]].assign(weight=3).to_csv("short.csv", index=False)
    expected = model.predict_proba([x[:2] for x in X])[:, 1]
    assert_allclose(frame(run("predict wide.nw short.csv")).probability_up, expected, atol=1e-6)
    WIDE.assign(a_12=90, b_12=100).to_csv("more.csv", index=False)
    longer = [np.r_[x, np.full((12 - len(x), 2), np.nan), [[90, 100]]] for x in X]
    found = frame(run("predict wide.nw more.csv --keep trial")).probability_up
    assert_allclose(found, model.predict_proba(longer)[:, 1], atol=1e-6)


def test_a_model_from_python_reads_files_too(run):
    options = {"n_members": 1, "hidden_size": 8, "max_epochs": 2}
    model = netwright.SequenceClassifier(**options).fit(X, pd.Series(LABELS, name="way"))
    model.save("model.nw")
    for source in ("ways.ts", "wide.csv", "long.csv --id trial"):
        found = frame(run(f"predict model.nw {source}")).probability_up
        assert_allclose(found, model.predict_proba(X)[:, 1], atol=1e-6)


def test_texts_and_a_number_to_predict(run):
    texts, verdicts = reviews(400)
    stars = np.where(verdicts == "good", 4.5, 1.5) + np.arange(400) % 3 / 10
    table = pd.DataFrame({"id": range(400), "review": ["", *texts[1:]], "stars": stars})
    table.to_csv("reviews.csv", index=False)
    said = run(f"fit text reviews.csv --target stars {QUICK}")
    assert "The text is in review." in said
    table.rename(columns={"review": "body"}).to_csv("new.csv", index=False)
    out = frame(run("predict reviews.nw new.csv --text body --keep id --level 0.8"))
    assert list(out) == ["id", "prediction", "lower", "upper"]
    assert_allclose(out.prediction, netwright.load("reviews.nw").predict(table.review), atol=1e-6)
    assert json.loads(run("evaluate reviews.nw reviews.csv --json"))["model"]["r2"] > 0.3


def test_a_forecast_from_fit_to_backtest(run, refusal):
    table = shops(300)[0].assign(shop=lambda t: t.shop.map({0: "9", 1: "007", 2: "10"}), note="x")
    table["price"] = np.arange(300) % 4 / 2
    form = {"index": False, "sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
    early, late = table[table.date < "2024-04-05"], table[table.date >= "2024-04-05"]
    for name, part in {"all": table, "early": early, "late": late.drop(columns="sales")}.items():
        part.to_csv(f"{name}.csv", **form)
    roles = "--target sales --series shop --known-future price"
    said = run(f"fit forecast early.csv --horizon 5 {roles} {QUICK}")
    assert "Forecasting sales by date, in steps of 1 day: 5 ahead" in said
    assert "Not used: note" in said

    out = frame(run("predict early.nw early.csv --future late.csv --level 0.9"))
    assert list(out) == ["shop", "date", "sales", "lower", "upper"]
    assert list(out.shop) == list(late.shop)
    assert list(out.date[:2]) == ["2024-04-05", "2024-04-06"]
    scores = json.loads(run("evaluate early.nw all.csv --json"))
    assert scores["forecasts"] == 3
    assert_allclose(scores["model"]["mae"], abs(out.sales - late.sales.to_numpy()).mean())
    assert "seasonal naive" in run("evaluate early.nw all.csv")
    assert "--future" in refusal("predict early.nw early.csv")
    assert "--keep has no effect on a Forecaster" in refusal("predict early.nw all.csv --keep note")


def test_language_from_fit_to_sample(run, refusal):
    text = "\n".join(sentences(300)[0])
    Path("a.txt").write_text(text, "utf-16", newline="\r\n")
    Path("b.txt").write_text(text[:500], "utf-8")
    assert f"Read {len(text):,} characters" in run(f"fit language a.txt {QUICK}")
    model = netwright.load("a.nw")
    out = run("predict a.nw --length 50 --temperature 0.5 --seed 3 --prompt", "the cat")
    assert out == model.generate("the cat", 50, temperature=0.5, random_state=3) + "\n"
    assert run("predict a.nw --length 1 --prompt", "\x1b[2J").startswith("\\x1b[2J")
    scores = json.loads(run("evaluate a.nw b.txt --json"))
    assert scores["model"]["nats_per_character"] == model.cross_entropy(text[:500])
    assert "is an input" in refusal("fit language a.txt b.txt -o b.txt")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LONG, "--target way", "say --id trial"),
        (LONG, "--id trial", "--target"),
        (LONG, "--id trial --target a", "'a' must have one value .* changes within '000'"),
        (LONG.assign(t=LONG.t // 2), "--id trial --target way", "Rows 1 and 2 .* sequence '000'"),
        (
            WIDE.drop(columns=WIDE.columns[2:]),
            "--target way --drop trial",
            "No column holds numbers",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_holds_no_sequences_is_refused(refusal, table, options, message):
    table.to_csv("bad.csv", index=False)
    assert pd.Series([refusal(f"fit sequence bad.csv {options}")]).str.contains(message)[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2,3", "no sequences after"),
        ("@classLabel true a\n@data\n1,2:a\n1,x:a", "Sequence 2 must hold only numbers"),
        ("@classLabel true a\n@data\n1,2:a\n1:2:a", "Sequence 2 has 2 channels"),
        ("@timeStamps true\n@data\n(0,1)", "time stamps"),
    ],
)
def test_a_bad_ts_file_is_named(refusal, content, message):
    Path("bad.ts").write_text(content)
    assert message in refusal("fit sequence bad.ts")


@pytest.mark.parametrize(
    ("names", "channels"),
    [
        ("2021-11 2021-12 2022-01 2022-02", None),
        ("Dec-20 Jan-21 Feb-21", None),
        ("00:00 00:30 01:00 01:30", None),
        ("lag3 lag2 lag1", None),
        ("mon tue wed", None),
        ("t0_c0 t0_c1 t1_c0 t1_c1 t2_c0 t2_c1", ["t0_c0 t1_c0 t2_c0", "t0_c1 t1_c1 t2_c1"]),
        ("t1 t10 t2 t3 t4 cov1 cov2 age", ["t1 t2 t3 t4 t10"]),
        ("x0 x1 x2 z0 z1", ["x0 x1 x2", "z0 z1"]),
    ],
)
def test_a_wide_tables_names_give_its_steps(run, names, channels):
    layout = read(pd.DataFrame(1, range(3), names.split()).assign(way="up")).layout
    assert list(map(" ".join, layout.channels)) == (channels or [names])


def test_a_target_or_a_dropped_column_never_becomes_a_step(run):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 8))).add_prefix("m")
    noise.to_csv("noise.csv", index=False)
    run(f"fit sequence noise.csv --target m6 --drop m0 m7 --holdout 0 {QUICK}")
    expected = netwright.load("noise.nw").predict(noise.to_numpy()[:, 1:6])
    assert_allclose(frame(run("predict noise.nw noise.csv")).prediction, expected, atol=1e-6)


def test_a_long_tables_columns_get_their_roles(run):
    table = LONG.rename(columns={"t": "Time (s)"}).assign(n=LONG.trial.astype(int), on=LONG.a > 100)
    layout = read(table, id="trial").layout
    assert (layout.time, layout.channels) == ("Time (s)", ("a", "b", "on"))
    with pytest.raises(ValueError, match="row 1 has 'err'"):
        read(LONG.assign(a=["err", *LONG.a[1:]]), id="trial")
