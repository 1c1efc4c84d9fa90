"""Opening a table's file, once it is known to be within the limits."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import clevercsv
import numpy as np

from anom.errors import InputError

MAX_BYTES = 4 << 30  # after decompression
MAX_ROWS = 50_000_000
CHUNK_BYTES = 1 << 20
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".ottrk": bz2.open}
DAMAGE = ValueError, EOFError, KeyError, TypeError, ParseError, zlib.error, lzma.LZMAError, clevercsv.Error


def open_unpacked(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), open)(path, "rb")


def format_of(path: Path) -> str:
    """The suffix, looking past that of a compression."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2").removesuffix(".xz")).suffix


class Survey(NamedTuple):
    most_rows: int  # whatever its line endings
    has_open_quotes: bool  # a line ends inside quote marks


def survey(path: Path) -> Survey:
    """Pass over the bytes in constant memory, so that too large a table is refused before any of it is held."""
    n_bytes = n_feeds = n_returns = n_quotes = 0
    open_quotes = False
    with open_unpacked(path) as file:
        while chunk := file.read(CHUNK_BYTES):
            codes = np.frombuffer(chunk, np.uint8)
            n_bytes += len(chunk)
            n_feeds += int(np.count_nonzero(codes == ord("\n")))
            n_returns += int(np.count_nonzero(codes == ord("\r")))
            if n_bytes > MAX_BYTES:
                raise InputError(f"the table is past the limit of {MAX_BYTES >> 20:,} MB unpacked: split it")
            check_rows((n_feeds or n_returns) - 1)
            if not open_quotes and (n_quotes % 2 or b'"' in chunk):
                quotes = np.flatnonzero(codes == ord('"'))
                line_ends = np.flatnonzero(codes == ord("\n" if n_feeds else "\r"))
                open_quotes = bool(((n_quotes + np.searchsorted(quotes, line_ends)) % 2).any())
                n_quotes += len(quotes)
    return Survey(n_feeds + n_returns + 1, open_quotes or n_quotes % 2 == 1)


def check_rows(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(f"the table is past the limit of {MAX_ROWS:,} rows: split it")


@contextmanager
def naming_damage() -> Iterator[None]:
    """Turn what parsers raise into an InputError."""
    try:
        yield
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"the table cannot be read ({' '.join(str(error).split())[:200]})") from None
