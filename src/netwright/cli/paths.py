"""Where commands write, checked before any work is done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path


def free_model_path(source: Path) -> Path:
    """A name in the current folder, after `source`, that no file has yet."""
    stem = Path(source.absolute().name.removesuffix(".gz")).stem
    names = (Path(f"{stem}.nw" if n == 1 else f"{stem}-{n}.nw") for n in count(1))
    return next(name for name in names if not name.exists())


def check_output(output: Path, *inputs: Path) -> None:
    """Raise if `output` cannot be written, or would replace one of the inputs."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is an input of this command; name another file to write.")
    if not output.parent.is_dir():
        raise ValueError(f"There is no folder {output.parent} to write {output.name} in.")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"There is no permission to write {output}.")


class _BlamedError(ValueError):
    """A complaint that names its file already."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in any complaint about the data."""
    try:
        yield
    except _BlamedError:
        raise
    except ValueError as error:
        raise _BlamedError(f"{path}: {error}") from error
