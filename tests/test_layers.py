"""The layers and losses against float64."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from netwright import nn
from netwright.nn.dense import initial_weights
from netwright.training.keys import wrap_key

KEY = wrap_key(np.array([3, 4], np.uint32))
X = np.random.default_rng(0).normal(size=(5, 4)) * 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("identity", X),
        ("step", X >= 0),
        ("sigmoid", 1 / (1 + np.exp(-X))),
        ("tanh", np.tanh(X)),
        ("relu", np.maximum(X, 0)),
        ("softmax", np.exp(X) / np.exp(X).sum(1, keepdims=True)),
        ("silu", X / (1 + np.exp(-X))),
        ("gelu", X * stats.norm.cdf(X)),
    ],
)
def test_activation(name, expected):
    assert_allclose(nn.ACTIVATIONS[name](jnp.asarray(X)), expected, atol=2e-6)


@pytest.mark.parametrize("width", [3, 9], ids=["examples in columns", "examples in rows"])
def test_mlp_values_and_gradients_in_either_layout(width):
    network = nn.MLP([4, width, 3], rng=np.random.default_rng(1))
    (first, last), labels = network.layers, np.array([0, 2, 1, 1, 0])

    def loss(weight):
        logits = np.maximum(X @ weight.T, 0) @ last.weight.T
        return (special.logsumexp(logits, 1) - logits[np.arange(5), labels]).sum()

    value, found = jax.value_and_grad(lambda n: nn.cross_entropy(n(jnp.asarray(X)), labels).sum())(
        network
    )
    steps = 1e-6 * np.eye(4 * width).reshape(-1, width, 4)
    expected = [(loss(first.weight + h) - loss(first.weight - h)) / 2e-6 for h in steps]
    assert_allclose(value, loss(first.weight), rtol=1e-5)
    assert_allclose(found.layers[0].weight.ravel(), expected, atol=1e-4)


def test_losses():
    logits, labels, flags = 20 * X, np.array([0, 3, 1, 1, 2]), (X[::-1] > 0) * 1.0
    assert_allclose(nn.squared_error(jnp.asarray(X), flags), ((X - flags) ** 2).sum(1), rtol=1e-5)
    expected = special.logsumexp(logits, 1) - logits[np.arange(5), labels]
    assert_allclose(nn.cross_entropy(jnp.asarray(logits), labels), expected, atol=1e-4)
    expected = -(flags * special.log_expit(logits) + (1 - flags) * special.log_expit(-logits))
    assert_allclose(nn.binary_cross_entropy(jnp.asarray(logits), flags), expected.sum(1), atol=1e-4)


@pytest.mark.parametrize(
    ("scheme", "variance"), [("glorot", 2 / 700), ("he", 2 / 400), ("lecun", 1 / 400), ("zeros", 0)]
)
def test_starting_variance(scheme, variance):
    weights = initial_weights(scheme, 300, 400, np.random.default_rng(0))
    assert_allclose(weights.var(), variance, rtol=0.02)


def test_orthogonal_start():
    weights = initial_weights("orthogonal", 3, 5, np.random.default_rng(0))
    assert_allclose(weights @ weights.T, np.eye(3), atol=1e-6)


def test_dropout_is_inverted_and_off_in_prediction():
    ones = jnp.ones((400, 250))
    dropped = np.asarray(nn.Dropout(0.2)(ones, key=KEY))
    assert_allclose(np.unique(dropped), [0, 1.25])
    assert abs(dropped.mean() - 1) < 0.005
    assert_array_equal(nn.Dropout(0.2)(ones), ones)
    assert_array_equal(nn.Dropout(0.0)(ones, key=KEY), ones)


def test_noise_is_gaussian_and_off_in_prediction():
    zeros = jnp.zeros(50_000)
    assert stats.kstest(nn.GaussianNoise(2.0)(zeros, key=KEY) / 2, "norm").pvalue > 0.01
    assert_array_equal(nn.GaussianNoise(2.0)(zeros), zeros)


def test_keys_give_unrelated_numbers():
    keys = [KEY, *jax.random.split(KEY, 3), *(jax.random.fold_in(KEY, step) for step in range(4))]
    keys += [jax.random.fold_in(keys[-1], 0), wrap_key(np.array([3, 5], np.uint32))]
    draws = np.array([jax.random.uniform(key, (40_001,)) for key in keys])
    correlations = np.corrcoef(np.vstack([draws[:, 1:], draws[:, :-1]]))
    assert np.abs(correlations - np.eye(20)).max() < 0.02


def normalised(x, real, axes):
    x = np.where(real, x, np.nan)
    mean, variance = np.nanmean(x, axes, keepdims=True), np.nanvar(x, axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + 1e-5)


@given(st.integers(0, 10**6), st.sampled_from(["batch", "layer", "group", "instance"]))
def test_norms_follow_their_axes_and_ignore_padding(seed, name):
    rng = np.random.default_rng(seed)
    x, (gamma, beta) = rng.normal(2, 3, (3, 5, 8)), rng.normal(size=(2, 8))
    mask = np.arange(5) < rng.integers(2, 6, (3, 1))
    if name == "batch":
        expected = normalised(x, mask[..., None], (0, 1))
    else:
        groups = x.reshape(3, 5, {"layer": 1, "group": 2, "instance": 8}[name], -1)
        expected = normalised(groups, mask[..., None, None], (1, 3)).reshape(x.shape)

    skeleton, arrays = nn.take_apart(nn.make_norm(name, 8, 2))
    norm = skeleton.assemble(arrays | {"affine.gamma": gamma, "affine.beta": beta})
    found = norm(jnp.asarray(np.where(mask[..., None], x, 1e6)), mask=jnp.asarray(mask), key=KEY)
    assert_allclose(np.asarray(found)[mask], (gamma * expected + beta)[mask], atol=2e-3)


def test_batch_norm_of_two_values_and_padding():
    x, mask = jnp.array([[[2.0], [4.0], [0.0], [0.0]]]), jnp.array([[True, True, False, False]])
    assert_allclose(nn.BatchNorm(1)(x, mask=mask, key=KEY)[0, :2, 0], [-1, 1], atol=1e-4)


def test_batch_norm_under_vmap_reports_the_rows_of_every_group():
    groups, norm = jnp.asarray(X[:4].reshape(2, 2, 4)), nn.BatchNorm(4)
    report = jax.grad(lambda norm: jax.vmap(lambda x: norm(x, key=KEY))(groups).sum())(norm).running
    running = norm.running.absorb(report)
    assert_allclose(running.mean, X[:4].mean(0), atol=1e-5)
    assert_allclose(running.variance, np.var(groups, 1).mean(0), rtol=1e-5)


def test_batch_norm_gradient_against_finite_differences():
    def value(x):
        return (np.sin(X) * normalised(x, True, 0)).sum()

    found = jax.grad(lambda x: (np.sin(X) * nn.BatchNorm(4)(x, key=KEY)).sum())(jnp.asarray(X))
    steps = 1e-6 * np.eye(20).reshape(20, 5, 4)
    assert_allclose(found.ravel(), [(value(X + h) - value(X - h)) / 2e-6 for h in steps], atol=1e-5)


def test_group_norm_per_position_does_not_look_ahead():
    x, norm = jnp.asarray(X.reshape(1, 5, 4)), nn.GroupNorm(4, 2, per_position=True)
    assert_array_equal(norm(x)[:, :4], norm(x.at[:, 4].mul(9))[:, :4])


def test_default_groups_are_32_where_the_channels_allow():
    assert [nn.GroupNorm(channels).n_groups for channels in (64, 48, 6)] == [32, 24, 6]
    assert nn.GroupNorm(32, per_position=True).n_groups == 8


def test_table_front_end():
    rng = np.random.default_rng(0)
    ramps = nn.Bins.ramps(np.array([0.0, 1, 3]), np.array([0.5, 0.25]))
    bins, embeddings = nn.Bins({0: ramps, 1: nn.Bins.indicators(2)}), nn.Embeddings({2: 3}, rng=rng)
    network = nn.TableMLP(1, 2, [bins, embeddings], [2], gain_speed=2.0, rng=rng)
    skeleton, arrays = nn.take_apart(network)
    network = skeleton.assemble(jax.device_put(arrays | {"gain": np.float32([0.5, 1, 0])}))

    numbers, codes = np.float32([[-1], [0.5], [2]]), np.int32([[0, 3], [1, 0], [2, 1]])
    x = np.zeros((3, 1 + 32 + 16))
    x[:, :1] = 2 * numbers
    x[:, 1:3] = 2 * 0.5 * (np.array([[0, 0], [0.5, 0], [1, 0.5]]) - [0.5, 0.25])
    x[:, 9:11] = 3 * np.array([[0, 0], [1, 0], [0, 1]])
    x[:, 33:] = embeddings.vectors[[3, 0, 1]]
    assert_allclose(network((numbers, codes)), x @ arrays["mlp.layers.0.weight"].T, atol=1e-5)
