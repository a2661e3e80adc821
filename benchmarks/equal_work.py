"""The time of a training step at equal work, against the faster of Keras and PyTorch."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import geometric_mean, median
from typing import Any

from benchmarks import equal_attention, equal_images, equal_networks
from benchmarks.equal_attention import PairSize
from benchmarks.equal_images import ImageSize
from benchmarks.equal_networks import GATES, Size, peak_rate
from benchmarks.harness import KEEP_MEMORY, Contender, Setup, once, print_table, print_verdict

LIBRARIES = ("netwright", "Keras", "PyTorch")
FAR_BEHIND = 1.5  # a peer so much slower than the other gets no further turns

# Each takes about a second.
MLPS = [
    Size((64, 64, 64), 32, 128),
    Size((100, 256, 256), 256, 6),
    Size((784, 512, 512), 256, 2),
    Size((20, 128), 128, 80),
    Size((300, 1024, 1024), 64, 2),
    Size((48, 192, 96, 48), 512, 6),
]
CELLS = [
    size._replace(cell=cell)
    for cell in reversed(GATES)
    for size in (
        Size((8, 32), 32, 4, length=50),
        Size((32, 128), 64, 2, 32, length=100),
        Size((64, 256), 64, 1, 24, length=100),
        Size((3, 64), 48, 2, 48, length=200),
        Size((20, 96), 128, 2, 96, length=24),
    )
]
DECODERS = [
    PairSize(64, 10, 50, 64, 4, 128),
    PairSize(128, 12, 50, 64, 4, 48),
    PairSize(256, 16, 4000, 64, 2, 24),
    PairSize(32, 24, 30, 32, 4, 128),
    PairSize(96, 20, 600, 96, 2, 32),
]
CNNS = [
    ImageSize(28, (1, 16, 32), 64, 3, 48),
    ImageSize(32, (3, 32, 64), 64, 2, 24),
    ImageSize(8, (96, 96, 96, 96), 64, 2, 24),
    ImageSize(64, (3, 16, 32, 32, 64), 32, 2, 16),
    ImageSize(21, (1, 24, 24, 48), 128, 2, 24),
]


def run_mlps(setup: Setup) -> bool:
    return _run("MLP", equal_networks.fits, MLPS, setup, goal=1.2, n_rounds=9)


def run_cells(setup: Setup) -> bool:
    return _run("Recurrent cells", equal_networks.fits, CELLS, setup, goal=2, n_rounds=5)


def run_decoders(setup: Setup) -> bool:
    return _run("Attention decoder", equal_attention.fits, DECODERS, setup, goal=2, n_rounds=5)


def run_cnns(setup: Setup) -> bool:
    return _run("CNN", equal_images.fits, CNNS, setup, goal=1.2, n_rounds=5)


def _run(
    family: str, fits: Any, sizes: Sequence[Any], setup: Setup, goal: float, n_rounds: int
) -> bool:
    sizes = [size for size in sizes if setup.chosen([size.name])]
    if not sizes:
        return True
    peak = once(peak_rate)["gflops"]

    speedups, rows, cold_rows = [], [], []
    for size in sizes:
        cold, seconds = _take_turns(fits, size, setup, n_rounds)
        step = {name: value / size.epochs / size.steps_per_epoch for name, value in seconds.items()}
        speedups.append(min(step["Keras"], step["PyTorch"]) / step["netwright"])
        share = size.flops / step["netwright"] / 1e9 / peak
        times = [f"{1000 * value:#.3g}" for value in step.values()]
        rows.append(
            [size.name, str(size.batch_size), *times, f"{speedups[-1]:.2f}", f"{share:.0%}"]
        )
        firsts = (
            "{seconds:.1f} s, {peak_mb:.0f} MB, {loss:.2f}".format(**cold[n]) for n in LIBRARIES
        )
        cold_rows.append([size.name, *firsts])

    ratios = ["speed over the faster peer", f"share of {peak:.0f} GFLOP/s"]
    print_table(
        "Milliseconds for a step, once compiled", ["layers", "batch", *LIBRARIES, *ratios], rows
    )
    print_table(
        "The first, cold fit; peak memory; training loss", ["layers", *LIBRARIES], cold_rows
    )
    print()
    mean, worst = geometric_mean(speedups), min(speedups)
    return print_verdict(
        f"{family} at equal work, geometric mean at least {goal} and none below 1",
        f"{mean:.2f}, worst {worst:.2f}",
        mean >= goal and worst >= 1,
    )


def _take_turns(
    fits: Any, size: Any, setup: Setup, n_rounds: int
) -> tuple[dict[str, Any], dict[str, float]]:
    """Each library's first fit, and the median seconds of its later ones."""
    with ExitStack() as stack:
        contenders = {}
        for name in LIBRARIES:
            where = (setup.torch_python, KEEP_MEMORY) if name == "PyTorch" else (sys.executable,)
            contenders[name] = stack.enter_context(Contender(fits, *where, library=name, size=size))
        cold = {name: contender.turn() for name, contender in contenders.items()}
        seconds = {name: [contender.turn()["seconds"]] for name, contender in contenders.items()}
        limit = FAR_BEHIND * min(seconds["Keras"] + seconds["PyTorch"])
        close = [name for name in LIBRARIES if name == "netwright" or seconds[name][0] < limit]
        for name in close * (n_rounds - 1):
            seconds[name].append(contenders[name].turn()["seconds"])
    return cold, {name: median(values) for name, values in seconds.items()}
