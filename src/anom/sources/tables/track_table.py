"""A track table as a recording."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from anom.errors import InputError
from anom.sources.log import SourceLog, printable_name
from anom.sources.options import ReadOptions
from anom.sources.tables.cleaning import clashing_share, clean_rows, follow_table, usable_rows
from anom.sources.tables.columns import parse_columns
from anom.sources.tables.detections import Detections

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".ottrk", ".xml", ".parquet", ".gz", ".bz2", ".xz"}
MOST_CLASHING = 0.6  # of the rows; past it, the times are too coarse


def tables_in(paths: list[Path], options: ReadOptions) -> list["TrackTable"]:
    """The tables that files with one of `TABLE_SUFFIXES` make up, in order."""
    # pandas takes longer to load than a short video does to analyse.
    from anom.sources.tables.layouts.choice import grouped

    groups = grouped(paths)
    videos_in = Counter(group.folder for group in groups if not isinstance(group, Path))

    def table(group: Any) -> TrackTable:
        if isinstance(group, Path):
            parts, name = [group], group
        else:
            parts, video = group.paths, group.prefix.rstrip("_")
            name = group.folder / video if videos_in[group.folder] > 1 else group.folder
        return TrackTable(parts, options, SourceLog(printable_name(str(name)), "tracks"))

    return [table(group) for group in groups]


class TrackTable:
    """One table, or the consecutive parts of one. `parts` are paths or DataFrames."""

    live = False

    def __init__(self, parts: list[Any], options: ReadOptions, log: SourceLog) -> None:
        self.parts, self.options, self.log = parts, options, log

    def detections(self) -> Detections | None:
        """Its clean rows, or None if it has none. The log says which columns were taken and what was dropped."""
        try:
            read = self._read()
            return None if read is None else self._cleaned(read)
        except MemoryError:
            raise InputError("the table does not fit in memory: split it") from None

    def _read(self) -> Detections | None:
        from anom.sources.tables.conversion import detections_of
        from anom.sources.tables.layouts.choice import read_sheets
        from anom.sources.tables.layouts.files import check_rows

        named, rules = parse_columns(self.options.columns)
        self.log.details |= {
            "columns": {},
            "rows": 0,
            "rows_dropped": 0,
            "rows_stray": 0,
            "tracks": 0,
            "axes": "picture",
        }
        sheets = []
        for sheet in read_sheets(self.parts, named):
            self.log.details |= {"layout": sheet.layout, "columns": sheet.roles}
            if len(sheet.table):
                sheets.append(sheet)
                check_rows(sum(len(part.table) for part in sheets))
        return detections_of(sheets, rules, self.options.fps, self.log) if sheets else None

    def _cleaned(self, table: Detections) -> Detections:
        n_rows = len(table)
        table.keep(_clean_rows_or_refusal(table, self.log.details["columns"]))
        follow_table(table, self.log)
        if not len(table):
            raise InputError("every position is a placeholder, such as 0,0")
        self._record(n_rows, table)
        return table[slice(*np.searchsorted(table.time_s, self.options.span(self.log, table.time_s[0])))]

    def _record(self, n_rows: int, clean: Detections) -> None:
        self.log.duration_s = float(clean.time_s[-1] - clean.time_s[0])
        self.log.details |= {
            "rows": n_rows,
            "rows_dropped": n_rows - len(clean),
            "tracks": len(clean.names),
            "axes": clean.axes,
            "first_s": float(clean.time_s[0]),
        }


def _clean_rows_or_refusal(read: Detections, roles: dict[str, str]) -> np.ndarray:
    clean = clean_rows(read)
    if len(clean) >= len(read) / 2:
        return clean
    if not len(usable_rows(read)):
        raise InputError(f"none of its {len(read):,} rows has an id, a time and a position")
    if clashing_share(read) > MOST_CLASHING:
        has_frames = "frame" in roles and "time" in roles
        remedy = f"use --columns frame={roles['frame']} with --fps" if has_frames else "check --columns"
        raise InputError(f"most ids are in several places at one time, so the times are too coarse: {remedy}")
    if not len(clean):
        raise InputError("every id is in several places at one time")
    return clean
