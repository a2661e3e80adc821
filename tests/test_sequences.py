"""`SequenceClassifier` and `SequenceRegressor`."""

import itertools

import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from netwright import SequenceClassifier, SequenceRegressor
from netwright.data.sequences import as_sequences
from netwright.data.signals import SignalEncoding
from netwright.data.words import WordEncoding
from netwright.training import Examples, step
from netwright.training.ragged import Buckets, Pieces, Ragged, bucket_lengths
from netwright.training.sources import Pass
from tests.cases import reviews, signals

QUICK = {"hidden_size": 8, "n_members": 1, "max_epochs": 3, "random_state": 0}
LENGTHS = st.lists(st.integers(1, 70), min_size=1, max_size=40)


@pytest.fixture(scope="module")
def fitted():
    return SequenceRegressor(**QUICK).fit(*signals(60))


@pytest.mark.parametrize(
    "options", [{"norm": "layer"}, {"encoder": "transformer", "norm": "instance"}], ids=str
)
def test_padding_reaches_no_output(options):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(length, 2)) for length in rng.integers(130, 190, 24)]  # strided
    model = SequenceRegressor(**QUICK, **options).fit(X, rng.normal(size=24))
    short = [X[0][:2], X[1][:32]]  # the second fills its bucket
    assert_allclose(model.predict([*short, X[2]])[:2], model.predict(short), atol=1e-5)


@pytest.mark.parametrize("options", [{"encoder": "transformer"}, {"truncate": 4}], ids=str)
def test_other_ways_to_read_learn_too(options):
    model = SequenceRegressor(random_state=0, n_members=1, **options).fit(*signals(400))
    assert model.score(*signals(200, 1)) > 0.9


def test_forty_examples_are_enough_and_none_is_held_out():
    def waves(n, seed):
        rng, y = np.random.default_rng(seed), np.arange(n) % 2
        phases = np.outer(0.2 + 0.1 * y, np.arange(90)) + rng.uniform(0, 7, (n, 1))
        return np.sin(phases) + rng.normal(0, 0.3, (n, 90)), y

    model = SequenceClassifier(random_state=0, n_members=2).fit(*waves(40, 0))
    assert model.validation_ is None
    assert model.score(*waves(200, 1)) > 0.97


def test_one_plain_step_as_worked_by_hand():
    # h1 = tanh(0.5), h2 = tanh(0.8 h1 - 0.5), y = 2 h2, L = (y - 1)^2
    h1 = np.tanh(0.5)
    h2 = np.tanh(0.8 * h1 - 0.5)
    d2 = 2 * (2 * h2 - 1) * 2 * (1 - h2**2)
    d1 = d2 * 0.8 * (1 - h1**2)
    model = SequenceRegressor(
        preset="plain",
        cell="rnn",
        hidden_size=1,
        init=[([[0.8, 0.5]], [0]), ([[2]], [0])],
        optimizer="sgd",
        learning_rate=0.1,
        max_epochs=1,
    ).fit([[1, -1]], [1])
    [layer] = model.network_.encoder.layers[0].forward.layers
    assert_allclose(layer.weight, [[0.8 - 0.1 * d2 * h1, 0.5 - 0.1 * (d1 - d2)]], rtol=1e-5)
    assert_allclose(model.history_.train_loss, (2 * h2 - 1) ** 2, rtol=1e-5)


def test_truncation_carries_the_state_and_cuts_the_gradient():
    x, rate = np.array([[[1.0], [-1.0], [0.5], [2.0], [-0.5]]], np.float32), 0.1
    init = [([[0.8, 0.5]], [0.1]), ([[2]], [0])]
    options = {"preset": "plain", "cell": "rnn", "hidden_size": 1, "optimizer": "sgd"}
    model = SequenceRegressor(truncate=2, init=init, learning_rate=rate, max_epochs=1, **options)

    def loss(p, h, chunk):
        for value in chunk:
            h = jax.numpy.tanh(p[0] * h + p[1] * value + p[2])
        return (p[3] * h + p[4] - 1) ** 2, h

    p, h = np.array([0.8, 0.5, 0.1, 2, 0]), 0.0
    for chunk in np.split(x.ravel(), [2, 4]):
        gradient, h = jax.grad(loss, has_aux=True)(p, h, chunk)
        p = p - rate * gradient
    found = np.concatenate([a.ravel() for a in jax.tree.leaves(model.fit(x, [1]).network_)])
    assert_allclose(found, p, rtol=1e-5)


def test_truncated_validation_is_of_whole_sequences():
    X_val, y_val = signals(50, 1)
    model = SequenceRegressor(truncate=4, **QUICK).fit(*signals(60), X_val=X_val, y_val=y_val)
    errors = (model.predict(X_val) - y_val) / model.target_.spread[0]
    assert_allclose(model.history_.validation_loss.min(), (errors**2).mean(), rtol=1e-4)


