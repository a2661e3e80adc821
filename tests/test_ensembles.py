"""Bagging and boosting, against their equations and on real data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import scale

import netwright
from netwright import (
    Bagging,
    Boosting,
    ImageClassifier,
    MLPClassifier,
    MLPRegressor,
    SequenceRegressor,
)
from netwright.estimators.base import NetworkEstimator
from tests.cases import bars, classes_of_customers, customers, signals

SMALL = {"hidden_layer_sizes": (16,), "max_epochs": 8, "random_state": 0}


@pytest.fixture
def members(monkeypatch):
    """What each call of the training loop was given."""
    given, train = [], NetworkEstimator._train

    def spy(self, settings, members, *more, **keywords):
        given.extend(members)
        return train(self, settings, members, *more, **keywords)

    monkeypatch.setattr(NetworkEstimator, "_train", spy)
    return given


def test_bagging_lowers_the_error_of_an_overfitted_network():
    X, X_test, y, y_test = train_test_split(
        *map(scale, load_diabetes(return_X_y=True)), random_state=0
    )
    loose = MLPRegressor(preset="plain", learning_rate=0.02, max_epochs=150, random_state=0)
    fits = [clone(loose).set_params(random_state=seed).fit(X, y) for seed in range(4)]
    alone = np.mean([1 - fit.score(X_test, y_test) for fit in fits])
    assert fits[0].score(X, y) > 0.75
    assert 1 - Bagging(loose).fit(X, y).score(X_test, y_test) < 0.95 * alone


def test_boosting_lowers_the_error_of_a_weak_network():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    weak = MLPClassifier(hidden_layer_sizes=(2,), activation="tanh", n_members=1, random_state=0)
    alone = 1 - weak.fit(X, y).score(X_test, y_test)
    assert 1 - Boosting(weak).fit(X, y).score(X_test, y_test) < 0.6 * alone


@pytest.mark.parametrize("kind", [Bagging, Boosting])
def test_ten_members_compile_once(kind, compiles):
    base = MLPClassifier(**SMALL | {"hidden_layer_sizes": (13 + (kind is Bagging),)})
    with compiles() as compiled:
        assert len(kind(base).fit(*classes_of_customers(200)).estimators_) == 10
    assert compiled.count("jit(train)") == 1


def test_samples_are_bootstraps_that_no_validation_or_out_of_bag_row_is_a_copy_in(members):
    X, y = customers(500)
    X, y = pd.concat([X, X], ignore_index=True).drop(columns="customer_id"), np.tile(y, 2)
    bag = Bagging(MLPRegressor(**SMALL), n_estimators=3, n_jobs=1).fit(X, y)
    answers = bag.predict_members(X)[..., 0]
    for member, its_answers in zip(members, answers, strict=True):
        drawn, validated = member.data.rows % 500, member.validation.rows % 500
        assert not set(drawn) & set(validated)
        assert len(set(drawn)) / (500 - len(set(validated))) == pytest.approx(0.632, abs=0.05)
        its_answers[np.isin(np.arange(1000) % 500, [*drawn, *validated])] = np.nan
    assert_array_equal(bag.oob_.rows, np.flatnonzero(~np.isnan(answers).all(0)))
    expected, truth = np.nanmean(answers[:, bag.oob_.rows], 0), y[bag.oob_.rows]
    assert bag.oob_score_ == pytest.approx(1 - np.mean((expected - truth) ** 2) / truth.var(), 1e-5)


def test_mean_vote_spread_and_any_number_of_jobs():
    X, y = classes_of_customers(300)
    bag = Bagging(MLPClassifier(**SMALL), n_estimators=5).fit(X, y)
    each = np.array([member.predict_proba(X) for member in bag.estimators_])
    assert_allclose(bag.predict_proba(X), each.mean(0))
    assert_allclose(bag.predict_spread(X), each.std(0))
    votes = np.array([member.predict(X)[:, None] == bag.classes_ for member in bag.estimators_])
    assert_allclose(
        bag.set_params(voting="vote", n_jobs=1).fit(X, y).predict_proba(X), votes.mean(0)
    )


def test_a_bag_keeps_a_class_of_one_row_and_gives_intervals():
    X, y = classes_of_customers(60)
    bag = Bagging(MLPClassifier(**SMALL)).fit(X, y.mask(y.index == 0, "rare"))
    assert bag.predict_proba(X).shape == (60, 4)
    X, y = customers(2000, 1)
    lower, upper = Bagging(MLPRegressor(**SMALL)).fit(*customers(600)).predict_interval(X).T
    assert 0.86 < np.mean((lower <= y) & (y <= upper)) < 0.96


def test_samme_by_hand(members):
    X, y = classes_of_customers(300)
    boost = Boosting(MLPClassifier(**SMALL), n_estimators=4, learning_rate=0.7).fit(X, y)
    w, votes = np.ones(300), np.zeros((300, 3))
    for fitted, given, say in zip(
        boost.estimators_, members, boost.estimator_weights_, strict=True
    ):
        assert_allclose(given.data.weights, w / w.max())
        wrong = fitted.predict(X) != y
        error = w[wrong].sum() / w.sum()
        assert say == pytest.approx(0.7 * (np.log((1 - error) / error) + np.log(2)))
        w[wrong] *= np.exp(say)
        votes += say * (fitted.predict(X)[:, None] == boost.classes_)
    assert_array_equal(boost.predict(X), boost.classes_[votes.argmax(1)])


def test_r2_by_hand(members):
    X, y = customers(300)
    boost, w = Boosting(MLPRegressor(**SMALL), n_estimators=4).fit(X, y), np.ones(300)
    each, says = np.array([m.predict(X) for m in boost.estimators_]), boost.estimator_weights_
    for answers, given, say in zip(each, members, says, strict=True):
        assert_allclose(given.data.weights, w / w.max())
        losses = abs(answers - y.to_numpy()) / abs(answers - y).max()
        beta = (w @ losses) / (w.sum() - w @ losses)
        assert say == pytest.approx(np.log(1 / beta))
        w *= beta ** (1 - losses)
    medians = [min(a for a in row if says[row <= a].sum() >= says.sum() / 2) for row in each.T]
    assert_allclose(boost.predict(X), medians)


def test_boosting_ends_with_a_perfect_member():
    X, y = np.repeat([[0.0], [1]], 20, 0), np.repeat(["a", "b"], 20)
    boost = Boosting(MLPClassifier(random_state=0)).fit(X, y)
    assert len(boost.estimators_) == boost.score(X, y) == 1


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (Bagging(SequenceRegressor(hidden_size=8, bidirectional=False), n_estimators=2), signals),
        (
            Boosting(ImageClassifier(channels=(8,), augment=False, max_epochs=20), n_estimators=2),
            bars,
        ),
    ],
    ids=["sequences", "images"],
)
def test_around_other_networks_and_through_one_file(model, data, tmp_path):
    model.set_params(random_state=0).fit(*data(300)).save(tmp_path / "model.nw")
    X, y = data(200, 1)
    assert model.score(X, y) > 0.7
    assert_array_equal(netwright.load(tmp_path / "model.nw").predict(X), model.predict(X))


def test_among_scikit_learns_tools():
    assert is_classifier(Bagging(MLPClassifier()))
    assert is_regressor(Boosting(MLPRegressor()))
    assert not hasattr(Bagging(MLPRegressor()), "predict_proba")
    grid = {"estimator__learning_rate": [1e-6, 0.02]}
    search = GridSearchCV(Bagging(MLPRegressor(**SMALL), n_estimators=2), grid, cv=2)
    assert search.fit(*customers(400)).best_params_ == {"estimator__learning_rate": 0.02}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Bagging(netwright.PCA()), "estimator must be one of"),
        (Bagging(MLPRegressor(), voting="vote"), "voting must be"),
        (Boosting(MLPRegressor(), n_estimators=0), "n_estimators must be"),
        (Boosting(MLPRegressor(warm_start=True)), "warm_start has no effect"),
    ],
)
def test_an_option_that_cannot_work_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*customers(40))
