"""The commands for a language model."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from time import perf_counter

from netwright.cli.arguments import FileArguments, LanguageArguments, UseArguments
from netwright.cli.paths import blaming
from netwright.cli.results import Fitted, Scores, say_training
from netwright.cli.terminal import heading, say
from netwright.data.notes import counted
from netwright.data.text_files import read_text
from netwright.estimators import LanguageModel

OPTIONS = ("prompt", "length", "temperature", "random_state")


def fit(files: Sequence[Path], output: Path, network: LanguageArguments) -> Fitted:
    """Read, fit and save, and say what was done."""
    texts = []
    for file in files:
        with blaming(file):
            texts.append(_read(file))
    say(f"Read {counted(sum(map(len, texts)), 'character')} from {counted(len(files), 'file')}.")
    started = perf_counter()
    model = LanguageModel(**asdict(network)).fit(texts)

    model.save(output)
    say_training(model, perf_counter() - started)
    loss = model.history_["validation_loss"][model.best_epoch_]
    if loss > 0:
        unit = "character" if network.tokens == "char" else "subword"
        heading(f"On the end of the text, which chose the epoch: {loss:.3f} nats a {unit}.")
    else:
        heading("No text was held out, so there is no score.")
    heading(f"Saved {output}.")
    return Fitted(model, texts)


def predict(model: LanguageModel, file: Path | None, use: UseArguments, form: FileArguments) -> str:
    """The prompt, which may come from a file, and what the model makes of it."""
    if file is not None and use.prompt is not None:
        raise ValueError("Give the prompt in a file or with --prompt, not both.")
    sampling = {name: value for name in OPTIONS if (value := getattr(use, name)) is not None}
    if file is not None:
        sampling["prompt"] = _read(file)
    return model.generate(**sampling)


def evaluate(model: LanguageModel, file: Path, use: UseArguments, form: FileArguments) -> Scores:
    """The cross-entropy of the file's text."""
    text = _read(file)
    return Scores(model.evaluate(text), len(text), "character")


def _read(file: Path) -> str:
    if not (text := read_text(file)):
        raise ValueError("The file is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
