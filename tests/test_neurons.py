"""Threshold units, the perceptron and the delta rule, as worked by hand."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.datasets import load_iris

from netwright import (
    McCullochPitts,
    MLPRegressor,
    NotLinearlySeparableError,
    Perceptron,
    ThresholdNetwork,
    nn,
)

PAIRS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("name", "n", "outputs"),
    [
        ("and", 2, "0001"),
        ("OR", 2, "0111"),
        ("not", 1, "10"),
        ("nor", 2, "1000"),
        ("nand", 3, "11111110"),
    ],
)
def test_gates(name, n, outputs):
    assert "".join(map(str, McCullochPitts.gate(name, n).truth_table().y)) == outputs


def test_the_two_kinds_of_inhibition():
    subtractive, absolute = (
        McCullochPitts([1, 1, -1], 1, kind) for kind in ("subtractive", "absolute")
    )
    assert (subtractive(1, 1, 1), subtractive(1, 0, 1), subtractive(1, 0, 0)) == (1, 0, 1)
    assert (absolute(1, 1, 1), absolute(1, 0, 1), absolute(1, 0, 0)) == (0, 0, 1)


def test_a_sum_that_reaches_the_threshold_on_paper_fires():
    assert ThresholdNetwork([([0.1, 0.7], 0.8)])(1, 1) == 1


def test_every_function_of_three_inputs_and_104_in_one_unit():
    inputs, n_single = np.array(list(product((0, 1), repeat=3))), 0
    small_units = product(range(-2, 3), range(-2, 3), range(-2, 3), range(-4, 6))
    separable = {tuple(inputs @ w >= t) for *w, t in small_units}
    for outputs in product((0, 1), repeat=8):
        network = ThresholdNetwork.from_truth_table(outputs)
        assert_array_equal(network.truth_table().y, outputs)
        assert_array_equal(
            ThresholdNetwork.from_truth_table(outputs, n_layers=2).predict(inputs), outputs
        )
        assert (network.n_units == 1) == (outputs in separable)
        n_single += network.n_units == 1
    assert n_single == 104


def test_xor_needs_two_layers_unless_a_row_is_left_open():
    with pytest.raises(NotLinearlySeparableError, match="not linearly separable"):
        ThresholdNetwork.from_function(lambda a, b: a ^ b, 2, n_layers=1)
    assert ThresholdNetwork.from_truth_table([0, 1, 1], PAIRS[:3]).n_units == 1
    assert (
        repr(ThresholdNetwork.from_truth_table([0, 0, 0, 1]))
        == "ThresholdNetwork([([[1, 1]], [2])])"
    )
    assert not Perceptron().fit(PAIRS, [0, 1, 1, 0]).converged_


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: McCullochPitts([1, 2], 1), "1 or -1"),
        (lambda: McCullochPitts([1, 1], 1)(1, 0.5), "must be 0 or 1"),
        (lambda: McCullochPitts([1, 1], 1)(1), r"shaped \(rows, 2\)"),
        (lambda: ThresholdNetwork([([[1, 1], [1, 1]], [1, 2])]), "the last needs one"),
        (lambda: ThresholdNetwork.from_truth_table([0, 1, 1]), "an output for each row"),
        (lambda: ThresholdNetwork.from_truth_table([0, 1], [[1], [1]]), "both 0 and 1"),
        (lambda: ThresholdNetwork.from_function(max, 40), "1 to 12 inputs"),
        (lambda: Perceptron(rule="delta").fit(PAIRS, [0, 0, 0, 1]), "needs a slope"),
    ],
)
def test_mistakes_are_named(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_the_perceptron_learns_and_as_by_hand():
    model = Perceptron(learning_rate=1).fit(PAIRS, [0, 0, 0, 1])
    by_hand = [[0, 1, 0, 0, -1], [-1, 0, 0, 0, -1], [-1, 0, 0, 0, -1], [-1, 0, 1, 1, 0]]
    assert_array_equal(model.trace_[["net", "y", "w1", "w2", "b"]][:4], by_hand)
    assert model.history_.mistakes.tolist() == [2, 3, 3, 2, 1, 0]
    assert model.weights_.tolist() == [[2, 1, -3]]
    # Sums such as 0.2 + 0.1 - 0.3 are 0 on paper.
    tenths = Perceptron(learning_rate=0.1).fit(PAIRS, [0, 0, 0, 1])
    assert_array_equal(tenths.trace_.y, model.trace_.y)
    assert tenths.predict(PAIRS).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("activation", "rule"),
    [("step", None), ("sigmoid", None), ("sigmoid", "perceptron"), ("softmax", None)],
)
def test_each_rule_follows_its_equation(activation, rule):
    (X, y), rng = load_iris(return_X_y=True), np.random.default_rng(0)
    w, b = rng.normal(0, 0.1, (3, 4)), rng.normal(0, 0.1, 3)
    model = Perceptron(
        activation=activation, rule=rule, init=(w, b), max_epochs=2, shuffle=True, random_state=0
    )
    trace = model.fit(X, y).trace_
    f = {"step": lambda net: 1.0 * (net >= 0), "sigmoid": special.expit, "softmax": special.softmax}
    for row, after in zip(trace.row, trace.iloc[:, -15:].to_numpy(), strict=True):
        output = f[activation](w @ X[row] + b)
        slope = output * (1 - output) if (activation, rule) == ("sigmoid", None) else 1
        change = 0.1 * (np.eye(3)[y[row]] - output) * slope
        w, b = w + np.outer(change, X[row]), b + change
        assert_allclose(after, np.c_[w, b].ravel(), atol=1e-6)
    assert len(trace) == 300
    assert_allclose(model.coef_, w, atol=1e-6)


def test_linear_layers_fold_into_one():
    X = np.random.default_rng(0).normal(size=(50, 3))
    model = MLPRegressor(
        preset="plain", activation="identity", hidden_layer_sizes=(5, 4), max_epochs=3
    )
    layer = model.fit(X, X.sum(1) + 1).network_.folded()
    assert_allclose(X @ layer.weight[0] + layer.bias, model.predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="only with activation='identity'"):
        nn.MLP([3, 4, 1], rng=np.random.default_rng(0)).folded()
