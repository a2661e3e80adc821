"""The attention decoder and the beam search against their equations and brute force."""

from itertools import product

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax

from netwright import nn
from netwright.nn.cells import CELLS
from netwright.training.keys import wrap_key
from tests.test_recurrence import finite_differences

WIDTH, N_SYMBOLS, END = 3, 3, 0
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(3, 4, WIDTH)).astype(np.float32)
SUMMARY = RNG.normal(size=(3, WIDTH)).astype(np.float32)
MASK = np.arange(4) < np.array([4, 2, 0])[:, None]  # the last has nothing to attend to
TOKENS = np.array([[1, 2, 0], [2, 2, 1], [1, 0, 0]])


def random_decoder(scoring, cell="gru", guidance=None):
    rng = np.random.default_rng(1)
    scores = {
        "additive": nn.AdditiveScore(WIDTH, 2, rng=rng),
        "dot": nn.DotScore(is_scaled=False),
        "scaled_dot": nn.DotScore(is_scaled=True),
    }
    parts = (
        nn.Dense.random(WIDTH, WIDTH, rng=rng),
        scores.get(scoring),
        nn.Embedding(N_SYMBOLS, 2, rng=rng),
        CELLS[cell].random(WIDTH + 2, WIDTH, rng=rng),
        nn.Dense.random(2 * WIDTH, 2, rng=rng),
        nn.Dense.random(2, N_SYMBOLS, rng=rng),
    )
    parts = jax.tree.map(lambda array: rng.normal(0, 0.9, array.shape).astype(np.float32), parts)
    hardness = None if guidance is None else nn.Fixed(guidance)
    return nn.Decoder(*parts, (), nn.Fixed(0), hardness)


def by_hand(scoring, cell, p, h, summary, tokens, places=None):
    """One example's losses and attention, from the equations as the manual gives them."""

    def dense(name, x):
        return p[f"{name}.weight"] @ x + p[f"{name}.bias"]

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    s, c, losses, alignment = np.tanh(dense("bridge", summary)), np.zeros(WIDTH), [], []
    for t, y in enumerate(tokens):
        if scoring == "additive":
            e = np.tanh(p["score.W"] @ s + h @ p["score.U"].T) @ p["score.v"]
        else:
            e = h @ s / (WIDTH**0.5 if scoring == "scaled_dot" else 1)
        a = softmax(e) if len(e) else e
        context = summary if scoring is None else a @ h if places is None else h[places[t]]
        losses.append(-log_softmax(dense("head", np.tanh(dense("readout", np.r_[s, context]))))[y])
        alignment.append(a)
        x = np.r_[context, p["embedding.vectors"][y]]
        net = dense("cell.layers.0", np.r_[s, x])
        if cell == "rnn":
            s = np.tanh(net)
        elif cell == "lstm":
            f, i, o, n = np.split(net, 4)
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(n)
            s = sigmoid(o) * np.tanh(c)
        else:
            z, r = np.split(sigmoid(net), 2)
            s = (1 - z) * s + z * np.tanh(dense("cell.layers.1", np.r_[r * s, x]))
    return np.array(losses), np.array(alignment)


def gradients(decoder, loss, exact):
    """Of the decoder's parameters, the vectors and the summary: by JAX, and by differences."""
    skeleton, arrays = nn.take_apart(decoder)
    trained = skeleton.select(arrays, nn.Role.WEIGHT, nn.Role.BIAS)
    trained = dict(sorted((trained | {"h": VECTORS, "summary": SUMMARY}).items()))
    found = jax.jit(jax.grad(lambda p: loss(skeleton.assemble(arrays | p), p)))(trained)
    expected = finite_differences(
        lambda values: exact(dict(zip(trained, values, strict=True))),
        [array.astype(float) for array in trained.values()],
    )
    return [np.concatenate([np.ravel(x) for x in xs]) for xs in (found.values(), expected)]


@pytest.mark.parametrize(
    ("scoring", "cell"),
    [
        ("additive", "gru"),
        ("additive", "lstm"),
        ("dot", "rnn"),
        ("scaled_dot", "lstm"),
        (None, "gru"),
    ],
)
def test_losses_alignment_and_gradient_follow_the_equations(scoring, cell):
    decoder, encoded = random_decoder(scoring, cell), nn.Encoded(VECTORS, MASK, SUMMARY)

    def each(p):
        rows = zip(p["h"], MASK, p["summary"], TOKENS, strict=True)
        return [by_hand(scoring, cell, p, h[real], s, tokens) for h, real, s, tokens in rows]

    expected = each(nn.take_apart(decoder)[1] | {"h": VECTORS.astype(float), "summary": SUMMARY})
    found = decoder.losses(encoded, TOKENS, TOKENS >= 0, None)
    assert_allclose(found, [losses for losses, _ in expected], atol=1e-5)
    if scoring:
        weights = np.asarray(decoder.alignment(encoded, TOKENS))
        for row, (_, alignment) in enumerate(expected):
            assert_allclose(weights[row][:, MASK[row]], alignment, atol=1e-5)
            assert not weights[row][:, ~MASK[row]].any()

    def loss(decoder, p):
        return decoder.losses(nn.Encoded(p["h"], MASK, p["summary"]), TOKENS, True, None).sum()

    found, expected = gradients(decoder, loss, lambda p: sum(x.sum() for x, _ in each(p)))
    assert_allclose(found, expected, atol=2e-4)


