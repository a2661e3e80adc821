"""Each experiment at a reduced size, through the code that its page shows; and the command."""

import html
import inspect
import math
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

import netwright
from netwright import nn
from netwright.lab import NAMES, experiments
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import find
from netwright.lab.listing import script
from netwright.lab.site import examine
from netwright.training import loop

REDUCED = {
    "depth": {"turns": 2.5, "n_epochs": 40},
    "batches": {"n_epochs": 30},
    "folding": {"layers": (16, 16)},
    "pca": {"n_epochs": 150},
    "curves": {"n_epochs": 40},
    "early-stopping": {"stops": (10, 100)},
    "tying": {"strengths": (0, 0.001, 1)},
    "augmentation": {"n_epochs": 15},
    "bptt": {"n_steps": 5},
    "truncation": {"lags": (3, 19), "n_epochs": 10},
    "bias-variance": {"widths": (1, 6, 48), "n_fits": 4},
    "noise": {"sizes": (0.6,)},
    "memory": {"lags": (2, 60), "n_epochs": 9},
    "overcomplete": {"n_epochs": 80},
    "boosting": {"rounds": (1, 12)},
    "dropout": {"n_epochs": 40},
    "attention": {"longest": 14, "n_epochs": 4},
    "captions": {"n_epochs": 2},
    "group-norm": {"sizes": (2, 32), "n_epochs": 4},
}


def failed(claims):
    return [str(check) for claim in claims for check in claim.checks if not check.holds]


@pytest.mark.parametrize("name", NAMES)
def test_the_listed_code_runs_and_the_claims_hold(name):
    code, reduced = script(find(name), seed=0), REDUCED.get(name, {})
    namespace = {"reduced": reduced}
    exec(code.replace("measure(seed=0)", "measure(seed=0, **reduced)"), namespace)
    outcome, page = examine(name, 0, namespace["results"])
    assert outcome.claims
    assert failed(outcome.claims) == []

    [listing] = re.findall("<pre>(.*)</pre>", page.html, re.DOTALL)
    assert html.unescape(re.sub("<.*?>", "", listing)).strip() == code.strip()
    assert set(re.findall(r'(?:src|href)="(data:|[^"]*)', page.html)) == {"data:", "index.html"}


def test_the_timeline_names_each_experiment_once():
    files = Path(experiments.__file__).parent.glob("[a-z]*.py")
    assert sorted(file.stem.replace("_", "-") for file in files) == sorted(NAMES)


def test_a_claim_needs_all_its_checks_and_nan_passes_none():
    good, missing = Check("a", 1, 0, 2), Check("b", math.nan)
    assert Claim("", good).holds
    assert not Claim("", good, missing).holds
    assert [Check("", value, 0, 2).holds for value in (-1, 0, 2, 3)] == [False, True, True, False]


def test_a_changed_experiment_gets_another_verdict():
    experiment = find("clipping")
    unclipped, clipped = experiment.claims(experiment.measure(clip_norm=1e9))
    assert (unclipped.holds, clipped.holds) == (True, False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where the command writes by default, with a lab of two quick experiments."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("netwright.cli.lab.NAMES", ("gates", "activations"))
    return tmp_path / "netwright-lab"


def text_of(path):
    return path.read_text(encoding="utf-8")


def links_in(folder):
    return re.findall(r'href="(.*?)\.html"', text_of(folder / "index.html"))


def test_a_run_of_one_adds_to_the_index_and_takes_the_seed(folder, run):
    assert "3 of 3 claims hold" in run("lab gates")
    assert links_in(folder) == ["gates"]
    run("lab activations")
    first = text_of(folder / "activations.html")
    assert "Running" not in run("lab activations --random-state 7")
    assert links_in(folder) == ["gates", "activations"]

    def scores(page):
        return re.findall("<table>.*?</table>", page, re.DOTALL)[-1]

    assert scores(text_of(folder / "activations.html")) != scores(first)


def test_a_fault_in_the_library_shows_in_the_terminal_the_page_and_the_index(
    folder, run, monkeypatch
):
    monkeypatch.setitem(nn.ACTIVATIONS, "relu", lambda x: x * x)
    said = run("lab activations")
    assert "DOES NOT HOLD: The slopes are those of the formulas.\n    Largest gap: 12" in said
    assert "2 of 4 claims hold" in said
    assert "Does not hold: The slopes" in text_of(folder / "activations.html")
    assert text_of(folder / "index.html").count("a claim does not hold") == 1


def test_a_crash_replaces_the_earlier_verdict_and_spares_the_others(
    folder, run, refusal, monkeypatch
):
    run("lab gates")
    monkeypatch.setattr("netwright.lab.experiments.gates.product", None)
    assert "gates crashed" in refusal("lab")
    assert "TypeError" in text_of(folder / "gates.html")
    assert "Holds" in text_of(folder / "activations.html")
    assert re.findall('<small class="(.*?)"', text_of(folder / "index.html")) == [
        "crashed",
        "holds",
    ]


def test_ctrl_c_ends_the_lab_without_judging_a_half_trained_network(
    folder, run, ctrl_c, monkeypatch
):
    monkeypatch.setattr("netwright.cli.lab.NAMES", ("gates", "clipping", "activations"))
    monkeypatch.setattr(loop.Pace, "record_round", lambda *_: ctrl_c())
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        run("lab")
    assert sorted(path.stem for path in folder.iterdir()) == ["gates", "index"]


@pytest.mark.parametrize("name", ["index.html", "activations.html"])
def test_another_file_is_refused_before_any_work(folder, refusal, name):
    folder.mkdir()
    (folder / name).write_text("mine")
    assert f"{name} is not a page of the lab" in refusal("lab")
    assert {path.name: text_of(path) for path in folder.iterdir()} == {name: "mine"}


def test_bad_arguments_are_named(folder, refusal):
    assert "random_state" in refusal("lab gates --random-state=-1")
    assert not folder.exists()
    folder.touch()
    assert "netwright-lab is a file" in refusal("lab")


def test_an_unknown_name_lists_the_names_without_a_slow_import(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "netwright", "lab", "xnor"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    imports, message = done.stderr.split("There is no experiment 'xnor'")
    assert done.returncode == 1
    assert set(NAMES) <= set(re.split(r"[\s,]+", message))
    assert not re.search(r"\b(jax|numpy|matplotlib)\b", imports)


def test_the_manual_names_what_exists_and_every_experiment():
    manual = text_of(Path(__file__).parents[1] / "docs" / "lab.md")
    rows = re.findall(r"^\|.*\| (`.*`) \| (`.*`) \|$", manual, re.MULTILINE)
    names, listed = (re.findall("`(.*?)`", " ".join(column)) for column in zip(*rows, strict=True))
    assert set(listed) == set(NAMES)
    for name in names:
        path, *parameters = re.findall(r"[\w.]+", name)
        found = reduce(getattr, path.split("."), netwright)
        assert not parameters or set(parameters) <= set(inspect.signature(found).parameters), name
