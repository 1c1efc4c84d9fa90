"""A source's scores over time, laid out for the report. Positions are percentages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from anom.common import phrases
from anom.common.arrays import group_max
from anom.pipeline.result import SourceResult

BELOW, ABOVE = 4.5, 4.0  # the scores shown around the threshold
DAY_S = 86_400
TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY_S)
MOST_BANDS, MOST_TICKS = 300, 7
LAST_TICK = 0.9  # of the axis, so that its label fits


@dataclass(frozen=True)
class Axis:
    first_s: float
    length_s: float

    @classmethod
    def over(cls, times_s: Sequence[float]) -> Self:
        return cls(min(times_s), max(max(times_s) - min(times_s), 1e-3))

    def band(self, start_s: float, end_s: float) -> dict[str, Any]:
        return {
            "left": round(100 * max(start_s - self.first_s, 0) / self.length_s, 5),
            "width": round(100 * (end_s - start_s) / self.length_s, 5),
        }

    def ticks(self, label: Callable[[float], str], zero_s: float = 0.0) -> list[dict[str, Any]]:
        """At round times from `zero_s`."""
        days = DAY_S * (self.length_s // (MOST_TICKS * DAY_S) + 1)
        step_s = next((step for step in TICKS_S if self.length_s / step <= MOST_TICKS), days)
        first_s = zero_s + np.ceil((self.first_s - zero_s) / step_s) * step_s
        times_s = np.arange(first_s, self.first_s + LAST_TICK * self.length_s, step_s).tolist()
        return [self.band(at, at) | {"label": label(at)} for at in times_s]


def timeline(source: SourceResult, threshold: float, n_columns: int) -> dict[str, Any] | None:
    """None if nothing was read."""
    rows, log = source.rows, source.log
    stretches = [*log.gaps, *log.conditions]
    times = [*rows["start_s"][:1], *rows["end_s"][-1:], *(t for s in stretches for t in (s.start_s, s.end_s))]
    if not times:
        return None
    axis = Axis.over(times)

    def label(time_s: float) -> str:
        wall = log.wall_time(time_s + 1e-3)
        return (wall[5:10] if wall[11:19] == "00:00:00" else wall[11:19]) if wall else phrases.clock(time_s)

    # A column shows its worst row, so that no peak is lost however long the source is.
    edges = axis.first_s + axis.length_s * np.arange(n_columns) / n_columns
    columns = group_max(np.searchsorted(edges, rows["start_s"], "right") - 1, rows["score"], n_columns, -np.inf)
    if len(rows):
        covering = np.searchsorted(rows["start_s"], edges, "right") - 1
        covered = (covering >= 0) & (rows["end_s"][covering] > edges)
        columns = np.maximum(columns, np.where(covered, rows["score"][covering], -np.inf))
    heights = np.clip((columns - threshold + BELOW) / (BELOW + ABOVE), 0.02, 1)
    tops = np.where(np.isfinite(columns), np.round(100 - 100 * heights), 100).astype(int)
    changes = np.flatnonzero(np.diff(tops, prepend=100))
    return {
        "columns": n_columns,
        "path": "M0 100" + "".join(f"H{x}V{tops[x]}" for x in changes) + f"H{n_columns}V100Z",
        "threshold": round(100 * ABOVE / (BELOW + ABOVE), 1),
        "events": [axis.band(event.start_s, event.end_s) | {"id": event.number} for event in source.events],
        "bands": [
            axis.band(s.start_s, s.end_s) | {"kind": s.kind, "gap": s in log.gaps, "at": label(s.start_s)}
            for s in sorted(stretches, key=lambda s: s.start_s - s.end_s)[:MOST_BANDS]
        ],
        "ticks": axis.ticks(label, log.midnight_s),
    }
