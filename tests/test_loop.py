"""The public loop, on modules that are not ours."""

import io
import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from netwright import DivergenceError, nn
from netwright.training import (
    Examples,
    Losses,
    Member,
    Stream,
    TrainingOptions,
    pace,
    progress,
    train,
    train_members,
)
from netwright.training.feed import Feed
from netwright.training.schedules import SCHEDULES

RNG = np.random.default_rng(0)
X = RNG.normal(size=(100, 2))
DATA = {"x": X, "y": X[:, :1] * X[:, 1:]}


def module(seed=0):
    return eqx.nn.MLP(2, 1, 16, 1, key=jax.random.key(seed))


def noisy_loss(network, batch):
    outputs = jax.vmap(network)(nn.GaussianNoise(0.01)(batch.data["x"], key=batch.key))
    return nn.squared_error(outputs, batch.data["y"])


def options(**changes):
    return TrainingOptions(**{"learning_rate": 0.02, "max_epochs": 6, "random_state": 0} | changes)


def test_a_users_module_learns():
    run = train(module(), noisy_loss, DATA, options(max_epochs=100))
    assert np.mean((jax.vmap(run.network)(X) - DATA["y"]) ** 2) < 0.03 * DATA["y"].var()
    assert (run.stop_reason, run.best_epoch) == ("max_epochs", 100)


def test_early_stopping_waits_for_patience():
    opposite = {"x": X, "y": -DATA["y"]}
    run = train(module(), noisy_loss, DATA, options(max_epochs=50, patience=4), validation=opposite)
    assert (run.stop_reason, len(run.history)) == ("early_stopping", run.best_epoch + 4)
    loss = np.mean((jax.vmap(run.network)(X) - opposite["y"]) ** 2)
    assert_allclose(loss, run.history.validation_loss.min(), rtol=1e-5)


def test_resuming_from_a_saved_state_equals_the_whole_run():
    states, settings = [], options(schedule="cosine", averaging=0.2, random_state=None)
    whole = train(module(), noisy_loss, DATA, settings, validation=DATA, on_epoch=states.append)
    file = io.BytesIO()
    eqx.tree_serialise_leaves(file, states[2])
    file.seek(0)
    state = eqx.tree_deserialise_leaves(file, jax.tree.map(lambda leaf: leaf * 0, states[2]))
    resumed = train(module(), noisy_loss, DATA, settings, validation=DATA, resume=state)
    assert eqx.tree_equal(resumed.network, whole.network)
    assert resumed.history.iloc[:, :4].equals(whole.history.iloc[:, :4])


def test_an_interrupted_run_resumes_from_its_last_step(monkeypatch, ctrl_c):
    def interrupting(done):
        if done == (2 + 32 / 100) / 6:
            ctrl_c()
        return 1.0

    whole = train(module(), noisy_loss, DATA, options())
    monkeypatch.setattr(pace, "LONGEST_ROUND", 0)  # one step a call, which must change nothing
    with pytest.warns(UserWarning, match="interrupted"):
        cut = train(module(), noisy_loss, DATA, options(schedule=interrupting))
    assert (len(cut.history), len(cut.state.history)) == (3, 2)
    resumed = train(module(), noisy_loss, DATA, options(), resume=cut.state)
    assert eqx.tree_equal(resumed.network, whole.network)


@pytest.mark.parametrize(
    ("step_seconds", "max_time", "n_steps"),
    [(1 / 256, None, 128), (1 / 16, None, 24), (1 / 4, None, 8), (4, None, 1), (1 / 4, 1.25, 4)],
)
def test_slow_steps_get_longer_rounds_within_the_budget(
    monkeypatch, step_seconds, max_time, n_steps
):
    monkeypatch.setattr(pace, "perf_counter", lambda: step_seconds)
    clock = pace.Pace(max_time, started=0)
    for _ in ("compiling", "timed"):
        clock.record_round(1, began=0)
    assert clock.round_steps() == n_steps


def test_a_budget_ends_the_run_and_its_schedule(monkeypatch):
    ticks = iter(np.arange(0, 1000, 0.001))
    for target in ("pace", "loop"):
        monkeypatch.setattr(f"netwright.training.{target}.perf_counter", lambda: next(ticks))
    run = train(
        module(), noisy_loss, DATA, options(max_epochs=10**6, max_time=1, schedule="linear")
    )
    assert run.stop_reason == "max_time"
    assert 0.98 < run.history.seconds.iloc[-1] < 1.01
    assert run.history.learning_rate.iloc[-1] < 0.02 * 0.05


def test_blocks_from_an_iterator_equal_the_same_rows_in_memory():
    def blocks(epoch):
        for start in (0, 64, 100):
            yield jax.tree.map(lambda leaf, start=start: leaf[start : start + 64], DATA)

    settings = options(shuffle=False, schedule="cosine")
    streamed = train(module(), noisy_loss, Stream(blocks, 100), settings)
    assert eqx.tree_equal(streamed.network, train(module(), noisy_loss, DATA, settings).network)


def test_a_spent_iterator_is_reported():
    once = iter([DATA])
    with pytest.raises(ValueError, match="no examples in epoch 2"):
        train(module(), noisy_loss, Stream(lambda epoch: once, 100), options())


def test_members_learn_as_they_would_alone_and_share_a_history():
    members = [Member(module(seed), DATA, DATA) for seed in range(3)]
    settings = options(early_stopping=False)
    run = train_members(members, noisy_loss, settings)
    alone = train(module(0), noisy_loss, DATA, settings, validation=DATA)
    assert eqx.tree_equal(run.networks[0], alone.network, rtol=1e-4, atol=1e-6)
    assert (run.network.layers[0].weight[0] == run.networks[0].layers[0].weight).all()
    losses = [np.mean((jax.vmap(run.networks[i])(X) - DATA["y"]) ** 2) for i in range(3)]
    assert_allclose(run.history.validation_loss.iloc[-1], np.mean(losses), rtol=1e-5)


