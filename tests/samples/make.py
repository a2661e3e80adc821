"""Write a sample model file for each estimator that has none: `python -m tests.samples.make`.

A sample from a release is never replaced: every later release must open it.
"""

from pathlib import Path

import numpy as np

from tests.cases import CASES

if __name__ == "__main__":
    for case in CASES:
        path = Path(__file__).with_name(f"{case.name}.nw")
        if not path.exists():
            options = {"norm": "batch", "max_epochs": 20} if case.is_network else {}
            model = case.make(**options).fit(*case.data(300))
            model.save(path)
            np.save(path.with_suffix(".npy"), case.outputs(model, case.data(20, 1)[0]))
