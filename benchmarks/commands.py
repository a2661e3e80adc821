"""Every task through the command, as whole processes, with an empty and a filled compile cache."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.explaining import MOST_SECONDS, MOST_SHARE
from benchmarks.harness import Setup, print_table, print_verdict

TINY = 200
# task: (the generator in tests/cases.py, its options, the rows to predict for)
TASKS = {
    "table": ("classes_of_customers", "--target y", 100_000),
    "sequence": ("signals", "--target y --id id", 20_000),
    "text": ("reviews", "--target y", 20_000),
    "forecast": ("shops", "--horizon 7 --series shop", 100_000),
    "language": ("sentences", "", TINY),
    "seq2seq": ("reversals", "", 20_000),
    "image": ("bars", "", 10_000),
    "caption": ("rows_of_bars", "", 10_000),
    "autoencoder": ("parts", "", 100_000),
    "anomaly": ("parts", "", 100_000),
}


def _write(task: str, n_rows: int, folder: Path) -> Path:
    from tests import cases

    (X, y), path = getattr(cases, TASKS[task][0])(n_rows), folder / f"{n_rows}.csv"
    if task == "language":
        path.write_text("\n".join(X), encoding="utf-8")
        return path
    if task in ("image", "caption"):
        images, X = X, [f"{n_rows}-{n}.png" for n in range(n_rows)]
        for image, name in zip(images, X, strict=True):
            Image.fromarray(image).save(folder / name)
    if task == "sequence":
        owners = np.arange(n_rows).repeat([len(steps) for steps in X])
        X, y = (
            pd.DataFrame(np.vstack(X), columns=["a", "b"]).assign(id=owners),
            y.to_numpy()[owners],
        )
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame({"source": X})
    (table if y is None else table.assign(y=y)).to_csv(path, index=False)
    return path


def _seconds(line: str, folder: Path) -> tuple[float, float]:
    """Until the model is saved, or else in all; and after that."""
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    command, began, saved = [sys.executable, "-m", "netwright", *line.split()], perf_counter(), 0.0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        for said in process.stdout:
            saved = perf_counter() if said.startswith("Saved") else saved
    ended = perf_counter()
    if process.returncode or (saved and not (folder / "m.html").exists()):
        raise RuntimeError(f"netwright {line} failed: {said}")
    return (saved or ended) - began, ended - (saved or ended)


def run(setup: Setup) -> bool:
    rows, in_time = [], []
    for task in setup.chosen(TASKS):
        with TemporaryDirectory() as name:
            folder, (_, options, n_rows) = Path(name), TASKS[task]
            tiny, large = (_write(task, n, folder).name for n in (TINY, n_rows))
            line = f"fit {task} {tiny} {options} --random-state 0 -o m.nw"
            fits = [_seconds(line, folder) for _ in range(2)]
            uses = [
                _seconds(f"predict m.nw {file} -o out.csv", folder)[0] for file in (tiny, large)
            ]
        in_time += [report <= max(MOST_SECONDS, MOST_SHARE * fit) for fit, report in fits]
        times = [f"{fit:.1f} + {report:.1f}" for fit, report in fits]
        rows.append([task, *times, f"{uses[0]:.1f}", f"{uses[1]:.1f} for {n_rows:,}"])
    header = ["task", "fit + report", "again", "predict", "for many"]
    print_table(f"Seconds for a command on {TINY} examples", header, rows)
    measured = f"{sum(in_time)} of {len(in_time)}"
    return print_verdict("a report takes a fifth of the fit, or 2 s", measured, all(in_time))
