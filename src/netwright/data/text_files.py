"""A file's bytes, unpacked and as text."""

import gzip
import io
import math
import os
import sys
import zipfile
import zlib
from pathlib import Path, PurePath

from charset_normalizer import from_bytes

from netwright.files import STANDARD_INPUT

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_UNPACKED_BYTES = 4 * 2**30
_GZIP = b"\x1f\x8b"
_CHUNK = 2**20

Readable = str | os.PathLike[str] | zipfile.Path


def read_text(path: Readable) -> str:
    """The text in a file, gzipped or not, with line ends as they are."""
    return decode(read_bytes(path))


def read_bytes(path: Readable) -> bytes:
    """What a file or standard input holds, unpacked if it is gzipped."""
    if str(path) == str(STANDARD_INPUT):
        content = sys.stdin.buffer.read()
    else:
        content = (path if isinstance(path, zipfile.Path) else Path(path)).read_bytes()
    return _unpack(content) if content.startswith(_GZIP) else content


def decode(content: bytes) -> str:
    """The text that these bytes spell."""
    # In our order, not the library's: it ranks by tidiness, and can prefer garbled Windows-1252.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None or "\0" in str(text):
        raise ValueError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV or plain text."
        )
    return str(text)


def has_suffix(path: Readable, *suffixes: str) -> bool:
    """Whether the file's name has one of these endings, perhaps before .gz."""
    return PurePath(str(path).lower().removesuffix(".gz")).suffix in suffixes


def check_unpacked_size(n_bytes: int) -> None:
    """Raise if a packed file holds more than any table that is meant to be read."""
    if n_bytes > MOST_UNPACKED_BYTES:
        raise ValueError(
            f"The file unpacks to more than the limit of {MOST_UNPACKED_BYTES / 2**30:g} GB. If "
            "that is right, give it as plain text."
        )


def _unpack(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            # A gzip file's own note of its size wraps at 4 GB, so measure it, keeping nothing.
            while file.read(_CHUNK):
                check_unpacked_size(file.tell())
            size = file.tell()
            file.rewind()
            return file.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged: {error}.") from None
