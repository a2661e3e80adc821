"""Run the benchmark's jobs, and print their figures as Markdown."""

import argparse
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    commands,
    ensembles,
    equal_work,
    explaining,
    forecasts,
    images,
    language,
    phases,
    representations,
    scale,
    sequences,
    tables,
    translation,
)
from benchmarks.harness import Setup

# A job prints its tables, and says whether all its targets hold.
JOBS = {
    "tables": tables.run,
    "sequences": sequences.run,
    "forecasts": forecasts.run,
    "language": language.run,
    "translation": translation.run,
    "images": images.run_classes,
    "captions": images.run_captions,
    "anomalies": representations.run_anomalies,
    "codes": representations.run_codes,
    "ensembles": ensembles.run,
    "phases": phases.run,
    "commands": commands.run,
    "faults": explaining.run_faults,
    "reports": explaining.run_reports,
    "scale": scale.run,
    "equal-work-mlp": equal_work.run_mlps,
    "equal-work-recurrent": equal_work.run_cells,
    "equal-work-attention": equal_work.run_decoders,
    "equal-work-cnn": equal_work.run_cnns,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder; see docs/benchmarks.md")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--only", nargs="+", default=[], help="cases to run, such as titanic")
    parser.add_argument(
        "--torch-python", default=sys.executable, help="the Python that has PyTorch and its peers"
    )
    parser.add_argument("--nhits-python", help="the Python that has neuralforecast, if another")
    given = parser.parse_args()

    packages = ", ".join(f"{name} {version(name)}" for name in ("jax", "scikit-learn"))
    print(f"Python {platform.python_version()}, {packages}", flush=True)
    setup = Setup(
        given.data.resolve(),
        given.torch_python,
        given.nhits_python or given.torch_python,
        given.only,
    )
    outcomes = [JOBS[name](setup) for name in given.jobs]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
