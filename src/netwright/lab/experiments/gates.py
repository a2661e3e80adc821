"""Logic from threshold units."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    McCullochPitts,
    ThresholdNetwork,
)
from netwright.explain.drawing import GREY, RED, panels
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def measure(seed: int = 0) -> Results:
    circuits: dict[str, Any] = {
        "AND": McCullochPitts([1, 1], threshold=2),
        "OR": McCullochPitts([1, 1], threshold=1),
        "NAND": McCullochPitts([-1, -1], threshold=-1),
        "XOR": ThresholdNetwork.from_truth_table([0, 1, 1, 0]),
    }
    outputs = {name: circuit.predict(BITS) for name, circuit in circuits.items()}
    outputs["NOT a"] = McCullochPitts([-1], threshold=0).predict(BITS[:, :1])

    # A linear programme finds one unit if there is one, and otherwise two layers are built.
    functions = {y: ThresholdNetwork.from_truth_table(y) for y in product((0, 1), repeat=4)}
    truth = pd.DataFrame(outputs, pd.Index([f"{a}, {b}" for a, b in BITS], name="a, b"))
    return {"truth": truth, "circuits": circuits, "functions": functions}


def judge(truth: pd.DataFrame, functions: dict[tuple[int, ...], ThresholdNetwork]) -> list[Claim]:
    a, b = BITS.T
    wanted = pd.DataFrame({"AND": a & b, "OR": a | b, "NAND": 1 - (a & b), "NOT a": 1 - a})
    n_wrong = (truth[wanted.columns].to_numpy() != wanted.to_numpy()).sum()
    in_layers = {y for y, network in functions.items() if network.n_units > 1}
    parities = {tuple(a ^ b), tuple(1 - (a ^ b))}
    n_right = sum(tuple(network.predict(BITS)) == y for y, network in functions.items())
    return [
        Claim(
            "One unit computes AND, OR, NAND or NOT.",
            Check("Wrong entries in their truth tables", n_wrong, 0, 0),
        ),
        Claim(
            "Of the 16 functions of two bits, only XOR and its opposite defeat one unit.",
            Check("Of those two, functions that no unit computes", len(in_layers & parities), 2, 2),
            Check("Other such functions", len(in_layers - parities), 0, 0),
        ),
        Claim("Two layers are enough for all.", Check("Functions computed", n_right, 16, 16)),
    ]


def draw(circuits: dict[str, Any]) -> Figure:
    with panels(len(circuits), inches=(2.2, 2.4)) as (figure, row):
        for axes, (name, circuit) in zip(row, circuits.items(), strict=True):
            is_one_unit = isinstance(circuit, McCullochPitts)
            units = ([circuit.weights], [circuit.threshold]) if is_one_unit else circuit.layers[0]
            for (w1, w2), threshold in zip(*units, strict=True):
                axes.axline((0, (threshold - 0.5) / w2), slope=-w1 / w2, color=GREY)
            axes.scatter(
                *BITS.T, 120, np.where(circuit.predict(BITS), RED, "white"), edgecolors=RED
            )
            axes.set(xlim=(-0.4, 1.4), ylim=(-0.4, 1.4), xticks=[0, 1], yticks=[0, 1])
            axes.set(title=name, xlabel="a", ylabel="b", aspect="equal")
    return figure


EXPERIMENT = Experiment(
    title="Logic gates from threshold units",
    idea="The first model of a neuron adds up its inputs, each of which excites (+1) or inhibits "
    "(-1), and fires if the sum reaches a threshold. Its weights are set by hand. A unit draws "
    "one straight line between the inputs on which it fires and the rest.",
    equations=[
        r"y = 1 \;\;\mathrm{if}\;\; \sum_i\, w_i x_i \geq \theta, \quad \mathrm{else}\;\; 0",
    ],
    caption="The four inputs, filled where the output is 1, and a line for each first-layer unit.",
    tables={"truth": "Each circuit's output."},
    exercise="Build a unit that fires when two of three inputs do. Then give it a fourth input of "
    'weight -1, and compare inhibition="absolute", under which that input is a veto.',
    measure=measure,
    judge=judge,
    draw=draw,
)
