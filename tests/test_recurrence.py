"""The recurrent and attention layers against their equations in float64."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from netwright import nn
from netwright.nn.cells import CELLS
from netwright.training.keys import wrap_key

KEY = wrap_key(np.array([3, 4], np.uint32))
NORMS = ("batch", "layer", "group", "instance")
X = np.random.default_rng(0).normal(size=(3, 6, 2)).astype(np.float32)
MASK = np.arange(6) < np.array([6, 2, 4])[:, None]


def random_cell(name, **options):
    rng = np.random.default_rng(1)
    cell = CELLS[name].random(2, 4, rng=rng, **options)
    return jax.tree.map(lambda array: rng.normal(0, 0.6, array.shape).astype(np.float32), cell)


def by_hand(name, arrays, xs, h, c):
    """Each step's h for one sequence, from the equations as the manual gives them."""
    W, b, *more = arrays
    hs = []
    for x in xs:
        net = W @ np.r_[h, x] + b
        if name == "rnn":
            h = np.tanh(net)
        elif name == "lstm":
            f, i, o, n = np.split(net, 4)
            c = expit(f) * c + expit(i) * np.tanh(n)
            h = expit(o) * np.tanh(c)
        else:
            z, r = np.split(expit(net), 2)
            h = (1 - z) * h + z * np.tanh(more[0] @ np.r_[r * h, x] + more[1])
        hs.append(h)
    return np.array(hs)


def finite_differences(function, arrays):
    def slope(array, place):
        ends = []
        for shift in (1e-6, -2e-6, 1e-6):
            array[place] += shift
            ends.append(function(arrays))
        return (ends[0] - ends[1]) / 2e-6

    return [np.reshape([slope(a, p) for p in np.ndindex(a.shape)], a.shape) for a in arrays]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_values_and_every_gradient_with_padding(name, reverse):
    cell, rng = random_cell(name), np.random.default_rng(2)
    start = rng.normal(size=(2, 3, 4)).astype(np.float32)
    say, last_say = rng.normal(size=(3, 6, 4)) * MASK[..., None], rng.normal(size=(3, 4))

    def loss(cell, x, start):
        state = tuple(start[: cell.n_states])
        hs, last = nn.unroll(cell, x, mask=MASK, state=state, reverse=reverse)
        return (hs * say).sum() + (last[0] * last_say).sum()

    def expected(arrays):
        *parameters, x, start = arrays
        order, total = slice(None, None, -1 if reverse else 1), 0
        for row, real in enumerate(MASK):
            hs = by_hand(name, parameters, x[row, real][order], *start[:, row])
            total += (hs[order] * say[row, real]).sum() + hs[-1] @ last_say[row]
        return total

    value, found = jax.jit(jax.value_and_grad(loss, (0, 1, 2)))(cell, X, start)
    arrays = [array.astype(float) for array in jax.tree.leaves((cell, X, start))]
    assert_allclose(value, expected(arrays), atol=1e-5)
    for ours, exact in zip(
        jax.tree.leaves(found), finite_differences(expected, arrays), strict=True
    ):
        assert_allclose(ours, exact, atol=2e-5)


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_by_itself_takes_one_step(name):
    cell = random_cell(name)
    expected = [by_hand(name, jax.tree.leaves(cell), x[:1], *np.zeros((2, 4)))[0] for x in X]
    assert_allclose(cell(cell.start(3), X[:, 0])[0], expected, atol=1e-6)


