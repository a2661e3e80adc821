"""Writing a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace `path` with `content` in one step, keeping its permissions and any link to it."""
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(content)  # a device or a pipe must not be replaced
        return
    target = Path(path).resolve()
    draft = target.with_name(f".netwright-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
