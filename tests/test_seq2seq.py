"""From one text to another."""

from functools import cache

import jax
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import netwright
from netwright import Seq2Seq
from netwright.data.phrases import Wording, learn_vocabulary, suitable_tokens
from netwright.data.tokens import WordList
from netwright.estimators.searching import DecoderLoss
from netwright.estimators.text_scores import text_scores
from netwright.training import Batch
from netwright.training.keys import wrap_key
from netwright.training.ragged import Buckets
from netwright.training.sources import Pass
from tests.cases import reversals, reviews

QUICK = {"hidden_size": 8, "max_epochs": 1, "random_state": 0}


@cache
def trained():
    return Seq2Seq(hidden_size=32, max_epochs=25, random_state=0).fit(*reversals(1200, noise=0))


@cache
def untrained():
    return Seq2Seq(**QUICK).fit(*reversals(100))


def test_it_reverses_new_words_and_looks_where_it_should():
    X, y = reversals(200, 1, noise=0)
    assert np.mean(trained().predict(X) == y) > 0.95
    alignment = trained().align("badcé")
    assert alignment.text == "".join(alignment.tokens) == "ÉCDAB"
    assert alignment.source_tokens == list("badcé")
    assert_allclose(alignment.weights.sum(1), 1, rtol=1e-5)
    assert (np.diff(alignment.weights @ np.arange(5)) < 0).all()


@pytest.mark.parametrize(
    "options",
    [
        {"attention": None, "cell": "lstm"},
        {"attention": "dot", "norm": "layer"},
        {"attention": "scaled_dot", "encoder": "transformer", "cell": "gru"},
    ],
    ids=str,
)
def test_each_kind_learns_and_is_saved(options, tmp_path):
    model = Seq2Seq(hidden_size=32, max_epochs=20, random_state=0, **options)
    model.fit(*reversals(1200, noise=0)).save(tmp_path / "model.nw")
    X, y = reversals(100, 1, noise=0)
    assert model.score(X, y) > 0.7
    assert netwright.load(tmp_path / "model.nw").predict(X) == model.predict(X)
    if options["attention"] is None:
        with pytest.raises(ValueError, match="no alignment"):
            model.align("abc")


def test_decoding_does_not_depend_on_the_batch():
    X = ["ab", "abcd" * 12, "", "ba?語", *reversals(20, 1)[0]]
    for model in (trained(), untrained()):
        assert [model.predict([source])[0] for source in X] == model.predict(X)


def test_padding_reaches_no_loss_and_an_empty_source_no_gradient():
    network, key = untrained().network_, wrap_key(np.array([1, 2], np.uint32))

    def batch(padding, key):
        def side(rows, lengths):
            return np.pad(rows, ((0, 0), (0, padding)), constant_values=3), np.array(lengths)

        data = side([[4, 4], [2, 3]], [0, 2]), side([[0, 4, 4, 4, 4], [2, 3, 2, 3, 0]], [1, 5])
        return Batch(data, np.ones(2, bool), key, None)

    def total(network, batch):
        values, mask, _ = DecoderLoss()(network, batch)
        return (values * mask).sum() / mask.sum()

    assert_allclose(total(network, batch(0, None)), total(network, batch(7, None)), rtol=1e-5)
    gradient = jax.jit(jax.grad(total))(network, batch(0, key))
    assert all(np.isfinite(array).all() for array in jax.tree.leaves(gradient))


def test_scores_are_those_of_predict():
    model = Seq2Seq(max_epochs=12, hidden_size=16, random_state=0)
    X = list(dict.fromkeys(reviews(400)[0]))
    y = [f"{text} ok then".upper() for text in X]
    scores, written = model.fit(X, y).evaluate(X[:40], y[:40]), model.predict(X[:40])
    assert 0 < scores.loc["bleu", "model"] < 100
    for column, texts in {"model": written, "baseline": X[:40]}.items():
        expected = [
            f(texts, [y[:40]]).score for f in (sacrebleu.corpus_chrf, sacrebleu.corpus_bleu)
        ]
        assert_allclose(scores[column], [np.mean(np.equal(texts, y[:40])), *expected])


def test_any_of_a_sources_references_counts():
    in_lists = trained().evaluate(["abc", "bcd"], [["x", "CBA"], "y"])
    assert in_lists.loc["exact_match", "model"] == 0.5
    assert in_lists.equals(trained().evaluate(["abc", "bcd", "abc"], ["x", "y", "CBA"]))


def test_n_best_are_different_and_ranked():
    [best] = trained().predict_n_best(["abcd"], 6)
    assert len({text for text, _ in best}) == 6
    assert best[0].text == "DCBA"
    assert [score for _, score in best] == sorted((score for _, score in best), reverse=True)


def test_the_search_can_change_after_a_fit():
    model = Seq2Seq(**QUICK).fit(*reversals(100))
    [(short, _)], [(long, _)] = (
        model.set_params(length_penalty=penalty).predict_n_best(["abcd"], 1)[0]
        for penalty in (0, 5)
    )
    assert len(short) < len(long)
    assert len(model.set_params(max_length=1).predict(["abcd"])[0]) <= 1
    with pytest.raises(ValueError, match="beam_size must be"):
        model.set_params(beam_size=0).predict(["abcd"])


