"""The same network, data and Adam steps in netwright, Keras and PyTorch, through each one's fit."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import pairwise
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from benchmarks.harness import Contender, Setup, Turns, print_table, print_verdict, timed

N_CLASSES = 10
ROUNDS = 9
STEPS_PER_EPOCH = 256

# name: (the widths of the input and the hidden layers, batch size, epochs for about a second)
SIZES = {
    "64-64-64": ((64, 64, 64), 32, 128),
    "100-256-256": ((100, 256, 256), 256, 6),
    "784-512-512": ((784, 512, 512), 256, 2),
    "20-128": ((20, 128), 128, 80),
    "300-1024-1024": ((300, 1024, 1024), 64, 2),
    "48-192-96-48": ((48, 192, 96, 48), 512, 6),
}

Fit = Callable[[], float]  # trains, and gives the last epoch's loss


def netwright_fit(X: Any, y: Any, widths: Sequence[int], batch_size: int, epochs: int) -> Fit:
    from netwright import MLPClassifier

    sizes = {"hidden_layer_sizes": widths[1:], "batch_size": batch_size, "max_epochs": epochs}
    model = MLPClassifier(preset="plain", verbose=False, **sizes)
    return lambda: model.fit(X, y).history_["train_loss"].iloc[-1]


def keras_fit(X: Any, y: Any, widths: Sequence[int], batch_size: int, epochs: int) -> Fit:
    import keras

    hidden = [keras.layers.Dense(width, "relu") for width in widths[1:]]
    model = keras.Sequential([keras.Input(widths[:1]), *hidden, keras.layers.Dense(N_CLASSES)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, steps_per_execution=32)
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    start = [variable.numpy() for variable in variables]

    def fit() -> float:
        for variable, value in zip(variables, start, strict=True):  # afresh, with no new compile
            variable.assign(value)
        return model.fit(X, y, batch_size, epochs, verbose=0).history["loss"][-1]

    return fit


def torch_fit(X: Any, y: Any, widths: Sequence[int], batch_size: int, epochs: int) -> Fit:
    import torch

    torch.set_flush_denormal(True)
    X, y = torch.from_numpy(X), torch.from_numpy(y).long()

    def fit() -> float:
        pairs = [(torch.nn.Linear(*ends), torch.nn.ReLU(True)) for ends in pairwise(widths)]
        hidden = [layer for pair in pairs for layer in pair]
        model = torch.nn.Sequential(*hidden, torch.nn.Linear(widths[-1], N_CLASSES))
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(epochs):
            total = torch.zeros(())
            for rows in torch.randperm(len(y)).split(batch_size):
                optimizer.zero_grad()
                loss = torch.nn.functional.cross_entropy(model(X[rows]), y[rows])
                loss.backward()
                optimizer.step()
                total += loss.detach()
        return float(total) / STEPS_PER_EPOCH

    return fit


FITS = {"netwright": netwright_fit, "Keras": keras_fit, "PyTorch": torch_fit}


def steps(library: str, size: str) -> Turns:
    """One whole fit at each turn, on classes that a noisy linear rule gives."""
    widths, batch_size, epochs = SIZES[size]
    rng = np.random.default_rng(0)
    X = rng.standard_normal((batch_size * STEPS_PER_EPOCH, widths[0]), np.float32)
    logits = X @ rng.standard_normal((widths[0], N_CLASSES), np.float32) * 2 / widths[0] ** 0.5
    y = (logits + rng.gumbel(size=logits.shape)).argmax(1).astype(np.int32)
    fit, losses = FITS[library](X, y, widths, batch_size, epochs), []
    while True:
        yield {"seconds": timed(lambda: losses.append(float(fit()))), "loss": losses[-1]}


def peak_rate() -> Turns:
    """The best GFLOP/s of a large float32 matrix product."""
    import jax

    square, matrix = jax.jit(lambda a: a @ a), jax.numpy.ones((2048, 2048))
    seconds = min(timed(lambda: square(matrix).block_until_ready()) for _ in range(30))
    yield {"gflops": 2 * 2048**3 / seconds / 1e9}


def run(setup: Setup) -> bool:
    sizes = [size for size in SIZES if size in setup.only or not setup.only]
    if not sizes:
        return True
    with Contender(peak_rate) as contender:
        peak = contender.turn()["gflops"]

    speedups, rows, cold_rows = [], [], []
    for size in sizes:
        widths, batch_size, epochs = SIZES[size]
        cold, warm = _take_turns(size, setup)
        seconds = {name: median(run["seconds"] for run in runs) for name, runs in warm.items()}
        step = {name: value / (epochs * STEPS_PER_EPOCH) for name, value in seconds.items()}
        speedups.append(min(step["Keras"], step["PyTorch"]) / step["netwright"])
        share = _flops(widths, batch_size) / step["netwright"] / 1e9 / peak
        times = [f"{1000 * value:#.3g}" for value in step.values()]
        rows.append([size, str(batch_size), *times, f"{speedups[-1]:.2f}", f"{share:.0%}"])
        cold_rows.append(
            [
                size,
                *(
                    "{seconds:.1f} s, {peak_mb:.0f} MB, {loss:.2f}".format(**cold[name])
                    for name in FITS
                ),
            ]
        )

    header = [
        "layers",
        "batch",
        *FITS,
        "speed over the faster peer",
        f"share of {peak:.0f} GFLOP/s",
    ]
    print_table("Milliseconds for a step, once compiled", header, rows)
    print_table("The first, cold fit; peak memory; training loss", ["layers", *FITS], cold_rows)
    print()
    mean, worst = geometric_mean(speedups), min(speedups)
    return print_verdict(
        "MLP at equal work, geometric mean at least 1.2 and none below 1",
        f"{mean:.2f}, worst {worst:.2f}",
        mean >= 1.2 and worst >= 1,
    )


def _take_turns(size: str, setup: Setup) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    with ExitStack() as stack:
        contenders = {}
        for name in FITS:
            python = setup.torch_python if name == "PyTorch" else sys.executable
            contenders[name] = stack.enter_context(
                Contender(steps, python, library=name, size=size)
            )
        cold = {name: contender.turn() for name, contender in contenders.items()}
        warm: dict[str, list[Any]] = {name: [] for name in FITS}
        for round_ in range(ROUNDS):
            for name, contender in contenders.items():
                if name != "PyTorch" or round_ % 3 == 0:  # its fits take up to ten times as long
                    warm[name].append(contender.turn())
    return cold, warm


def _flops(widths: Sequence[int], batch_size: int) -> int:
    """In a step's matrix products: three for each layer, but two for the first."""
    products = [2 * batch_size * a * b for a, b in pairwise([*widths, N_CLASSES])]
    return 3 * sum(products) - products[0]
