import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netwright
from netwright.cli.output_tables import to_file
from netwright.estimators.assessment import fit_and_assess
from netwright.estimators.base import NetworkEstimator
from tests.cases import classes_of_customers, customers

QUICK = "--n-members 2 --hidden-layer-sizes 16 --random-state 0"


@pytest.fixture
def run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, value = customers(400)
    X.assign(value=value, band=classes_of_customers(400)[1]).to_csv("all.csv", index=False)
    return run


def frame(text):
    return pd.read_csv(io.StringIO(text))


def test_numbers_from_fit_to_evaluate(run):
    said = run(f"fit table all.csv --target VALUE --drop band {QUICK}")
    assert "Predicting value as numbers." in said
    assert re.search(r"customer_id +left out +identifies the row", said)
    assert "Held-out score, on 80 rows" in said
    assert "Saved all.nw, fitted on 400 rows." in said

    table, model = netwright.read_table("all.csv"), netwright.load("all.nw")
    out = frame(run("predict all.nw all.csv --level 0.8 --keep customer_id"))
    assert list(out) == ["customer_id", "prediction", "lower", "upper"]
    assert list(out.prediction) == list(model.predict(table))
    assert_allclose(out[["lower", "upper"]], model.predict_interval(table, 0.8))

    scores = json.loads(run("evaluate all.nw all.csv --json"))
    assert_allclose(scores["model"]["rmse"], np.sqrt(np.mean((out.prediction - table.value) ** 2)))
    assert_allclose(scores["baseline"]["rmse"], table.value.std(ddof=0))
    assert scores["model"]["r2"] > 0.9


