"""The same network, data and Adam steps in netwright, Keras and PyTorch, through each one's fit."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Turns, timed

N_CLASSES = 10
GATES = {"rnn": 1, "gru": 3, "lstm": 4}

Fit = Callable[[], float]  # trains, and gives the last epoch's loss


class Size(NamedTuple):
    """An MLP, or with a `cell`, one recurrent layer whose last state is classified."""

    widths: tuple[int, ...]  # of the input and the hidden layers
    batch_size: int
    epochs: int
    steps_per_epoch: int = 256
    cell: str | None = None
    length: int = 1

    @property
    def name(self) -> str:
        widths = "-".join(map(str, self.widths))
        return f"{self.cell.upper()} {widths}x{self.length}" if self.cell else widths

    @property
    def flops(self) -> int:
        """In a step's matrix products: three for each weight, but two for those on the input."""
        products = [a * b for a, b in pairwise([*self.widths, N_CLASSES])]
        if self.cell:
            n_inputs, hidden = self.widths
            per_step = GATES[self.cell] * hidden * (3 * hidden + 2 * n_inputs)
            return 2 * self.batch_size * (self.length * per_step + 3 * products[-1])
        return 2 * self.batch_size * (3 * sum(products) - products[0])


def netwright_fit(X: Any, y: Any, size: Size) -> Fit:
    from netwright import MLPClassifier, SequenceClassifier

    options = {"preset": "plain", "batch_size": size.batch_size, "max_epochs": size.epochs}
    if size.cell:
        model = SequenceClassifier(cell=size.cell, hidden_size=size.widths[1], **options)
    else:
        model = MLPClassifier(hidden_layer_sizes=size.widths[1:], **options)
    return lambda: model.set_params(verbose=False).fit(X, y).history_["train_loss"].iloc[-1]


def keras_fit(X: Any, y: Any, size: Size) -> Fit:
    import keras
    from keras import layers

    if size.cell:
        kind = {"rnn": layers.SimpleRNN, "gru": layers.GRU, "lstm": layers.LSTM}[size.cell]
        hidden = [kind(size.widths[1])]
    else:
        hidden = [layers.Dense(width, "relu") for width in size.widths[1:]]
    model = keras.Sequential([keras.Input(X.shape[1:]), *hidden, layers.Dense(N_CLASSES)])
    return keras_fitting(model, X, y, size, 32 if size.steps_per_epoch > 64 else 1)


def keras_fitting(model: Any, X: Any, y: Any, size: Any, steps_per_execution: int = 1) -> Fit:
    """Adam on the cross-entropy, from the model's present weights each time."""
    import keras

    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, steps_per_execution=steps_per_execution)
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    start = [variable.numpy() for variable in variables]

    def fit() -> float:
        for variable, value in zip(variables, start, strict=True):  # afresh, with no new compile
            variable.assign(value)
        return model.fit(X, y, size.batch_size, size.epochs, verbose=0).history["loss"][-1]

    return fit


def torch_fit(X: Any, y: Any, size: Size) -> Fit:
    import torch
    from torch import nn

    class LastState(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.layer = getattr(nn, size.cell.upper())(*size.widths, batch_first=True)

        def forward(self, x: Any) -> Any:
            state = self.layer(x)[1]
            return (state[0] if size.cell == "lstm" else state)[0]

    X, y = torch.from_numpy(X), torch.from_numpy(y).long()

    def build() -> Any:
        pairs = ((nn.Linear(*ends), nn.ReLU(True)) for ends in pairwise(size.widths))
        hidden = [LastState()] if size.cell else [layer for pair in pairs for layer in pair]
        return nn.Sequential(*hidden, nn.Linear(size.widths[-1], N_CLASSES))

    def loss(model: Any, rows: Any) -> Any:
        return nn.functional.cross_entropy(model(X[rows]), y[rows])

    return torch_fitting(build, loss, size)


def torch_fitting(build: Callable[[], Any], loss_of: Callable[[Any, Any], Any], size: Any) -> Fit:
    """Fused Adam on a new model each time; `loss_of` takes it and a batch's rows."""
    import torch

    torch.set_flush_denormal(True)

    def fit() -> float:
        model, n_rows = build(), size.batch_size * size.steps_per_epoch
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(size.epochs):
            total = torch.zeros(())
            for rows in torch.randperm(n_rows).split(size.batch_size):
                optimizer.zero_grad()
                loss = loss_of(model, rows)
                loss.backward()
                optimizer.step()
                total += loss.detach()
        return float(total) / size.steps_per_epoch

    return fit


def fits(library: str, size: list[Any]) -> Turns:
    """One whole fit at each turn, on classes that a noisy linear rule on the last step gives."""
    size, rng = Size(*size), np.random.default_rng(0)
    n_inputs = size.widths[0]
    shape = (size.batch_size * size.steps_per_epoch, size.length, n_inputs)
    X = rng.standard_normal(shape, np.float32)
    logits = X[:, -1] @ rng.standard_normal((n_inputs, N_CLASSES), np.float32) * 2 / n_inputs**0.5
    y = (logits + rng.gumbel(size=logits.shape)).argmax(1).astype(np.int32)
    make = {"netwright": netwright_fit, "Keras": keras_fit, "PyTorch": torch_fit}[library]
    return timed_fits(make(X if size.cell else X[:, 0], y, size))


def timed_fits(fit: Fit) -> Turns:
    """One whole fit at each turn."""
    losses = []
    while True:
        yield {"seconds": timed(lambda: losses.append(float(fit()))), "loss": losses[-1]}


def peak_rate() -> Turns:
    """The best GFLOP/s of a large float32 matrix product."""
    import jax

    square, matrix = jax.jit(lambda a: a @ a), jax.numpy.ones((2048, 2048))
    seconds = min(timed(lambda: square(matrix).block_until_ready()) for _ in range(30))
    yield {"gflops": 2 * 2048**3 / seconds / 1e9}
