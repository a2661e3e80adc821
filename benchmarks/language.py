"""Characters of tiny Shakespeare: the default model, and the time to 1.60 nats beside PyTorch."""

import math
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.harness import (
    KEEP_MEMORY,
    Setup,
    Turns,
    once,
    print_table,
    print_verdict,
    seconds_to_goal,
    timed,
    trapezoid,
)

GOAL = 1.60
GROWTH = 1.2  # of the work, from one attempt at the goal to the next
FIRST_SECONDS, FIRST_STEPS = 3.2, 1250
MOST_SECONDS = 300

# The best of those tried for the peer; see docs/benchmarks.md.
TORCH = {"hidden": 128, "rate": 0.016, "batch_size": 32, "length": 32}


def load(data: str) -> tuple[str, str]:
    text = Path(data, "language_modelling", "tinyshakespeare.txt").read_text(encoding="utf-8")
    return text[: len(text) * 9 // 10], text[len(text) * 9 // 10 :]


def netwright_model(data: str, max_time: float | None) -> Turns:
    from netwright import LanguageModel

    train, test = load(data)
    model = LanguageModel(max_time=max_time, random_state=0, verbose=False)
    yield {"seconds": timed(lambda: model.fit(train)), "nats": model.cross_entropy(test)}


def torch_model(
    data: str, n_steps: int, hidden: int, rate: float, batch_size: int, length: int
) -> Turns:
    """A stateful LSTM, whose rate warms up and falls to 0 within its steps, as netwright's does."""
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    train, test = load(data)
    began = perf_counter()
    codes = {character: code for code, character in enumerate(sorted(set(train + test)))}
    embed, head = nn.Embedding(len(codes), 48), nn.Linear(hidden, len(codes))
    lstm = nn.LSTM(48, hidden)
    parameters = nn.ModuleList([embed, lstm, head]).parameters()
    optimizer = torch.optim.AdamW(parameters, rate, (0.9, 0.99), weight_decay=0.05, fused=True)
    [group] = optimizer.param_groups

    def loss_of(chunk: Any, state: Any) -> tuple[Any, Any]:
        outputs, state = lstm(embed(chunk[:-1]), state)
        loss = nn.functional.cross_entropy(head(outputs).flatten(0, 1), chunk[1:].flatten())
        return loss, tuple(part.detach() for part in state)

    tokens = torch.tensor([codes[character] for character in train])
    lanes = tokens[: len(tokens) // batch_size * batch_size].view(batch_size, -1).T.contiguous()
    for step in range(n_steps):
        start = step % ((len(lanes) - 1) // length) * length
        if not start:
            state = None
        loss, state = loss_of(lanes[start : start + length + 1], state)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(group["params"], 1.0)
        group["lr"] = rate * trapezoid(step / n_steps)
        optimizer.step()
    seconds = perf_counter() - began
    with torch.no_grad():
        loss, _ = loss_of(torch.tensor([codes[character] for character in test])[:, None], None)
    yield {"seconds": seconds, "nats": float(loss)}


def _attempts(attempt: Any) -> list[dict[str, float]]:
    """Fresh fits with more and more work, up to the first that reaches the goal."""
    runs = []
    for index in count():
        runs.append(attempt(GROWTH**index))
        if runs[-1]["nats"] <= GOAL or runs[-1]["seconds"] > MOST_SECONDS:
            break
    return runs


def run(setup: Setup) -> bool:
    data, runs, verdicts = str(setup.data), {}, []
    if setup.chosen(["default"]):
        runs["netwright, defaults"] = [default := once(netwright_model, data=data, max_time=None)]
        verdicts.append(("at most 1.52 nats", f"{default['nats']:.3f}", default["nats"] <= 1.52))
    if setup.chosen(["race"]):
        peer = (torch_model, setup.torch_python, KEEP_MEMORY)
        runs["netwright, with max_time"] = ours = _attempts(
            lambda work: once(netwright_model, data=data, max_time=FIRST_SECONDS * work)
        )
        runs["PyTorch LSTM"] = theirs = _attempts(
            lambda work: once(*peer, data=data, n_steps=round(FIRST_STEPS * work), **TORCH)
        )
        seconds = [seconds_to_goal(runs, "nats", GOAL) for runs in (ours, theirs)]
        measured = "{:.1f} s against {:.1f} s".format(*seconds)
        holds = seconds[0] < math.inf and seconds[0] <= seconds[1] / 2
        verdicts.append((f"{GOAL:.2f} nats in half of PyTorch's time", measured, holds))

    cells = "{nats:.3f}|{seconds:.1f} s|{peak_mb:.0f} MB"
    rows = [[name, *cells.format(**run).split("|")] for name in runs for run in runs[name]]
    print_table("Tiny Shakespeare", ["", "nats a character", "cold fit", "memory"], rows)
    print()
    outcomes = [print_verdict(*verdict) for verdict in verdicts]
    return all(outcomes)
