"""Words to phonemes and English to French: the default models, and races with a PyTorch twin."""

import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.harness import (
    KEEP_MEMORY,
    Contender,
    Figures,
    Setup,
    Turns,
    once,
    print_table,
    print_verdict,
    seconds_to_goal,
    timed,
    trapezoid,
)

GOAL = 0.33  # of words wrong
RACE_EPOCHS = range(2, 7)
SHARE_OF_TIME = 0.48  # of the twin's, as `max_time`; a fit ends a little after it

Verdict = tuple[str, str, bool]


def load(data: str, name: str) -> list[list[str]]:
    """X_train, X_test, y_train, y_test."""
    import pandas as pd
    from sklearn.model_selection import train_test_split

    file = {"cmudict": "cmudict.tsv.gz", "tatoeba": "tatoeba_en_fr.tsv.gz"}[name]
    pairs = pd.read_csv(
        Path(data, "seq2seq", file), sep="\t", header=None, na_filter=False, quoting=3
    )
    if name == "cmudict":
        phonemes = pairs[1].str.replace(r"\d", "", regex=True)
        return train_test_split(list(pairs[0]), list(phonemes), test_size=5000, random_state=0)
    test = pairs.drop_duplicates(0).sample(2000, random_state=0)
    train = pairs[~pairs[0].isin(test[0])]
    return [list(part[side]) for side in (0, 1) for part in (train, test)]


def netwright_model(data: str, name: str, options: dict[str, Any]) -> Turns:
    """After its own figures, it writes its tokens for a twin, and then scores the twin's."""
    from netwright import Seq2Seq
    from netwright.estimators.text_scores import text_scores

    X, X_test, y, y_test = load(data, name)
    model, written = Seq2Seq(random_state=0, verbose=False, **options), []

    def scores(texts: list[str]) -> Figures:
        found = text_scores({"model": texts}, [[text] for text in y_test])["model"]
        return {"error": 1 - found["exact_match"], "bleu": found["bleu"]}

    seconds = timed(lambda: model.fit(X, y))
    decoding = timed(lambda: written.extend(model.predict(X_test)))
    greedy = scores(model.set_params(beam_size=1).predict(X_test))
    path = yield {"seconds": seconds, "decoding": decoding, "beam": scores(written), **greedy}

    source, target = model.encoding_, model.target_.vocabulary
    sides = {"X": (source, X), "X_test": (source, X_test), "y": (target, y)}
    job = {
        n: [tokens.encode(text).tolist() for text in texts] for n, (tokens, texts) in sides.items()
    }
    job |= {"n_symbols": [len(source), len(target)], "settings": model.settings_}
    Path(path).write_text(json.dumps(job))
    outputs = yield {}
    while True:
        outputs = yield scores([target.decode(np.array(row, np.int32)) for row in outputs])


