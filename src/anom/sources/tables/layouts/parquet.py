"""Parquet files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from anom.errors import InputError
from anom.sources.tables.columns import assign_roles
from anom.sources.tables.layouts.files import check_rows
from anom.sources.tables.sheet import Sheet


def read_header(path: Path) -> list[str]:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError("reading Parquet needs pyarrow: install the [parquet] extra") from None
    with path.open("rb") as file:
        check_rows(parquet.read_metadata(file).num_rows)
        return parquet.read_schema(file).names


def read_columns(path: Path, columns: Iterable[str]) -> pd.DataFrame:
    from pyarrow import parquet

    with path.open("rb") as file:
        return parquet.read_table(file, columns=list(set(columns))).to_pandas(ignore_metadata=True)


def read(path: Path, named: dict[str, str]) -> Sheet:
    header = read_header(path)
    roles = assign_roles(header, named)
    return Sheet.of("named columns", read_columns(path, roles.values()), roles, header)
