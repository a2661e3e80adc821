"""The report, from Python and from the command, and in a real browser."""

import base64
import os
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from selenium import webdriver

import netwright
from netwright import MLPClassifier, MLPRegressor
from netwright.explain import report
from netwright.explain.importance import column_importance
from netwright.explain.trials import put_to_test
from tests.cases import CASES, classes_of_customers, customers

SMALL = {"hidden_layer_sizes": (16,), "n_members": 2, "random_state": 0}
AWKWARD = ["<script>document.title = 1</script>", "$\\x^{$ & _more_", '"><img src=x>\x07映画']
PICTURES = {
    "MLPClassifier": ["Confusion", "Calibration", "spend"],
    "MLPRegressor": ["Residuals", "spend"],
    "SequenceClassifier": ["Confusion"],
    "SequenceRegressor": ["Residuals"],
    "Forecaster": ["forecast from now", "series 0"],
    "LanguageModel": ["validation loss"],
    "Seq2Seq": ["attention"],
    "ImageClassifier": ["Confusion"],
    "Captioner": ["(image)"],
    "Autoencoder": ["variance kept", "code 1"],
    "AnomalyDetector": ["flagged"],
    "PCA": ["components", "code 2"],
    "Bagging": ["Residuals", "train loss"],
    "Boosting": ["Confusion"],
    "Perceptron": ["Confusion", "Mistakes"],
}


def drawn_text(page):
    """Every piece of text in the page's figures, which must be well-formed."""
    figures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    trees = [ElementTree.fromstring(base64.b64decode(figure)) for figure in figures]
    return [text.text for tree in trees for text in tree.findall(".//{*}text")]


@pytest.fixture(scope="module")
def browser():
    """Chromium, kept off the network."""
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("Chromium and chromedriver are not installed.")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = (
        "headless disable-gpu disable-quic disable-background-networking disable-component-update"
    )
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture(scope="module")
def awkward():
    X, y = classes_of_customers(300)
    X = X.rename(columns=dict(zip(["spend", "plan", "age"], AWKWARD, strict=True)))
    y = y.map(dict(zip(["low", "mid", "top"], AWKWARD, strict=True)))
    return report(MLPClassifier(**SMALL), X.assign(**{"<b>late": y}), y)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_estimator_has_its_own_pictures(case, monkeypatch):
    monkeypatch.setattr("netwright.explain.reporting.LONG_FIT", 0)
    X, y = case.data(300)
    page = report(case.make().fit(X, y), X, y).html
    assert set(PICTURES[case.name]) <= set(drawn_text(page))
    assert ("Gradient norm by layer" in drawn_text(page)) == (
        case.name not in ("PCA", "Perceptron")
    )
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings[:2] + headings[-2:] == [
        "Findings",
        "Score",
        "How the data was read",
        "Settings",
    ]


def test_the_page_opens_offline_with_users_text_as_text(browser, awkward, tmp_path):
    awkward.save(tmp_path / "page.html")
    browser.set_window_size(500, 800)
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.title == "Report on MLPClassifier"
    assert browser.find_elements("css selector", "script, b, img:not(figure img)") == []
    assert (
        browser.execute_script("return [...document.images].map(i => i.naturalWidth > 100)")
        == [True] * 4
    )
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert browser.get_log("browser") == []
    assert "'<b>late' alone explains 100.0%" in browser.find_element("class name", "bad").text
    assert AWKWARD[0] in browser.find_element("tag name", "main").text
    assert {AWKWARD[1], '"><img src=x> 映画', "<b>late"} <= set(drawn_text(awkward.html))


def test_a_notebook_shows_it_without_taking_on_its_style(browser, awkward, tmp_path):
    cell = tmp_path / "notebook.html"
    cell.write_text(f"<meta charset=utf-8><h2>Mine</h2>{awkward._repr_html_()}", "utf-8")
    browser.get(cell.as_uri())
    assert (
        browser.find_element("tag name", "h2").value_of_css_property("border-bottom-style")
        == "none"
    )
    browser.switch_to.frame(0)
    assert browser.find_element("tag name", "h2").text == "Findings"
    assert browser.find_element("tag name", "img").size["height"] > 100


