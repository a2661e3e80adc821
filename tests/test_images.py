"""Images as people have them, and the two estimators that look at them."""

import tracemalloc
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from netwright import Captioner, ImageClassifier
from netwright.data.images import as_images
from netwright.data.pixels import ImageEncoding
from netwright.estimators.base import NetworkEstimator
from tests.cases import bars, rows_of_bars

PHOTO = np.random.default_rng(0).integers(0, 4, (12, 20, 3)).astype(np.uint8) * 85
GREY = PHOTO[..., 0]
QUICK = {"channels": (4,), "max_epochs": 1, "random_state": 0}


def learned(images, size=()):
    return ImageEncoding.learn(as_images(images), size, tuned=True)


def saved(folder, image, name="image.png", **options):
    image.save(folder / name, **options)
    return folder / name


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize(
    "variant",
    [
        lambda _: PHOTO / 255,
        lambda _: PHOTO.astype(float),
        lambda _: PHOTO.astype(np.uint16) * 257,
        lambda _: PHOTO.tolist(),
        lambda _: Image.fromarray(PHOTO),
        lambda at: str(saved(at, Image.fromarray(PHOTO), "IMAGE.BMP")),
        lambda at: saved(at, Image.fromarray(PHOTO).convert("RGBA")),
        lambda at: saved(at, Image.fromarray(PHOTO).quantize(64)),
        lambda at: saved(at, Image.fromarray(PHOTO).convert("CMYK"), "image.tif"),
        lambda at: saved(at, Image.fromarray(np.rot90(PHOTO)), exif=turned(6)),
        lambda at: saved(at, Image.fromarray(np.rot90(PHOTO, -1)), "image.tif", exif=turned(8)),
        lambda at: saved(at, Image.fromarray(PHOTO), "image.jpg", format="PNG"),
    ],
)
def test_any_form_of_a_picture_gives_its_pixels(variant, tmp_path):
    image = variant(tmp_path)
    assert_array_equal(learned([PHOTO])[0](as_images([image])), [PHOTO])
    assert learned([image])[0].shape == PHOTO.shape


def test_grey_and_colour_convert_both_ways(tmp_path):
    assert_array_equal(learned([PHOTO, GREY])[1][1], np.dstack([GREY] * 3))
    found = learned([GREY])[0](as_images([PHOTO]))[0, ..., 0]
    assert_allclose(found, Image.fromarray(PHOTO).convert("L"), atol=1)


def test_sixteen_bits_keep_their_detail(tmp_path):
    faint = 1000 + GREY.astype(np.uint16) // 85
    _, [pixels] = learned([saved(tmp_path, Image.fromarray(faint))])
    assert_allclose(pixels[..., 0] * 257, faint, rtol=1e-6)


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 0)])
def test_a_drawing_on_nothing_stays_visible(ink, backdrop, tmp_path):
    is_drawn = GREY > 100
    drawing = np.dstack([np.where(is_drawn, ink, GREY)] * 3 + [255 * is_drawn]).astype(np.uint8)
    _, [pixels] = learned([saved(tmp_path, Image.fromarray(drawing))])
    assert_array_equal(pixels[..., 1], np.where(is_drawn, ink, backdrop))


def test_a_model_of_fractions_takes_files_and_refuses_another_range(tmp_path):
    encoding, pixels = learned(PHOTO[None] / 255)
    assert_allclose(encoding(as_images([saved(tmp_path, Image.fromarray(PHOTO))])), pixels, 1e-6)
    with pytest.raises(ValueError, match="from 0 to 255, but the model takes them from 0 to 1"):
        encoding(as_images(PHOTO[None].astype(float)))


@pytest.mark.parametrize(
    ("trained", "given"),
    [(PHOTO / 127.5 - 1, PHOTO), (PHOTO * 1.0, PHOTO / 255), (PHOTO, -PHOTO.astype(int))],
)
def test_other_units_are_refused(trained, given):
    with pytest.raises(ValueError, match="the model takes them from"):
        learned([trained])[0](as_images([given]))