@pytest.mark.parametrize("k", [6, 3, 2], ids=["full", "k=3", "k=2"])
def test_bptt_is_the_sum_of_jacobian_products(k):
    cell, x = random_cell("rnn"), X[0].astype(float)
    W, b = (array.astype(float) for array in jax.tree.leaves(cell))
    h = np.vstack([np.zeros(4), by_hand("rnn", (W, b), x, np.zeros(4), None)])

    # L = sum_t |h_t|^2 / 2; dL/dW = sum_t sum_j dL_t/dh_t (prod dh_i/dh_(i-1)) dh_j/dW.
    expected = np.zeros_like(W)
    for t in range(1, 7):
        for j in range((t - 1) // k * k + 1, t + 1):
            chain = np.eye(4)
            for i in range(t, j, -1):
                chain = chain @ np.diag(1 - h[i] ** 2) @ W[:, :4]
            expected += np.outer(h[t] @ chain * (1 - h[j] ** 2), np.r_[h[j - 1], x[j - 1]])

    def loss(cell):
        state, total = None, 0
        for start in range(0, 6, k):
            hs, state = nn.unroll(
                cell, X[:1, start : start + k], state=jax.lax.stop_gradient(state)
            )
            total += (hs**2).sum() / 2
        return total

    assert_allclose(jax.jit(jax.grad(loss))(cell).layers[0].weight, expected, atol=1e-5)


def test_relu_with_identity_weights_adds_up_its_inputs():
    cell = nn.RNNCell.random(
        2, 2, rng=np.random.default_rng(0), recurrent_init="identity", activation="relu"
    )
    cell = nn.with_weights(cell, [(np.c_[cell.layers[0].weight[:, :2], np.eye(2)], np.zeros(2))])
    assert_allclose(nn.unroll(cell, abs(X))[0], abs(X).cumsum(1), rtol=1e-6)


def test_recurrent_weights_start_orthogonal_and_the_forget_gate_open():
    [layer] = nn.LSTMCell.random(2, 4, rng=np.random.default_rng(0)).layers
    for gate in np.split(layer.weight[:, :4], 4):
        assert_allclose(gate @ gate.T, np.eye(4), atol=1e-5)
    assert_array_equal(layer.bias, [1] * 4 + [0] * 12)


def stack(**options):
    return nn.Recurrent(2, 8, rng=np.random.default_rng(0), n_layers=2, **options)


@jax.jit
def apply(network, x, mask, key=None, state=None):
    return network(x, state, mask=mask, key=key)


def test_layers_stack_and_directions_join():
    network = stack(cell="gru", bidirectional=True)
    x = X[2, :4].astype(float)
    for layer in network.layers:
        ahead = by_hand("gru", jax.tree.leaves(layer.forward), x, np.zeros(8), None)
        back = by_hand("gru", jax.tree.leaves(layer.backward), x[::-1], np.zeros(8), None)
        x = np.hstack([ahead, back[::-1]])
    outputs, state = apply(network, X, MASK)
    assert_allclose(outputs[2, :4], x, atol=1e-6)
    assert_allclose(
        network.last(outputs, state, MASK.sum(1))[2], np.r_[ahead[-1], back[-1]], atol=1e-6
    )


@pytest.mark.parametrize("norm", NORMS)
def test_no_norm_looks_ahead_or_at_padding(norm):
    network, changed = stack(norm=norm, dropout=0.3), X.copy()
    changed[:, 3:] += 5
    padded_otherwise = np.where(MASK[..., None], X, 99).astype(np.float32)
    for key in (KEY, None):
        usual = apply(network, X, MASK, key)[0]
        other = apply(network, changed, MASK, key)[0]
        assert_array_equal(usual[:, :3], other[:, :3])
        assert not np.allclose(usual[0, 3], other[0, 3])
        assert_array_equal(usual[MASK], apply(network, padded_otherwise, MASK, key)[0][MASK])


@pytest.mark.parametrize("norm", [None, "instance"])
def test_state_carries_a_sequence_from_chunk_to_chunk(norm):
    network = stack(norm=norm)
    first, state = apply(network, X[:, :3], MASK[:, :3], None, network.start(3))
    second, _ = apply(network, X[:, 3:], MASK[:, 3:], None, state)
    assert_allclose(np.hstack([first, second]), apply(network, X, MASK)[0], atol=2e-3)


@pytest.mark.parametrize(("name", "axes"), [("batch", (0, 1)), ("instance", 1)])
def test_causal_norms_span_the_real_steps_so_far(name, axes):
    norm = nn.CausalNorm(name, 2)
    found, _ = norm(jnp.asarray(X), norm.start(3), mask=MASK, key=KEY)
    for t in range(6):
        so_far = np.where(MASK[..., None], X, np.nan)[:, : t + 1].astype(float)
        mean, variance = (f(so_far, axes, keepdims=True)[:, 0] for f in (np.nanmean, np.nanvar))
        expected = (X[:, t] - mean) / np.sqrt(variance + 1e-5)
        assert_allclose(found[MASK[:, t], t], expected[MASK[:, t]], atol=1e-3)


def test_dropout_keeps_one_mask_over_time():
    dropped = np.asarray(apply(stack(dropout=0.5), X, np.ones_like(MASK), KEY)[0]) == 0
    assert_array_equal(dropped.all(1), dropped.any(1))
    assert 0.2 < dropped.mean() < 0.8


def test_self_attention():
    layer = nn.SelfAttention(4, 2, rng=np.random.default_rng(0))
    x = np.random.default_rng(1).normal(size=(3, 6, 4)).astype(np.float32)
    outputs, weights = layer.attend(jnp.asarray(x), MASK)
    Q, K, V = np.split(x[2, :4].astype(float) @ layer.project.weight.T, 3, 1)
    heads = [softmax(Q[:, h] @ K[:, h].T / 2**0.5, 1) @ V[:, h] for h in (slice(2), slice(2, 4))]
    assert_allclose(outputs[2, :4], np.hstack(heads) @ layer.join.weight.T, atol=1e-5)
    assert not weights[2, :, :, 4:].any()


@pytest.mark.parametrize("norm", [None, "batch", "instance"])
def test_transformer_knows_order_ignores_padding_and_survives_nothing_to_attend_to(norm):
    encoder = nn.TransformerEncoder(2, 8, rng=np.random.default_rng(0), n_heads=2, norm=norm)
    run = jax.jit(lambda encoder, x, mask: encoder(x, mask=mask, key=KEY))
    usual = run(encoder, X, MASK)
    assert_allclose(
        usual[MASK], run(encoder, np.where(MASK[..., None], X, 9), MASK)[MASK], atol=1e-6
    )
    assert not np.allclose(run(encoder, X[:, ::-1], MASK)[0, ::-1], usual[0], atol=0.1)
    one_empty = MASK & (np.arange(3) > 0)[:, None]
    gradient = jax.jit(jax.grad(lambda encoder: (run(encoder, X, one_empty) ** 3).sum()))(encoder)
    assert all(np.isfinite(array).all() for array in jax.tree.leaves(gradient))


@pytest.mark.parametrize(("size", "stride"), [(1, 1), (3, 1), (4, 1), (5, 2), (8, 4), (4, 4)])
def test_convolution_equals_xlas(size, stride):
    layer = nn.Conv1D(2, 3, size, stride, rng=np.random.default_rng(0))
    kernel = layer.kernel.weight.reshape(3, size, 2)
    padding, layout = [((size - stride) // 2, size)], ("NWC", "OWI", "NWC")
    expected = jax.lax.conv_general_dilated(X, kernel, [stride], padding, dimension_numbers=layout)
    assert_allclose(layer(jnp.asarray(X)), expected[:, : -(-6 // stride)], atol=1e-5)
