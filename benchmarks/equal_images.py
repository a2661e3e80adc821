"""The same CNN in netwright, Keras and PyTorch. A layer that changes the channels pools."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from benchmarks.equal_networks import N_CLASSES, Fit, keras_fitting, timed_fits, torch_fitting
from benchmarks.harness import Turns


class ImageSize(NamedTuple):
    """Square images, 3 x 3 convolutions with ReLU, and a dense layer."""

    side: int
    channels: tuple[int, ...]  # of the images and of each layer
    batch_size: int
    epochs: int
    steps_per_epoch: int

    @property
    def name(self) -> str:
        return f"{self.side}x{self.side}, {'-'.join(map(str, self.channels))}"

    def sides(self) -> Iterator[int]:
        """Of each layer's input, and of the last one's output."""
        side = self.side
        yield side
        for before, after in pairwise(self.channels):
            yield (side := side if before == after else -(-side // 2))

    @property
    def flops(self) -> int:
        """In a step's convolutions if they were direct; none passes an error to the image."""
        layers = zip(self.sides(), pairwise(self.channels), strict=False)
        products = [9 * side**2 * before * after for side, (before, after) in layers]
        return 2 * self.batch_size * (3 * sum(products) - products[0])


def netwright_fit(X: Any, y: Any, size: ImageSize) -> Fit:
    from netwright import ImageClassifier

    options = {"batch_size": size.batch_size, "max_epochs": size.epochs, "verbose": False}
    model = ImageClassifier(preset="plain", channels=size.channels[1:], **options)
    return lambda: model.fit(X, y).history_["train_loss"].iloc[-1]


def keras_fit(X: Any, y: Any, size: ImageSize) -> Fit:
    import keras
    from keras import layers

    stack = [keras.Input(X.shape[1:])]
    for before, after in pairwise(size.channels):
        pooling = [layers.MaxPool2D(padding="same")] * (before != after)
        stack += [layers.Conv2D(after, 3, padding="same"), *pooling, layers.ReLU()]
    model = keras.Sequential([*stack, layers.Flatten(), layers.Dense(N_CLASSES)])
    return keras_fitting(model, X, y, size, steps_per_execution=1)  # a loop would slow it 40 times


def torch_fit(X: Any, y: Any, size: ImageSize) -> Fit:
    import torch
    from torch import nn

    X, y = torch.from_numpy(X), torch.from_numpy(y).long()

    def build() -> Any:
        stack = []
        for before, after in pairwise(size.channels):
            pooling = [nn.MaxPool2d(2, ceil_mode=True)] * (before != after)
            stack += [nn.Conv2d(before, after, 3, padding=1), *pooling, nn.ReLU(True)]
        head = nn.Linear([*size.sides()][-1] ** 2 * size.channels[-1], N_CLASSES)
        return nn.ModuleList([nn.Sequential(*stack).to(memory_format=torch.channels_last), head])

    def loss(model: Any, rows: Any) -> Any:
        features = model[0](X[rows].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        return nn.functional.cross_entropy(model[1](features), y[rows])

    return torch_fitting(build, loss, size)


def fits(library: str, size: list[Any]) -> Turns:
    """One whole fit at each turn, on noisy copies of a random image for each class."""
    size, rng = ImageSize(*size), np.random.default_rng(0)
    shape = (size.side, size.side, size.channels[0])
    y = rng.integers(N_CLASSES, size=size.batch_size * size.steps_per_epoch, dtype=np.int32)
    X = rng.standard_normal((len(y), *shape), np.float32)
    X += 0.1 * rng.standard_normal((N_CLASSES, *shape), np.float32)[y]
    make = {"netwright": netwright_fit, "Keras": keras_fit, "PyTorch": torch_fit}[library]
    return timed_fits(make(X, y, size))
