"""A file's bytes, unpacked and as text."""

import gzip
import io
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any

from charset_normalizer import from_bytes

from netwright.files import STANDARD_INPUT

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_UNPACKED_BYTES = 4 * 2**30
_GZIP = b"\x1f\x8b"
_CHUNK = 2**20
_NOT_TEXT = "The file is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV or plain text."

type Readable = str | os.PathLike[str] | zipfile.Path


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
        raise ValueError(_NOT_TEXT)
    return str(text)


def is_gzipped(path: Path) -> bool:
    """Judged by the content."""
    with path.open("rb") as file:
        return file.read(len(_GZIP)) == _GZIP


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A file of bytes that is unpacked as it is read, if it is gzipped."""
    with _noticing_damage(), gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        yield file


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """`read_text` as a file."""
    with opened(path) as file:
        codec = "utf_8_sig" if encoding == "utf_8" else encoding
        with io.TextIOWrapper(file, codec, newline="") as text:
            yield text


def find_encoding(path: Path) -> str:
    """The one that `decode` would choose, found without holding the file."""
    for encoding in ENCODINGS:
        with suppress(UnicodeError), open_text(path, encoding) as file:
            if not any("\0" in text for text in iter(lambda: file.read(_CHUNK), "")):
                return encoding
    raise ValueError(_NOT_TEXT)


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
    with _noticing_damage(), gzip.open(io.BytesIO(content)) as file:
        # A gzip file's own note of its size wraps at 4 GB, so measure it, keeping nothing.
        while file.read(_CHUNK):
            check_unpacked_size(file.tell())
        size = file.tell()
        file.rewind()
        return file.read(size)


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged: {error}.") from None
