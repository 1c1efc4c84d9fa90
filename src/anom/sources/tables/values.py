"""From a track table's columns to seconds, positions and ids."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.tables.columns import plain
from anom.sources.tables.detections import Detections, Labels

UNITS = {"ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
UNIX_TIMES = (6e8, 4e9)  # 1989 to 2096
LARGEST_PIXEL = 20_000  # a y past this is a northing
MAP_COLUMNS = {"psirad", "xcenter heading", "easting", "utmx", "xutm", "latitude", "globalx"}


def detections_of(
    table: pd.DataFrame, roles: dict[str, str], header: list[str], fps: float | None, log: SourceLog
) -> Detections:
    """`table` has a column for each role. A cell that cannot be read becomes NaN."""
    time_s = _seconds(table, roles, fps, log)
    x, y = _positions(table, roles)
    classes = _labels(table["class"]) if "class" in table else None
    return Detections.of(time_s, _labels(table["id"]), x, y, classes, _axes(roles, header, y))


def _axes(roles: dict[str, str], header: list[str], y: ndarray) -> str:
    if "lon" in roles:
        return "degrees"
    names = {plain(name) for name in header}
    far_north = np.count_nonzero(np.abs(y) > LARGEST_PIXEL) > len(y) / 2
    return "map" if far_north or any(set(mark.split()) <= names for mark in MAP_COLUMNS) else "picture"


def numbers(column: pd.Series, name: str) -> ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    # One stray cell, or a first decimal comma far down, leaves a whole column as text.
    text = column.astype("string").str.strip().str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    misread = np.isnan(values) & text.str.contains(r"\d", na=False).to_numpy(bool)
    if misread.mean() > 0.01:
        raise InputError(f"column {name} holds {column[misread].iloc[0]!r}, which is not a plain number")
    return values


def _positions(table: pd.DataFrame, roles: dict[str, str]) -> tuple[ndarray, ndarray]:
    def get(role: str) -> ndarray:
        return numbers(table[role], roles[role])

    if "lon" in roles:
        return get("lon"), get("lat")
    if "x1" in roles:
        return (get("x0") + get("x1")) / 2, (get("y0") + get("y1")) / 2
    if "w" in roles:
        return get("x0") + get("w") / 2, get("y0") + get("h") / 2
    return get("x"), get("y")


def _labels(column: pd.Series) -> Labels:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return Labels(codes, np.asarray(values, object))


def _seconds(table: pd.DataFrame, roles: dict[str, str], fps: float | None, log: SourceLog) -> ndarray:
    if "time" not in roles:
        if fps is None:
            raise InputError("it gives frame numbers but no times: give the frame rate with --fps")
        log.fps = fps
        return numbers(table["frame"], roles["frame"]) / fps
    column, name = table["time"], roles["time"]
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy(float)
    sample = column.dropna().head(20).astype(str)
    if sample.str.contains(":").any() or pd.api.types.is_datetime64_any_dtype(column):
        if sample.str.fullmatch(r"\s*\d+:\d\d:[\d.,]+\s*").mean() > 0.5:
            if "date" not in roles:
                clock = column.astype("string").str.replace(",", ".")
                return pd.to_timedelta(clock, errors="coerce").dt.total_seconds().to_numpy(float)
            column = table["date"].astype("string") + " " + column.astype("string")
        return _from_dates(column, name, log)
    values = numbers(column, name)
    typical = np.median(values[np.isfinite(values)]) if np.isfinite(values).any() else 0.0
    stated = [unit for suffix, unit in UNITS.items() if re.fullmatch(f"(t|time|timestamp){suffix}", plain(name))]
    unix = [unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if UNIX_TIMES[0] < typical * unit < UNIX_TIMES[1]]
    unit = (stated or unix or [1.0])[0]
    if unit in unix:
        log.start_time = datetime.fromtimestamp(0, UTC)
    return values / round(1 / unit)


def _from_dates(column: pd.Series, name: str, log: SourceLog) -> ndarray:
    """Seconds from the first date-time, which becomes the log's wall clock."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if not pd.api.types.is_datetime64_any_dtype(column):
        text = pd.Series(values).astype("string").str.strip().str.replace(r"(?<=:\d\d),", ".", regex=True)
        zoned = bool(text.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d:?\d*)$", na=False).any())
        values = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned)
        if values.isna().sum() > 1 + text.isna().sum() + len(text) / 100 or values.isna().all():
            values = _local_dates(text, name, zoned)
    moments = pd.DatetimeIndex(values)
    log.start_time = moments.min().floor("us").to_pydatetime()
    return (moments - moments.min()).total_seconds().to_numpy(float)[codes]


def _local_dates(text: pd.Series, name: str, zoned: bool) -> pd.Series:
    """Dates such as 01/02/2024. Slashes are refused if the order of day and month cannot be told."""
    parts = text.str.extract(r"^(\d\d?)([-/.])(\d\d?)[-/.]\d{2,4}\b").dropna()
    first, second = (parts[i].astype(int) for i in (0, 2))
    dotted = bool((parts[1] == ".").any())
    if not dotted and len(parts) and max(first.max(), second.max()) <= 12 and (first != second).any():
        raise InputError(
            f"column {name} holds {text.dropna().iloc[0]!r}, which may be day or month first: use ISO 8601"
        )
    values = pd.to_datetime(
        text, format="mixed", dayfirst=dotted or bool((first > 12).any()), errors="coerce", utc=zoned
    )
    if values.isna().mean() > 0.5:
        raise InputError(f"column {name} holds {text.dropna().iloc[0]!r}, which is not a date and time")
    return values