def test_classes_and_a_score_that_is_not_held_out(run):
    said = run(f"fit table all.csv --target band --drop value -o band.nw --holdout 0 {QUICK}")
    assert "3 classes: low, mid, top" in said
    assert re.search(r"Validation score, not held out: its \d+ rows chose the epoch", said)
    run("predict band.nw all.csv -o out.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == ["prediction", "probability_low", "probability_mid", "probability_top"]
    accuracy = (out.prediction == pd.read_csv("all.csv").band).mean()
    assert json.loads(run("evaluate band.nw all.csv --json"))["model"]["accuracy"] == accuracy > 0.8


def test_a_file_saved_another_way_gives_the_same_predictions(run):
    run(f"fit table all.csv --target value --drop band {QUICK}")
    table = pd.read_csv("all.csv", parse_dates=["joined"])
    other = table.rename(columns=str.title).iloc[:, ::-1]
    other.to_csv("other.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-16")
    assert run("predict all.nw other.csv") == run("predict all.nw all.csv")


def test_labels_ids_and_missing_codes_survive_and_formulas_do_not(run):
    rows = [f"{n:03},{n % 3 or -200},{['007', 'NA', '=1+1'][n % 3]}" for n in range(90)]
    Path("odd.csv").write_text("\n".join(["id,x,label", *rows, "099,1,"]))
    said = run(f"fit table odd.csv --target label --missing -200 --learning-rate 0.05 {QUICK}")
    assert "90 rows from odd.csv, and 1 more left out" in said
    lines = run("predict odd.nw odd.csv --keep id").splitlines()[1:4]
    assert [line.split(",")[:2] for line in lines] == [
        ["000", "007"],
        ["001", "NA"],
        ["002", "'=1+1"],
    ]
    assert netwright.load("odd.nw").reading_.missing == ("-200",)


@pytest.mark.parametrize(
    ("options", "task", "columns"),
    [
        ("--target stars", "as 5 classes", ["prediction", *(f"probability_{n}" for n in range(5))]),
        ("--target stars --task numbers", "as numbers", ["prediction"]),
        ("--target x stars", "as numbers", ["prediction_x", "prediction_stars"]),
        (
            "--target a,b",
            "as labels",
            [f"{k}_{n}" for k in ("prediction", "probability") for n in "ab"],
        ),
    ],
)
def test_the_task_follows_the_targets(run, options, task, columns):
    n = np.arange(45)
    pd.DataFrame({"x": n / 7, "stars": n % 5, "a": n % 2, "b": n // 23}).to_csv(
        "t.csv", index=False
    )
    assert task in run(f"fit table t.csv {options} {QUICK}")
    assert list(frame(run("predict t.nw t.csv"))) == columns
    assert json.loads(run("evaluate t.nw t.csv --json"))["rows"] == 45


def test_a_model_from_python_works_in_the_command(run):
    X, y = classes_of_customers(400)
    model = netwright.MLPClassifier(n_members=2, hidden_layer_sizes=(16,)).fit(X, y)
    model.save("python.nw")
    assert list(frame(run("predict python.nw all.csv")).probability_low) == list(
        model.predict_proba(X)[:, 0]
    )
    scores = json.loads(run("evaluate python.nw all.csv --target band --json"))
    assert scores["model"]["accuracy"] == model.score(X, y)


def test_repeated_rows_with_new_ids_score_at_chance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.tile(rng.normal(size=(500, 8)), (2, 1))).assign(id=np.arange(1000))
    y = pd.DataFrame({"y": np.tile(rng.integers(2, size=500), 2)})
    memoriser = netwright.MLPClassifier(early_stopping=False, n_members=1, random_state=0)
    result = fit_and_assess(memoriser, X.rename(columns=str), y)
    assert result.model.score(X, y) > 0.9
    assert abs(result.scores.model["accuracy"] - 0.5) < 0.13


def test_holding_out_by_time_or_group(run):
    n = np.arange(200)
    table = pd.DataFrame({"t": n, "shop": n // 10, "x": n % 7, "y": (n >= 160) + n % 7 / 100})
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    said = run(f"fit table t.csv --target y --time t --drop shop {QUICK}")
    assert float(re.search(r"mae +(\S+)", said)[1]) > 0.9  # the jump lies wholly in the future
    said = run(f"fit table t.csv --target y --group shop --no-refit {QUICK}")
    assert "on 40 rows that the model never saw" in said
    assert "Saved t-2.nw, fitted on 160 rows" in said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit table none.csv --target a", "none.csv: No such file"),
        ("fit table all.csv --target valeu", "all.csv: There is no column 'valeu'; the nearest is"),
        ("fit table all.csv --target note", "400 different values"),
        ("fit table all.csv --target band --task numbers", "row 1 has"),
        ("fit table all.csv --target value --dropout 2", "dropout must be"),
        ("fit table all.csv --target value -o all.csv", "is an input of this command"),
        ("fit table all.csv --target value -o no/model.nw", "There is no folder no"),
        (f"fit table all.csv --target value --drop band --learning-rate 1e6 {QUICK}", "diverged"),
        ("fit table all.csv --target value --checkpoint all.csv", "all.csv is a file"),
        ("fit table all.csv --target value --checkpoint m -o m", "a file of its own"),
        ("fit table all.csv --target value -o " + "m" * 300, "too long"),
        ("fit table all.csv --target [/bold]", "no column '[/bold]'"),
        ("fit image . -o all.csv", "may be an input of this command"),
        ("fit caption none.csv --images all.csv -o all.csv", "is an input of this command"),
        ("predict all.csv all.csv", "all.csv is not a netwright model"),
    ],
)
def test_a_mistake_gets_one_line(run, capsys, line, message):
    with pytest.raises(SystemExit) as stop:
        run(line)
    [error] = [line for line in capsys.readouterr().err.splitlines() if "epoch " not in line[:6]]
    assert stop.value.code == 1
    assert message in error
    assert [path.name for path in Path().iterdir()] == ["all.csv"]


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl", "json", "tsv", "csv.gz"])
def test_predictions_come_in_the_format_that_is_named(run, refusal, ending):
    X = pd.read_csv("all.csv")[:4].assign(id=["007", "9007199254740993", "né", "NA"])
    X.to_csv("new.csv", index=False)
    shutil.copy(Path(__file__).parent / "samples" / "MLPRegressor.nw", "m.nw")
    run(f"predict m.nw new.csv --keep id -o out.{ending}")
    written = netwright.read_table(f"out.{ending}")
    assert list(written.id) == list(X.id)
    assert_allclose(written.prediction, frame(run("predict m.nw new.csv")).prediction)
    assert "as .xlsx" in refusal("predict m.nw new.csv -o out.xls")


def test_a_workbook_holds_no_formula_and_no_link():
    texts = ["=1+1", "{=SUM(A1)}", "@cmd", "https://example.com"]
    [content] = to_file([pd.DataFrame({"=A2": texts})], Path("out.xlsx"))
    [cells] = openpyxl.load_workbook(io.BytesIO(content)).active.columns
    assert [cell.value for cell in cells] == ["=A2", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize(
    ("task", "column", "cell", "message"),
    [
        ("table", "y", "-inf", "'y' holds -inf in row 6"),
        ("sequence", "y", "1e300", "'y' holds 1e+300 in row 6"),
        ("table", "a", "inf", "'a' holds infinity in row 6"),
        ("table --time b", "a", "inf", "'a' holds infinity in row 6"),
        ("sequence", "a", "oops", "row 6 has 'oops'"),
    ],
)
def test_one_bad_cell_is_named_before_training(
    run, refusal, monkeypatch, task, column, cell, message
):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 4)), columns=[*"abcy"])
    table = table.astype(object)
    table.loc[5, [column, "b"]] = cell, 9
    table.to_csv("bad.csv", index=False)
    monkeypatch.setattr(NetworkEstimator, "_train", None)
    assert message in refusal(f"fit {task} bad.csv --target y")


