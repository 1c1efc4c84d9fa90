"""A lesson about one event. The footage around it is there for context, and other events in it are not taught."""

import numpy as np
from numpy import ndarray

from anom.alarms.events import Event
from anom.alarms.evidence import Evidence, Scores
from anom.alarms.policy import Policy
from anom.alarms.tracking import EventTracker
from anom.pipeline.fitted import Fitted, Focus
from anom.pipeline.judging import event_rules, judge
from anom.sources.log import SourceLog

SAME_MOMENT_S = 5.0  # within which the event must come again, though less footage now lies before it


def suspects_of(
    focus: Focus, fitted: Fitted, evidence: Evidence, scores: Scores, threshold: float
) -> dict[str, ndarray]:
    """For the event's kind and those that it brings: whether each suspect is of its time, and nearest to it."""
    rules, pictured = event_rules(fitted, Policy(threshold)), fitted.model.pictured
    tracker = EventTracker(SourceLog(""), rules)
    updates = judge(evidence, scores, tracker, pictured)[1] + tracker.close()
    events = [update.event for update in updates if update.state == "end"]
    alike = [e for e in events if e.kind == focus.kind and _lasts_until(e, focus.time_s, SAME_MOMENT_S)]
    if not alike:
        return {}
    own, chosen = min(alike, key=lambda event: _unlikeness(event, focus)), {}
    for kind, reading in evidence.readings.items():
        claimants = [event for event in events if event.kind == kind or rules.brings(event.kind, kind)]
        if own in claimants:
            times_s, places = evidence.suspect_s, pictured(reading.places)
            apart = np.array([_apart(event, times_s, places, rules.merge_s) for event in (own, *claimants)])
            chosen[kind] = np.isfinite(apart[0]) & (apart[0] <= apart.min(0))
    return chosen


def _lasts_until(event: Event, times_s: ndarray | float, margin_s: float) -> ndarray:
    return np.logical_and(times_s >= event.start_s - margin_s, times_s <= event.end_s + margin_s)


def _unlikeness(event: Event, focus: Focus) -> tuple[bool, float]:
    apart = _apart(event, np.array([focus.time_s]), np.array([[focus.x, focus.y]]), SAME_MOMENT_S)
    return not _lasts_until(event, focus.time_s, 0), float(apart[0])


def _apart(event: Event, times_s: ndarray, places: ndarray, margin_s: float) -> ndarray:
    """From where the event was at those times. It is infinite outside them."""
    trail_s, xs, ys = np.array([(cause.time_s, cause.x, cause.y) for cause in event.trail]).T
    apart = np.hypot(np.interp(times_s, trail_s, xs) - places[:, 0], np.interp(times_s, trail_s, ys) - places[:, 1])
    return np.where(_lasts_until(event, times_s, margin_s), apart, np.inf)
