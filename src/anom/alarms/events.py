"""Scores become events, with hysteresis and merging: one incident, one event."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Evidence, Scores, ToInput

RELEASE = 1.0  # an open event lasts while its score stays within this of the threshold
FOLLOWER_HANDICAP = 1.5  # by which a latecomer must outscore the offender to take the blame
LATECOMER_S = 2.0  # after an event's start
UPDATE_EVERY_S = 2.0
MAX_TRAIL, MAX_IDS = 120, 20  # causes and track ids kept for one event
AROUND_PEAK_S = 3.0  # within which a trail is never thinned
EVENT_COLUMNS = (
    *("source", "start_s", "end_s", "raised_s", "peak_s", "score"),
    *("x", "y", "x0", "y0", "x1", "y1", "track_ids", "kind", "reason", "start_time"),
)


@dataclass(frozen=True)
class Event:
    """One incident. Times are seconds, and positions are in the input's own coordinates."""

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
    trail: tuple[Cause, ...] = field(default=(), repr=False, compare=False)  # the cause at moments of the event

    @property
    def peak_cause(self) -> Cause:
        return min(self.trail, key=lambda cause: abs(cause.time_s - self.peak_s))

    def record(self) -> dict[str, Any]:
        """A row of events.csv."""
        values = vars(self) | dict(zip(("x0", "y0", "x1", "y1"), self.box, strict=True))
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


@dataclass
class _Open:
    id: int
    event: Event
    latest: Cause
    told_s: float


class EventTracker:
    """Follows the events of one source, row by row. Causes within `reach` of each other are one incident."""

    def __init__(
        self, source: str, threshold: float, merge_s: float, reach: float, wall_time: Callable[[float], str | None]
    ) -> None:
        self.source, self.threshold, self.merge_s, self.reach = source, threshold, merge_s, reach
        self._wall_time = wall_time
        self._open: list[_Open] = []
        self._count = 0

    @property
    def active(self) -> bool:
        return bool(self._open)

    def observe(
        self,
        span: tuple[float, float, float],
        suspects: list[tuple[float, Cause]],
        to_input: ToInput = np.asarray,
    ) -> tuple[bool, list[Update]]:
        """Take a row's start, end and time known, and its suspects, worst first. Says if it is in alarm."""
        start_s, end_s, known_s = span
        touched: dict[int, _Open] = {}
        first_new = self._count + 1
        for score, cause in suspects:
            own = next((item for item in self._open if self._continues(item, cause)), None)
            if own is None and score < self.threshold:
                continue
            shown = cause.mapped(to_input)
            peak: dict[str, Any] = {name: getattr(shown, name) for name in ("x", "y", "box", "kind", "reason")}
            peak |= {"peak_s": min(max(cause.time_s, start_s), end_s), "score": score}
            if own is None:
                self._count += 1
                began_s = min(start_s, cause.since_s)
                event = Event(self.source, began_s, end_s, known_s, track_ids=cause.track_ids, **peak)
                own = _Open(self._count, replace(event, start_time=self._wall_time(began_s)), cause, end_s)
                self._open.append(own)
            event = own.event
            if score > event.score + FOLLOWER_HANDICAP * _follows(event, cause):
                event = replace(event, track_ids=cause.track_ids + event.track_ids, **peak)
            trail = event.trail
            if own.id not in touched:
                own.latest, trail = cause, (*_thinned(trail, event.peak_s), shown)
            ids = tuple(dict.fromkeys(event.track_ids + cause.track_ids))[:MAX_IDS]
            own.event = replace(event, end_s=end_s, track_ids=ids, trail=trail)
            touched[own.id] = own
        updates = []
        for own in touched.values():
            if own.id >= first_new or end_s - own.told_s >= UPDATE_EVERY_S:
                own.told_s = end_s
                updates.append(Update("start" if own.id >= first_new else "update", own.id, own.event))
        return bool(touched), updates + self.close(end_s - self.merge_s)

    def _continues(self, item: _Open, cause: Cause) -> bool:
        if not cause.track_ids or cause.kind == item.latest.kind or set(cause.track_ids) & set(item.event.track_ids):
            return True
        return math.hypot(cause.x - item.latest.x, cause.y - item.latest.y) < self.reach

    def close(self, before_s: float = math.inf) -> list[Update]:
        """End the events that were last seen before a time."""
        ended = [item for item in self._open if item.event.end_s <= before_s + 1e-6]
        self._open = [item for item in self._open if item.event.end_s > before_s + 1e-6]
        return [Update("end", item.id, item.event) for item in ended]


def _follows(event: Event, cause: Cause) -> bool:
    """Whether this is another vehicle that joined in later, such as one held up by the offender."""
    another = bool(cause.track_ids) and event.track_ids[0] not in cause.track_ids
    return another and cause.since_s > event.start_s + LATECOMER_S


def _thinned(trail: tuple[Cause, ...], peak_s: float) -> tuple[Cause, ...]:
    if len(trail) < MAX_TRAIL:
        return trail
    return tuple(
        cause for index, cause in enumerate(trail) if index % 2 == 0 or abs(cause.time_s - peak_s) < AROUND_PEAK_S
    )


def around_alarms(evidence: Evidence, scores: Scores, margin_s: float) -> tuple[ndarray, ndarray]:
    """Whether each row is within `margin_s` of a score of 0 or more, and the suspects there that come near it."""
    alarms = evidence.suspect_s[scores.worst >= 0]
    rows = np.searchsorted(alarms, evidence.start_s - margin_s) < np.searchsorted(alarms, evidence.start_s + margin_s)
    return rows, np.flatnonzero(rows[evidence.row] & (scores.worst >= -RELEASE))
