"""A generated table of 20 million rows, sorted by its target, through the commands."""

import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.harness import Setup, Turns, once, print_table, print_verdict

N_ROWS, N_BLOCKS, N_TEST_ROWS = 20_000_000, 40, 100_000
MOST_MB = 2 * 10**9 / 2**20
WRITERS = {"parquet": parquet.ParquetWriter, "csv": csv.CSVWriter}
REGIONS = np.array(["north", "south", "east", "west"])


def run(setup: Setup) -> bool:
    """One epoch at the defaults, and then a prediction for every row."""
    rows, peaks = [], []
    for kind in setup.chosen(WRITERS):
        with TemporaryDirectory() as folder:
            table, test, model = (f"{folder}/{n}" for n in (f"t.{kind}", f"test.{kind}", "m.nw"))
            once(generate, path=table, n_rows=N_ROWS, seed=0)
            once(generate, path=test, n_rows=N_TEST_ROWS, seed=1)
            fit = once(command, line=f"fit table {table} --target y --max-epochs 1 -o {model}")
            scores = json.loads(once(command, line=f"evaluate {model} {test} --json")["output"])
            predict = once(command, line=f"predict {model} {table} -o {folder}/out.parquet")
            size = Path(table).stat().st_size / 2**20
        costs = (f"{one[key]:,.0f}" for one in (fit, predict) for key in ("seconds", "peak_mb"))
        rows.append([kind, f"{size:,.0f}", *costs, f"{scores['model']['accuracy']:.3f}"])
        peaks.append(fit["peak_mb"])
    if not rows:
        return True
    header = ["file", "MB", "fit, s", "fit, peak MB", "predict, s", "predict, peak MB", "accuracy"]
    print_table(f"{N_ROWS:,} rows", header, rows)
    return print_verdict("trains in under 2 GB", f"{max(peaks):,.0f} MB", max(peaks) < MOST_MB)


def generate(path: str, n_rows: int, seed: int) -> Turns:
    """All rows of class 0 and then all of class 1, with a tenth of the labels flipped."""
    rng = np.random.default_rng(seed)
    blocks = (_block(rng, n_rows // N_BLOCKS, 2 * n >= N_BLOCKS) for n in range(N_BLOCKS))
    first = next(blocks)
    with WRITERS[path.rpartition(".")[2]](path, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)
    yield {}


def command(line: str) -> Turns:
    from netwright.__main__ import launch

    sys.argv[1:], began = line.split(), perf_counter()
    with redirect_stdout(io.StringIO()) as output:
        launch()
    yield {"seconds": perf_counter() - began, "output": output.getvalue()}


def _block(rng: np.random.Generator, n_rows: int, label: bool) -> pa.Table:
    """The class is the sign of a product, which no column shows alone."""
    x, region = rng.normal(size=(6, n_rows)).round(4), rng.integers(4, size=n_rows)
    is_true = (x[0] * (x[1] + x[2]) > 0) ^ (region == 0)
    x[0] *= np.where(is_true ^ (rng.random(n_rows) < 0.1) == label, 1, -1)
    x[5, rng.random(n_rows) < 0.05] = np.nan
    numbers = {f"x{n}": pa.array(values, from_pandas=True) for n, values in enumerate(x)}
    others = {"region": REGIONS[region], "visits": rng.poisson(3, n_rows)}
    return pa.table({**numbers, **others, "y": np.full(n_rows, int(label))})