def test_masks_and_signed_values_keep_their_numbers(tmp_path):
    assert_array_equal(
        learned([GREY // 255])[0](as_images([GREY // 255 * 1.0]))[0, ..., 0], GREY // 255
    )
    signed = GREY.astype(np.int32) - 1000
    assert_array_equal(
        learned([saved(tmp_path, Image.fromarray(signed), "a.tif")])[1][0, ..., 0], signed
    )


@given(st.integers(8, 300), st.integers(8, 300))
def test_an_image_keeps_its_proportions_and_all_its_content(height, width):
    image = np.zeros((4 * height, 4 * width), np.uint8)
    image[height:-height, width:-width] = 255
    [pixels] = learned([np.zeros((40, 90), np.uint8)])[0](as_images([image]))
    factor = min(40 / height, 90 / width)
    extents = [(pixels[..., 0] > pixels.max() / 2).any(axis).sum() for axis in (1, 0)]
    assert_allclose(extents, [height * factor / 2, width * factor / 2], atol=1.6)


def test_a_wide_image_keeps_its_shape():
    assert learned(np.zeros((3, 28, 160), np.uint8))[0].shape == (28, 160, 1)
    assert learned([np.zeros((280, 1600), np.uint8)])[0].shape == (40, 229, 1)
    assert learned([np.zeros((280, 1600), np.uint8)], (80,))[0].shape == (14, 80, 1)


def test_large_photos_are_reduced_as_they_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("netwright.data.pixels.AMPLE_BYTES", 6 * 2**20)
    photo = Image.fromarray(PHOTO).resize((4000, 3000))
    paths = [saved(tmp_path, photo, f"{n}.jpg", exif=turned(6)) for n in range(4)]
    tracemalloc.start()
    encoding, pixels = learned(paths * 125)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoding.height > encoding.width
    assert pixels.nbytes <= 6 * 2**20 < peak < 4000 * 3000 * 3
    expected = np.rot90(np.asarray(photo.resize(pixels.shape[1:3])), -1)
    assert np.abs(pixels[-1] - expected.astype(float)).mean() < 4


def test_an_image_of_too_many_pixels_is_refused_unread(tmp_path):
    (path := tmp_path / "huge.pbm").write_bytes(b"P4 20000 20000 ")
    with pytest.raises(ValueError, match=r"huge\.pbm.*limit of 178956970 pixels"):
        ImageClassifier().fit([path, path], ["a", "b"])


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (b"", "is not an image"), (slice(-400), "cannot be read")],
)
def test_an_unreadable_image_is_named(content, message, tmp_path):
    good = saved(tmp_path, Image.fromarray(PHOTO).resize((99, 99)))
    if content is not None:
        is_cut = isinstance(content, slice)
        (tmp_path / "bad.png").write_bytes(good.read_bytes()[content] if is_cut else content)
    with pytest.raises(ValueError, match=rf"bad\.png {message}"):
        ImageClassifier().fit([good, tmp_path / "bad.png"], [0, 1])


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, np.zeros((2, 784)), r"shaped \(images, height, width\)"),
        ({}, np.zeros((2, 3, 32, 32)), "channels last"),
        ({}, [GREY, np.full((4, 4), np.nan)], "Image 2 holds NaN"),
        ({}, np.stack([GREY, GREY + np.inf]), "Image 2 holds NaN"),
        ({}, [GREY, None], "Image 2 is None"),
        ({}, [np.zeros((8, 8, 6)), np.zeros((8, 8, 5))], "Image 2 has 5 channels"),
        ({}, "folder", "list of images or paths"),
        ({}, [], "no images"),
        ({"augment": "mirror"}, [GREY] * 2, "augment takes any of"),
        ({"augment": {"rotate": -1}}, [GREY] * 2, "strength of rotate"),
        ({"channels": ()}, [GREY] * 2, "at least one layer"),
        ({"image_size": 10**5}, [GREY] * 2, "image_size must be"),
    ],
)
def test_bad_input_is_named(options, X, message):
    with pytest.raises(ValueError, match=message):
        ImageClassifier(**options).fit(X, [0, 1])


def test_one_colour_image_is_not_taken_for_its_rows():
    with pytest.raises(ValueError, match="put that image in a list"):
        ImageClassifier(**QUICK).fit([PHOTO, PHOTO[::-1]], [0, 1]).predict(PHOTO)


@pytest.mark.parametrize("norm", ["layer", "group", "instance"])
def test_each_norm_learns(norm):
    model = ImageClassifier(norm=norm, channels=(8, 16), max_epochs=15, random_state=0)
    assert model.fit(*bars(400)).score(*bars(200, 1)) > 0.85


def test_default_augmentation_keeps_mirror_images_and_colours_apart():
    rng = np.random.default_rng(0)
    glyph, y = np.zeros((16, 16, 3)), rng.integers(5, size=500)
    glyph[3:13, 5], glyph[8:13, 5:10] = (0.6, 0.3, 0.3), (0.6, 0.3, 0.3)
    glyphs = np.stack([glyph, glyph[:, ::-1], glyph[::-1], glyph[::-1, ::-1], glyph[..., ::-1]])
    X = glyphs[y] + rng.normal(0, 0.1, (500, 16, 16, 3))
    model = ImageClassifier(max_epochs=15, random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) == 1


@cache
def captioner(attention):
    options = {"channels": (8, 16), "hidden_size": 32, "max_epochs": 30, "random_state": 0}
    return Captioner(attention=attention, **options).fit(*rows_of_bars(1000, noise=0))


@pytest.mark.parametrize("attention", ["soft", "hard"])
def test_captions_are_right_and_look_at_their_part(attention):
    X, y = rows_of_bars(100, 1, noise=0)
    assert np.mean(captioner(attention).predict(X) == y) > 0.85
    alignments = [captioner(attention).align(image) for image in X[y.str.count(" ") == 1][:20]]
    assert alignments[0].weights.shape == (2, 3, 6)
    columns = np.array([a.weights.sum(1) @ np.arange(6) for a in alignments if len(a.tokens) == 2])
    assert np.mean(columns[:, 0] < columns[:, 1]) > 0.85


def test_the_figure_has_a_panel_for_each_word():
    alignment = captioner("soft").align(rows_of_bars(1)[0][0])
    figure = alignment.plot()
    figure.canvas.draw()
    assert [axes.get_title() for axes in figure.axes if axes.images][1:] == alignment.text.split()
    plt.close(figure)


@pytest.mark.parametrize(("in_lists", "groups"), [(False, None), (True, None), (False, range(500))])
def test_an_images_captions_stay_on_one_side_of_the_split(in_lists, groups, monkeypatch):
    X, seen = rows_of_bars(20)[0], []
    y = [[f"{word} {n}" for word in "abcdefghijklmnopqrstuvwxy"] for n in range(20)]

    def stop(self, settings, members, *_, **__):
        seen.extend(
            [members[0].data.examples.rows // 25, members[0].validation.examples.rows // 25]
        )
        raise StopIteration

    monkeypatch.setattr(NetworkEstimator, "_train", stop)
    with pytest.raises(StopIteration):
        Captioner().fit(*((X, y) if in_lists else (X.repeat(25, 0), np.ravel(y))), groups=groups)
    assert sum(map(len, seen)) == 500
    assert not set(seen[0]) & set(seen[1])
