"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STANDARD_INPUT = Path("-")

_is_writer = True


def leave_writing_to_another_process() -> None:
    """Write no file from now on, as all but one of the hosts that train together."""
    global _is_writer
    _is_writer = False


def write_atomically(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> None:
    """Replace `path` with `content` in one step, keeping its permissions and any link to it."""
    if not _is_writer:
        return
    parts = [content] if isinstance(content, bytes) else content
    if _is_stream(path):
        with Path(path).open("wb") as file:
            file.writelines(parts)
        return
    with _drafting(path) as (draft, target):
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the OSError that a write would meet, as far as that is known in advance."""
    if Path(path).exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    if not _is_stream(path):
        with _drafting(path) as (draft, _):
            draft.write_bytes(b"\0")


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """A device or a pipe must not be replaced."""
    return Path(path).exists() and not Path(path).is_file()


@contextmanager
def _drafting(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A name for a draft, and the file beside it that `path` leads to. Errors name `path`."""
    target = Path(path).resolve()
    draft = target.with_name(f".netwright-{secrets.token_hex(8)}.tmp")
    try:
        yield draft, target
    except OSError as error:
        if error.filename and Path(error.filename) not in (draft, target):
            raise  # it is about a file that the content is read from
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()
