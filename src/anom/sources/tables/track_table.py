"""A track table as a recording."""

from pathlib import Path
from typing import Any

import numpy as np

from anom.errors import InputError
from anom.sources.log import SourceLog, printable_name
from anom.sources.options import ReadOptions
from anom.sources.tables.cleaning import clashing_share, cleaned, usable_rows
from anom.sources.tables.columns import assign_roles
from anom.sources.tables.detections import Detections

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".ottrk", ".parquet", ".gz", ".bz2", ".xz"}
MOST_CLASHING = 0.6  # of the rows; past it, the times are too coarse


def tables_in(paths: list[Path], options: ReadOptions) -> list["TrackTable"]:
    """The tables that files with one of `TABLE_SUFFIXES` make up, in order."""
    return [TrackTable([path], options, SourceLog(printable_name(str(path)), "tracks")) for path in paths]


class TrackTable:
    """One table, or several that share a clock and ids. `parts` are paths or DataFrames."""

    live = False

    def __init__(self, parts: list[Any], options: ReadOptions, log: SourceLog) -> None:
        self.parts, self.options, self.log = parts, options, log

    def detections(self) -> Detections | None:
        """Its clean rows, or None if it has none. The log says which columns were taken and what was dropped."""
        # pandas takes longer to load than a short video does to analyse.
        import pandas as pd

        from anom.sources.tables.layouts import check_rows, read_table
        from anom.sources.tables.values import detections_of

        roles: dict[str, str] = {}
        header: list[str] = []

        def choose(names: list[str]) -> dict[str, bool]:
            header[:] = names
            roles.clear()
            roles.update(assign_roles(names, self.options.columns))
            return {column: role in ("id", "class") for role, column in roles.items()}

        tables = []
        for part in self.parts:
            table = read_table(part, choose) if isinstance(part, Path) else part.rename(columns=str)
            if not isinstance(part, Path) and len(table.columns):
                table = table.reset_index() if any(table.index.names) else table
                choose(list(table.columns))
            if len(table):
                tables.append(pd.DataFrame({role: table[column] for role, column in roles.items()}))
        check_rows(sum(map(len, tables)))
        self.log.details |= {"columns": roles, "rows": 0, "rows_dropped": 0, "tracks": 0, "axes": "picture"}
        if not tables:
            return None
        if any(set(table.columns) != set(roles) for table in tables):
            raise InputError("tables can be joined only if they have the same columns")
        table = tables.pop() if len(tables) == 1 else pd.concat(tables, ignore_index=True)
        read = detections_of(table, roles, header, self.options.fps, self.log)
        clean = cleaned(read)
        if len(clean) < len(read) / 2:
            _refuse_if_hopeless(read, clean, roles)
        self._record(len(read), clean)
        return clean[slice(*np.searchsorted(clean.time_s, self.options.span(clean.time_s[0])))]

    def _record(self, n_rows: int, clean: Detections) -> None:
        self.log.duration_s = float(clean.time_s[-1] - clean.time_s[0])
        self.log.details |= {
            "rows": n_rows,
            "rows_dropped": n_rows - len(clean),
            "tracks": int(np.count_nonzero(np.bincount(clean.track))),
            "axes": clean.axes,
            "first_s": float(clean.time_s[0]),
        }


def _refuse_if_hopeless(read: Detections, clean: Detections, roles: dict[str, str]) -> None:
    if not len(usable_rows(read)):
        raise InputError(f"none of its {len(read):,} rows has an id, a time and a position")
    if clashing_share(read) > MOST_CLASHING:
        has_frames = "frame" in roles and "time" in roles
        remedy = f"use --columns frame={roles['frame']} with --fps" if has_frames else "check --columns"
        raise InputError(f"most ids are in several places at one time, so the times are too coarse: {remedy}")
    if not len(clean):
        raise InputError("every id is in several places at one time")
