"""Track points at a steady rate, from a tracker's table or from video: the traffic pipeline's features."""

import math

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records, run_starts
from anom.picture.camera import FramePair
from anom.pipeline.stages import Features
from anom.sources.tables.detections import VEHICLE, Detections
from anom.traffic.tracking.tracker import VehicleTracker, next_number

# `track` is our own number for it, and `user` the kind of road user.
POINT = np.dtype([("time_s", "f8"), ("x", "f8"), ("y", "f8"), ("track", "i4"), ("user", "i4")])
AREA = 336 * 256  # pixels analysed
TICKS_PER_S = 5
FORGET_S = 120.0  # an id that returns after this is a new track

FEATURES = Features(version=1, layout={"points": POINT}, constants={"area": AREA, "ticks_per_s": TICKS_PER_S})


def tick_of(time_s: ndarray | float) -> ndarray:
    return np.floor(np.multiply(time_s, TICKS_PER_S) + 1e-5).astype(np.int64)


class PointExtractor:
    """Averages each track's points within each tick, so that any tracker's rate gives the same words."""

    def __init__(self, ignored: ndarray | None) -> None:
        self._ignored = ignored
        self._tracker: VehicleTracker | None = None
        self._pending: list[ndarray] = []
        self._known: dict[str, tuple[int, float]] = {}  # the input's id -> our number, and when it was last seen
        self._names: dict[int, str] = {}
        self._count = 0
        self._tidied_s = -math.inf

    def push(self, pair: FramePair) -> None:
        self._tracker = self._tracker or VehicleTracker(pair.after[0].shape[::-1], self._ignored)
        numbers, places = self._tracker.advance(pair)
        x, y = places.T
        self._add(pair.time_s, x, y, numbers, VEHICLE)

    def push_detections(self, detections: Detections) -> None:
        codes, own = np.unique(detections.track, return_inverse=True)
        numbers = [self._number(name, float(detections.time_s[-1])) for name in detections.names[codes]]
        self._add(detections.time_s, detections.x, detections.y, np.array(numbers, int)[own], detections.user)

    def _number(self, name: str, time_s: float) -> int:
        if name not in self._known:
            self._count = next_number(self._count)
            self._names[self._count] = name
        number, _ = self._known.get(name, (self._count, time_s))
        self._known[name] = number, time_s
        return number

    def _add(self, time_s: ndarray | float, x: ndarray, y: ndarray, track: ndarray, user: ndarray | int) -> None:
        points = np.empty(len(x), POINT)
        points["time_s"], points["x"], points["y"], points["track"], points["user"] = time_s, x, y, track, user
        self._pending.append(points)

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        points = join_records(self._pending, POINT)
        ticks = tick_of(points["time_s"])
        n_ready = len(points) if last else int(np.searchsorted(ticks, tick_of(end_s)))
        self._pending = [points[n_ready:]]
        thinned = _thinned(points[:n_ready], ticks[:n_ready])
        numbers = np.unique(thinned["track"]).tolist() if self._names else []
        names = {number: self._names[number] for number in numbers}
        if end_s - self._tidied_s > FORGET_S:
            self._known = {name: (n, seen_s) for name, (n, seen_s) in self._known.items() if end_s - seen_s < FORGET_S}
            self._names = {number: name for name, (number, _) in self._known.items()}
            self._tidied_s = end_s
        return {"points": thinned}, names


def _thinned(points: ndarray, ticks: ndarray) -> ndarray:
    order = np.lexsort((points["track"], ticks))
    starts = np.flatnonzero(run_starts(ticks[order], points["track"][order]))
    thinned = points.take(order[starts])
    if len(starts) < len(points):
        counts = np.diff(starts, append=len(points))
        for name in ("time_s", "x", "y"):
            thinned[name] = np.add.reduceat(points[name][order], starts) / counts
    return thinned
