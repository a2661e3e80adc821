"""The commands' signatures and help. Their work is imported only when they run."""

import inspect
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

from cyclopts import Parameter

from netwright.cli.arguments import (
    AnomalyArguments,
    AutoencoderArguments,
    CaptionArguments,
    CodeFileArguments,
    DropArguments,
    EvaluateArguments,
    FileArguments,
    ForecastArguments,
    ImageArguments,
    ImageFileArguments,
    LanguageArguments,
    MLPArguments,
    PairFileArguments,
    PredictArguments,
    Seq2SeqArguments,
    SequenceArguments,
    SequenceFileArguments,
    TableArguments,
    TextFileArguments,
)
from netwright.cli.paths import check_model_output, check_output, free_model_path
from netwright.cli.terminal import printed
from netwright.files import STANDARD_INPUT
from netwright.options import NetworkOptions
lazy from netwright.cli import applying
lazy from netwright.cli.demo import run_demo
lazy from netwright.cli.reports import write_report
lazy from netwright.cli.results import Fitted
lazy from netwright.training import enable_compile_cache

Output = Annotated[Path | None, Parameter(alias="-o")]
ModelOutput = Annotated[
    Output, Parameter(help="The model file to write. By default a new one, named after the input.")
]
Report = Annotated[
    bool,
    Parameter(
        help="Write a page on the fit beside the model, as .html.", env_var="NETWRIGHT_REPORT"
    ),
]


def _fit_command(
    job: str, purpose: str, source: str, *, more_help: str | None = None, **groups: type
) -> Callable[..., None]:
    """A `fit` command, which hands the files, the output and `groups` to `cli.jobs.<job>.fit`.

    `source` is the help for its file, and `more_help` for further files if it takes any.
    """

    def fit(
        file: Annotated[Path, Parameter(help=source)],
        /,
        *more: Annotated[Path, Parameter(help=more_help)],
        output: ModelOutput = None,
        report: Report = True,
        **given: Any,
    ) -> None:
        options = {name: given.get(name) or kind() for name, kind in groups.items()}
        images = getattr(options.get("table"), "images", None)
        output = _prepare_fit(options["network"], output, file, *more, images)
        files = [file, *more] if more_help else file
        work = import_module(f"netwright.cli.jobs.{job}").fit
        if report:  # this takes a third of a second, and Python is idle while XLA compiles
            Thread(target=import_module, args=["matplotlib.figure"]).start()
        fitted = work(files, output, *options.values())
        _finish(fitted, output, report)

    # Cyclopts reads the options off the signature, so the groups take the place of `given`.
    own = inspect.signature(fit).parameters
    parameters = [own[name] for name in ("file", *["more"] * bool(more_help), "output", "report")]
    parameters += [_as_parameter(name, kind) for name, kind in groups.items()]
    fit.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    fit.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    fit.__doc__ = purpose
    return fit


def _as_parameter(name: str, group: type) -> inspect.Parameter:
    """A group may be left out unless one of its options has no default."""
    parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=group)
    if any(one.default is one.empty for one in inspect.signature(group).parameters.values()):
        return parameter
    return parameter.replace(annotation=group | None, default=None)


