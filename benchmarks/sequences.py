"""Accuracy at the defaults on four sets of signals and one of texts."""

from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness import SEEDS, Setup, Turns, once, print_table, print_verdict, timed

SIGNALS = ("JapaneseVowels", "BasicMotions", "GunPoint", "ItalyPowerDemand")
TEXTS = "sms_spam"


def load(data: str, name: str) -> tuple[Any, Any, Any, Any]:
    """X_train, X_test, y_train, y_test."""
    if name == TEXTS:
        import pandas as pd
        from sklearn.model_selection import train_test_split

        table = pd.read_csv(Path(data, "text_classification", f"{name}.csv")).drop_duplicates(
            "text"
        )
        X, y = list(table["text"]), table["type"].to_numpy()
        return train_test_split(X, y, test_size=0.25, random_state=0, stratify=y)

    from netwright.data.ts_files import read_ts

    files = (
        Path(data, "sequence_classification", f"{name}_{part}.ts") for part in ("TRAIN", "TEST")
    )
    train, test = map(read_ts, files)
    return train.sequences, test.sequences, train.labels, test.labels


def netwright_classifier(data: str, name: str, seed: int) -> Turns:
    from netwright import SequenceClassifier

    yield _measure(SequenceClassifier(random_state=seed, verbose=False), data, name)


def linear_svm(data: str, name: str) -> Turns:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    counts = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    yield _measure(make_pipeline(counts, LinearSVC()), data, name)


def _measure(model: Any, data: str, name: str) -> dict[str, float]:
    X, X_test, y, y_test = load(data, name)
    seconds = timed(lambda: model.fit(X, y))
    accuracy = model.score(X_test, y_test)
    return {
        "seconds": seconds,
        "accuracy": accuracy,
        "predict": timed(lambda: model.predict(X_test), 3),
    }


def run(setup: Setup) -> bool:
    accuracies, rows = {}, []

    def add_row(label: str, runs: list[dict[str, float]]) -> float:
        mean = {name: fmean(run[name] for run in runs) for name in runs[0]}
        figures = "{accuracy:.4f}|{seconds:.1f} s|{predict:.3f} s|{peak_mb:.0f} MB".format(**mean)
        rows.append([label, *figures.split("|")])
        return mean["accuracy"]

    for name in setup.chosen([*SIGNALS, TEXTS]):
        given = {"data": str(setup.data), "name": name}
        accuracies[name] = add_row(
            name, [once(netwright_classifier, seed=s, **given) for s in SEEDS]
        )
        if name == TEXTS:
            add_row(f"{name}, TF-IDF and a linear SVM", [once(linear_svm, **given)])
    header = ["data", "accuracy", "cold fit", "predicting the test part", "memory"]
    print_table("Sequences and texts", header, rows)
    print()

    verdicts = []
    if signals := [accuracies[name] for name in SIGNALS if name in accuracies]:
        mean, worst = fmean(signals), min(signals)
        claim = "signals, mean accuracy at least 0.985 and none below 0.96"
        verdicts.append(
            print_verdict(claim, f"{mean:.4f}, worst {worst:.4f}", mean >= 0.985 and worst >= 0.96)
        )
    if (texts := accuracies.get(TEXTS)) is not None:
        verdicts.append(
            print_verdict("spam, accuracy at least 0.988", f"{texts:.4f}", texts >= 0.988)
        )
    return all(verdicts)