def test_a_score_says_which_rows_it_is_from(tmp_path):
    (X, y), later = customers(300), customers(100, seed=1)
    model = MLPRegressor(**SMALL).fit(X, y)
    trial = put_to_test(model, X, y)
    assert trial.standing == "validation"
    rmse = np.sqrt(np.mean((model.validation_.decoded[:, 0] - model.validation_.y) ** 2))
    assert trial.scores.loc["rmse", "model"] == pytest.approx(rmse)
    assert put_to_test(model, *later).standing == "given"
    pd.testing.assert_frame_equal(put_to_test(model, *later).scores, model.evaluate(*later))

    page = report(model.fit(X, y, X_val=later[0], y_val=later[1]), X, y, path=tmp_path / "r.html")
    assert "that the model was fitted on, so it flatters" in page.html
    assert (tmp_path / "r.html").read_text("utf-8") == page.html


@pytest.mark.parametrize(
    "form", [np.asarray, lambda X: X[["c", "b", "a"]].rename(columns=str.upper)]
)
def test_importance_is_twice_each_columns_share_of_the_variance(form):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    y = 2 * X["a"] + X["c"]
    model = MLPRegressor(
        preset="plain", hidden_layer_sizes=(), learning_rate=0.1, max_epochs=9, random_state=0
    ).fit(X, y)
    rises = column_importance(put_to_test(model, form(X), y), None)
    assert rises.to_dict() == pytest.approx({"a": 1.6, "c": 0.4, "b": 0}, abs=0.12)


def test_rare_and_new_classes_are_not_hidden():
    y = np.arange(500) % 25
    X = np.random.default_rng(0).normal(size=(500, 2))
    model = MLPClassifier(**SMALL, max_epochs=1).fit(X[y > 0], y[y > 0])
    page = report(model, X, y).html
    assert "20 are of classes new to it" in page
    assert drawn_text(page).count("(any other)") == 2


@pytest.mark.parametrize("n_rows", [1, 80])
def test_sparse_rows_and_several_targets(n_rows):
    X = sparse.random_array((80, 6), density=0.5, format="csr", rng=0)
    for kind, y in ((MLPRegressor, X.toarray()[:, :2]), (MLPClassifier, X.toarray()[:, :3] > 0)):
        page = report(kind(**SMALL).fit(X, y), X[:n_rows], y[:n_rows])
        assert ("Residuals" if kind is MLPRegressor else "Calibration") in drawn_text(page.html)


@pytest.fixture
def fit(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NETWRIGHT_REPORT")
    X, y = classes_of_customers(200)
    X.assign(**{"it's -late; ls": y, "level": y}).to_csv("t.csv", index=False)
    line = (
        "fit table t.csv --target level -o t.nw --hidden-layer-sizes 16 --n-members 2 "
        "--random-state 0"
    )
    return lambda *more: run(line, *more)


def test_the_command_writes_a_report_whose_advice_can_be_pasted(fit):
    [advice] = re.findall(r"Wrote t.html. It finds:\n  A column gives .*; try (.*)", said := fit())
    page = Path("t.html").read_text("utf-8")
    assert "Read 200 rows from t.csv." in page
    assert re.search(r"Held-out score, on (\d+)", said)[1] + " examples that took no part" in page
    assert "gives the target away" not in fit(*shlex.split(advice))
    assert "gives the target away" not in Path("t.html").read_text("utf-8")


def test_it_writes_over_no_page_but_a_report(fit):
    Path("t.html").write_text("mine")
    assert "Wrote" not in fit("--no-report")
    assert all("Wrote t-2.html" in fit() for _ in range(2))
    assert Path("t.html").read_text() == "mine"


def test_a_report_that_fails_leaves_the_model(fit, monkeypatch):
    monkeypatch.setattr("netwright.explain.evidence.measure_flow", lambda *_: 1 / 0)
    assert "Saved t.nw" in fit()
    assert netwright.load("t.nw").classes_.tolist() == ["low", "mid", "top"]
    assert not Path("t.html").exists()
