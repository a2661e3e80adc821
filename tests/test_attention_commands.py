"""The commands for pairs of texts, classes of images and captions, and the files that they read."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import netwright
from netwright.data.image_files import read_images
from netwright.data.pair_files import read_pairs, read_sources
from netwright.data.table_files import read_cells
from tests.cases import bars, reversals, rows_of_bars
from tests.test_sequence_commands import frame

QUICK = "--max-epochs 2 --random-state 0"
PAIRS = [['"Go," he said.', "« Va », dit-il."], ["NA", "007"], ["Hi, you", '"Salut"'], ["a", "b"]]
X, LABELS = bars(60)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def texts(output):
    return pd.read_csv(io.StringIO(output), na_filter=False)


def write_images(folder, images, names):
    for image, name in zip(images, names, strict=True):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(folder, name))


@pytest.mark.filterwarnings("ignore:Left out 1 empty row")
@pytest.mark.parametrize("header", [False, ["English", "French"]])
@pytest.mark.parametrize("separator", [",", ";", "\t", "raw"])
def test_pairs_are_read_as_written(separator, header):
    if separator == "raw":
        text = "\r\n".join(map("\t".join, [header, [], *PAIRS] if header else PAIRS))
    else:
        text = pd.DataFrame(PAIRS).to_csv(sep=separator, header=header, index=False)
    cells, layout = read_pairs(write("pairs.txt", text, "cp1252"), None, None, None)
    assert cells[[layout.source, layout.target]].to_numpy().tolist() == PAIRS


def test_a_stray_quote_between_tabs_swallows_no_rows():
    cells = read_cells(write("texts.tsv", 'kind\ttext\na\t"So he said\nb\tfine\nc\tthe end"\n'))
    assert cells["text"].tolist() == ['"So he said', "fine", 'the end"']


def test_an_open_quote_between_commas_is_named():
    with pytest.raises(ValueError, match="line 3 is not closed"):
        read_cells(write("texts.csv", 'en,fr\na,b\n"Hello,x\nc,d\n"Bye" he said,y\ne,f\n'))
    assert len(read_cells(write("texts.csv", 'en,fr\n"two\nlines","a ""b"""\n5" tall,"c"\n'))) == 2


@pytest.mark.filterwarnings("ignore:Left out 1 line above the header, from 'My list'")
@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("Hi\t\na\tb\nc\td\n", ["Hi", "a", "c"]),
        ("Answer me\tRéponds\na\tb\n", ["Answer me", "a"]),
        ("May 3, 2021\tb\nMay 4, 2021\nMay 5, 2021\td\n", [f"May {n}, 2021" for n in (3, 4, 5)]),
        ("My list\n\nSource text (EN)\tde\na\tb\nc\td\n", ["a", "c"]),
    ],
)
def test_no_pair_is_taken_for_a_title_or_a_header(text, sources):
    cells, layout = read_pairs(write("pairs.tsv", text), None, None, None)
    assert cells[layout.source].tolist() == sources


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("new.csv", "fr\nOui, moi.\nVa !\n"),
        ("new.csv", 'sentence\n"Oui, moi."\nVa !\n'),
        ("new.csv", 'id,FR\n1,"Oui, moi."\n2,Va !\n'),
        ("new.txt", "Oui, moi.\t\nVa !\n"),
        ("new.txt", "Yes.;Oui, moi.\nGo.;Va !\n"),
        ("new.tsv", "Yes.\tOui, moi.\nGo.\tVa !\n"),
    ],
)
def test_later_sources_are_found_whole(name, text):
    _, layout = read_pairs(write("pairs.txt", "en;fr\na;b\n"), "fr", None, None)
    cells, source = read_sources(write(name, text), layout, None, None)
    assert cells[source].tolist() == ["Oui, moi.", "Va !"]
    for text, named in [("id,sentence\n1,Va\n", None), ("fr\nVa\n", "zzz")]:
        with pytest.raises(ValueError, match=r"--source|no column 'zzz'"):
            read_sources(write("other.csv", text), layout, named, None)


def test_seq2seq(run, refusal):
    sources, targets = reversals(80)
    pd.DataFrame({"s": sources, "t": targets}).to_csv(
        "pairs.tsv", sep="\t", header=False, index=False
    )
    said = run(f"fit seq2seq pairs.tsv --hidden-size 8 --attention none {QUICK}")
    assert "Read 80 pairs" in said
    assert "Held-out score, on 8 pairs" in said
    model, lines = netwright.load("pairs.nw"), ["ab, c", "dd, a"]
    assert model.attention is None

    found = texts(run("predict pairs.nw", str(write("new.txt", "\n".join(lines)))))
    assert found.to_dict("list") == {"source": lines, "prediction": model.predict(lines)}
    best = frame(run("predict pairs.nw pairs.tsv --n-best 2"))
    assert list(best) == ["source", "prediction", "score", "prediction_2", "score_2"]
    assert len(best) == 80
    scores = json.loads(run("evaluate pairs.nw pairs.tsv --json --beam-size 1"))
    assert (
        scores["model"] == model.set_params(beam_size=1).evaluate(sources, targets).model.to_dict()
    )

    write("three.csv", "id,en,fr\n1,a,b\n")
    assert "--source and --target" in refusal("fit seq2seq three.csv")
    assert "--source" in refusal("predict pairs.nw three.csv")
    assert "--level has no effect" in refusal("predict pairs.nw pairs.tsv --level 0.9")