def test_an_image_is_never_replaced(refusal, run):
    Path("cat.WEBP").write_bytes(b"a photo")
    assert "is an image" in refusal("fit image all.csv -o cat.WEBP")
    assert Path("cat.WEBP").read_bytes() == b"a photo"


def test_the_seed_that_is_shown_repeats_the_score(run):
    line = "fit table all.csv --target value --drop band --n-members 2 --hidden-layer-sizes 16"
    first = run(line)
    again = run(line, *re.search(r"--random-state \d+", first)[0].split())
    assert re.findall(r"rmse.*", first) == re.findall(r"rmse.*", again) != []


def test_held_out_rows_that_cannot_be_scored_do_not_lose_the_model(monkeypatch):
    def refuse(*_):
        raise ValueError("Too long.")

    monkeypatch.setattr(netwright.MLPRegressor, "evaluate", refuse)
    (X, y), model = customers(400), netwright.MLPRegressor(n_members=2, hidden_layer_sizes=16)
    with pytest.warns(UserWarning, match="could not be scored.*Too long"):
        result = fit_and_assess(model, X, y.to_frame())
    assert (result.scores, result.n_fitted) == (None, 320)
    assert result.model.score(X, y) > 0.8


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "netwright", "fit", "table", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--learning-rate" in done.stdout
    assert not re.search(r"\| +(jax|numpy|pandas|sklearn)$", done.stderr, re.MULTILINE)
    assert re.search(r"\| +cyclopts$", done.stderr, re.MULTILINE)


def test_a_process_of_its_own_predicts_the_same_without_scipys_statistics(run):
    run(f"fit table all.csv --target value --drop band {QUICK}")
    line = "predict all.nw all.csv"
    command = [sys.executable, "-X", "importtime", "-m", "netwright", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert_allclose(frame(done.stdout), frame(run(line)), rtol=1e-5)
    assert re.search(r"\| +sklearn\.base$", done.stderr, re.MULTILINE)
    assert not re.search(r"\| +scipy\.stats\b", done.stderr)


def test_the_demo_runs_and_leaves_only_a_private_cache(tmp_path):
    command = [sys.executable, "-m", "netwright", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert min(map(float, re.findall(r"accuracy +(\S+)", done.stdout))) > 0.9
    assert {path.name for path in tmp_path.iterdir()} <= {"cache"}
    if sys.platform == "linux":
        cache = Path(os.environ["XDG_CACHE_HOME"], "netwright", "programs")
        assert any(cache.glob("jit_train*"))
        assert cache.stat().st_mode & 0o077 == 0