def test_100_000_steps_train_in_memory_that_follows_the_chunk(monkeypatch):
    working_bytes, real_programs = [], step.programs

    def measured(of):
        programs = real_programs(of)

        def train(*arguments):
            if not working_bytes:
                analysis = jax.jit(of.train).lower(*arguments).compile().memory_analysis()
                working_bytes.append(analysis.temp_size_in_bytes)
            return programs.train(*arguments)

        return programs._replace(train=train)

    monkeypatch.setattr("netwright.training.trainee.programs", measured)
    y = np.array([0, 1, 0, 1])
    X = np.random.default_rng(0).normal(size=(4, 100_000, 1)) + 0.3 * y[:, None, None]
    model = SequenceClassifier(truncate=50, **QUICK | {"max_epochs": 1}).fit(X, y)
    assert working_bytes[0] < 16 * 50 * 8 * 30 * 4  # 30 numbers for each unit and step
    assert_array_equal(model.predict(X[::-1, ::-1]), y[::-1])


def numbered(lengths):
    return Examples(
        (Ragged.end_to_end(np.arange(sum(lengths))[:, None], lengths), np.arange(len(lengths)))
    )


@given(LENGTHS, st.integers(1, 9), st.integers(1, 6))
def test_pieces_spell_each_sequence_in_one_row(lengths, k, batch_size):
    examples = numbered(lengths)
    source = Pieces(examples, k)
    [(pieces, rows)] = source.batches(Pass(0, batch_size, np.random.default_rng(0), False))
    (windows, sizes), owners, is_first, is_last = pieces.data
    found = {}
    for lane in rows.T:
        for piece in lane[lane >= 0]:
            if is_first[piece]:
                so_far = []
            so_far += list(windows[piece][: sizes[piece], 0])
            if is_last[piece]:
                found[owners[piece]] = so_far
    assert found == {row: list(steps[:, 0]) for row, steps in enumerate(examples.data[0])}
    assert (rows >= 0).sum() == len(source)


@given(LENGTHS, st.integers(1, 6), st.sampled_from([0, 100, 1e9]))
def test_buckets_hold_each_sequence_whole_and_once(lengths, batch_size, compile_steps):
    source = Buckets(
        numbered(lengths), bucket_lengths(np.array(lengths), batch_size, compile_steps)
    )
    seen = []
    for examples, rows in source.batches(Pass(0, batch_size, np.random.default_rng(0), True)):
        (windows, sizes), _ = examples.data
        assert sizes[rows[rows >= 0]].max() <= windows.length
        seen += list(rows[rows >= 0])
    assert sorted(seen) == list(range(len(lengths)))


