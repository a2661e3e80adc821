"""The same LSTM encoder and additive attention decoder in netwright, Keras and PyTorch."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.equal_networks import Fit, keras_fitting, timed_fits, torch_fitting
from benchmarks.harness import Turns


class PairSize(NamedTuple):
    """Sources and targets of `length` tokens each, the target's end included."""

    hidden: int
    length: int
    n_words: int
    batch_size: int
    epochs: int
    steps_per_epoch: int

    @property
    def name(self) -> str:
        return f"{self.hidden} units, {self.length} steps, {self.n_words:,} words"

    @property
    def widths(self) -> tuple[int, int, int]:
        """Of a word's vector, of the score's hidden layer, and of the readout."""
        size = self.hidden
        return min(size, 48 if self.n_words < 254 else 128), min(size, 64), min(size, 128)

    @property
    def flops(self) -> int:
        """In a step's products with weights: three for each."""
        size, (word, score, readout) = self.hidden, self.widths
        weights = 4 * size * (3 * size + 2 * word) + 2 * size * (score + readout)
        return 6 * self.batch_size * self.length * (weights + readout * self.n_words)


def netwright_fit(X: Any, y: Any, size: PairSize) -> Fit:
    from netwright import Seq2Seq

    # As characters, which cost the least to turn back into numbers.
    sources, targets = (["".join(map(chr, 0x4E00 + row)) for row in z] for z in (X, y[:, :-1]))
    options = {"batch_size": size.batch_size, "max_epochs": size.epochs, "verbose": False}
    model = Seq2Seq(preset="plain", hidden_size=size.hidden, **options)
    return lambda: model.fit(sources, targets).history_["train_loss"].iloc[-1]


def keras_fit(X: Any, y: Any, size: PairSize) -> Fit:
    import keras
    from keras import layers, ops

    word, score, readout = size.widths

    class Translator(keras.Model):
        def __init__(self) -> None:
            super().__init__()
            self.source, self.target = (layers.Embedding(size.n_words + 2, word) for _ in range(2))
            self.encoder = layers.LSTM(size.hidden, return_sequences=True)
            self.cell, self.bridge = layers.LSTMCell(size.hidden), layers.Dense(size.hidden, "tanh")
            self.query, self.key, self.v = (
                layers.Dense(n, use_bias=False) for n in (score, score, 1)
            )
            self.readout, self.head = layers.Dense(readout, "tanh"), layers.Dense(size.n_words + 2)

        def call(self, pair: Any) -> Any:
            import jax

            h = self.encoder(self.source(pair[0]))
            keys, s = self.key(h), self.bridge(h[:, -1])

            def step(state: Any, x: Any) -> Any:
                weights = ops.softmax(
                    self.v(ops.tanh(keys + self.query(state[0])[:, None]))[..., 0]
                )
                context = ops.einsum("bs,bsh->bh", weights, h)
                return self.cell(ops.hstack([context, x]), state)[1], ops.hstack(
                    [state[0], context]
                )

            first, xs = [s, ops.zeros_like(s)], ops.swapaxes(self.target(pair[1]), 0, 1)
            if not self.cell.built:
                step(first, xs[0])
            return self.head(self.readout(ops.swapaxes(jax.lax.scan(step, first, xs)[1], 0, 1)))

    model = Translator()
    model.call((X[:1], y[:1]))
    model((X[:1], y[:1]))
    return keras_fitting(model, (X, y), y, size)


def torch_fit(X: Any, y: Any, size: PairSize) -> Fit:
    import torch

    from benchmarks.twins import Translator

    settings = {"hidden_size": size.hidden, "cell": "lstm", "n_layers": 1}
    X, y = torch.from_numpy(X).long().T, torch.from_numpy(y).long().T

    def loss(model: Any, rows: Any) -> Any:
        targets = y[:, rows]
        logits = model(X[:, rows], targets)
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    return torch_fitting(lambda: Translator([size.n_words + 2] * 2, settings), loss, size)


def fits(library: str, size: list[Any]) -> Turns:
    """One whole fit at each turn, on copying random words."""
    size = PairSize(*size)
    shape = (size.batch_size * size.steps_per_epoch, size.length)
    X = np.random.default_rng(0).integers(2, size.n_words + 2, shape, np.int32)
    y = np.pad(X[:, :-1], ((0, 0), (0, 1)))
    make = {"netwright": netwright_fit, "Keras": keras_fit, "PyTorch": torch_fit}[library]
    return timed_fits(make(X, y, size))
