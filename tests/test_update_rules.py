"""Each way of taking a step, through `fit`, against the equations in float64."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from netwright import MLPClassifier, MLPRegressor, optim

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(7, 3)), RNG.normal(size=(7, 2))
START = RNG.normal(size=4 * 3 + 4 + 2 * 4 + 2) / 2
IS_WEIGHT = np.repeat([1, 0, 1, 0], [12, 4, 8, 2])


def layers(p):
    return [(p[:12].reshape(4, 3), p[12:16]), (p[16:24].reshape(2, 4), p[24:])]


def flat(model):
    return np.concatenate([np.ravel(a) for d in model.network_.layers for a in (d.weight, d.bias)])


def mean_loss(p, rows, weights=None):
    (w1, b1), (w2, b2) = layers(p)
    outputs = np.tanh(X[rows] @ w1.T + b1) @ w2.T + b2
    return np.average(((outputs - Y[rows]) ** 2).sum(1), weights=weights)


def gradient(function, p):
    return np.array([(function(p + h) - function(p - h)) / 2e-6 for h in 1e-6 * np.eye(len(p))])


def by_hand(rule, objective, batches, rates, clip=np.inf):
    p, m, v = START.copy(), 0, 0
    for t, (rows, lr) in enumerate(zip(batches, rates, strict=True), 1):
        g = gradient(lambda q, rows=rows: objective(q, rows), p - 0.9 * m * (rule == "nesterov"))
        g *= min(1, clip / np.linalg.norm(g))
        if rule == "sgd":
            p = p - lr * g
        elif rule in ("momentum", "nesterov"):
            m = 0.9 * m + lr * g
            p = p - m
        elif rule in ("adagrad", "rmsprop"):
            v = v + g**2 if rule == "adagrad" else 0.9 * v + 0.1 * g**2
            p = p - lr * g / (np.sqrt(v) + 1e-8)
        else:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            p = p - lr * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    return p


def textbook(**options):
    fixed = {"hidden_layer_sizes": (4,), "activation": "tanh", "init": layers(START)}
    usual = {"optimizer": "sgd", "learning_rate": 0.05, "batch_size": "full", "max_epochs": 3}
    return MLPRegressor(preset="plain", shuffle=False, **fixed | usual | options)


ALL = [slice(None)] * 3
RULES = ["sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]


@pytest.mark.parametrize("rule", RULES)
def test_rule_on_mini_batches_under_a_changing_rate(rule):
    model = textbook(optimizer=rule, batch_size=3, max_epochs=2, schedule="linear").fit(X, Y)
    done = np.array([0, 3, 6, 7, 10, 13]) / 14
    batches = [slice(0, 3), slice(3, 6), slice(6, 7)] * 2
    assert_allclose(flat(model), by_hand(rule, mean_loss, batches, 0.05 * (1 - done)), atol=2e-5)


def test_one_example_at_a_time():
    model = textbook(batch_size=1, max_epochs=1).fit(X, Y)
    expected = by_hand("sgd", mean_loss, [[row] for row in range(7)], [0.05] * 7)
    assert_allclose(flat(model), expected, atol=1e-5)


def test_history_holds_the_loss_and_gradient_norm_before_the_step():
    first = textbook().fit(X, Y).history_.loc[1]
    assert_allclose(first.train_loss, mean_loss(START, slice(None)), rtol=1e-5)
    slope = gradient(lambda p: mean_loss(p, slice(None)), START)
    assert_allclose(first.gradient_norm, np.linalg.norm(slope), rtol=1e-5)


@pytest.mark.parametrize("rule", ["sgd", "nesterov"])
def test_l2_is_half_the_squared_weights_without_biases(rule):
    def objective(p, rows):
        return mean_loss(p, rows) + 0.3 / 2 * np.sum(IS_WEIGHT * p**2)

    model = textbook(l2=0.3, optimizer=rule).fit(X, Y)
    assert_allclose(flat(model), by_hand(rule, objective, ALL, [0.05] * 3), atol=1e-5)


def test_weight_decay_stays_out_of_the_rule():
    model = textbook(optimizer="adam", weight_decay=2.0, max_epochs=1).fit(X, Y)
    expected = by_hand("adam", mean_loss, ALL[:1], [0.05]) - 0.05 * 2 * IS_WEIGHT * START
    assert_allclose(flat(model), expected, atol=1e-5)


def test_tying_adds_the_squared_distance():
    other = textbook(init="he", random_state=1).fit(X, Y)

    def objective(p, rows):
        return mean_loss(p, rows) + 0.4 * np.sum((p - flat(other)) ** 2)

    model = textbook(tie_strength=0.4).fit(X, Y, tie_to=other)
    assert_allclose(flat(model), by_hand("sgd", objective, ALL, [0.05] * 3), atol=1e-5)


@pytest.mark.parametrize("limit", [0.1, 100.0])
def test_clipping_bounds_the_global_norm(limit):
    model = textbook(clip_norm=limit).fit(X, Y)
    assert_allclose(flat(model), by_hand("sgd", mean_loss, ALL, [0.05] * 3, limit), atol=1e-5)


def test_sample_weights_give_the_weighted_mean_and_equal_repeated_rows():
    weights = np.array([1, 3, 0, 2, 1, 1, 4])
    expected = by_hand("sgd", lambda p, rows: mean_loss(p, rows, weights), ALL, [0.05] * 3)
    assert_allclose(flat(textbook().fit(X, Y, weights)), expected, atol=1e-5)
    repeated = textbook().fit(X.repeat(weights, 0), Y.repeat(weights, 0))
    assert_allclose(flat(repeated), expected, atol=1e-5)


def test_averaging_weighs_each_step_by_the_window_so_far():
    steps = [by_hand("sgd", mean_loss, ALL[:n], [0.05] * n) for n in (1, 2, 3)]
    average = steps[0] + (steps[1] - steps[0]) / 1.5
    average += (steps[2] - average) / 2
    assert_allclose(flat(textbook(averaging=0.5).fit(X, Y)), average, atol=1e-5)


def test_weight_noise_moves_only_the_point_of_the_gradient():
    # At x = 0 the weights cannot matter, so noise on them must leave no trace, on biases either.
    options = {"hidden_layer_sizes": (), "init": [(np.ones((1, 1)), np.zeros(1))], "max_epochs": 1}
    model = textbook(weight_noise=5.0, **options).fit(np.zeros((4, 1)), np.ones(4))
    assert_allclose(flat(model), [1, 0.1], atol=1e-6)


def test_logistic_step_with_class_weights():
    labels, start = np.array(list("aababaa")), [(np.zeros((1, 3)), np.zeros(1))]
    options = {"optimizer": "sgd", "learning_rate": 1.0, "batch_size": "full", "max_epochs": 1}
    model = MLPClassifier(preset="plain", hidden_layer_sizes=(), init=start, **options)
    for class_weight, for_b in (("balanced", 5 / 2), ({"b": 4}, 4)):
        weights = np.where(labels == "b", for_b, 1)
        errors = (0.5 - (labels == "b")) * weights / weights.sum()
        model.set_params(class_weight=class_weight).fit(X, labels)
        assert_allclose(flat(model), [*(-errors @ X), -errors.sum()], atol=1e-6)


def test_the_hand_worked_descent():
    rule, p, path = optim.sgd(0.1), 4.0, []
    state = rule.init(p)
    for _ in range(2):
        update, state = rule.update(jax.grad(lambda p: p**2)(p), state)
        path.append(p := p + update)
    assert_allclose(path, [3.2, 2.56], rtol=1e-6)


@pytest.mark.parametrize(("rule", "size"), [("adagrad", 1), ("rmsprop", 0.1**0.5), ("adam", 1)])
def test_eps_stands_outside_the_root(rule, size):
    transform, g = getattr(optim, rule)(1.0), np.float32(1e-8)
    update, _ = transform.update(g, transform.init(g))
    assert_allclose(update, -1 / (size + 1), rtol=1e-4)
