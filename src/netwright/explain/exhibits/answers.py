"""What a report shows of a classifier or a regressor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from netwright.data.pixels import ImageEncoding
from netwright.data.targets import Classes, Quantities
from netwright.data.words import WordEncoding
from netwright.estimators import Perceptron
from netwright.explain.drawing import label
from netwright.explain.errors import truth_of
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits.exhibit import Exhibit, excerpt
from netwright.explain.figures import answers as figures
from netwright.explain.importance import column_importance
from netwright.explain.trials import Trial
from netwright.linalg import Floats

MOST_CLASSES, MOST_TARGETS, MOST_COLUMNS, MOST_MISTAKES = 20, 3, 20, 8
N_BINS = 10


def exhibits(seen: Evidence) -> Iterator[Exhibit]:
    """Confusion and calibration, or residuals; the worst mistakes; the columns that count."""
    trial, target = seen.trial, seen.trial.model.target_
    if isinstance(target, Quantities):
        yield from _residuals(trial, target)
    else:
        yield _confusion_and_calibration(trial)
    if isinstance(target, Classes):
        yield from _mistakes(trial, target)
    if (rises := column_importance(trial, seen.reference)) is not None:
        yield Exhibit(
            "Which columns count",
            "Each column is shuffled in turn. Columns that say the same thing cover for "
            "each other.",
            figures.shares(rises[:MOST_COLUMNS], "added error, as a share of the baseline's"),
        )


def _residuals(trial: Trial, target: Quantities) -> Iterator[Exhibit]:
    truth = target.columns(trial.y)
    names = target.names or [f"Target {n + 1}" for n in range(target.n_outputs)]
    caption = "A good model's points lie along the dotted lines, and its residuals show no shape."
    for place, name in enumerate(names[:MOST_TARGETS]):
        figure = figures.residuals(truth[:, place], trial.decoded[:, place], name)
        yield Exhibit("" if place else "Its errors", caption, figure)


def _confusion_and_calibration(trial: Trial) -> Exhibit:
    target, captions, confusion, calibration = trial.model.target_, [], None, None
    if isinstance(target, Classes):
        shown = np.sort(np.argsort(-target.baseline, kind="stable")[:MOST_CLASSES])
        names, pairs = (
            [*target.classes[shown], "(any other)"],
            [target.codes(trial.y), trial.decoded.argmax(1)],
        )
        true, said = (pd.Index(shown).get_indexer(codes) for codes in pairs)  # -1 for any other
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (true, said), 1)
        size = len(shown) + (min(true.min(), said.min()) < 0)
        confusion = pd.DataFrame(counts, names, names).iloc[:size, :size]
        part = f", for the {len(shown)} commonest" * (len(shown) < len(target.classes))
        captions.append(
            f"Each row counts the examples of one true class{part}; a darker cell has more of them."
        )
    if not isinstance(trial.model, Perceptron):
        calibration = _calibration(trial.decoded, truth_of(target, trial.y))
        captions.append(
            "Points on the dotted line mean that a probability can be taken at its word."
        )
    return Exhibit("Its errors", " ".join(captions), figures.classes(confusion, calibration))


def _calibration(probabilities: Floats, truth: Floats) -> pd.DataFrame:
    """Over every class's probability; of two classes, the second's says it all."""
    if probabilities.shape[1] == 2 and np.allclose(probabilities.sum(1), 1):
        probabilities, truth = probabilities[:, 1], truth[:, 1]
    pairs = pd.DataFrame({"given": probabilities.ravel(), "came_true": truth.ravel()})
    bins = pairs.groupby((N_BINS * pairs["given"]).astype(int).clip(upper=N_BINS - 1))
    return bins.mean().assign(count=bins.size())


def _mistakes(trial: Trial, target: Classes) -> Iterator[Exhibit]:
    answers, sureness = target.decide(trial.decoded), trial.decoded.max(1)
    wrong = np.flatnonzero(trial.decoded.argmax(1) != target.codes(trial.y))
    worst = wrong[np.argsort(-sureness[wrong], kind="stable")[:MOST_MISTAKES]]
    encoding, caption = trial.model.encoding_, "The mistakes of which it was surest."
    if len(worst) and isinstance(encoding, ImageEncoding):
        titles = [f"is {label(trial.y[n], 11)}\nsaid {label(answers[n], 11)}" for n in worst]
        yield Exhibit("", caption, figures.gallery([encoding(trial.X[worst])], titles))
    elif len(worst) and isinstance(encoding, WordEncoding):
        columns = {"is": trial.y[worst], "said": answers[worst], "probability": sureness[worst]}
        texts = pd.Index(map(excerpt, trial.X[worst]), name="text")
        yield Exhibit("", caption, table=pd.DataFrame(columns, texts))
