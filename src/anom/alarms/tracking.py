"""Scores become events. An event is one offender, or one place, and one kind, and events overlap freely."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from anom.alarms.caution import RELEASE, Caution, Proof
from anom.alarms.channel import Channel
from anom.alarms.events import Event, Update
from anom.alarms.evidence import DURATION, Cause, Evidence, Scores, ToInput
from anom.common import phrases
from anom.sources.log import SourceLog

AFTERMATH = 4.0  # times `merge_s`, for which what an offence brings with it is still put down to it
SAME_PLACE, DRIFT_PER_S = 1.0, 3.0  # reaches: from an event's last box, and in a crowd more for each second since
UPDATE_EVERY_S = 2.0
MAX_TRAIL, MAX_IDS = 120, 20  # causes and track ids kept for one event
AROUND_PEAK_S = 3.0  # within which a trail is never thinned


class Row(NamedTuple):
    start_s: float
    end_s: float
    known_s: float
    proof: Proof


class Sighting(NamedTuple):
    """One suspect in one channel."""

    score: float
    cause: Cause


@dataclass
class _Open:
    id: int
    event: Event
    latest: Cause  # in the features' coordinates
    reason: Sighting  # the worst of its own kind
    own_s: float  # when it last had evidence of its own kind
    seen_s: float  # when it last had any. Both leave out the time for which the detector has since been blind
    told_s: float = -math.inf
    tracks: dict[int, None] = field(default_factory=dict)  # the offender's latest fragments


@dataclass(frozen=True)
class EventRules:
    threshold: float
    merge_s: float  # an event ends once it has had no evidence for this long
    reach: float  # see `Model.reach`
    channels: Mapping[str, Channel]
    ignored: frozenset[str] = frozenset()  # such events are followed, so that all they bring is theirs, but never told

    def brings(self, kind: str, other: str) -> bool:
        return kind in self.channels and other in self.channels[kind].brings

    def proof_s(self, kind: str) -> float:
        return self.channels[kind].proof_s if kind in self.channels else 0.0

    def piles_up(self, kind: str) -> bool:
        return kind in self.channels and self.channels[kind].piles_up

    def fills_scene(self, kind: str) -> bool:
        return kind in self.channels and self.channels[kind].fills_scene


class EventTracker:
    """Follows the events of one source, row by row."""

    def __init__(self, log: SourceLog, rules: EventRules) -> None:
        self.rules, self._log = rules, log
        self.caution = Caution(rules.threshold)
        self._open: list[_Open] = []
        self._excused: dict[tuple[str, int], float] = {}  # (kind, track) -> until when it counts as held up
        self._count = 0

    @property
    def active(self) -> bool:
        return bool(self._open)

    @property
    def is_ignoring(self) -> bool:
        return any(item.event.kind in self.rules.ignored for item in self._open)

    def swallowed_kinds(self, time_s: float) -> set[str]:
        """The kinds of evidence that, wherever they are, belong to an open event that fills the scene."""
        kinds = [item.event.kind for item in self._open if time_s - item.own_s <= self.rules.merge_s]
        return {own for kind in filter(self.rules.fills_scene, kinds) for own in self.rules.channels[kind].brings}

    def standing_at(self, kind: str, places: ndarray) -> ndarray:
        """Whether each of `places`, (n, 2), is where an open event of this kind last was."""
        there, radius = np.zeros(len(places), bool), self.rules.channels[kind].lasting_within * self.rules.reach
        for item in self._open:
            if item.event.kind == kind:
                there |= np.hypot(*(places - (item.latest.x, item.latest.y)).T) < radius
        return there

    def observe(self, row: Row, sightings: list[Sighting], to_input: ToInput = np.asarray) -> tuple[bool, list[Update]]:
        """Whether the row is an alarm or belongs to any event, and the news."""
        self._excused = {key: until_s for key, until_s in self._excused.items() if until_s > row.start_s}
        touched: dict[int, _Open] = {}
        is_alarm = False
        # Those that are tied to a place claim their events first.
        for sighting in sorted(sightings, key=lambda sighting: (sighting.cause.scene_wide, -sighting.score)):
            forerunner, own = self._forerunner(sighting.cause, row), self._continued(sighting, row)
            if not own and (sighting.cause.is_plain or not forerunner):
                own = self._opened(sighting, sightings, row, to_input)
            items = list(filter(None, (forerunner, own)))
            if items:
                is_alarm |= any(item.event.kind not in self.rules.ignored for item in items)
            else:
                is_alarm |= self._is_proven(sighting, row) and sighting.cause.kind not in self.rules.ignored
            for item in items:
                self._extend(item, sighting, row, to_input, is_first=item.id not in touched)
                touched[item.id] = item
        updates = []
        for item in touched.values():
            if row.end_s - item.told_s >= UPDATE_EVERY_S and item.event.kind not in self.rules.ignored:
                updates.append(Update("update" if math.isfinite(item.told_s) else "start", item.id, item.event))
                item.told_s = row.end_s
        return is_alarm, updates + self.close(row.end_s - self.rules.merge_s)

    def wait(self, blind_s: float) -> None:
        """Time in which nothing could be seen does not count towards an event's end."""
        for item in self._open:
            item.own_s, item.seen_s = item.own_s + blind_s, item.seen_s + blind_s

    def close(self, before_s: float = math.inf) -> list[Update]:
        """End the events that were last seen before a time."""
        ended = [item for item in self._open if item.seen_s <= before_s + 1e-6]
        self._open = [item for item in self._open if item.seen_s > before_s + 1e-6]
        return [Update("end", item.id, item.event) for item in ended if item.event.kind not in self.rules.ignored]

    def _continued(self, sighting: Sighting, row: Row) -> _Open | None:
        """The open event that a sighting is part of: its own kind's, or else one that recently brought it about."""
        cause = sighting.cause
        for item in sorted(self._open, key=lambda item: _distance(item.latest, cause)):
            if self._is_own(item, sighting):
                return item
        for item in filter(lambda item: self._is_recent(item, row), self._open):
            if self.rules.brings(item.event.kind, cause.kind) and self._same_offender(item, cause):
                return item
            # What starts in several places of a crowd at once is one disturbance, unless it goes on in each.
            at_once = not cause.drive and row.start_s - item.event.start_s < self.rules.merge_s
            if cause.kind == item.event.kind and (cause.scene_wide or at_once):
                return item
        return None

    def _forerunner(self, cause: Cause, row: Row) -> _Open | None:
        """The open event that this may have grown out of, and that goes on beside it."""
        earlier = [item for item in self._open if item.event.kind == cause.grown_from and self._is_recent(item, row)]
        return min(earlier, key=lambda item: _distance(item.latest, cause), default=None)

    def _is_recent(self, item: _Open, row: Row) -> bool:
        return row.start_s - item.own_s <= AFTERMATH * self.rules.merge_s

    def _is_own(self, item: _Open, sighting: Sighting) -> bool:
        return sighting.cause.kind == item.event.kind and self._same_offender(item, sighting.cause)

    def _same_offender(self, item: _Open, cause: Cause) -> bool:
        latest, reach = item.latest, self.rules.reach
        if self.rules.fills_scene(item.event.kind) or not item.tracks.keys().isdisjoint(cause.tracks):
            return True
        if cause.drive and cause.is_identified:
            # A vehicle that the tracker lost comes back under another id, having never been seen beside itself.
            return cause.drive.times_s[0] > latest.time_s and _distance(latest, cause) <= SAME_PLACE * reach
        if cause.drive and latest.drive and (found_s := cause.drive.times_s[0]) > latest.time_s:
            # Our own tracker may have lost it for a moment.
            missed_by = math.dist(latest.drive.foreseen_at(found_s), cause.drive.path[0])
            return min(missed_by, _distance(latest, cause)) <= SAME_PLACE * reach
        drift = 0.0 if cause.drive else DRIFT_PER_S * abs(cause.time_s - latest.time_s)
        return _distance(latest, cause) <= (SAME_PLACE + drift) * reach

    def _is_proven(self, sighting: Sighting, row: Row) -> bool:
        needed_s = row.proof.needed_s(self.rules.proof_s(sighting.cause.kind))
        return sighting.score >= self.rules.threshold and row.proof.up_s >= needed_s

    def _is_held_up(self, cause: Cause) -> bool:
        return any((cause.kind, track) in self._excused for track in cause.tracks)

    def _opened(self, sighting: Sighting, beside: list[Sighting], row: Row, to_input: ToInput) -> _Open | None:
        cause = sighting.cause
        if not self._is_proven(sighting, row):
            return None
        if self._is_held_up(cause):
            return None
        named = self._root_of(sighting, beside)
        waited_s = min(row.proof.high_s, row.proof.needed_s(self.rules.proof_s(cause.kind)))
        began_s, self._count = min(row.start_s - waited_s, named.cause.since_s), self._count + 1
        shown = cause.mapped(to_input)
        event = Event(
            *(self._log.source, began_s, row.end_s, row.known_s, row.start_s, -math.inf, shown.x, shown.y, shown.box),
            *(cause.track_ids, named.cause.kind, named.cause.reason, self._log.wall_time(began_s)),
            *(self._count, *self._log.file_at(began_s)),
        )
        tracks = dict.fromkeys(cause.tracks)
        self._open.append(_Open(self._count, event, named.cause, named, row.end_s, row.end_s, tracks=tracks))
        return self._open[-1]

    def _root_of(self, sighting: Sighting, beside: list[Sighting]) -> Sighting:
        """A wrong-way driver is also off route and out of phase. The event is named for what brings the rest."""
        brings, cause, near = self.rules.brings, sighting.cause, SAME_PLACE * self.rules.reach
        roots = [
            other
            for other in beside
            if brings(other.cause.kind, cause.kind) and not brings(cause.kind, other.cause.kind)
            if other.cause.tracks[:1] == cause.tracks[:1] and other.score >= self.rules.threshold - RELEASE
            if cause.tracks or self.rules.fills_scene(other.cause.kind) or _distance(other.cause, cause) <= near
        ]
        return max(roots, key=lambda other: other.score, default=sighting)

    def _extend(self, item: _Open, sighting: Sighting, row: Row, to_input: ToInput, is_first: bool) -> None:
        event, cause = item.event, sighting.cause
        is_own = self._is_own(item, sighting)
        changes: dict[str, Any] = {"end_s": row.end_s}
        if is_own or self._same_offender(item, cause) or not event.trail:
            is_peak = sighting.score > event.score and not (event.trail and self._is_held_up(cause))
            shown = cause.mapped(to_input) if is_peak or is_first else cause
            ids = cause.track_ids + event.track_ids if is_peak else event.track_ids + cause.track_ids
            changes["track_ids"] = tuple(dict.fromkeys(ids))[:MAX_IDS]
            changes["score"] = max(sighting.score, event.score)
            if is_peak and not (event.trail and self.rules.piles_up(event.kind)):
                peak_s = min(max(cause.time_s, row.start_s), row.end_s)
                changes |= {"peak_s": peak_s, "x": shown.x, "y": shown.y, "box": shown.box}
            if is_first:
                item.latest, changes["trail"] = (
                    cause,
                    (*_thinned(event.trail, changes.get("peak_s", event.peak_s)), shown),
                )
            item.tracks = dict.fromkeys([*cause.tracks, *item.tracks][: 2 * MAX_IDS])
        if is_own:
            item.own_s, item.reason = row.end_s, max(item.reason, sighting, key=lambda own: own.score)
            until_s = row.end_s + AFTERMATH * self.rules.merge_s
            self._excused |= {(cause.kind, track): until_s for track in cause.held_up}
        reason = item.reason.cause.reason.replace(DURATION, phrases.duration(max(row.end_s - event.start_s, 1)))
        item.event, item.seen_s = replace(event, **changes, reason=reason), row.end_s


def _distance(earlier: Cause, later: Cause) -> float:
    """From the earlier's box to the later's place."""
    x0, y0, x1, y1 = earlier.box
    return math.hypot(max(x0 - later.x, later.x - x1, 0), max(y0 - later.y, later.y - y1, 0))


def _thinned(trail: tuple[Cause, ...], peak_s: float) -> tuple[Cause, ...]:
    if len(trail) < MAX_TRAIL:
        return trail
    return tuple(cause for i, cause in enumerate(trail) if i % 2 == 0 or abs(cause.time_s - peak_s) < AROUND_PEAK_S)


def around_alarms(evidence: Evidence, scores: Scores, margin_s: float) -> tuple[ndarray, ndarray]:
    """Whether each row is within `margin_s` of a score of 0 or more, and the suspects there that come near it."""
    alarms = evidence.suspect_s[scores.worst >= 0]
    rows = np.searchsorted(alarms, evidence.start_s - margin_s) < np.searchsorted(alarms, evidence.start_s + margin_s)
    return rows, np.flatnonzero(rows[evidence.row] & (scores.worst >= -RELEASE))
