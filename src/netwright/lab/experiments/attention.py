"""One context vector against attention, on longer and longer inputs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from netwright import (
    Seq2Seq,
)
from netwright.explain.drawing import panels
from netwright.lab import plots
from netwright.lab.claims import Check, Claim
from netwright.lab.experiment import Experiment, Results


def reversals(rng: np.random.Generator, lengths: Any) -> tuple[list[str], list[str]]:
    sources = ["".join(rng.choice(list("abcdefghij"), length)) for length in lengths]
    return sources, [source[::-1] for source in sources]


def measure(seed: int = 0, longest: int = 16, n_epochs: int = 6) -> Results:
    rng, lengths = np.random.default_rng(seed), np.linspace(2, longest, 5).astype(int)
    train = reversals(rng, rng.integers(1, longest + 1, 3200))
    sources, targets = reversals(rng, lengths.repeat(64))

    right = pd.DataFrame(index=pd.Index(lengths, name="letters"))
    for name, attention in {"one vector": None, "attention": "additive"}.items():
        model = Seq2Seq(
            preset="plain",
            cell="gru",
            hidden_size=32,
            learning_rate=0.01,
            schedule="trapezoid",
            clip_norm=1,
            max_epochs=n_epochs,
            random_state=seed,
        )
        written = model.set_params(attention=attention).fit(*train).predict(sources)
        right[name] = np.equal(written, targets).reshape(len(lengths), -1).mean(1)
    return {"right": right, "alignments": [model.align(source) for source in sources[-4:]]}


def judge(right: pd.DataFrame, alignments: list[Any]) -> list[Claim]:
    short, long = right.iloc[0], right.iloc[-1]
    misses = np.hstack(
        [a.weights[:, ::-1].argmax(1) - np.arange(len(a.tokens)) for a in alignments]
    )
    return [
        Claim(
            "One context vector is enough for short inputs, and fails on long ones.",
            Check("Share of the shortest that are right", short["one vector"], at_least=0.9),
            Check("Share of the longest", long["one vector"], at_most=0.3),
        ),
        Claim(
            "Attention does not.",
            Check("Share of the longest that are right", long["attention"], at_least=0.8),
        ),
        Claim(
            "Its weights are an alignment, which nobody taught it.",
            Check(
                "Share of letters written while looking within one place of their source",
                np.mean(abs(misses) <= 1),
                at_least=0.8,
            ),
        ),
    ]


def draw(right: pd.DataFrame, alignments: list[Any]) -> Figure:
    shown = alignments[0]
    with panels(2, inches=(4.4, 3.6)) as (figure, (left, grid)):
        plots.lines(left, right, title="Share of strings reversed without a mistake")
        figure.colorbar(grid.imshow(shown.weights, cmap="Blues", vmin=0, vmax=1))
        grid.set_xticks(range(len(shown.source_tokens)), shown.source_tokens)
        grid.set_yticks(range(len(shown.tokens)), shown.tokens)
        grid.set(title="Attention on a new string", xlabel="read", ylabel="written")
    return figure


EXPERIMENT = Experiment(
    title="Attention lifts the limit of one context vector",
    idea="An encoder reads a string of letters, and a decoder must write it backwards. Without "
    "attention, all that passes between them is the encoder's last state, of 32 numbers however "
    "long the string. With attention, the decoder's state s scores every encoder state h before "
    "each letter, and reads their weighted mean c.",
    equations=[
        r"e_{ti} = v \cdot \tanh(W s_{t-1} + U h_i) \qquad a_{ti} = \dfrac{\exp e_{ti}}{\sum_j\, "
        r"\exp e_{tj}}\qquad c_t = \sum_i\, a_{ti}\,h_i",
    ],
    caption="Each row on the right is the weights a behind one written letter.",
    tables={"right": "The share of 64 test strings of each length that are exactly right."},
    exercise='Try the scores "dot" and "scaled_dot". How large must hidden_size be to do without '
    "attention?",
    measure=measure,
    judge=judge,
    draw=draw,
)
