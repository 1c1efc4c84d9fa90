"""A source's scores over time, laid out for the report. Positions are percentages."""

from typing import Any

import numpy as np

from anom.common import phrases
from anom.common.arrays import group_max
from anom.pipeline.result import SourceResult
from anom.sources.log import SourceLog

BELOW, ABOVE = 4.5, 4.0  # the scores shown around the threshold
TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
MOST_BANDS = 300


def time_label(log: SourceLog, time_s: float, dated: bool = False) -> str:
    wall = log.wall_time(time_s)
    return wall[0 if dated else 11 : 19].replace("T", " ") if wall else phrases.clock(time_s)


def timeline(source: SourceResult, threshold: float, ranks: list[int], n_columns: int) -> dict[str, Any] | None:
    """`ranks` has each event's place in the report. None if nothing was read."""
    rows, log = source.rows, source.log
    stretches = [*log.gaps, *log.conditions]
    times = [*rows["start_s"][:1], *rows["end_s"][-1:], *(t for s in stretches for t in (s.start_s, s.end_s))]
    if not times:
        return None
    first, length = min(times), max(max(times) - min(times), 1e-3)

    def band(start_s: float, end_s: float) -> dict[str, float]:
        return {
            "left": round(100 * max(start_s - first, 0) / length, 3),
            "width": round(100 * (end_s - start_s) / length, 3),
        }

    # A column shows its worst row, so that no peak is lost however long the source is.
    edges = first + length * np.arange(n_columns) / n_columns
    columns = group_max(np.searchsorted(edges, rows["start_s"], "right") - 1, rows["score"], n_columns, -np.inf)
    if len(rows):
        covering = np.searchsorted(rows["start_s"], edges, "right") - 1
        covered = (covering >= 0) & (rows["end_s"][covering] > edges)
        columns = np.maximum(columns, np.where(covered, rows["score"][covering], -np.inf))
    heights = np.clip((columns - threshold + BELOW) / (BELOW + ABOVE), 0.02, 1)
    tops = np.where(np.isfinite(columns), np.round(100 - 100 * heights), 100).astype(int)
    changes = np.flatnonzero(np.diff(tops, prepend=100))
    step_s = next((step for step in TICKS_S if length / step <= 6), 86400 * (length // 432_000 + 1))
    return {
        "columns": n_columns,
        "path": "M0 100" + "".join(f"H{x}V{tops[x]}" for x in changes) + f"H{n_columns}V100Z",
        "threshold": round(100 * ABOVE / (BELOW + ABOVE), 1),
        "events": [
            band(event.start_s, event.end_s) | {"rank": rank, "kind": event.kind}
            for event, rank in zip(source.events, ranks, strict=True)
        ],
        "bands": [
            band(s.start_s, s.end_s) | {"kind": s.kind, "gap": s in log.gaps, "at": time_label(log, s.start_s)}
            for s in sorted(stretches, key=lambda s: s.start_s - s.end_s)[:MOST_BANDS]
        ],
        "ticks": [
            band(at, at) | {"label": time_label(log, at, dated=False)}
            for at in np.arange(np.ceil(first / step_s) * step_s, first + 0.93 * length, step_s).tolist()
        ],
    }
