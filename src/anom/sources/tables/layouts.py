"""Table files as users save them, read into a DataFrame."""

import bz2
import gzip
import io
import json
import lzma
import re
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import pandas as pd

from anom.errors import InputError

MAX_BYTES = 4 << 30  # after decompression
MAX_ROWS = 50_000_000
HEAD_BYTES, HEAD_LINES = 1 << 16, 60
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".ottrk": bz2.open}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

Chooser = Callable[[list[str]], dict[str, bool]]  # the columns to read from a header, and which of them are text


def read_table(path: Path, choose: Chooser) -> pd.DataFrame:
    """The chosen columns. Those of a table without a header are named "1", "2" and so on."""
    try:
        if path.suffix.lower() == ".parquet":
            table = _read_parquet(path, choose)
        elif path.suffix.lower() == ".ottrk":
            table = _read_ottrk(path, choose)
        else:
            table = _read_text(path, choose)
    except InputError:
        raise
    except (ValueError, EOFError, zlib.error, lzma.LZMAError, clevercsv.Error, KeyError, TypeError) as error:
        raise InputError(f"the table cannot be read ({' '.join(str(error).split())[:200]})") from None
    check_rows(len(table))
    return table


def check_rows(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(f"the table is past the limit of {MAX_ROWS:,} rows: split it")


def _open(path: Path) -> Any:
    """The file's bytes, decompressed, once they are known to be within the limit."""
    opener = OPENERS.get(path.suffix.lower())
    file = opener(path) if opener else path.open("rb")
    try:
        if (file.seek(MAX_BYTES + 1) if opener else path.stat().st_size) > MAX_BYTES:
            raise InputError(f"the table is past the limit of {MAX_BYTES >> 20:,} MB unpacked: split it")
        file.seek(0)
    except BaseException:
        file.close()
        raise
    return file


def _read_parquet(path: Path, choose: Chooser) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError("reading Parquet needs pyarrow: install the [parquet] extra") from None
    with path.open("rb") as file:
        check_rows(parquet.read_metadata(file).num_rows)
        columns = list(choose(parquet.read_schema(file).names))
        return parquet.read_table(file, columns=columns).to_pandas(ignore_metadata=True)


def _read_ottrk(path: Path, choose: Chooser) -> pd.DataFrame:
    with _open(path) as file:
        table = pd.DataFrame(json.load(file)["data"]["detections"])
    return table[list(choose(list(table.columns)))] if len(table) else table


def _read_text(path: Path, choose: Chooser) -> pd.DataFrame:
    with _open(path) as file:
        head = file.read(HEAD_BYTES)
        file.seek(0)
        match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
        if match is None:
            raise InputError("not a text table in UTF-8, UTF-16 or Windows-1252")
        text = io.TextIOWrapper(file, "utf-8-sig" if match.encoding == "utf_8" else match.encoding, "replace")
        lines = [text.readline(HEAD_BYTES) for _ in range(HEAD_LINES)]
        if not "".join(lines).strip():
            return pd.DataFrame()
        delimiter, rows = _split(lines)
        first, names = _find_header(rows)
        chosen = choose(names)
        text.seek(0)
        for _ in range(first):
            text.readline()
        decimal_commas = any(re.fullmatch(r"[-+]?\d+,\d+", cell) for row in rows[first:] for cell in row)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # numbers are converted later
            return pd.read_csv(
                text,
                sep=r"\s+" if delimiter == " " else delimiter,
                names=names,
                index_col=False,
                usecols=list(chosen),
                dtype={name: "category" for name, is_text in chosen.items() if is_text},
                keep_default_na=False,
                na_values=["", "NaN", "nan"],
                decimal="," if decimal_commas else ".",
                skipinitialspace=True,
                nrows=MAX_ROWS + 1,
            )


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The delimiter, judged on the last lines so that a title does not count, and each line's cells."""
    filled = [line for line in lines if line.strip(" \t\r\n,;")]
    dialect = clevercsv.Detector().detect("".join(filled[-20:]), delimiters=[",", ";", "\t", " ", "|"])
    delimiter = (dialect and dialect.delimiter) or ","
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    rows = [next(clevercsv.reader([line], delimiter=delimiter, quotechar='"'), []) for line in lines]
    return delimiter, [[cell.strip() for cell in row] for row in rows]


def _find_header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """The first line of data, and the column names: the fullest line of words above it."""
    filled = [sum(map(bool, row)) for row in rows]
    numeric = [sum(_NUMBER.fullmatch(cell) is not None for cell in row) for row in rows]
    first = next((i for i in range(len(rows)) if numeric[i] >= max(2, filled[i] / 4) and filled[i] >= 3), len(rows))
    header = max(
        range(first), key=lambda i: (min(filled[i], max(filled[first:], default=999)) - 2 * numeric[i], i), default=None
    )
    if first < len(rows) and (header is None or filled[header] < min(filled[first], 4)):
        return first, [str(number + 1) for number in range(len(rows[first]))]
    assert header is not None
    names = [name.lstrip("# ") for name in rows[header]]
    # pandas needs unique names.
    return header + 1, [name if name and name not in names[:i] else f"{name}#{i + 1}" for i, name in enumerate(names)]
