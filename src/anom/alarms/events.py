"""An incident as users get it."""

from dataclasses import dataclass, field
from typing import Any

from numpy import ndarray

from anom.alarms.evidence import Cause

EVENT_COLUMNS = (
    *("source", "start_s", "end_s", "raised_s", "peak_s", "score"),
    *("x", "y", "x0", "y0", "x1", "y1", "track_ids", "kind", "reason", "start_time", "event", "file", "offset_s"),
)


@dataclass(frozen=True)
class Event:
    """One offender, or one place, and one kind. Times are seconds, and positions are in the input's own coordinates."""

    source: str
    start_s: float
    end_s: float
    raised_s: float
    peak_s: float
    score: float
    x: float
    y: float
    box: tuple[float, float, float, float]
    track_ids: tuple[str, ...]
    kind: str
    reason: str
    start_time: str | None = None
    number: int = field(default=0, compare=False)  # its row in events.csv, from 1; in a stream, its `Update.id`
    file: str = field(default="", compare=False)  # that holds its start: `source`, unless files were joined
    offset_s: float = field(default=0.0, compare=False)  # of its start, in that file
    trail: tuple[Cause, ...] = field(default=(), repr=False, compare=False)  # the cause at moments of the event

    @property
    def peak_cause(self) -> Cause:
        return min(self.trail, key=lambda cause: abs(cause.time_s - self.peak_s))

    @property
    def shown_s(self) -> float:
        """The moment that explains it: its peak, or when something that stays was left, or went down."""
        shown_s = self.trail[0].shown_s if self.trail else None
        return self.peak_s if shown_s is None else shown_s

    def record(self) -> dict[str, Any]:
        """A row of events.csv."""
        values = vars(self) | dict(zip(("x0", "y0", "x1", "y1"), self.box, strict=True))
        values["event"] = self.number
        values["track_ids"] = " ".join("_".join(name.split()) for name in self.track_ids)
        # Degrees need seven decimals to place a vehicle.
        return {
            name: round(values[name], 7 if name[0] in "xy" else 3) if isinstance(values[name], float) else values[name]
            for name in EVENT_COLUMNS
        }


@dataclass(frozen=True)
class Update:
    """News of an event. `id` is the same in its `start`, each `update`, and its `end`."""

    state: str
    id: int
    event: Event
    snapshot: ndarray | None = field(default=None, repr=False, compare=False)  # RGB, if `watch` was asked for it
