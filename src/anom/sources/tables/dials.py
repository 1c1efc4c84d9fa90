"""Clocks that go round or back: times without their hour or day, summer time, and files that each start anew."""

from datetime import datetime, timedelta

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.errors import InputError
from anom.sources.log import SourceLog

HOUR_S, DAY_S = 3600.0, 86_400.0
DISORDER = 1 / 6  # of a lap: the furthest that a row may lie before the row above it
MOST_LEAPING = 0.05  # share of rows that may be further than that from the row above, in a table that is in order
CROSSING_S = 2.0  # an id seen so near both ends of a lap was there as the clock went round
CHANGE_HOURS, CHANGE_MONTHS, SUNDAY = (1, 2, 3), (3, 4, 9, 10, 11), 6  # when clocks are put back or forward
LONGEST_LULL_S = 120.0  # beside an empty hour, for that to be one that the clocks skipped
LEAST_RESTART_OVERLAP = 0.5  # of the shorter of two files, for their clocks to be taken as separate


def laps(dial_s: ndarray, track: ndarray, lap_s: float) -> ndarray | None:
    """How often a clock that shows 0 to `lap_s` had gone round at each row. None if it did, but no order says when."""
    none = np.zeros(len(dial_s), np.int64)
    if not len(dial_s) or np.ptp(dial_s) < (1 - DISORDER) * lap_s:
        return none
    counted = _laps_by_order(dial_s, track, lap_s)
    if counted is not None and counted.any():
        return counted
    crossing = np.intersect1d(track[dial_s < CROSSING_S], track[dial_s > lap_s - CROSSING_S])
    if not len(np.setdiff1d(crossing, track[np.abs(dial_s / lap_s - 0.5) < DISORDER])):
        return none
    shown = np.unique(dial_s)
    widest = np.diff(shown).argmax()
    return (dial_s <= shown[widest]).astype(np.int64) if np.diff(shown)[widest] > DISORDER * lap_s else None


def _laps_by_order(dial_s: ndarray, track: ndarray, lap_s: float) -> ndarray | None:
    """For rows in order of time, or track by track in the order that those begin. None for any other order."""

    def turns(steps_s: ndarray) -> ndarray:
        return np.cumsum(-np.floor(steps_s / lap_s + DISORDER).astype(np.int64))

    steps_s, first = np.diff(dial_s, prepend=dial_s[0]), run_starts(track)
    counted = turns(steps_s)
    if np.count_nonzero(first) == len(np.unique(track)):
        steps_s, own = np.diff(dial_s[first], prepend=dial_s[0]), np.cumsum(first) - 1
        counted += (turns(steps_s) - counted[first])[own]
    leaping = np.abs((steps_s / lap_s + 0.5) % 1 - 0.5) > DISORDER
    return counted - counted.min() if np.count_nonzero(leaping) <= 1 + MOST_LEAPING * len(steps_s) else None


def unwound(dial_s: ndarray, track: ndarray, lap_s: float) -> ndarray:
    """Seconds that go on rising where the clock went round."""
    known = np.isfinite(dial_s)
    if (dial_s[known] >= lap_s).any():
        return dial_s
    counted = laps(dial_s[known], track[known], lap_s)
    if counted is None:
        lost = "hour" if lap_s == HOUR_S else "day"
        raise InputError(f"its times lack the {lost}, and its rows are not in order of time: save the times in full")
    time_s = dial_s.copy()
    time_s[known] += counted * lap_s
    return time_s


def across_clock_changes(local_s: ndarray, track: ndarray, midnight: datetime | None, log: SourceLog) -> ndarray:
    """Seconds that really passed, from a local clock's seconds since `midnight`, which is None without a date."""
    hour = np.floor(local_s / HOUR_S)
    shown = np.unique(hour[run_starts(hour) & np.isfinite(hour)])
    time_s = local_s.copy()

    def laps_in(number: float) -> ndarray | None:
        return laps(local_s[hour == number] - number * HOUR_S, track[hour == number], HOUR_S)

    def passed_once(number: float) -> bool:
        counted = laps_in(number)
        return counted is not None and not counted.any()

    for number in np.union1d(shown, shown[:-1] + 1):
        if not _may_change(number, midnight):
            continue
        name = f"{number % 24:02.0f}:00"
        if number not in shown:
            if local_s[hour > number].min() - local_s[hour < number].max() < HOUR_S + LONGEST_LULL_S:
                time_s[hour > number] -= HOUR_S
                log.notes.append(f"the clocks went forward at {name}; later times stay on the clock from before")
        elif not passed_once(number) and passed_once(number - 1) and passed_once(number + 1):
            counted = laps_in(number)
            if counted is None:
                raise InputError(
                    f"the clocks went back to {name}, and the rows of the two hours are mixed: "
                    "save the times in UTC, or with their offset"
                )
            if counted.max() == 1:
                time_s[hour == number] += counted * HOUR_S
                time_s[hour > number] += HOUR_S
                log.notes.append(f"the clocks went back to {name}; later times stay on the clock from before")
    return time_s


def _may_change(hour: float, midnight: datetime | None) -> bool:
    if hour % 24 not in CHANGE_HOURS or midnight is None:
        return hour % 24 in CHANGE_HOURS
    day = midnight + timedelta(hours=hour)
    return day.weekday() == SUNDAY and day.month in CHANGE_MONTHS


def cover_each_other(spans: ndarray, others: ndarray) -> ndarray:
    """Whether spans of time, (..., 2), overlap too much to be consecutive on one clock."""
    shared = np.minimum(spans[..., 1], others[..., 1]) - np.maximum(spans[..., 0], others[..., 0])
    return shared > LEAST_RESTART_OVERLAP * np.minimum(np.diff(spans)[..., 0], np.diff(others)[..., 0])


def end_to_end(parts: list[ndarray]) -> ndarray:
    """The times of consecutive files on one clock: where a file's clock restarts, it follows the files before."""
    ticks = [np.unique(time_s[np.isfinite(time_s)]) for time_s in parts]
    origin_s = min((shown[0] for shown in ticks if len(shown)), default=0.0)
    moved, spans = [], np.zeros((0, 2))  # of the files since the last restart, on their own clock
    offset_s = step_s = 0.0
    for time_s, shown in zip(parts, ticks, strict=True):
        if len(shown):
            if cover_each_other(spans, shown[[0, -1]]).any():
                offset_s, spans = offset_s + spans.max() + step_s - origin_s, spans[:0]
            spans = np.vstack([spans, shown[[0, -1]]])
            step_s = float(np.median(np.diff(shown))) if len(shown) > 1 else step_s
        moved.append(time_s + offset_s)
    return np.concatenate(moved)
