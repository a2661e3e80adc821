"""Anomalies beside PyOD's autoencoder and an isolation forest; codes of digits beside PCA."""

from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import images
from benchmarks.harness import SEEDS, Setup, Turns, once, print_table, print_verdict, timed

TABLES = {
    "cardio": "cardio.csv",
    "mammography": "mammography.csv",
    "pendigits": "pendigits.csv.gz",
    "thyroid": "thyroid.csv",
}
DETECTORS = ("netwright", "PyOD autoencoder", "isolation forest")
N_COMPONENTS = 16


def _detector(library: str, seed: int) -> Any:
    if library == "netwright":
        import sklearn.cluster  # noqa: F401  (imports are left out of the times)

        from netwright import AnomalyDetector

        return AnomalyDetector(random_state=seed, verbose=False)
    if library == "isolation forest":
        from sklearn.ensemble import IsolationForest

        return IsolationForest(random_state=seed)

    import torch._dynamo  # noqa: F401  (an optimiser would import it)
    from pyod.models.auto_encoder import AutoEncoder

    return AutoEncoder(random_state=seed, verbose=0)


def detect(data: str, name: str, library: str, seed: int) -> Turns:
    """Trained with the anomalies left in and the labels withheld; tested on 30% of the rows."""
    import pandas as pd
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import train_test_split

    table = pd.read_csv(Path(data, "anomaly", TABLES[name]))
    y = table.pop("label").to_numpy()
    X, X_test, _, y_test = train_test_split(
        table.to_numpy(), y, test_size=0.3, random_state=0, stratify=y
    )
    model, sign = _detector(library, seed), 1 if library.startswith("PyOD") else -1
    seconds = timed(lambda: model.fit(X))
    auc = roc_auc_score(y_test, sign * model.decision_function(X_test))
    yield {
        "seconds": seconds,
        "auc": auc,
        "predict": timed(lambda: model.decision_function(X_test), 3),
    }


def run_anomalies(setup: Setup) -> bool:
    runs = {library: [] for library in DETECTORS}
    for name in (names := setup.chosen(TABLES)):
        for library, found in runs.items():
            python = [setup.torch_python] * library.startswith("PyOD")
            given = {"data": str(setup.data), "name": name, "library": library}
            seeds = SEEDS if library == "netwright" else SEEDS[:1]
            fits = [once(detect, *python, seed=seed, **given) for seed in seeds]
            found.append({figure: fmean(fit[figure] for fit in fits) for figure in fits[0]})
    cell = "{auc:.3f} ({seconds:.1f} s, {predict:.3f} s, {peak_mb:.0f} MB)"
    rows = [
        [name, *(cell.format(**run) for run in its_runs)]
        for name, *its_runs in zip(names, *runs.values(), strict=True)
    ]
    print_table(
        "ROC-AUC (cold fit, scoring the test part, peak memory)", ["table", *DETECTORS], rows
    )
    print()
    ours, peer, forest = runs.values()
    auc, of_forest = (fmean(run["auc"] for run in found) for found in (ours, forest))
    speed = sum(run["seconds"] for run in peer) / sum(run["seconds"] for run in ours)
    outcomes = [
        print_verdict(
            "mean ROC-AUC at least 0.94", f"{auc:.4f}; the forest has {of_forest:.4f}", auc >= 0.94
        ),
        print_verdict("twice as fast as PyOD's autoencoder", f"{speed:.1f} times", speed >= 2),
    ]
    return all(outcomes)


def compress(data: str, library: str, seed: int) -> Turns:
    import numpy as np
    from sklearn import decomposition

    from netwright import PCA, Autoencoder

    X, X_test, _, _ = images.load(data, "mnist")
    model = {
        "netwright Autoencoder": Autoencoder(N_COMPONENTS, random_state=seed, verbose=False),
        "netwright PCA": PCA(N_COMPONENTS),
        "scikit-learn PCA": decomposition.PCA(N_COMPONENTS),
    }[library]
    if library == "scikit-learn PCA":
        X, X_test = X.reshape(len(X), -1), X_test.reshape(len(X_test), -1)
    seconds = timed(lambda: model.fit(X))
    rebuilt = model.inverse_transform(model.transform(X_test)).reshape(X_test.shape)
    yield {"seconds": seconds, "error": float(np.mean(((rebuilt - X_test) / 255) ** 2))}


def run_codes(setup: Setup) -> bool:
    runs, seeds = (
        {},
        {"netwright Autoencoder": SEEDS, "netwright PCA": [0], "scikit-learn PCA": [0]},
    )
    for library, its_seeds in seeds.items():
        fits = [once(compress, data=str(setup.data), library=library, seed=s) for s in its_seeds]
        runs[library] = {figure: fmean(fit[figure] for fit in fits) for figure in fits[0]}
    cells = "{error:.5f}|{seconds:.2f} s|{peak_mb:.0f} MB"
    rows = [[library, *cells.format(**run).split("|")] for library, run in runs.items()]
    print_table("MNIST in 16 numbers", ["", "squared error of a pixel", "cold fit", "memory"], rows)
    print()
    share = runs["netwright Autoencoder"]["error"] / runs["scikit-learn PCA"]["error"]
    return print_verdict("at most 0.6 of PCA's error", f"{share:.2f}", share <= 0.6)
