"""The fast convolutions and the augmentation against their plain forms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from netwright import nn
from netwright.nn.pooling import max_pool
from netwright.training.keys import wrap_key

KEY = wrap_key(np.array([3, 4], np.uint32))
IMAGES = np.random.default_rng(0).normal(size=(64, 9, 13, 2)).astype(np.float32)


def plain(x, weight, bias, pools):
    """The definition, with JAX's own gradients."""
    _, height, width, _ = x.shape
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    patches = [padded[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    y = jnp.concatenate(patches, -1) @ weight.T + bias[None, None, None]
    edges = ((0, 0), (0, height % 2), (0, width % 2), (0, 0))
    block = (1, 2, 2, 1)
    return jax.lax.reduce_window(y, -jnp.inf, jax.lax.max, block, block, edges) if pools else y


@pytest.mark.parametrize(
    ("shape", "pools", "backend"),
    [
        *[((*sides, n), True, "cpu") for sides in [(8, 8), (7, 10), (1, 5)] for n in (3, 16)],
        *[((5, 1, 1), False, "cpu"), ((13, 6, 8), False, "cpu"), ((1, 1, 8), False, "cpu")],
        ((7, 10, 3), True, "gpu"),
    ],
)
def test_convolution_has_the_plain_values_and_gradients(shape, pools, backend, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)  # picks the form, not the device
    rng = np.random.default_rng(0)
    layer = nn.Conv2D(shape[2], 5, pools=pools, rng=rng)
    layer = nn.with_weights(layer, [(layer.kernel.weight, rng.normal(size=5))])
    x = rng.normal(size=(3, *shape)).astype(np.float32)
    with jax.enable_x64():
        arrays = [np.asarray(array, float) for array in (x, *jax.tree.leaves(layer))]
        y, pull_back = jax.vjp(lambda *arrays: plain(*arrays, pools), *arrays)
        d = rng.normal(size=y.shape)
        expected = jax.device_get((y, *pull_back(d)))

    @jax.jit
    def both(x, layer):
        y, pull_back = jax.vjp(lambda x, layer: layer(x), x, layer)
        return y, pull_back(d.astype(np.float32))

    for found, wanted in zip(jax.tree.leaves(both(x, layer)), expected, strict=True):
        assert_allclose(found, wanted, atol=3e-5 * np.abs(wanted).max())


def test_equal_values_share_one_gradient():
    gradient = jax.grad(lambda x: max_pool(x).sum())(jnp.ones((3, 4, 1)))[..., 0]
    assert_array_equal(gradient, [[1, 0, 1, 0], [0, 0, 0, 0], [1, 0, 1, 0]])


def augmented(images=IMAGES, **strengths):
    return np.asarray(nn.Augmentation(strengths)(jnp.asarray(images), key=KEY))


def test_no_strength_and_no_key_change_nothing():
    assert_allclose(augmented(), IMAGES, atol=1e-6)
    assert nn.Augmentation({"flip": 1, "rotate": 90})(IMAGES) is IMAGES


@pytest.mark.parametrize(("name", "axis"), [("flip", 2), ("flip_vertical", 1)])
def test_about_half_are_mirrored(name, axis):
    found = augmented(**{name: 0.5})
    same, mirrored = (
        np.isclose(found, x, atol=1e-6).all((1, 2, 3)) for x in (IMAGES, np.flip(IMAGES, axis))
    )
    assert (same ^ mirrored).all()
    assert 20 < mirrored.sum() < 44


@pytest.mark.parametrize(("name", "strength"), [("rotate", 30), ("scale", 0.2), ("crop", 0.1)])
def test_a_change_moves_a_spot_as_far_as_its_strength_says(name, strength):
    rows, columns = np.indices((61, 81)) - np.array([30, 40])[:, None, None]
    spot = np.exp(-((rows - 0) ** 2 + (columns - 20) ** 2) / 12)
    images = augmented(np.tile(spot[..., None], (200, 1, 1, 1)), **{name: strength})
    down, right = (np.array([ndimage.center_of_mass(x[..., 0]) for x in images]) - (30, 40)).T
    turn, zoom = np.degrees(np.arctan2(down, right)), np.log(np.hypot(down, right) / 20)
    amounts = {"rotate": turn, "scale": zoom, "crop": down / 61}[name]
    assert_allclose([amounts.min(), amounts.max()], [-strength, strength], rtol=0.15)
    if name != "crop":
        assert_allclose(zoom if name == "rotate" else np.radians(turn), 0, atol=0.02)


def test_colour_changes_each_image_by_one_linear_rule():
    found = augmented(colour=0.3)
    slopes = []
    for before, after in zip(IMAGES, found, strict=True):
        inputs = np.c_[before.reshape(-1, 2), np.ones(9 * 13)]
        rule, residuals, *_ = np.linalg.lstsq(inputs, after.reshape(-1, 2))
        assert residuals.max() < 1e-8
        slopes.append(rule[:2, 0].sum())
    assert_allclose([np.log(min(slopes)), np.log(max(slopes))], [-0.3, 0.3], atol=0.05)
