import itertools
import json
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import netwright
from netwright import ModelFileError
from netwright.estimators import model_file
from netwright.estimators.records import from_record, to_record

SAMPLE = Path(__file__).parent / "samples" / "MLPRegressor.nw"
SAMPLES = sorted(SAMPLE.parent.glob("*.nw"))


def rewritten(path, change, sample=SAMPLE):
    """The sample with its metadata changed, under a checksum that fits."""
    tensors = safetensors.numpy.load_file(sample)
    with safetensors.safe_open(sample, "numpy") as file:
        metadata = file.metadata()
    metadata |= change(metadata)
    metadata["sha256"] = model_file._checksum(metadata["model"], tensors)
    safetensors.numpy.save_file(tensors, path, metadata)
    return path


@given(st.data())
def test_damage_is_refused(tmp_path_factory, data):
    content = bytearray(SAMPLE.read_bytes())
    start = content.index(b'"model"')
    place = data.draw(
        st.integers(start, start + 2000) | st.integers(len(content) // 2, len(content) - 1)
    )
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= 1 << data.draw(st.integers(0, 7))
    path = tmp_path_factory.mktemp("damaged") / "model.nw"
    path.write_bytes(content)
    with pytest.raises(ModelFileError):
        netwright.load(path)


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", pickle.dumps(print), safetensors.numpy.save({"w": np.ones(2)})]
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ModelFileError, match="not a netwright model"):
        netwright.load(tmp_path / "other")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    path = rewritten(tmp_path / "model.nw", lambda _: {"format_version": "99", "written_by": "9.0"})
    with pytest.raises(ModelFileError, match=r"newer netwright \(9.0\).*upgrade"):
        netwright.load(path)


@pytest.mark.parametrize(("old", "new"), [('"Schema"', '"os.system"'), ("[16]", "[17]")])
def test_only_known_classes_and_fitting_arrays_are_built(tmp_path, old, new):
    path = rewritten(tmp_path / "model.nw", lambda m: {"model": m["model"].replace(old, new)})
    with pytest.raises(ModelFileError, match="do not fit together"):
        netwright.load(path)


def loads_within_memory(path):
    tracemalloc.start()
    try:
        with suppress(ModelFileError):
            netwright.load(path)
        return tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_no_size_in_the_metadata_can_fill_the_memory(tmp_path, sample):
    with safetensors.safe_open(sample, "numpy") as file:
        model = file.metadata()["model"]
    sizes = re.finditer(r'(?:"(\w+)"(?:[:,]\{"tuple":\[|:|,)|(<U))(\d+)\b(?!\.)', model)
    last_of_each = {found[1] or found[2]: found.span(3) for found in sizes}
    assert last_of_each
    for (name, (start, end)), size in itertools.product(last_of_each.items(), (19_000, 10**8)):
        changed = {"model": f"{model[:start]}{size}{model[end:]}"}
        assert loads_within_memory(rewritten(tmp_path / "m", lambda _, c=changed: c, sample)), name


@given(st.data())
def test_any_value_in_the_metadata_gives_a_model_or_our_error(tmp_path_factory, data):
    def change(metadata):
        atoms = list(re.finditer(r'"[^"]*"|[\w.+-]+', model := metadata["model"]))
        start, end = data.draw(st.sampled_from(atoms)).span()
        return {
            "model": model[:start] + json.dumps(data.draw(ATOMS | st.lists(ATOMS))) + model[end:]
        }

    path = tmp_path_factory.mktemp("changed") / "model.nw"
    assert loads_within_memory(rewritten(path, change, data.draw(st.sampled_from(SAMPLES))))


def test_a_kill_during_a_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "model.nw").write_bytes(b"earlier")
    script = (
        "import os; from netwright.files import write_atomically;"
        "os.fsync = lambda _: os._exit(9); write_atomically('model.nw', b'later')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 9
    assert (tmp_path / "model.nw").read_bytes() == b"earlier"


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.nw").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.nw"):
        netwright.load(SAMPLE).save(tmp_path / "model.nw")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_arrays_of_any_layout_survive(tmp_path):
    array = np.arange(6.0).reshape(2, 3).T
    model_file.write_model(tmp_path / "file", "kind", {"array": array, "scalar": np.array(2.0)})
    state = model_file.read_model(tmp_path / "file", {"kind": dict})
    assert_array_equal(state["array"], array)
    assert_array_equal(state["scalar"], np.array(2.0), strict=True)


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
KEYS = st.sampled_from(["tensor", "class", "fields", "tuple"]) | st.integers()


@given(
    st.recursive(ATOMS, lambda s: st.lists(s) | st.lists(s).map(tuple) | st.dictionaries(KEYS, s))
)
def test_records_round_trip(value):
    assert from_record(json.loads(json.dumps(to_record(value, {}, "value"))), {}) == value


def test_augmentation_given_as_a_set_survives(tmp_path):
    images = np.random.default_rng(0).random((4, 6, 6))
    model = netwright.ImageClassifier(preset="plain", channels=2, augment={"flip"}, max_epochs=1)
    model.fit(images, [0, 1, 0, 1]).save(tmp_path / "m.nw")
    loaded = netwright.load(tmp_path / "m.nw")
    np.testing.assert_array_equal(loaded.predict_proba(images), model.predict_proba(images))


def test_a_subclass_is_refused_before_it_replaces_a_file(tmp_path):
    class Mine(netwright.PCA):
        pass

    netwright.PCA(1).fit(np.eye(3)).save(tmp_path / "m.nw")
    with pytest.raises(TypeError, match="a Mine could not be loaded"):
        Mine(2).fit(np.eye(3)).save(tmp_path / "m.nw")
    assert netwright.load(tmp_path / "m.nw").n_components_ == 1
