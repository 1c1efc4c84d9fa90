"""Delimited text as users save it."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

import charset_normalizer
import clevercsv
import pandas as pd

from anom.errors import InputError
from anom.sources.tables.layouts.chunks import stacked
from anom.sources.tables.layouts.files import open_unpacked, survey

HEAD_BYTES, HEAD_LINES = 1 << 16, 60
CHUNK_ROWS = 1 << 16
ROW_DELIMITERS = 3  # a line with as many is a row, and not part of a cell above it
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def open_text(path: Path) -> TextIO:
    with open_unpacked(path) as file:
        head = file.read(HEAD_BYTES)
    match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError("not a text table in UTF-8, UTF-16 or Windows-1252")
    return io.TextIOWrapper(
        open_unpacked(path), "utf-8-sig" if match.encoding == "utf_8" else match.encoding, "replace"
    )


def first_lines(path: Path) -> list[str]:
    with open_text(path) as text:
        return [text.readline(HEAD_BYTES) for _ in range(HEAD_LINES)]


def numbered(n_columns: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number + 1) for number in range(n_columns)]


@dataclass(frozen=True)
class TextTable:
    """What the first lines of a file say about it."""

    path: Path
    delimiter: str
    first_row: int  # the number of lines above the data
    header: list[str]
    sample: list[list[str]]  # the cells of the first rows

    @classmethod
    def of(cls, path: Path, lines: list[str]) -> Self:
        delimiter, rows = _split(lines)
        first_row, header = _find_header(rows)
        return cls(path, delimiter, first_row, header, [row for row in rows[first_row:] if any(row)])

    def read(self, columns: Collection[str], texts: Collection[str]) -> pd.DataFrame:
        """The given columns, of which `texts` are kept as they are written."""
        most_rows, open_quotes = survey(self.path)
        decimal_commas = any(re.fullmatch(r"[-+]?\d+,\d+", cell) for row in self.sample for cell in row)
        # Mixed columns are converted later.
        with open_text(self.path) as text, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            for _ in range(self.first_row):
                text.readline()
            chunks = pd.read_csv(
                io.BytesIO(self._without_stray_quotes(text.read()).encode()) if open_quotes else text,
                sep=r"\s+" if self.delimiter == " " else self.delimiter,
                names=self.header,
                index_col=False,
                usecols=list(set(columns)),
                dtype=dict.fromkeys(texts, "category"),
                keep_default_na=False,
                na_values=["", "NaN", "nan"],
                decimal="," if decimal_commas else ".",
                skipinitialspace=True,
                chunksize=CHUNK_ROWS,
            )
            return stacked(chunks, most_rows)

    def _without_stray_quotes(self, text: str) -> str:
        """Keep the marks round a whole cell. That may run over several lines, but not over one that is a row."""
        mark = re.escape(self.delimiter)
        row = rf'(?:[^"\n{mark}]*+{mark}){{{min(ROW_DELIMITERS, len(self.header) - 1)}}}'
        cell = rf'"(?<![^\n {mark}]")(?:[^"\n]++|""|\n(?!{row}))*+"(?= *(?:{mark}|\n|\Z))'
        return re.sub(f'({cell})|"', r"\1", text)


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The delimiter, judged on the last lines so that a title does not count, and each line's cells."""
    lines = [line.replace('"', "") if line.count('"') % 2 else line for line in lines]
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
    numeric = [sum(NUMBER.fullmatch(cell) is not None for cell in row) for row in rows]
    first = next((i for i in range(len(rows)) if numeric[i] >= max(2, filled[i] / 4) and filled[i] >= 3), len(rows))
    header = max(
        range(first), key=lambda i: (min(filled[i], max(filled[first:], default=999)) - 2 * numeric[i], i), default=None
    )
    if first < len(rows) and (header is None or filled[header] < min(filled[first], 4)):
        return first, numbered(len(rows[first]))
    assert header is not None
    names = [name.lstrip("# ") for name in rows[header]]
    # pandas needs unique names.
    return header + 1, [name if name and name not in names[:i] else f"{name}#{i + 1}" for i, name in enumerate(names)]