def test_carry_crosses_batches_and_restarts_each_pass():
    def loss(network, batch):
        return Losses(batch.carry + 0 * network["w"] * batch.data, carry=batch.carry + 1)

    data = np.ones(10, np.float32)
    run = train(
        {"w": jnp.ones(())},
        loss,
        data,
        options(batch_size=2),
        validation=data[:6],
        carry=np.zeros,
    )
    assert_allclose(run.history.train_loss, np.mean([0, 1, 2, 3, 4]))
    assert_allclose(run.history.validation_loss, np.mean([0, 1, 2]))


@pytest.mark.parametrize("length", [5, 9])
def test_padding_stays_out_of_the_loss_per_token(length):
    def loss(network, batch):
        tokens, mask = batch.data
        return Losses(network["w"] * tokens, mask)

    mask = np.arange(length) < np.array([[1], [5]])
    tokens = np.where(mask, [[7.0], [1.0]], 1e9)
    run = train({"w": jnp.ones(())}, loss, (tokens, mask), options(max_epochs=1))
    assert_allclose(run.history.loc[1, ["train_loss", "gradient_norm"]], (7 + 5) / 6)


def test_running_statistics_weigh_each_batch_by_its_real_rows():
    def loss(network, batch):
        return network(batch.data, mask=batch.mask, key=batch.key).sum(1)

    x = RNG.normal(5, 2, (33, 3))
    running = train(nn.BatchNorm(3), loss, x, options(max_epochs=1, shuffle=False)).network.running
    batches, weights = (x[:16], x[16:]), (0.9 * 16, 17)  # never a last batch of one
    assert_allclose(running.mean, np.average([b.mean(0) for b in batches], 0, weights), rtol=1e-5)
    assert_allclose(
        running.variance, np.average([b.var(0) for b in batches], 0, weights), rtol=1e-5
    )


@given(st.integers(1, 70), st.integers(1, 40), st.integers(1, 5), st.booleans())
def test_a_pass_gives_each_row_once_with_its_weight(n_rows, batch_size, steps, even):
    rows = np.arange(n_rows) * 2
    feed = Feed(Examples(np.arange(140), np.arange(140) + 1.0, rows), batch_size, even=even)
    feed.start(0, np.random.default_rng(0))
    batches = []
    while not feed.exhausted:
        chunk, _ = feed.take(steps)
        for data, weights in zip(chunk.data[: chunk.n_steps], chunk.weights, strict=False):
            batches.append(data[weights > 0])
            assert list(weights[weights > 0]) == list(batches[-1] + 1)
    assert sorted(np.concatenate(batches)) == list(rows)
    sizes = [len(batch) for batch in batches]
    assert max(sizes) - min(sizes) <= 1 if even else set(sizes[:-1]) <= {batch_size}


def test_schedules():
    done = np.array([0, 0.25, 0.5, 0.8])
    assert_allclose(SCHEDULES["constant"](done), 1)
    assert_allclose(SCHEDULES["cosine"](done), np.cos(np.pi * done / 2) ** 2)
    assert_allclose(SCHEDULES["trapezoid"](done), [0.1, 1, 1, 0.5])


@pytest.mark.parametrize("rule", ["sgd", "adam"])
def test_divergence_is_not_blamed_on_the_data(rule):
    with pytest.raises(DivergenceError, match=r"diverged in epoch 1.*now 1e\+06"):
        train(module(), noisy_loss, DATA, options(optimizer=rule, learning_rate=1e6))


def test_bad_data_and_large_targets_are_not_blamed_on_the_rate():
    with pytest.raises(ValueError, match="not finite even before training"):
        train(module(), noisy_loss, {"x": X, "y": DATA["y"] * np.nan}, options())
    assert train(module(), noisy_loss, {"x": X, "y": DATA["y"] * 1e6}, options()).best_epoch == 6


def test_a_loss_that_reads_a_changed_variable_is_not_stale():
    def loss(network, batch):
        return factor * network["w"] * batch.data

    for factor in (1, 100):
        run = train({"w": jnp.ones(())}, loss, np.ones(4), options(max_epochs=1))
        assert run.history.train_loss[1] == factor


def test_misuse_is_explained():
    with pytest.raises(ValueError, match=r"gave shape \(32, 32\)"):
        train(module(), lambda _, batch: batch.data["y"] - batch.data["y"].T, DATA, options())
    with pytest.raises(ValueError, match="a value for each of the batch's 32 examples"):
        train(module(), lambda network, batch: noisy_loss(network, batch).mean(), DATA, options())
    with pytest.raises(ValueError, match="same number of examples"):
        train(module(), noisy_loss, {"x": X, "y": X[:5]})
    with pytest.raises(ValueError, match="needs validation data"):
        train(module(), noisy_loss, DATA, options(early_stopping=True))


@pytest.mark.parametrize("in_terminal", [False, True])
def test_progress_shows_the_time_left_on_standard_error(capsys, monkeypatch, in_terminal):
    monkeypatch.setattr(progress, "FIRST_LOG_SECONDS", 0)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: in_terminal)
    monkeypatch.setenv("TERM", "xterm")
    train(module(), noisy_loss, DATA, options(verbose=None if in_terminal else True))
    out, err = capsys.readouterr()
    assert out == ""
    assert "epoch 6/6, loss" in err
    assert " left" in err
