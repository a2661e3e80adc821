"""Gradients by lag, and bias and variance, against cases with known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from netwright import MLPClassifier, MLPRegressor, nn
from netwright.explain import bias_variance, gradient_by_lag

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("gain", [0.5, 1.5])
def test_at_rest_the_gradient_follows_the_spectrum(gain):
    turn = gain * np.array([[0, -1], [1, 0]])
    found = gradient_by_lag(nn.RNNCell((nn.Dense(np.c_[turn, [1, 1]], [0, 0]),)), np.zeros((20, 1)))
    assert_allclose([found.norms, found.bound], [gain ** np.arange(21)] * 2, rtol=1e-5)
    assert_allclose(np.sort_complex(found.eigenvalues), [-gain * 1j, gain * 1j])


def test_a_large_singular_value_only_allows_explosion():
    cell = nn.RNNCell((nn.Dense(np.c_[2 * np.eye(2), [5, 5]], [0, 0]),))
    found = gradient_by_lag(cell, np.ones((10, 1)))
    assert found.norms[-1] < 1e-9 < 1000 < found.bound[-1]


@pytest.mark.parametrize("kind", [nn.GRUCell, nn.LSTMCell])
def test_gated_cells_against_finite_differences(kind):
    cell, x = kind.random(2, 3, rng=RNG), RNG.normal(size=(5, 2)).astype(np.float32)
    nudges = 0.01 * np.vstack([np.eye(3 * cell.n_states), -np.eye(3 * cell.n_states)])
    state = tuple(np.hsplit(nudges.astype(np.float32), cell.n_states))
    for step in x:
        state = cell(state, np.tile(step, (len(nudges), 1)))
    found, jacobian = (
        gradient_by_lag(cell, x),
        np.subtract(*np.split(np.asarray(state[0]), 2)) / 0.02,
    )
    assert found.norms[5] == pytest.approx(np.linalg.norm(jacobian, 2), 1e-3)
    assert found.bound is None


def test_a_line_has_the_variance_and_bias_of_least_squares():
    X = RNG.uniform(-1, 1, (2000, 1))
    y = X[:, 0] ** 2 + RNG.normal(0, 0.5, 2000)
    line = MLPRegressor(
        preset="plain",
        hidden_layer_sizes=(),
        optimizer="sgd",
        learning_rate=0.4,
        batch_size="full",
        max_epochs=40,
    )
    [parts] = bias_variance(line, X, y, true_function=lambda X: X**2, n_fits=40).table.itertuples()
    assert parts.error == pytest.approx(parts.variance + parts.bias2_and_noise)
    assert (parts.bias2, parts.noise) == pytest.approx((4 / 45, 0.25), 0.15)
    assert parts.variance == pytest.approx(2 * (0.25 + 4 / 45) / 1500, 0.5)


def test_a_penalty_trades_variance_for_bias_in_classes():
    X = RNG.normal(size=(200, 10))
    y = np.where(X[:, 0] + RNG.normal(0, 0.5, 200) > 0, "up", "down")
    model = MLPClassifier(preset="plain", learning_rate=0.01, max_epochs=40)
    table = bias_variance(model, X, y, param_name="l2", param_range=[0, 1], n_fits=6).table
    assert list(table) == ["error", "variance", "bias2_and_noise"]
    assert table.variance[1] < table.variance[0] / 2
    assert table.bias2_and_noise[1] > table.bias2_and_noise[0]