def test_a_long_output_is_not_cut():
    y = ["Größe  über 100 €, " * 5 + "fin", "oui"]
    model = Seq2Seq(hidden_size=32, target_tokens="word", max_epochs=400, random_state=0)
    assert model.fit(["a", "b"], y).predict(["a", "b"]) == y


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 300)), min_size=1, max_size=30))
def test_the_length_limit_holds_every_training_target(pairs):
    sizes, lengths = np.array(pairs).T
    texts = ["x" * n for n in lengths]
    wording = Wording.learn(texts, sizes, learn_vocabulary(texts, "char", None), ())
    assert (wording.limits(sizes) > lengths).all()


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_words_lose_nothing(texts):
    vocabulary = WordList.learn(texts)
    assert [vocabulary.decode(vocabulary.encode(text)) for text in texts] == texts


def test_tokens_suit_the_texts():
    rng = np.random.default_rng(0)
    lexicon = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(5000)]
    prose = [" ".join(lexicon[n % 5000] for n in rng.zipf(1.3, 8)) for _ in range(2000)]
    sounds = [" ".join(rng.choice(["AH0", "K", "T", "IY1"], 5)) for _ in range(300)]
    dates = [f"{rng.integers(1, 29)} March {rng.integers(2000, 2020)}" for _ in range(3000)]
    found = map(suitable_tokens, (lexicon, prose, sounds, dates))
    assert list(found) == ["char", "subword", "word", "char"]


@pytest.mark.parametrize("kind", ["word", "subword"])
def test_unseen_words_do_not_crash_it(kind):
    X = reviews(60)[0]
    model = Seq2Seq(source_tokens=kind, target_tokens=kind, **QUICK).fit(X, X)
    [written] = model.predict(["🙂 naïve\x00 words"])
    assert set(written) <= set("".join(X))


def test_buckets_hold_every_pair_with_little_padding_and_bounded_batches(monkeypatch):
    rng, seen = np.random.default_rng(0), []
    X = ["a" * n for n in rng.geometric(0.1, 20_000)]

    def stop(self, settings, members, *_, **__):
        seen.append(members[0].data)
        raise StopIteration

    monkeypatch.setattr(Seq2Seq, "_train", stop)
    with pytest.raises(StopIteration):
        Seq2Seq(hidden_size=128, early_stopping=False).fit(X, [x * 2 for x in X])
    assert isinstance(seen[0], Buckets)
    rows, n_steps = [], 0
    for examples, batches in seen[0].batches(Pass(0, 64, rng, even=True)):
        rows += batches[batches >= 0].tolist()
        for windows, lengths in examples.data:
            assert lengths[batches[batches >= 0]].max() <= windows.length
        assert batches.shape[1] * examples.data[1][0].length <= 64 * 45  # twice the mean target
        n_steps += batches.size * examples.data[0][0].length
    assert_array_equal(np.sort(rows), np.arange(20_000))
    assert n_steps < 1.6 * sum(map(len, X))


def test_an_accent_after_its_letter_is_the_same_source():
    assert trained().predict_n_best(["abe\u0301"], 2) == trained().predict_n_best(["abé"], 2)


def test_the_figure_shows_tokens_as_text():
    figure = trained().align("a$_{$b").plot()
    figure.canvas.draw()
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()][::5] == ["a", "b"]
    trained().align("").plot().canvas.draw()
    plt.close("all")


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, "abc", ["x"], "list of strings, not one str"),
        ({}, ["a", None], ["x", "y"], "Source 2 is None"),
        ({}, ["a", "b"], ["x", np.nan], "Target 2 is nan"),
        ({}, ["a", "b"], ["x", []], "Row 2 of y has no text"),
        ({}, ["a", "b"], ["x"], "X has 2 rows, but y has 1"),
        ({}, ["a", "b"], ["", ""], "Every target is empty"),
        ({}, [], [], "no sources"),
        ({}, pd.DataFrame({"a": ["a"], "b": ["b"]}), ["x"], "one column"),
        ({}, ["a", "b" * 5000], ["x", "y"], "Source 2 has 5,000 tokens"),
        ({"attention": "soft"}, ["a"], ["x"], "attention must be one of"),
        ({"n_subwords": 50}, ["a"], ["x"], "n_subwords has no effect"),
        ({"encoder": "transformer", "bidirectional": True}, ["a"], ["x"], "has no effect"),
    ],
)
def test_bad_input_is_named(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        Seq2Seq(**options).fit(X, y)


def test_a_sources_translations_stay_on_one_side():
    model = Seq2Seq()
    sources = model._accept([f"source {n // 5}" for n in range(200)])
    assert model._units(model._content(sources), None).tolist() == [n // 5 for n in range(200)]


def test_bleu_counts_characters_in_scripts_without_spaces():
    right = ["我今天很高兴", "今日は雨が降っています"]
    assert text_scores({"model": right}, [[text] for text in right]).model["bleu"] == pytest.approx(
        100
    )


def test_one_word_outputs_that_are_right_have_a_full_bleu():
    scores = text_scores({"model": ["up", "down"]}, [["up"], ["down"]])
    assert scores.loc["bleu", "model"] == pytest.approx(100)
