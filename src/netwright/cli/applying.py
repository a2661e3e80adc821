"""`netwright predict` and `netwright evaluate`, for any kind of model."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

import pandas as pd

from netwright.cli.arguments import FileArguments, UseArguments
from netwright.cli.jobs import (
    anomaly,
    autoencoder,
    caption,
    forecast,
    images,
    language,
    seq2seq,
    sequence,
    table,
)
from netwright.cli.output_tables import to_csv, to_file
from netwright.cli.paths import blaming
from netwright.cli.pictures import Pictures
from netwright.cli.results import say_scores
from netwright.cli.terminal import note, say, say_text, source_name
from netwright.data.notes import counted
from netwright.estimators import (
    AnomalyDetector,
    Captioner,
    Forecaster,
    ImageClassifier,
    LanguageModel,
    Seq2Seq,
    load,
)
from netwright.estimators.coding import Coder
from netwright.estimators.ensemble import Ensemble
from netwright.estimators.mlp import TableEstimator
from netwright.estimators.saving import Model
from netwright.estimators.sequences import SequenceEstimator
from netwright.files import write_atomically

_JOBS = {
    TableEstimator: table,
    SequenceEstimator: sequence,
    Forecaster: forecast,
    LanguageModel: language,
    Seq2Seq: seq2seq,
    ImageClassifier: images,
    Captioner: caption,
    Coder: autoencoder,
    AnomalyDetector: anomaly,
}
_READ_NUMBERS = (table, sequence, forecast, autoencoder, anomaly)


def predict(
    model_path: Path, file: Path | None, output: Path | None, use: UseArguments, form: FileArguments
) -> None:
    """Write the predictions as CSV, or a language model's as text."""
    model, job = _load(model_path, use, form)
    if file is None and job is not language:
        raise ValueError("Name the file to predict for, after the model.")
    with blaming(file) if file else nullcontext():
        result = job.predict(model, file, use, form)

    if isinstance(result, Pictures):
        content = result.packed(output)
        assert output is not None
        write_atomically(output, content)
        note(f"Wrote {counted(len(result.pixels), 'image')} to {output}.")
    elif not isinstance(result, str):
        assert file is not None
        _write_rows([result] if isinstance(result, pd.DataFrame) else result, file, output)
    elif output is not None:
        write_atomically(output, result.encode(errors="replace"))
        note(f"Wrote {counted(len(result), 'character')} to {output}.")
    else:
        say_text(result)


def evaluate(
    model_path: Path, file: Path, as_json: bool, use: UseArguments, form: FileArguments
) -> None:
    """Print the model's scores beside the baseline's."""
    model, job = _load(model_path, use, form)
    with blaming(file):
        scores, n_scored, noun = job.evaluate(model, file, use, form)
    if as_json:
        print(json.dumps({f"{noun}s": n_scored, **scores.to_dict()}, indent=2))
    else:
        say(f"Score on {counted(n_scored, noun)} of {source_name(file)}")
        say_scores(scores, model)


def _write_rows(blocks: Iterable[pd.DataFrame], file: Path, output: Path | None) -> None:
    """Each block as it comes, for which `file` may still have to be read."""
    sizes = []

    def counting() -> Iterator[pd.DataFrame]:
        with blaming(file):
            for block in blocks:
                sizes.append(len(block))
                yield block

    if output is None:
        sys.stdout.buffer.writelines(to_csv(counting()))
    else:
        write_atomically(output, to_file(counting(), output))
        note(f"Wrote {counted(sum(sizes), 'row')} to {output}.")


def _load(path: Path, use: UseArguments, form: FileArguments) -> tuple[Model, ModuleType]:
    """The model and its job, once it is known that every option given can take effect."""
    model = load(path)
    one = model.estimator if isinstance(model, Ensemble) else model
    job = next((job for kind, job in _JOBS.items() if isinstance(one, kind)), None)
    if job is None:
        raise ValueError(f"A {type(model).__name__} is used from Python: netwright.load opens it.")
    given = asdict(use) | (asdict(form) if job not in _READ_NUMBERS else {})
    for name, value in given.items():
        if value not in (None, (), []) and name not in job.OPTIONS:
            option = f"--{name.replace('_', '-')}"
            raise ValueError(f"{option} has no effect on a {type(model).__name__}; leave it out.")
    return model, job