FITS: dict[str, Callable[..., None]] = {
    "table": _fit_command(
        "table",
        "Learn to predict one column of a table from the others.",
        "A table: CSV or the like, a workbook, Parquet or JSON Lines; - for standard input.",
        table=TableArguments,
        reading=FileArguments,
        network=MLPArguments,
    ),
    "sequence": _fit_command(
        "sequence",
        "Learn to predict a class or a number for each sequence of numbers.",
        "A .ts file, or a table with a row for each sequence or, with --id, for each step.",
        table=SequenceFileArguments,
        reading=FileArguments,
        network=SequenceArguments,
    ),
    "text": _fit_command(
        "sequence",
        "Learn to predict a class or a number for each text.",
        "A table with a column of text.",
        table=TextFileArguments,
        reading=FileArguments,
        network=SequenceArguments,
    ),
    "forecast": _fit_command(
        "forecast",
        "Learn to forecast one series or many.",
        "A table with a row for each series and time.",
        reading=FileArguments,
        network=ForecastArguments,
    ),
    "language": _fit_command(
        "language",
        "Learn to continue a text.",
        "A file of plain text.",
        more_help="Further files.",
        network=LanguageArguments,
    ),
    "seq2seq": _fit_command(
        "seq2seq",
        "Learn to write one text for another.",
        "Two columns, with or without a header: the sources, and their targets.",
        table=PairFileArguments,
        network=Seq2SeqArguments,
    ),
    "image": _fit_command(
        "images",
        "Learn to predict a class for each image.",
        "A folder or a zip with a folder for each class, an .npz, or a table of paths.",
        table=ImageFileArguments,
        network=ImageArguments,
    ),
    "caption": _fit_command(
        "caption",
        "Learn to write a caption for each image.",
        "A table of paths and captions, or a folder or a zip that holds one and the images.",
        table=ImageFileArguments,
        network=CaptionArguments,
    ),
    "autoencoder": _fit_command(
        "autoencoder",
        "Learn a short code for each row or image, from which it can be rebuilt.",
        "A table; or images in a folder, a zip, an .npz or, with --image, a table of paths.",
        table=CodeFileArguments,
        reading=FileArguments,
        network=AutoencoderArguments,
    ),
    "anomaly": _fit_command(
        "anomaly",
        "Learn which rows of a table are strange, with no labels.",
        "A table, which may have anomalies in it.",
        table=DropArguments,
        reading=FileArguments,
        network=AnomalyArguments,
    ),
}


def predict(
    model: Path,
    file: Path | None = None,
    /,
    *,
    output: Output = None,
    use: PredictArguments | None = None,
    reading: FileArguments | None = None,
) -> None:
    """Write a model's predictions as CSV, or a language model's as text.

    Parameters
    ----------
    model
        A saved model.
    file
        The examples to predict for, or the history to forecast from.
    output
        The file to write, in place of standard output. Its ending may ask for .xlsx, .parquet,
        .jsonl, .tsv or .gz.
    """
    use = use or PredictArguments()
    if output is not None:
        check_output(output, *_on_disk(model, file, use.future, use.images))
    enable_compile_cache()
    applying.predict(model, file, output, use, reading or FileArguments())


def evaluate(
    model: Path,
    file: Path,
    /,
    *,
    json: Annotated[bool, Parameter(negative=())] = False,
    use: EvaluateArguments | None = None,
    reading: FileArguments | None = None,
) -> None:
    """Score a model on a file that holds the right answers, beside a trivial baseline.

    Parameters
    ----------
    model
        A saved model.
    file
        Examples with their targets, series to backtest on, or a text.
    json
        Print the scores as JSON.
    """
    enable_compile_cache()
    applying.evaluate(model, file, json, use or EvaluateArguments(), reading or FileArguments())


def demo() -> None:
    """Fit, predict and evaluate on a real table that comes with scikit-learn."""
    run_demo()


def _prepare_fit(
    network: NetworkOptions, output: Path | None, file: Path, *more: Path | None
) -> Path:
    """Check what can be checked before any slow import, and say where the model goes."""
    output = output or free_model_path(Path("model") if file == STANDARD_INPUT else file)
    check_model_output(output, network.checkpoint, *_on_disk(file, *more))
    network._check()
    enable_compile_cache()
    printed.clear()
    return output


def _finish(fitted: Fitted, output: Path, report: bool) -> None:
    """A model that went to a pipe, or by way of /dev/stdout, has no place beside it."""
    if report and output.is_file() and output.parent not in (Path("/dev"), Path("/dev/fd")):
        write_report(fitted, output)


def _on_disk(*inputs: Path | None) -> list[Path]:
    """Where the inputs are. Standard input may be a file too, which must not be written over."""
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in inputs if path]