def torch_twin(path: str) -> Turns:
    """On all training pairs, with no validation. Its time leaves out making the tokens."""
    import torch
    from torch import nn

    from benchmarks.twins import END, Translator

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    job, rng = json.loads(Path(path).read_text()), np.random.default_rng(0)
    settings = job["settings"]
    X, y = list(map(torch.tensor, job["X"])), [torch.tensor([*row, END]) for row in job.pop("y")]
    began, model = perf_counter(), Translator(job["n_symbols"], settings)
    model.start_as_tuned(torch.cat(y).bincount(minlength=job["n_symbols"][1]))
    rate, n_epochs = settings["learning_rate"], settings["max_epochs"]
    optimizer = torch.optim.AdamW(
        model.parameters(),
        rate,
        (0.9, settings["beta2"]),
        1e-8,
        settings["weight_decay"],
        fused=True,
    )
    [group], sizes = optimizer.param_groups, np.array([len(row) for row in y])
    for epoch in range(n_epochs):
        order = np.argsort(sizes + rng.random(len(y)))  # little padding, and new batches each time
        batches = _of_one_length(X, order.tolist(), settings["batch_size"])
        for step, place in enumerate(rng.permutation(len(batches))):
            sources = torch.stack([X[row] for row in batches[place]], 1)
            targets = nn.utils.rnn.pad_sequence(
                [y[row] for row in batches[place]], padding_value=-100
            )
            logits = model(sources, targets.clamp(min=0)).flatten(0, 1)
            loss = nn.functional.cross_entropy(
                logits, targets.flatten(), label_smoothing=settings["label_smoothing"]
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(group["params"], settings["clip_norm"], foreach=True)
            group["lr"] = rate * trapezoid((epoch + step / len(batches)) / n_epochs)
            optimizer.step()
    seconds, tests, outputs = perf_counter() - began, job["X_test"], {}
    for rows in _of_one_length(tests, range(len(tests)), 256):
        sources = torch.tensor([tests[row] for row in rows]).T
        outputs.update(zip(rows, model.eval().greedy(sources, 2 * len(sources) + 8), strict=True))
    yield {"seconds": seconds, "outputs": [outputs[row] for row in range(len(tests))]}


def _of_one_length(sources: list[Any], order: Any, size: int) -> list[list[int]]:
    groups = defaultdict(list)
    for row in order:
        groups[len(sources[row])].append(row)
    return [rows[at : at + size] for rows in groups.values() for at in range(0, len(rows), size)]


def _with_twin(setup: Setup, name: str, **options: Any) -> tuple[Figures, Figures]:
    """netwright's figures, and those of a twin with the settings that it chose."""
    given = {"data": str(setup.data), "name": name, "options": options}
    with TemporaryDirectory() as folder, Contender(netwright_model, **given) as model:
        own, path = model.turn(), str(Path(folder, "job.json"))
        model.turn(path)
        twin = once(torch_twin, setup.torch_python, KEEP_MEMORY, path=path)
        return own, model.turn(twin.pop("outputs")) | twin


def _alone(setup: Setup, name: str, **options: Any) -> Figures:
    return once(netwright_model, data=str(setup.data), name=name, options=options)


def _print_runs(title: str, runs: dict[str, Figures]) -> None:
    cells = "{error:.1%}|{bleu:.1f}|{seconds:.0f} s|{peak_mb:.0f} MB"
    rows = [[label, *cells.format(**run).split("|")] for label, run in runs.items()]
    print_table(
        title, ["greedy unless marked", "not exactly right", "BLEU", "cold fit", "memory"], rows
    )
    print()


def _default_runs(default: Figures) -> dict[str, Figures]:
    beam = f"netwright, defaults, with its beam ({default['decoding']:.1f} s to decode)"
    return {beam: default | default["beam"], "netwright, defaults": default}


def _cmudict(setup: Setup) -> list[Verdict]:
    default = _alone(setup, "cmudict")
    _print_runs("CMUdict", _default_runs(default))
    error = default["beam"]["error"]
    return [("CMUdict, at most 29% of words wrong", f"{error:.1%}", error <= 0.29)]


def _cmudict_race(setup: Setup) -> list[Verdict]:
    """Fresh fits of more and more epochs, until both sides reach the goal."""
    runs, attempts = {}, ([], [])
    for n_epochs in RACE_EPOCHS:
        pair = _with_twin(setup, "cmudict", max_epochs=n_epochs)
        for label, run, earlier in zip(("netwright", "its twin"), pair, attempts, strict=True):
            runs[f"{label}, {n_epochs} epochs"] = run
            if not earlier or earlier[-1]["error"] > GOAL:
                earlier.append(run)
        if max(run["error"] for run in pair) <= GOAL:
            break
    _print_runs("CMUdict, the race", runs)
    own, twin = (seconds_to_goal(side, "error", GOAL) for side in attempts)
    holds = own < np.inf and own <= twin / 2
    return [(f"{GOAL:.0%} in half the twin's time", f"{own:.0f} s against {twin:.0f} s", holds)]


def _tatoeba(setup: Setup) -> list[Verdict]:
    default, twin = _with_twin(setup, "tatoeba")
    hurried = _alone(setup, "tatoeba", max_time=SHARE_OF_TIME * twin["seconds"])
    _print_runs(
        "Tatoeba", _default_runs(default) | {"its twin": twin, "netwright, hurried": hurried}
    )
    bleu, share = default["beam"]["bleu"], hurried["seconds"] / twin["seconds"]
    race = f"{hurried['bleu']:.1f} against {twin['bleu']:.1f}, in {share:.2f} of its time"
    return [
        ("Tatoeba, BLEU at least 30", f"{bleu:.1f}", bleu >= 30),
        (
            "the twin's BLEU in half its time",
            race,
            hurried["bleu"] >= twin["bleu"] and share <= 0.5,
        ),
    ]


def run(setup: Setup) -> bool:
    parts = {"cmudict": _cmudict, "cmudict-race": _cmudict_race, "tatoeba": _tatoeba}
    outcomes = [print_verdict(*each) for name in setup.chosen(parts) for each in parts[name](setup)]
    return all(outcomes)
