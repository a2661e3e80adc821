"""The commands' signatures and help. Their work is imported only when they run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from netwright.cli.results import Fitted

Output = Annotated[Path | None, Parameter(alias="-o")]
Report = Annotated[
    bool,
    Parameter(
        help="Write a page on the fit beside the model, as .html.", env_var="NETWRIGHT_REPORT"
    ),
]


def fit_table(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: TableArguments,
    reading: FileArguments | None = None,
    network: MLPArguments | None = None,
) -> None:
    """Learn to predict one column of a table from the others.

    Parameters
    ----------
    file
        A table: CSV or the like, a workbook, Parquet or JSON Lines; - for standard input.
    output
        The model file to write. By default a new one, named after the table.
    """
    network = network or MLPArguments()
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.table import fit

    _finish(fit(file, output, table, reading or FileArguments(), network), output, report)


def fit_sequence(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: SequenceFileArguments | None = None,
    reading: FileArguments | None = None,
    network: SequenceArguments | None = None,
) -> None:
    """Learn to predict a class or a number for each sequence of numbers.

    Parameters
    ----------
    file
        A .ts file, or a table with a row for each sequence or, with --id, for each step.
    output
        The model file to write. By default a new one, named after the file.
    """
    network = network or SequenceArguments()
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.sequence import fit

    _finish(
        fit(file, output, table or SequenceFileArguments(), reading or FileArguments(), network),
        output,
        report,
    )


def fit_text(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: TextFileArguments,
    reading: FileArguments | None = None,
    network: SequenceArguments | None = None,
) -> None:
    """Learn to predict a class or a number for each text.

    Parameters
    ----------
    file
        A table with a column of text.
    output
        The model file to write. By default a new one, named after the table.
    """
    network = network or SequenceArguments()
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.sequence import fit

    _finish(fit(file, output, table, reading or FileArguments(), network), output, report)


def fit_forecast(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    reading: FileArguments | None = None,
    network: ForecastArguments,
) -> None:
    """Learn to forecast one series or many.

    Parameters
    ----------
    file
        A table with a row for each series and time.
    output
        The model file to write. By default a new one, named after the table.
    """
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.forecast import fit

    _finish(fit(file, output, reading or FileArguments(), network), output, report)


def fit_language(
    file: Path,
    /,
    *more: Path,
    output: Output = None,
    report: Report = True,
    network: LanguageArguments | None = None,
) -> None:
    """Learn to continue a text.

    Parameters
    ----------
    file
        A file of plain text.
    more
        Further files.
    output
        The model file to write. By default a new one, named after the first file.
    """
    network = network or LanguageArguments()
    output = _prepare_fit(network, output, file, *more)

    from netwright.cli.jobs.language import fit

    _finish(fit([file, *more], output, network), output, report)


def fit_seq2seq(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: PairFileArguments | None = None,
    network: Seq2SeqArguments | None = None,
) -> None:
    """Learn to write one text for another.

    Parameters
    ----------
    file
        Two columns, with or without a header: the sources, and their targets.
    output
        The model file to write. By default a new one, named after the input.
    """
    network = network or Seq2SeqArguments()
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.seq2seq import fit

    _finish(fit(file, output, table or PairFileArguments(), network), output, report)


def fit_image(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: ImageFileArguments | None = None,
    network: ImageArguments | None = None,
) -> None:
    """Learn to predict a class for each image.

    Parameters
    ----------
    file
        A folder or a zip with a folder for each class, an .npz, or a table of paths.
    output
        The model file to write. By default a new one, named after the input.
    """
    network = network or ImageArguments()
    output = _prepare_fit(network, output, file, table.images if table else None)

    from netwright.cli.jobs.images import fit

    _finish(fit(file, output, table or ImageFileArguments(), network), output, report)


def fit_caption(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: ImageFileArguments | None = None,
    network: CaptionArguments | None = None,
) -> None:
    """Learn to write a caption for each image.

    Parameters
    ----------
    file
        A table of paths and captions, or a folder or a zip that holds one and the images.
    output
        The model file to write. By default a new one, named after the input.
    """
    network = network or CaptionArguments()
    output = _prepare_fit(network, output, file, table.images if table else None)

    from netwright.cli.jobs.caption import fit

    _finish(fit(file, output, table or ImageFileArguments(), network), output, report)


def fit_autoencoder(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: CodeFileArguments | None = None,
    reading: FileArguments | None = None,
    network: AutoencoderArguments | None = None,
) -> None:
    """Learn a short code for each row or image, from which it can be rebuilt.

    Parameters
    ----------
    file
        A table; or images in a folder, a zip, an .npz or, with --image, a table of paths.
    output
        The model file to write. By default a new one, named after the input.
    """
    network = network or AutoencoderArguments()
    output = _prepare_fit(network, output, file, table.images if table else None)

    from netwright.cli.jobs.autoencoder import fit

    _finish(
        fit(file, output, table or CodeFileArguments(), reading or FileArguments(), network),
        output,
        report,
    )


def fit_anomaly(
    file: Path,
    /,
    *,
    output: Output = None,
    report: Report = True,
    table: DropArguments | None = None,
    reading: FileArguments | None = None,
    network: AnomalyArguments | None = None,
) -> None:
    """Learn which rows of a table are strange, with no labels.

    Parameters
    ----------
    file
        A table, which may have anomalies in it.
    output
        The model file to write. By default a new one, named after the input.
    """
    network = network or AnomalyArguments()
    output = _prepare_fit(network, output, file)

    from netwright.cli.jobs.anomaly import fit

    _finish(
        fit(file, output, table or DropArguments(), reading or FileArguments(), network),
        output,
        report,
    )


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
    _use_compile_cache()

    from netwright.cli import applying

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
    _use_compile_cache()

    from netwright.cli import applying

    applying.evaluate(model, file, json, use or EvaluateArguments(), reading or FileArguments())


def demo() -> None:
    """Fit, predict and evaluate on a real table that comes with scikit-learn."""
    from netwright.cli.demo import run_demo

    run_demo()


def _prepare_fit(
    network: NetworkOptions, output: Path | None, file: Path, *more: Path | None
) -> Path:
    """Check what can be checked before any slow import, and say where the model goes."""
    output = output or free_model_path(Path("model") if file == STANDARD_INPUT else file)
    check_model_output(output, network.checkpoint, *_on_disk(file, *more))
    network._check()
    _use_compile_cache()
    printed.clear()
    return output


def _finish(fitted: "Fitted", output: Path, report: bool) -> None:
    """A model that went to a pipe or a device has no place beside it."""
    if report and output.is_file() and not output.is_relative_to("/dev"):
        from netwright.cli.reports import write_report

        write_report(fitted, output)


def _on_disk(*inputs: Path | None) -> list[Path]:
    """Where the inputs are. Standard input may be a file too, which must not be written over."""
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in inputs if path]


def _use_compile_cache() -> None:
    from netwright.training import enable_compile_cache

    enable_compile_cache()