@given(LENGTHS, st.integers(1, 6), st.integers(0, 200))
def test_no_other_buckets_take_fewer_steps(lengths, batch_size, compile_steps):
    lengths, ladder = np.array(lengths), np.array([3, 5, 8, 13, 21, 10**4])

    def steps(ends):
        counts = np.bincount(np.searchsorted(ends, lengths), minlength=len(ends))
        return (-(-counts // batch_size) * batch_size * ends + compile_steps * (counts > 0)).sum()

    choices = [ladder[[*used, True]] for used in itertools.product([False, True], repeat=5)]
    found = bucket_lengths(lengths, batch_size, compile_steps, ladder=ladder)
    assert steps(np.array(found)) == min(map(steps, choices))


def test_a_few_long_sequences_do_not_make_the_rest_pay():
    lengths = np.r_[np.random.default_rng(0).integers(10, 60, 5000), [2000] * 5]
    buckets = np.array(bucket_lengths(lengths, 32, 20_000))
    assert len(buckets) <= 4
    assert buckets[buckets.searchsorted(lengths)].sum() < 1.5 * lengths.sum()


def test_a_hundred_lengths_compile_a_few_times(fitted, compiles):
    with compiles() as compiled:
        for length in range(1, 101):
            fitted.predict([np.ones((length, 2))])
    assert len(compiled) <= 9


def test_every_container_gives_the_same_answer(fitted):
    X = np.random.default_rng(0).normal(100, 5, (4, 7, 2))
    expected = fitted.predict(X)
    padded = np.pad(X, ((0, 0), (0, 3), (0, 0)), constant_values=np.nan)
    frames = [pd.DataFrame(steps) for steps in X]
    for form in (
        list(X),
        X.tolist(),
        pd.Series(list(X)),
        frames,
        padded,
        np.ma.masked_invalid(padded),
    ):
        assert_allclose(fitted.predict(form), expected, atol=1e-6)


def test_named_channels_are_found_by_name():
    X, y = signals(60)
    frames = [pd.DataFrame(steps, columns=["a", "b"]) for steps in X]
    model = SequenceRegressor(**QUICK).fit(frames, y)
    swapped = [pl.from_pandas(frames[0][["b", "a"]].rename(columns={"a": "A"})), frames[1]]
    assert_allclose(model.predict(swapped), model.predict(frames[:2]), atol=1e-6)
    with pytest.raises(ValueError, match="no column 'b'"):
        model.predict([frames[0].rename(columns={"b": "other"})])


def test_gaps_are_bridged_within_their_own_sequence():
    nan = np.nan
    X = as_sequences(
        [[[nan, 1], [2, 1], [nan, 1], [nan, 1], [8, 1], [nan, 1]], [[nan, 5]], [[50, 1]]]
    )
    encoded = SignalEncoding.learn(X, scale=False)(X)
    assert_array_equal(encoded.steps[:, 0], [2, 2, 4, 6, 8, 8, 8, 50])  # 8 is also the median


def test_tiny_huge_and_constant_channels():
    def odd(n, seed):
        X, y = signals(n, seed)
        return [np.c_[x[:, 0] * 1e-12, 1e9 + x[:, 0], 0.1 + 0 * x[:, 0]] for x in X], y

    for channels in ([0, 2], [1, 2]):
        (X, y), (X_new, y_new) = odd(100, 0), odd(100, 1)
        model = SequenceRegressor(**QUICK | {"max_epochs": 30}).fit([x[:, channels] for x in X], y)
        assert model.score([x[:, channels] for x in X_new], y_new) > 0.8


def test_copies_stay_on_one_side_of_the_split():
    X, _ = reviews(2000)
    X = sorted(set(X))[:300] * 2
    y = np.tile(np.random.default_rng(0).integers(2, size=300), 2)
    rows = SequenceClassifier(**QUICK).fit(X, y).validation_.rows
    assert set(rows[rows < 300]) == set(rows[rows >= 300] - 300)


@pytest.mark.parametrize(
    ("text", "n_words"),
    [
        ("Don't stop!", 5),
        ("映画は良い", 5),
        ("यह फ़िल्म अच्छी है", 4),
        ("ดีมาก", 5),
        ("ok👍👍", 3),
        (" ", 0),
    ],
)
def test_words_in_any_script(text, n_words):
    assert WordEncoding.learn(np.array([text, "a"], object))[1].lengths[0] == n_words


def test_texts_that_are_new_empty_or_oddly_encoded():
    model = SequenceClassifier(**QUICK).fit(*reviews(300))
    found = model.predict_proba(["", None, "café", "cafe\u0301", "\udc80 ζζζ", "great " * 5000])
    assert np.isfinite(found).all()
    assert_array_equal(found[0], found[1])
    assert_array_equal(found[2], found[3])
    assert_array_equal(model.predict(pd.DataFrame({"text": ["dull"]})), model.predict(["dull"]))


def test_scikit_learn_cross_validates_a_list():
    scores = cross_val_score(SequenceRegressor(**QUICK | {"max_epochs": 30}), *signals(120), cv=2)
    assert scores.min() > 0.7


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([np.ones((3, 2)), np.ones((0, 2))], "Sequence 2 is empty"),
        ([np.ones((3, 2)), np.full((3, 2), np.nan)], "Sequence 2 is empty"),
        ([np.ones((3, 2)), np.ones((3, 1))], "Sequence 2 has 1 channels, but the first has 2"),
        ([np.ones((3, 5))], "Sequence 1 has 5 channels, but the model was fitted on 2"),
        ([np.ones((3, 2)), [[1, np.inf]]], "Sequence 2 holds infinity"),
        ([np.ones((3, 2)), [["a", "b"]]], "Sequence 2 must hold only numbers"),
        ([np.ones((3, 2, 2))], r"Sequence 1 must be shaped \(time, channels\)"),
        (np.ones((1, 2_000_001, 2), np.float32), "Sequence 1 has 2,000,001 steps; the limit"),
        (["some text"], "fitted on sequences of numbers"),
        (["text", [1.0]], "Row 2 of X is a list"),
        ("text", "must be a list"),
        ([], "no sequences"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(fitted, X, message):
    with pytest.raises(ValueError, match=message):
        fitted.predict(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truncate": 5, "bidirectional": True}, "truncate has no effect with bidirectional"),
        ({"encoder": "transformer", "cell": "gru"}, "cell has no effect"),
        ({"encoder": "transformer", "truncate": 5}, "truncate has no effect"),
        ({"encoder": "transformer", "n_heads": 5}, "does not divide"),
        ({"n_heads": 2}, "n_heads has no effect"),
        ({"activation": "relu"}, "activation has no effect"),
        ({"cell": "LSTM"}, "cell must be one of"),
        ({"preset": "plain", "encoder": "transformer"}, "Sequence 2 has 90,000 steps.*truncate"),
    ],
)
def test_an_option_that_cannot_work_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        SequenceClassifier(**options).fit([np.ones(3), np.arange(90_000)], [0, 1])


def test_a_frame_of_steps_must_keep_its_columns():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["a", "b", "c"])
    model = SequenceRegressor(**QUICK).fit(wide, wide.a)
    assert_array_equal(model.predict(wide), model.predict(wide.to_numpy()))
    for other in (wide[["c", "b", "a"]], wide.assign(id=1)):
        with pytest.raises(ValueError, match="columns 'a' to 'c' as in training"):
            model.predict(other)
