"""`LanguageModel`."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import log_softmax, logsumexp, softmax

import netwright
from netwright import LanguageModel
from netwright.data.tokens import UNKNOWN_NATS, Characters, Subwords, encode_texts
from netwright.training.running_text import RunningText
from netwright.training.sources import Pass
from tests.cases import sentences

TEXT = "\n".join(sentences(600)[0])
QUICK = {"hidden_size": 32, "max_epochs": 8, "n_members": 2, "truncate": 16, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return LanguageModel(**QUICK).fit(TEXT)


def log_probabilities(model, text):
    """Of each next token, from one uncut pass of each member."""
    tokens = encode_texts(model.encoding_, [text])
    logits = np.array([member(tokens[None])[0][0] for member in model.members_], float)
    return tokens, logsumexp(log_softmax(logits, -1), 0, 1 / len(logits))


@pytest.mark.parametrize("n_lines", [9, 500], ids=["one lane", "many lanes"])
def test_cross_entropy_is_that_of_one_uncut_pass(model, n_lines):
    text = "\n".join(sentences(n_lines, 1)[0])
    tokens, logs = log_probabilities(model, text)
    expected = -logs[np.arange(len(text)), tokens[1:]].mean()
    assert_allclose(model.cross_entropy(text), expected, rtol=1e-4)
    assert expected < 0.5 < model.evaluate(text).baseline["nats_per_character"]


def test_an_unseen_character_pays_for_being_spelled_out(model):
    assert UNKNOWN_NATS < 4 * model.cross_entropy("the語") - 3 * model.cross_entropy("the") < 50
    assert model.generate("語", 5, random_state=0).startswith("語")


@pytest.mark.parametrize("temperature", [1, 3])
def test_samples_follow_the_tempered_probabilities(model, temperature):
    prompt = "the cat sees us.\n" * 5  # longer than one chunk of sampling
    expected = softmax(log_probabilities(model, prompt)[1][-1, 2:] / temperature)
    draws = Counter(
        model.generate(prompt, 1, temperature=temperature, random_state=seed)[-1]
        for seed in range(400)
    )
    assert_allclose(
        [draws[chr(point)] / 400 for point in model.encoding_.points], expected, atol=0.07
    )


def test_generation(model):
    text = model.generate("a dog ", 300, random_state=1)
    assert len(text) == 306
    assert text == model.predict(["a dog "], 300, random_state=1)[0]
    assert text != model.generate("a dog ", 300, random_state=2)
    greedy = model.generate("a dog ", 100, temperature=0)
    tokens, logs = log_probabilities(model, greedy)
    assert list(logs.argmax(1)[6:-1]) == list(tokens[7:])


def test_a_model_of_separate_texts_ends_its_own():
    texts = sentences(600)[0]
    model = LanguageModel(**QUICK | {"max_epochs": 20}).fit(sorted(texts))
    assert (
        sum(model.generate(temperature=0.7, random_state=seed) in texts for seed in range(20)) > 14
    )


def test_the_state_crosses_chunks():
    # Each capital is given by the letter 2 places back, which half the time is in the chunk before.
    letters = np.random.default_rng(0).choice(list("ab"), 4000)
    text = "".join(f"{letter}-{letter.upper()}" for letter in letters)
    model = LanguageModel(**QUICK | {"truncate": 4, "n_members": 1}).fit(text)
    assert model.history_.train_loss.iloc[-1] < 1.1 * np.log(2) / 3


def test_the_held_out_end_reaches_no_weight():
    options = QUICK | {"max_epochs": 1, "validation_fraction": 0.1}
    usual = LanguageModel(**options).fit(TEXT)
    other = LanguageModel(**options).fit(TEXT[:-1000] + TEXT[:-1001:-1])
    assert usual.cross_entropy(TEXT[:99]) == other.cross_entropy(TEXT[:99])
    assert usual.history_.validation_loss[1] < other.history_.validation_loss[1]


@given(
    st.integers(2, 300), st.integers(1, 20), st.integers(1, 9), st.integers(0, 30), st.booleans()
)
def test_each_token_is_predicted_once_and_lanes_run_on(n, length, batch_size, run_up, shuffle):
    how = Pass(0, batch_size, np.random.default_rng(0) if shuffle else None, False)
    [(examples, rows)] = RunningText(np.arange(n), length, run_up).batches(how)
    windows, ranges = examples.data
    predicted = [t for row in rows[rows >= 0] for t in windows[row][1:][slice(*ranges[row])]]
    assert sorted(predicted) == list(range(1, n))
    assert (np.diff(windows.starts[rows[:, rows[0] >= 0]], axis=0) == length).all()


SUBWORDS = Subwords.learn([TEXT], 30)


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("  \n\t\r▁\U0010fffdthe cats")))
def test_tokens_lose_nothing(text):
    assert SUBWORDS.decode(SUBWORDS.encode(text)) == text
    characters = Characters.learn([text + "a"])
    assert characters.decode(characters.encode(text)) == text


def test_subwords_are_scored_by_the_character_and_saved(tmp_path):
    model = LanguageModel(tokens="subword", **QUICK | {"max_epochs": 20}).fit(TEXT)
    assert len(model.encoding_.encode(TEXT)) < len(TEXT) / 3
    assert model.cross_entropy(TEXT[:3000]) < 0.25  # the source has about 0.15
    model.save(tmp_path / "model.nw")
    text = netwright.load(tmp_path / "model.nw").generate("the", 200, random_state=0)
    assert text == model.generate("the", 200, random_state=0)
    assert len(text) == 203


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: LanguageModel().fit(""), "X is empty"),
        (lambda model: LanguageModel().fit(["a", 3]), "Text 2 of X is a int"),
        (lambda model: LanguageModel(patience=2).fit("ab"), "too short to hold"),
        (lambda model: LanguageModel(n_subwords=9).fit("ab"), "n_subwords has no effect"),
        (lambda model: model.cross_entropy(""), "is empty"),
        (lambda model: model.generate("a", temperature=-1), "temperature must be"),
        (lambda model: model.generate("a", 0), "length must be"),
    ],
)
def test_bad_input(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


def test_a_warm_start_keeps_the_tokens_that_its_text_lacks():
    model = LanguageModel(warm_start=True, **QUICK).fit(TEXT)
    model.set_params(learning_rate=1e-9).fit("the cat " * 300)
    assert "." in model.generate("the cat", 200, random_state=0)
    with pytest.raises(ValueError, match="vocabulary lacks"):
        model.fit("Привет мир. " * 99)


@pytest.mark.parametrize("seed", range(4))
def test_none_of_a_few_texts_is_held_out_whole(seed):
    model = LanguageModel(**QUICK | {"max_epochs": 1, "random_state": seed}).fit([TEXT, "ж" * 500])
    assert model.counts_[model.encoding_.encode("ж")] == 450
