"""A file's bytes as text."""

import gzip
import math
import os
import zipfile
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "cp1252"]

Readable = str | os.PathLike[str] | zipfile.Path


def read_text(path: Readable) -> str:
    """The text in a file, gzipped or not, with line ends as they are."""
    file = path if isinstance(path, zipfile.Path) else Path(path)
    content = file.read_bytes()
    if file.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"The file cannot be unpacked: {error}.") from None
    # In our order, not the library's: it ranks by tidiness, and can prefer garbled Windows-1252.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None or "\0" in str(text):
        raise ValueError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV or plain text."
        )
    return str(text)
