"""Which layout an input has."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from anom.sources.log import printable_name
from anom.sources.tables.columns import TEXT_ROLES, assign_roles
from anom.sources.tables.layouts import headerless, levelx, ottrk, parquet, sumo, ultralytics, vehicle_rows
from anom.sources.tables.layouts.files import format_of, naming_damage
from anom.sources.tables.layouts.text import TextTable, first_lines, numbered
from anom.sources.tables.sheet import Sheet

READERS = {".parquet": parquet.read, ".ottrk": ottrk.read, ".xml": sumo.read}


def grouped(parts: list[Any]) -> list[Any]:
    """One item for each table. Files of one frame become a series, and files that describe a table are left out."""
    tables = [part for part in parts if not (isinstance(part, Path) and levelx.is_meta(part))]
    return ultralytics.gather_frames(tables or parts)


def read_sheets(parts: list[Any], named: dict[str, str]) -> Iterator[Sheet]:
    """`parts` are paths or DataFrames, and `named` the columns that the user chose. Blank parts give no sheet."""
    for part in grouped(parts):
        with naming_damage():
            if isinstance(part, ultralytics.FrameFiles):
                sheet: Sheet | None = ultralytics.read(part)
            elif isinstance(part, Path):
                sheet = READERS.get(format_of(part), _read_text)(part, named)
            else:
                sheet = _read_dataframe(part, named)
        if sheet is not None:
            yield replace(sheet, source=printable_name(str(part))) if isinstance(part, Path) else sheet


def _read_dataframe(table: pd.DataFrame, named: dict[str, str]) -> Sheet | None:
    if not len(table.columns):
        return None
    table = table.reset_index() if any(table.index.names) else table
    table = table.rename(columns=str)
    return Sheet.of("named columns", table, assign_roles(list(table.columns), named), list(table.columns))


def _read_text(path: Path, named: dict[str, str]) -> Sheet | None:
    levelx.refuse_meta(path)
    lines = first_lines(path)
    if not "".join(lines).strip():
        return None
    if lines[0].startswith("<?xml"):
        return sumo.read(path, named)
    if repeating := vehicle_rows.find_header(lines):
        return vehicle_rows.read(path, repeating, named)
    text = TextTable.of(path, lines)
    if not named and text.header == numbered(len(text.header)):
        return headerless.read(text)
    roles = assign_roles(text.header, named)
    table = text.read(roles.values(), [column for role, column in roles.items() if role in TEXT_ROLES])
    return levelx.with_meta(Sheet.of("named columns", table, roles, text.header), path)