def test_every_kind_of_collection_gives_the_same_model(run):
    order = np.argsort(LABELS, kind="stable").to_numpy()
    images, labels = X[order], LABELS.to_numpy(str)[order]
    names = [f"{label}/{row:02}.png" for row, label in enumerate(labels)]
    write_images("set", images, names)
    for stray in ("set/notes.txt", "set/flat/Thumbs.db", "set/flat/._00.png"):
        write(stray, "no image")
    shutil.make_archive("set", "zip", ".", "set")
    np.savez("set.npz", pictures=images, kinds=labels)
    pd.DataFrame({"kind": labels, "path": names}).to_csv("table.csv", index=False)

    outputs = []
    for given in ("set", "set.zip", "set.npz", "table.csv --images set.zip"):
        assert "Read 60 images" in run(f"fit image {given} -o m.nw --channels 4 {QUICK}")
        outputs.append(netwright.load("m.nw").predict_proba(images))
        assert_allclose(outputs[-1], outputs[0])
        scores = json.loads(run(f"evaluate m.nw {given} --json"))
        assert scores["model"]["accuracy"] == netwright.load("m.nw").score(images, labels)
    found = frame(run("predict m.nw set"))
    assert found["file"].tolist() == names
    assert_allclose(found.filter(like="probability"), outputs[0], atol=1e-6)
    assert len(frame(run(f"predict m.nw set/{names[0]}"))) == 1


@pytest.mark.parametrize(
    ("names", "part", "labels"),
    [
        (["d/train/a/1", "d/train/b/2", "d/test/a/3", "d/test/b/4"], "train", {1: "a", 2: "b"}),
        (["train/a/1", "train/b/2", "val/a/3", "Test/b/4"], "test", {4: "b"}),
        (["seg_train/x/a/1", "seg_train/x/b/2", "seg_test/x/a/3"], "train", {1: "a", 2: "b"}),
        (["bus/1", "train/2", "preview"], "train", {1: "bus", 2: "train"}),
        (["train/a/1", "train/b/2", "eval/a/3"], "train", {1: "a", 2: "b"}),
        (["old_train/1", "new_train/2"], "train", {1: "old_train", 2: "new_train"}),
        (["007/old/1", "007/2", "7/3"], "train", {1: "007", 2: "007", 3: "7"}),
    ],
)
def test_a_class_is_the_first_folder_that_differs(names, part, labels):
    write_images("set", X[: len(names)], [f"{name}.png" for name in names])
    rows = read_images(Path("set"), part).rows
    assert {int(Path(file).stem): label for file, label in rows.to_numpy()} == labels


def test_a_table_among_the_images_keeps_to_the_part():
    names = ["train/a/1.png", "train/b/2.png", "test/a/3.png", "test/b/4.png"]
    write_images("set", X[:4], names)
    write("set/sample_submission.csv", "file,kind\n3.png,0\n4.png,0\n")
    assert read_images(Path("set"), "train").rows["label"].tolist() == ["a", "b"]
    table = write("set/sample_submission.csv", "\n".join(f"{n}#0,{n[-5]}" for n in names))
    assert read_images(Path("set"), "test").rows["2"].tolist() == ["3", "4"]
    write(table, "id,kind\n1,x\n4,y\n")
    assert [file.name for file in read_images(table, None, column="id").X] == ["1.png", "4.png"]
    write(table, "train/a/1.png,x\ntest/a/1.png,y\n")
    with pytest.raises(ValueError, match=r"Both train/a/1\.png and test/a/1\.png"):
        read_images(table, None, folder=Path("set/train"))


def test_an_npz_in_parts():
    np.savez(
        "set.npz", x_train=X[:30], y_train=np.arange(30), x_test=X[30:], y_test=np.ones(30, int)
    )
    found = read_images(Path("set.npz"), "test")
    assert (found.X[..., 0] == X[30:]).all()
    assert set(found.rows["label"]) == {"1"}


def test_mistakes_with_images_are_named(refusal):
    write_images("set", X[:4], ["a/1.png", "a/2.png", "b/3.png", "b/4.png"])
    assert "an input" in refusal("fit image set -o set/a/1.png")
    assert "no answers beside them" in refusal("fit image set/a")
    assert "no one table" in refusal("fit caption set")
    write("set/b/5.jpg", "no image")
    assert "5.jpg is not an image" in refusal("fit image set")
    write("table.csv", "path,kind\nset/a/1.png,a\nset/b/9.png,b\n")
    assert "set/b/9.png is not found" in refusal("fit image table.csv")
    np.savez("code.npz", x=np.array([print], object))
    assert "not an .npz of plain arrays" in refusal("fit image code.npz")


def test_caption(run):
    images, captions = rows_of_bars(40)
    names = [f"{row:02}.png" for row in range(40)]
    write_images("set/Images", images, names)
    table = pd.DataFrame({"image": names * 2, "caption": [*captions, *captions.str.upper()]})
    table.to_csv("set/captions.txt", index=False)
    shutil.make_archive("set", "zip", "set")
    said = run(f"fit caption set.zip --channels 4 8 --hidden-size 8 --augment none {QUICK}")
    assert "Read 80 captions" in said
    assert "Held-out score, on 8 captions" in said
    model = netwright.load("set.nw")
    found = texts(run("predict set.nw set/Images"))
    assert found.to_dict("list") == {"file": names, "prediction": model.predict(images)}
    scores = json.loads(run("evaluate set.nw set/captions.txt --json"))
    references = list(zip(captions, captions.str.upper(), strict=True))
    assert scores["model"] == model.evaluate(images, references).model.to_dict()
