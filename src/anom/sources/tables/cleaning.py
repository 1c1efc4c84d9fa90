"""Which of a tracker's rows can be used. Tables and pushed frames are cleaned alike."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.sources.log import SourceLog
from anom.sources.tables.detections import LARGEST, Detections


def usable_rows(detections: Detections) -> ndarray:
    """The rows that have an id, a time and a position, in order of track and then time."""
    usable = detections.track >= 0
    for values in (detections.time_s, detections.x, detections.y):
        usable &= np.abs(values) < LARGEST
    rows = np.flatnonzero(usable)
    return rows[np.lexsort((detections.time_s[rows], detections.track[rows]))]


def cleaned(detections: Detections) -> Detections:
    """The usable rows, in order of time.

    Of an id's rows at one time, a copy is dropped. If they disagree all are, since row order must not matter.
    """
    rows = usable_rows(detections)
    first = run_starts(detections.track[rows], detections.time_s[rows])
    if not first.all():
        sighting = np.cumsum(first) - 1
        elsewhere = ~first & run_starts(detections.x[rows], detections.y[rows])
        rows = rows[first & (np.bincount(sighting, elsewhere) == 0)[sighting]]
    return detections[rows[np.argsort(detections.time_s[rows], kind="stable")]]


class FrameCleaner:
    """Cleans a tracker's frames one by one, as `cleaned` would a table of them."""

    def __init__(self, log: SourceLog) -> None:
        self._log = log

    def push(self, frame: Detections) -> Detections:
        clean = cleaned(frame)
        self._log.details["rows_dropped"] = self._log.details.get("rows_dropped", 0) + len(frame) - len(clean)
        return clean


def clashing_share(detections: Detections) -> float:
    """The share of usable rows that put an id somewhere else than the row before did, at the same time."""
    own = detections[usable_rows(detections)]
    return np.count_nonzero(~run_starts(own.track, own.time_s) & run_starts(own.x, own.y)) / max(len(own) - 1, 1)
