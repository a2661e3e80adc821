"""`gradient_flow`, against networks whose gradients and units are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import netwright
from netwright import MLPRegressor, SequenceRegressor
from netwright.explain import gradient_flow

RNG = np.random.default_rng(0)
FROZEN = {"preset": "plain", "optimizer": "sgd", "learning_rate": 1e-30, "max_epochs": 1}


def test_each_layers_gradient_is_that_of_the_mean_loss():
    X, y = RNG.normal(size=(70, 3)), RNG.normal(size=70)
    (W1, b1), (W2, b2) = init = [
        (RNG.normal(size=s), RNG.normal(size=s[0])) for s in ((4, 3), (1, 4))
    ]
    b1[0] = -100
    model = MLPRegressor(**FROZEN, hidden_layer_sizes=(4,), init=init).fit(X, y)
    h = np.maximum(X @ W1.T + b1, 0)
    errors = h @ W2.T + b2 - y[:, None]
    by_hand = [(2 * errors @ W2 * (h > 0)).T @ X / 70, 2 * errors.T @ h / 70]

    flow = gradient_flow(model, X, y)
    assert_allclose(flow.layers["gradient"], [np.linalg.norm(g) for g in by_hand], rtol=1e-4)
    assert_allclose(flow.layers["weights"], [np.linalg.norm(W1), np.linalg.norm(W2)], rtol=1e-5)
    assert flow.loss == pytest.approx(np.mean(errors**2), 1e-4)
    assert flow.layers.loc["layer 1", "dead"] == np.mean(~h.any(0)) >= 0.25
    assert flow.reach is None


def test_saturation_is_counted_over_real_values():
    X, weight = RNG.normal(size=(70, 1)), np.array([[0.1], [5.0]])
    init = [(weight, np.zeros(2)), (np.ones((1, 2)), np.zeros(1))]
    model = MLPRegressor(**FROZEN, hidden_layer_sizes=(2,), activation="tanh", init=init)
    flow = gradient_flow(model, X, X[:, 0])
    assert flow.layers["saturated"].iloc[0] == np.mean(abs(np.tanh(X @ weight.T)) > 0.98)
    assert not hasattr(model, "members_")


@pytest.mark.parametrize(("gain", "reach"), [(0.5, 6), (1.5, 12)])
def test_lags_count_from_each_sequences_own_end(gain, reach):
    turn = gain * np.array([[0, -1], [1, 0]])
    init = [(np.c_[turn, [1, 1]], np.zeros(2)), (np.ones((1, 2)), np.zeros(1))]
    X, y = [np.zeros((n, 1)) for n in (9, 12, 12, 15, 16)], np.arange(5.0)
    model = SequenceRegressor(**FROZEN, cell="rnn", hidden_size=2, init=init).fit(X, y)
    flow = gradient_flow(model, X, y)
    assert_allclose(flow.lags.iloc[:, 0], gain ** np.arange(13), rtol=1e-5)
    assert flow.cells.iloc[0].tolist() == pytest.approx([gain, gain, 12, reach])
    assert flow.reach == reach


def test_gates_leave_padding_out_and_survive_a_model_file(tmp_path):
    weight = np.c_[np.zeros(4), [3, 1, -1, 0.5]]  # with no weight on h, each gate follows x alone
    init = [(weight, np.zeros(4)), (np.ones((1, 1)), np.zeros(1))]
    X, y = [RNG.normal(size=(n, 1)) for n in (2, 5, 11)], np.arange(3.0)
    SequenceRegressor(**FROZEN, hidden_size=1, init=init).fit(X, y).save(tmp_path / "m.nw")
    flow = gradient_flow(netwright.load(tmp_path / "m.nw"), X, y)

    gates, x = flow.gates.droplevel("cell"), np.vstack(X)
    assert gates.index.tolist() == ["forget", "input", "output", "content"]
    forget = expit(3 * x)
    assert_allclose(
        gates.loc["forget"], [forget.mean(), np.mean(forget < 0.1), np.mean(forget > 0.9)], 1e-5
    )
    assert gates.loc["content", "mean"] == pytest.approx(np.tanh(x / 2).mean(), abs=1e-6)
    assert len(flow.plot().axes) == 4


def test_what_has_no_layers_is_refused():
    with pytest.raises(ValueError, match="A PCA has no gradients"):
        gradient_flow(netwright.PCA(), RNG.normal(size=(9, 2)))
    with pytest.raises(TypeError, match="netwright's own estimators, not a str"):
        gradient_flow("model.nw", None)
