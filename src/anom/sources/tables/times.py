"""From a table's time or frame column to seconds."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.tables import dials
from anom.sources.tables.columns import plain
from anom.sources.tables.sheet import Sheet
from anom.sources.tables.values import numbers

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
UNIT_NAMES = {"s": "s|secs?|seconds", "ms": "ms|msecs?|millis|milliseconds", "us": "us|μs", "ns": "ns"}
UNIX_TIMES = (6e8, 4e9)  # 1989 to 2096
TRACKER_STEPS_S = 0.016, 2.0  # between a track's points: from 60 a second to the fewest that can be judged
LOGGER_STEPS_S = (30, 60, 120, 180, 300, 600, 900, 1800)  # a GPS logger's, which are not to be taken for milliseconds
SAMPLE_ROWS, MEDIAN_ROWS = 20, 10_000  # looked at for the form of the times, and for their size
WITHOUT_HOUR, WITHOUT_DAY = r"\s*\d+:\d\d(?:[.,]\d+)?\s*", r"\s*\d+:\d\d:[\d.,]+\s*"


def seconds(sheet: Sheet, track: ndarray, unit: str | None, fps: float | None, log: SourceLog) -> ndarray:
    """Each row's time, or NaN. The log gets the wall clock, where that is known."""
    table, roles = sheet.table, sheet.roles
    if "time" not in roles:
        if fps is None:
            raise InputError("it gives frame numbers but no times: give the frame rate with --fps")
        log.fps = fps
        return numbers(table["frame"], roles["frame"]) / fps
    column, name = table["time"], roles["time"]
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy(float)
    sample = column.dropna().head(SAMPLE_ROWS).astype(str)
    if not (sample.str.contains(":").any() or pd.api.types.is_datetime64_any_dtype(column)):
        return _from_numbers(numbers(column, name), track, unit or _unit_in(name), log)
    if sample.str.fullmatch(WITHOUT_HOUR).mean() > 0.5:
        return dials.unwound(_from_clock(column), track, dials.HOUR_S)
    if sample.str.fullmatch(WITHOUT_DAY).mean() > 0.5:
        if "date" not in roles:
            local_s = dials.unwound(_from_clock(column), track, dials.DAY_S)
            return dials.across_clock_changes(local_s, track, None, log)
        column = table["date"].astype("string") + " " + column.astype("string")
    return _from_dates(column, name, track, log)


def _unit_in(name: str) -> str | None:
    stated = (unit for unit, names in UNIT_NAMES.items() if re.fullmatch(f"(t|time|timestamp)?({names})", plain(name)))
    # "ts" and "timestamps" end in an s by chance.
    return None if name.strip().casefold() in ("ts", "times", "timestamps") else next(stated, None)


def _from_numbers(values: ndarray, track: ndarray, unit: str | None, log: SourceLog) -> ndarray:
    typical = _typical(values)
    unix = next((name for name, count in PER_SECOND.items() if UNIX_TIMES[0] < typical / count < UNIX_TIMES[1]), None)
    if unit is None:
        unit = unix or "s"
        paced = _unit_by_pace(values, track)
        # Microseconds since the start reach the size of Unix seconds after ten minutes.
        if unit == "s" and paced != "s":
            unit = paced
            log.notes.append(f"its times are taken as {unit}, from the steps between them; --columns unit=s overrides")
    if unit == unix:
        log.start_time = datetime.fromtimestamp(0, UTC)
    log.details["unit"] = unit
    return values if unit == "s" else values / PER_SECOND[unit]


def _typical(values: ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known[:: len(known) // MEDIAN_ROWS + 1])) if len(known) else 0.0


def _unit_by_pace(values: ndarray, track: ndarray) -> str:
    """The unit in which a few tracks have their points at a tracker's rate, or seconds if there is none."""
    sampled = np.bincount(track[:: len(track) // SAMPLE_ROWS + 1], minlength=track.max() + 1) > 0
    rows = np.flatnonzero(sampled[track])
    rows = rows[np.lexsort((values[rows], track[rows]))]
    steps = np.diff(values[rows])[~run_starts(track[rows])[1:]]
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    fitting = (unit for unit, count in PER_SECOND.items() if TRACKER_STEPS_S[0] <= step / count <= TRACKER_STEPS_S[1])
    return "s" if step in LOGGER_STEPS_S else next(fitting, "s")


def _from_clock(column: pd.Series) -> ndarray:
    """Seconds from h:mm:ss or mm:ss, with any decimals."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    text = pd.Series(values).astype("string").str.replace(",", ".")
    parts = text.str.extract(r"^\s*(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)\s*$").astype(float)
    return (parts[0].fillna(0) * dials.HOUR_S + parts[1] * 60 + parts[2]).to_numpy(float)[codes]


def _from_dates(column: pd.Series, name: str, track: ndarray, log: SourceLog) -> ndarray:
    """Seconds from the first date-time, which becomes the log's wall clock."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if not pd.api.types.is_datetime64_any_dtype(column):
        text = pd.Series(values).astype("string").str.strip().str.replace(r"(?<=:\d\d),", ".", regex=True)
        zoned = bool(text.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d:?\d*)$", na=False).any())
        values = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned)
        if values.isna().sum() > 1 + text.isna().sum() + len(text) / 100 or values.isna().all():
            values = _local_dates(text, name, zoned)
    moments = pd.DatetimeIndex(values)
    start = moments.min()
    time_s = (moments - start).total_seconds().to_numpy(float)[codes]
    if moments.tz is None and start is not pd.NaT:
        local_s = time_s + (start - start.normalize()).total_seconds()
        time_s += np.round(dials.across_clock_changes(local_s, track, start.normalize(), log) - local_s)
        first_s = np.nanmin(time_s)
        start, time_s = start + pd.Timedelta(seconds=first_s).round("us"), time_s - first_s
    log.start_time = start.floor("us").to_pydatetime()
    return time_s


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
