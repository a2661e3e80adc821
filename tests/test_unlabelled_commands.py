"""The commands for autoencoders and anomalies, and for models that were fitted in Python."""

import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import netwright
from tests.cases import bars, customers, faulty_parts, parts, two_clouds
from tests.test_attention_commands import write_images
from tests.test_sequence_commands import frame

QUICK = "--hidden-layer-sizes 16 --max-epochs 3 --random-state 0"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_autoencoder_on_a_table(run, refusal):
    X = parts(100)[0].assign(code="007")
    X.to_csv("parts.csv", sep=";", decimal=",", index=False)
    assert "PCA of 2" in run(f"fit autoencoder parts.csv --n-components 2 --drop code {QUICK}")
    model = netwright.load("parts.nw")
    assert_allclose(frame(run("predict parts.nw parts.csv")), model.transform(X), atol=1e-6)
    rebuilt = run("predict parts.nw parts.csv --reconstruct")
    assert rebuilt.endswith(",007\n")
    assert_allclose(frame(rebuilt).area, model.reconstruct(X).area)
    filled = frame(run("predict parts.nw parts.csv --fill-gaps"))
    assert_allclose(filled.area, X.area.fillna(model.reconstruct(X).area))
    scores = json.loads(run("evaluate parts.nw parts.csv --json"))
    assert scores["baseline"] == pytest.approx(model.evaluate(X).baseline.to_dict())
    assert "Give one of" in refusal("predict parts.nw parts.csv --reconstruct --keep code")


def test_autoencoder_on_images(run, refusal):
    images, names = bars(20)[0], [f"{row:02}.png" for row in range(20)]
    write_images("set", images, names)
    assert "Read 20 images" in run(f"fit autoencoder set --n-components 3 {QUICK}")
    expected = netwright.load("set.nw").reconstruct(images)
    assert frame(run("predict set.nw set")).file.tolist() == names
    run("predict set.nw set --reconstruct -o clean.npz")
    assert_array_equal(np.load("clean.npz")["x"], expected)
    run("predict set.nw set --reconstruct -o clean.zip")
    with zipfile.ZipFile("clean.zip") as archive, archive.open("000020_19.png") as file:
        assert_array_equal(Image.open(file), expected[-1].round())
    assert "Name a file" in refusal("predict set.nw set --reconstruct")


def test_anomaly(run, refusal):
    X, y = faulty_parts(200)
    X.assign(faulty=y).to_csv("parts.csv", index=False)
    assert "Flagged 20 rows" in run(
        f"fit anomaly parts.csv --drop faulty --contamination 0.1 {QUICK}"
    )
    model, found = (
        netwright.load("parts.nw"),
        frame(run("predict parts.nw parts.csv --keep faulty")),
    )
    assert_allclose(found.score, model.score_samples(X))
    assert_array_equal(found.anomaly, model.predict(X) == -1)
    assert_array_equal(found.column_1, model.column_shares(X).idxmax(axis="columns"))
    scores = json.loads(run("evaluate parts.nw parts.csv --target faulty --json"))
    assert scores["model"] == pytest.approx(model.evaluate(X, y).model.to_dict())
    assert "--target" in refusal("evaluate parts.nw parts.csv")
    assert "--drop" in refusal("evaluate parts.nw parts.csv --target grade")


def test_models_from_python(run, refusal):
    X, y = customers(200)
    X.assign(value=y).to_csv("new.csv", index=False)
    bag = netwright.Bagging(netwright.MLPRegressor(max_epochs=2), n_estimators=3).fit(X, y)
    bag.save("bag.nw")
    assert_allclose(
        frame(run("predict bag.nw new.csv --level 0.8")).upper,
        bag.predict_interval(X, 0.8)[:, 1],
        atol=1e-5,
    )
    assert json.loads(run("evaluate bag.nw new.csv --json"))["model"]["r2"] == pytest.approx(
        bag.score(X, y), abs=1e-5
    )
    (pca := netwright.PCA(2).fit(X)).save("pca.nw")
    assert_allclose(frame(run("predict pca.nw new.csv")), pca.transform(X))
    X.to_csv("marked.csv", index=False, na_rep="?")
    assert_allclose(
        frame(run("predict pca.nw marked.csv --fill-gaps")).age,
        X.age.fillna(pca.reconstruct(X).age),
    )
    netwright.Perceptron().fit(*two_clouds(20)).save("unit.nw")
    assert "used from Python" in refusal("predict unit.nw new.csv")