def test_reinforce_estimates_the_exact_gradient():
    decoder, tokens, n_copies = random_decoder("additive", guidance=0), TOKENS[0], 20_000

    def exact(p):
        total = 0
        for places in product(range(4), repeat=3):
            losses, a = by_hand("additive", "gru", p, p["h"][0], p["summary"][0], tokens, places)
            total += a[range(3), places].prod() * losses.sum()
        return total

    def loss(decoder, p):
        parts = (p["h"], MASK, p["summary"], TOKENS)
        *encoded, copies = (jnp.repeat(x[:1], n_copies, 0) for x in parts)
        key = wrap_key(np.array([5, 6], np.uint32))
        return decoder.losses(nn.Encoded(*encoded), copies, copies >= 0, key).sum() / n_copies

    found, expected = gradients(decoder, loss, exact)
    assert_allclose(found, expected, atol=0.012)
    of_score = slice(
        -(2 * 2 * WIDTH + 2) - SUMMARY.size, -SUMMARY.size
    )  # only REINFORCE reaches it
    assert np.abs(expected[of_score]).max() > 0.1


@pytest.mark.parametrize("guidance", [None, 0.1], ids=["soft", "hard"])
def test_a_later_token_changes_no_earlier_loss(guidance):
    decoder = random_decoder("additive", guidance=guidance)
    encoded, key = nn.Encoded(VECTORS, MASK, SUMMARY), wrap_key(np.array([1, 2], np.uint32))
    other = np.c_[TOKENS[:, :2], (TOKENS[:, 2] + 1) % N_SYMBOLS]
    first, second = (decoder.losses(encoded, y, y >= 0, key) for y in (TOKENS, other))
    assert_allclose(first[:, :2], second[:, :2], atol=1e-6)
    assert not np.allclose(first[:, 2], second[:, 2])


@pytest.mark.parametrize("guidance", [None, 0.1], ids=["soft", "hard"])
def test_step_by_step_gives_the_losses_of_the_whole(guidance):
    decoder = random_decoder("additive", "lstm", guidance)
    encoded = nn.Encoded(VECTORS, MASK, SUMMARY)
    (memory, state), losses = decoder.begin(encoded), []
    for tokens in TOKENS.T:
        logits, context = decoder.look(memory, state)
        losses.append(nn.cross_entropy(logits, tokens))
        state = decoder.advance(state, context, tokens)
    assert_allclose(np.transpose(losses), decoder.losses(encoded, TOKENS, True, None), atol=1e-5)


@pytest.mark.parametrize("n_classes", [5, 300])
def test_label_smoothing(n_classes):
    logits, labels = RNG.normal(size=(4, 2, n_classes)), RNG.integers(n_classes, size=(4, 2))
    wanted = 0.8 * np.eye(n_classes)[labels] + 0.2 / n_classes
    expected = -(wanted * log_softmax(logits, -1)).sum(-1)
    assert_allclose(nn.cross_entropy(jnp.asarray(logits), labels, 0.2), expected, rtol=1e-5)


@eqx.filter_jit
def search(table, limits, beam_size, penalty):
    """Over a model whose state numbers the tokens so far, in base 3."""
    return nn.beam_search(
        lambda state: (table[state % len(table)], state),
        lambda state, tokens: 3 * state + tokens,
        jnp.zeros(len(limits) * beam_size, int),
        limits,
        end=END,
        n_steps=5,
        length_penalty=penalty,
    )


def random_table(seed):
    return log_softmax(np.random.default_rng(seed).normal(0, 2, (243, 3)), 1).astype(np.float32)


def outputs(beams, row=0):
    found = zip(*(np.asarray(part[row]) for part in beams), strict=True)
    return [(tuple(tokens[:n]), score) for tokens, n, score in found if score > -np.inf]


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.6, 1.0]))
def test_a_wide_beam_is_brute_force(seed, penalty):
    table = random_table(seed)

    def score(tokens):
        states = [int("0" + "".join(map(str, tokens[:n])), 3) for n in range(len(tokens) + 1)]
        return table[states, [*tokens, END]].sum() / (len(tokens) + 1) ** penalty

    beams = search(table, np.array([4, 2]), 81, np.array(penalty))
    for row, limit in enumerate([4, 2]):
        every = {y: score(y) for n in range(limit + 1) for y in product((1, 2), repeat=n)}
        found = outputs(beams, row)
        assert {tokens for tokens, _ in found} == set(every)
        assert_allclose([s for _, s in found], [every[tokens] for tokens, _ in found], rtol=1e-5)
        assert_allclose([s for _, s in found], sorted(every.values(), reverse=True), rtol=1e-5)


@given(st.integers(0, 1000))
def test_a_beam_of_one_is_greedy(seed):
    table, state, tokens = random_table(seed), 0, []
    while len(tokens) < 4 and (token := table[state].argmax()) != END:
        tokens.append(token)
        state = 3 * state + token
    [(found, _)] = outputs(search(table, np.array([4]), 1, np.array(1.0)))
    assert found == tuple(tokens)


def test_a_model_that_never_ends_gives_its_best_output_at_the_limit():
    table = np.log(np.array([[1e-9, 0.3, 0.7]], np.float32))
    assert_array_equal(outputs(search(table, np.array([4]), 2, np.array(0.0)))[0][0], [2, 2, 2, 2])
