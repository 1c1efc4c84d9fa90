"""Track tables as timed points."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import ReadOptions, SourceLog

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".ottrk", ".parquet", ".gz", ".bz2", ".xz"}
VEHICLE, PEDESTRIAN, CYCLIST = range(3)
EARTH_RADIUS_M = 6_378_137.0
NO_ID = {"", "-1", "nan", "None", "<NA>", "NA", "null"}
LARGEST = 1e12  # time or coordinate


def id_text(value: object) -> str:
    """A column with blanks is saved as floats, so 7.0 is the id 7."""
    text = str(value).strip()
    whole, point, decimals = text.partition(".")
    return whole if point and decimals and not decimals.strip("0") and whole.lstrip("-").isdigit() else text


def road_user(label: object) -> int:
    """The kind of road user that a tracker's class name stands for."""
    name = str(label).casefold()
    if any(part in name for part in ("pedestrian", "person", "people", "walker")) or name == "ped":
        return PEDESTRIAN
    return CYCLIST if any(part in name for part in ("cycl", "bike", "scooter")) and "motor" not in name else VEHICLE


def to_mercator(lon: ndarray, lat: ndarray) -> tuple[ndarray, ndarray]:
    """Degrees as a plane that keeps angles."""
    lat = np.where(np.abs(lat) < 89.9, lat, np.nan)
    return EARTH_RADIUS_M * np.radians(lon), EARTH_RADIUS_M * np.arctanh(np.sin(np.radians(lat)))


def from_mercator(points: ndarray) -> ndarray:
    return np.degrees(
        np.stack([points[..., 0] / EARTH_RADIUS_M, np.arcsin(np.tanh(points[..., 1] / EARTH_RADIUS_M))], -1)
    )


@dataclass(frozen=True)
class Points:
    """Track points in order of time. `track` indexes `names`, the input's own ids."""

    time_s: ndarray
    track: ndarray
    x: ndarray
    y: ndarray
    user: ndarray
    names: ndarray

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Any) -> "Points":
        return Points(self.time_s[rows], self.track[rows], self.x[rows], self.y[rows], self.user[rows], self.names)


class TrackTable:
    """One table, or several that share a clock and ids."""

    live = False

    def __init__(self, parts: list[Any], options: ReadOptions, log: SourceLog) -> None:
        self.parts, self.options, self.log = parts, options, log

    def points(self) -> Points:
        """Clean points. `log.details` then says which columns were taken and how many rows were dropped."""
        import pandas as pd

        from anom.sources.cleaning import clean
        from anom.sources.columns import assign_roles
        from anom.sources.tables import check_rows, read_table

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
            return Points(
                np.zeros(0), np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0, np.int8), np.zeros(0, object)
            )
        if any(set(table.columns) != set(roles) for table in tables):
            raise InputError("tables can be joined only if they have the same columns")
        table = tables.pop() if len(tables) == 1 else pd.concat(tables, ignore_index=True)
        points = clean(table, roles, header, self.options.fps, self.log)
        self.log.duration_s = float(points.time_s[-1] - points.time_s[0])
        self.log.details["first_s"] = float(points.time_s[0])
        return points[slice(*np.searchsorted(points.time_s, self.options.span(points.time_s[0])))]
