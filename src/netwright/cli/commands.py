"""The commands' signatures and help. Their work is imported only when they run."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from netwright.cli.arguments import FileArguments, MLPArguments, Names, TableArguments
from netwright.cli.paths import check_output, free_model_path

Output = Annotated[Path | None, Parameter(alias="-o")]


def fit_table(
    file: Path,
    /,
    *,
    output: Output = None,
    table: TableArguments,
    reading: FileArguments | None = None,
    network: MLPArguments | None = None,
) -> None:
    """Learn to predict one column of a table from the others.

    Parameters
    ----------
    file
        A file of separated values with a header, gzipped or not.
    output
        The model file to write. By default a new one, named after the table.
    """
    output = output or free_model_path(file)
    check_output(output, file)
    network = network or MLPArguments()
    network._check()

    from netwright.cli import fitting

    fitting.fit_table(file, output, table, reading or FileArguments(), network)


def predict(
    model: Path,
    file: Path,
    /,
    *,
    output: Output = None,
    keep: Names = (),
    level: float | None = None,
    reading: FileArguments | None = None,
) -> None:
    """Write a prediction for each row of a file, as CSV.

    Parameters
    ----------
    model
        A saved model.
    file
        The rows to predict for.
    output
        The file to write, in place of standard output.
    keep
        Columns to copy beside the predictions, such as an id.
    level
        For numbers, add an interval that holds this share of the true values, such as 0.9.
    """
    if output is not None:
        check_output(output, model, file)

    from netwright.cli import applying

    applying.predict(model, file, output, keep, level, reading or FileArguments())


def evaluate(
    model: Path,
    file: Path,
    /,
    *,
    target: Names = (),
    json: Annotated[bool, Parameter(negative=())] = False,
    reading: FileArguments | None = None,
) -> None:
    """Score a model on a file that holds the right answers, beside a trivial baseline.

    Parameters
    ----------
    model
        A saved model.
    file
        Rows with their targets.
    target
        The column with the answers, if not named as in training.
    json
        Print the scores as JSON.
    """
    from netwright.cli import applying

    applying.evaluate(model, file, target, json, reading or FileArguments())


def demo() -> None:
    """Fit, predict and evaluate on a real table that comes with scikit-learn."""
    from netwright.cli.demo import run_demo

    run_demo()
