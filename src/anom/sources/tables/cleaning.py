"""Which of a tracker's rows can be used. Tables and pushed frames are cleaned alike."""

from collections import OrderedDict

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.sources.log import SourceLog
from anom.sources.tables.detections import LARGEST, Detections
from anomcore.leaps import SCENE_SIZE, TRAIL_SIZE, follow_ids

FORGET_S = 120.0  # an id that returns after this is a new track
# What trackers write, with either sign, as both x and y for "no position". A box of -1s has its centre at -1.5.
PLACEHOLDERS = (0, 1, 1.5, 99, 999, 1000, 9999, 99_999, 999_999, 32_767, 32_768, 65_535, 2**31 - 1, 2**31)


def usable_rows(detections: Detections) -> ndarray:
    """The rows that have an id, a time and a position, in order of time and then track."""
    usable = detections.track >= 0
    for values in (detections.time_s, detections.x, detections.y):
        usable &= np.abs(values) < LARGEST
    rows = np.lexsort((detections.track, detections.time_s))
    return rows if usable.all() else rows[usable[rows]]


def clean_rows(detections: Detections) -> ndarray:
    """The usable rows, with each id at most once at a time.

    Of an id's rows at one time, a copy is dropped. If they disagree all are, since row order must not matter.
    """
    rows = usable_rows(detections)
    first = run_starts(detections.track[rows]) | run_starts(detections.time_s[rows])  # one copy at a time
    if not first.all():
        sighting = np.cumsum(first) - 1
        elsewhere = ~first & run_starts(detections.x[rows], detections.y[rows])
        rows = rows[first & (np.bincount(sighting, elsewhere) == 0)[sighting]]
    return rows


def follow_table(rows: Detections, log: SourceLog) -> None:
    """Drop the stray ones of a table's clean rows, and begin a new track wherever an id jumps."""
    _follow(rows, np.zeros((len(rows.names), TRAIL_SIZE)), np.zeros(SCENE_SIZE), log)


class FrameCleaner:
    """Cleans and follows a tracker's frames one by one, with the same result as for a table of them."""

    def __init__(self, log: SourceLog) -> None:
        self._log, self._scene = log, np.zeros(SCENE_SIZE)
        self._trails: OrderedDict[str, tuple[float, ndarray]] = OrderedDict()  # by id, with when it was last seen

    def push(self, frame: Detections) -> Detections:
        rows = frame[clean_rows(frame)]
        ids, times_s = rows.track.tolist(), rows.time_s.tolist()
        names = [rows.names[track] for track in ids]
        trails = np.zeros((len(frame.names), TRAIL_SIZE))
        for track, name in zip(ids, names, strict=True):
            if name in self._trails:
                _, trails[track] = self._trails.pop(name)
        _follow(rows, trails, self._scene, self._log)
        for track, name, time_s in zip(ids, names, times_s, strict=True):
            self._trails[name] = time_s, trails[track]
        while times_s and times_s[0] - next(iter(self._trails.values()))[0] > FORGET_S:
            self._trails.popitem(last=False)
        _count(self._log, "rows_dropped", len(frame) - len(rows))
        return rows


def _follow(rows: Detections, trails: ndarray, scene: ndarray, log: SourceLog) -> None:
    placeholder = rows.x == rows.y
    placeholder[placeholder] = np.isin(np.abs(rows.x[placeholder]), PLACEHOLDERS)
    ids = rows.track
    rows.track = follow_ids(rows.time_s, rows.x, rows.y, ids, placeholder.view(np.uint8), FORGET_S, trails, scene)
    is_placed = rows.track > 0
    if not is_placed.all():
        ids = ids[is_placed]
        rows.keep(is_placed)
    _count(log, "rows_stray", len(is_placed) - len(rows))
    codes, numbers = _ids_by_track(rows.track, ids)
    rows.names = {number: rows.names[code] for code, number in zip(codes, numbers, strict=True)}


def _ids_by_track(tracks: ndarray, ids: ndarray) -> tuple[list[int], list[int]]:
    """The id and the number of each track. An array by number spares a table a sort, but a frame has too few rows."""
    if tracks.max(initial=0) > len(tracks):
        return ids.tolist(), tracks.tolist()
    owner = np.full(tracks.max(initial=0) + 1, -1, np.int32)
    owner[tracks] = ids
    numbers = np.flatnonzero(owner >= 0)
    return owner[numbers].tolist(), numbers.tolist()


def _count(log: SourceLog, name: str, n_rows: int) -> None:
    log.details[name] = log.details.get(name, 0) + n_rows


def clashing_share(detections: Detections) -> float:
    """The share of usable rows that put an id somewhere else than the row before did, at the same time."""
    own = detections[usable_rows(detections)]
    return np.count_nonzero(~run_starts(own.track, own.time_s) & run_starts(own.x, own.y)) / max(len(own) - 1, 1)
