"""Digits and photos beside PyTorch's usual networks, and captions of strips of digits."""

import zipfile
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.harness import (
    KEEP_MEMORY,
    SEEDS,
    Setup,
    Turns,
    once,
    print_table,
    print_verdict,
    timed,
)

LEAST_ACCURACY = {"mnist": 0.988, "cifar": 0.76}
LEAST_CAPTIONS_RIGHT = {"soft": 0.92, "hard": 0.85}
DIGIT, STRIP = 28, 160  # pixels across


def load(data: str, name: str) -> list[Any]:
    """X_train, X_test, y_train, y_test."""
    if name == "mnist":
        from sklearn.model_selection import train_test_split

        arrays = np.load(Path(data, "images", "mnist_10k.npz"))
        X, y = arrays["x"][..., None], arrays["y"]
        return train_test_split(X, y, test_size=2000, random_state=0, stratify=y)

    from PIL import Image

    with zipfile.ZipFile(Path(data, "images", "cifar10_subset.zip")) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/"))
        X = np.stack([Image.open(archive.open(name)).convert("RGB") for name in names])
    parts, classes, _ = np.array([name.split("/") for name in names]).T
    y = np.unique(classes, return_inverse=True)[1]
    return [values[parts == part] for values in (X, y) for part in ("train", "test")]


def netwright_classifier(data: str, name: str, seed: int, max_time: float | None) -> Turns:
    from netwright import ImageClassifier

    X, X_test, y, y_test = load(data, name)
    model = ImageClassifier(max_time=max_time, random_state=seed, verbose=False)
    seconds = timed(lambda: model.fit(X, y))
    accuracy, predict = model.score(X_test, y_test), timed(lambda: model.predict(X_test), 3)
    yield {"seconds": seconds, "accuracy": accuracy, "predict": predict}


def torch_classifier(data: str, name: str) -> Turns:
    """Keras's example convnet for 15 epochs; or ResNet-8 for 30, with flips and crops."""
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    X, X_test, y, y_test = map(torch.from_numpy, load(data, name))
    began, n_epochs, is_digits = perf_counter(), 15 if name == "mnist" else 30, name == "mnist"
    X, X_test = (x / 255 if is_digits else (x - 120.0) / 64 for x in (X, X_test))
    model = (_convnet() if is_digits else _resnet()).to(memory_format=torch.channels_last)
    if is_digits:
        optimizer, schedule = torch.optim.Adam(model.parameters(), fused=True), None
    else:
        options = {"momentum": 0.9, "weight_decay": 5e-4, "nesterov": True, "fused": True}
        optimizer = torch.optim.SGD(model.parameters(), **options)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.2, n_epochs * -(-len(y) // 128))
    for _ in range(n_epochs):
        for rows in torch.randperm(len(y)).split(128):
            images = X[rows] if is_digits else _flipped_and_cropped(X[rows])
            loss = nn.functional.cross_entropy(model(images.permute(0, 3, 1, 2)), y[rows].long())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if schedule:
                schedule.step()
    seconds = perf_counter() - began

    @torch.no_grad()
    def predict() -> Any:
        return torch.cat([model.eval()(x.permute(0, 3, 1, 2)) for x in X_test.split(128)]).argmax(1)

    accuracy = float((predict() == y_test).float().mean())
    yield {"seconds": seconds, "accuracy": accuracy, "predict": timed(predict, 3)}


def _convnet() -> Any:
    from torch import nn

    stages = [(nn.Conv2d(*ends, 3), nn.MaxPool2d(2), nn.ReLU(True)) for ends in ((1, 32), (32, 64))]
    return nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Dropout(), nn.Linear(1600, 10))


def _resnet() -> Any:
    from torch import nn

    def unit(n_inputs: int, width: int, size: int = 3, stride: int = 1) -> Any:
        convolution = nn.Conv2d(n_inputs, width, size, stride, size // 2, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(width))

    class Block(nn.Module):
        def __init__(self, n_inputs: int, width: int) -> None:
            super().__init__()
            stride = width // n_inputs
            self.body = nn.Sequential(
                unit(n_inputs, width, 3, stride), nn.ReLU(True), unit(width, width)
            )
            self.skip = unit(n_inputs, width, 1, stride) if stride > 1 else nn.Identity()

        def forward(self, x: Any) -> Any:
            return (self.body(x) + self.skip(x)).relu_()

    blocks = map(Block, (16, 16, 32), (16, 32, 64))
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)
    return nn.Sequential(unit(3, 16), nn.ReLU(True), *blocks, *head)


def _flipped_and_cropped(images: Any) -> Any:
    import torch

    n, side = images.shape[:2]
    rows, columns = (torch.arange(side) + torch.randint(-4, 5, (2, n, 1))).clamp(0, side - 1)
    columns = torch.where(torch.rand(n, 1) < 0.5, columns, columns.flip(1))
    return images[torch.arange(n)[:, None, None], rows[:, :, None], columns[:, None]]


