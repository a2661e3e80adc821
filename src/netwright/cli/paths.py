"""Where commands write, checked before any work is done."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from netwright.data.names import IMAGE_NAME
from netwright.errors import CheckpointError
from netwright.files import check_writable


def free_model_path(source: Path) -> Path:
    """A name in the current folder, after `source`, that no file has yet."""
    stem = Path(source.absolute().name.removesuffix(".gz")).stem
    names = (Path(f"{stem}.nw" if n == 1 else f"{stem}-{n}.nw") for n in count(1))
    return next(name for name in names if not name.exists())


def report_path(model: Path) -> Path:
    """The model's name with .html; numbered, if a file that is no report has that name."""
    endings = (".html" if n == 1 else f"-{n}.html" for n in count(1))
    paths = (model.with_name(model.stem + ending) for ending in endings)
    return next(path for path in paths if not os.path.lexists(path) or _is_report(path))


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(1024)
    return b'<meta name="generator" content="netwright ' in head and b"<title>Report on " in head


def check_output(output: Path, *inputs: Path) -> None:
    """Raise if `output` cannot be written, or would replace what is or may be an input."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write.")
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is an input of this command; name another file to write.")
    if output.is_file() and re.fullmatch(IMAGE_NAME, output.name):
        raise ValueError(f"{output} is an image, and may be an input; name another file to write.")
    if not output.parent.is_dir():
        raise ValueError(f"There is no folder {output.parent} to write {output.name} in.")
    check_writable(output)


def check_model_output(
    output: Path, checkpoint: str | os.PathLike[str] | None, *inputs: Path
) -> None:
    """The same for a model, which also replaces nothing but a model in a folder that is read."""
    check_output(output, *inputs)
    is_within = any(output.resolve().is_relative_to(path.resolve()) for path in inputs)
    if is_within and output.is_file() and output.suffix != ".nw":
        raise ValueError(f"{output} may be an input of this command; name another file to write.")
    if checkpoint is not None and Path(checkpoint).resolve().is_relative_to(output.resolve()):
        raise ValueError("--checkpoint names a folder, and the model needs a file of its own.")


class _BlamedError(ValueError):
    """A complaint that names its file already."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in any complaint about the data."""
    try:
        yield
    except _BlamedError, CheckpointError:
        raise
    except ValueError as error:
        raise _BlamedError(f"{path}: {error}") from error