def _strips(digits: Any, labels: Any, n: int, seed: int) -> tuple[Any, list[str], list[Any]]:
    """Images of two to five digits at random places, their captions, and the digits' left edges."""
    rng, images, captions, edges = np.random.default_rng(seed), [], [], []
    for _ in range(n):
        picks = rng.integers(len(digits), size=rng.integers(2, 6))
        gaps = np.sort(rng.integers(STRIP - DIGIT * len(picks) + 1, size=len(picks)))
        edges.append(gaps + DIGIT * np.arange(len(picks)))
        images.append(np.zeros((DIGIT, STRIP, 1), np.uint8))
        images[-1][:, (edges[-1][:, None] + np.arange(DIGIT)).ravel()] = np.hstack(digits[picks])
        captions.append(" ".join(map(str, labels[picks])))
    return np.stack(images), captions, edges


def netwright_captioner(data: str, attention: str) -> Turns:
    from netwright import Captioner

    X, X_test, y, y_test = load(data, "mnist")
    train, test = _strips(X, y, 10_000, 0), _strips(X_test, y_test, 1000, 1)
    model = Captioner(attention=attention, random_state=0, verbose=False)
    seconds, hits = timed(lambda: model.fit(*train[:2])), []
    for image, lefts in zip(test[0], test[2], strict=True):
        weights = model.align(image).weights
        peaks = [(w.argmax() % w.shape[1] + 0.5) * STRIP / w.shape[1] for w in weights]
        hits += [n < len(peaks) and left <= peaks[n] < left + DIGIT for n, left in enumerate(lefts)]
    right = model.evaluate(*test[:2]).loc["exact_match", "model"]
    yield {"seconds": seconds, "right": right, "on_digit": float(np.mean(hits))}


def run_classes(setup: Setup) -> bool:
    rows, verdicts = [], []
    for name in setup.chosen(LEAST_ACCURACY):
        given = {"data": str(setup.data), "name": name}
        peer = once(torch_classifier, setup.torch_python, KEEP_MEMORY, **given)
        runs = {"PyTorch": peer}
        hurried = min(0.47 * peer["seconds"], peer["seconds"] / 2 - 2)  # a fit runs over a little
        for label, budget in {
            "defaults": None,
            "in half its time": hurried,
        }.items():
            seeds = SEEDS if name == "mnist" or budget is None else SEEDS[:1]
            fits = [once(netwright_classifier, seed=s, max_time=budget, **given) for s in seeds]
            runs[f"netwright, {label}"] = {n: fmean(fit[n] for fit in fits) for n in fits[0]}
        cells = "{accuracy:.4f}|{seconds:.1f} s|{predict:.3f} s|{peak_mb:.0f} MB"
        rows += [[name, label, *cells.format(**run).split("|")] for label, run in runs.items()]
        _, default, half = runs.values()
        least, accuracy = LEAST_ACCURACY[name], default["accuracy"]
        race = f"{half['accuracy']:.4f} against {peer['accuracy']:.4f}"
        holds = half["accuracy"] >= peer["accuracy"] and half["seconds"] <= peer["seconds"] / 2
        verdicts.append(
            (f"{name}, accuracy at least {least}", f"{accuracy:.4f}", accuracy >= least)
        )
        verdicts.append((f"{name}, the peer's accuracy in half its time", race, holds))
    header = ["data", "", "accuracy", "cold fit", "predicting the test part", "memory"]
    return _report("Classes of images", header, rows, verdicts)


def run_captions(setup: Setup) -> bool:
    rows, verdicts = [], []
    for attention in setup.chosen(LEAST_CAPTIONS_RIGHT):
        run = once(netwright_captioner, data=str(setup.data), attention=attention)
        cells = "{right:.3f}|{on_digit:.1%}|{seconds:.0f} s|{peak_mb:.0f} MB".format(**run).split(
            "|"
        )
        rows.append([attention, *cells])
        least = LEAST_CAPTIONS_RIGHT[attention]
        claim = f"{attention} attention, {least} of captions right and 90% of peaks on their digit"
        holds = run["right"] >= least and run["on_digit"] >= 0.9
        verdicts.append((claim, ", ".join(cells[:2]), holds))
    header = ["attention", "whole caption right", "peak on the digit", "cold fit", "memory"]
    return _report("Strips of digits", header, rows, verdicts)


def _report(title: str, header: list[str], rows: list[Any], verdicts: list[Any]) -> bool:
    print_table(title, header, rows)
    print()
    outcomes = [print_verdict(*verdict) for verdict in verdicts]
    return all(outcomes)
