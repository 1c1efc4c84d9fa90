"""Track points at a steady rate, from a tracker's table or from video: the traffic pipeline's features."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records, run_starts
from anom.picture.pairs import FramePair
from anom.pipeline.stages import Features
from anom.sources.tables.detections import Detections
from anom.traffic.tracking.tracker import VehicleTracker

# `track` is our own number for it, and `user` the kind of road user.
# x, y is the centre of its box. Without one, the width and height are 0.
POINT = np.dtype(
    [("time_s", "f8"), ("x", "f8"), ("y", "f8"), ("track", "i4"), ("user", "i4"), ("width", "f4"), ("height", "f4")]
)
AREA = 336 * 256  # pixels analysed
TICKS_PER_S = 5
N_NUMBERS = 2**31  # track numbers wrap round within 32 bits

FEATURES = Features(version=2, layout={"points": POINT}, constants={"area": AREA, "ticks_per_s": TICKS_PER_S})


def tick_of(time_s: ndarray | float) -> ndarray:
    return np.floor(np.multiply(time_s, TICKS_PER_S) + 1e-5).astype(np.int64)


class PointExtractor:
    """Averages each track's points within each tick, so that any tracker's rate gives the same words."""

    def __init__(self, ignored: ndarray | None) -> None:
        self._ignored = ignored
        self._tracker: VehicleTracker | None = None
        self._pending: list[ndarray] = []
        self._names: dict[int, str] = {}  # the input's own id for each track that is pending

    def push(self, pair: FramePair) -> None:
        self._tracker = self._tracker or VehicleTracker(pair, self._ignored)
        seen = self._tracker.advance(pair)
        self._add(pair.time_s, seen.x, seen.y, seen.number, seen.user, np.column_stack([seen.width, seen.height]))

    def push_detections(self, detections: Detections) -> None:
        self._names |= {track % N_NUMBERS: detections.names[track] for track in np.unique(detections.track).tolist()}
        self._add(
            detections.time_s,
            detections.x,
            detections.y,
            detections.track % N_NUMBERS,
            detections.user,
            detections.size,
        )

    def _add(
        self, time_s: ndarray | float, x: ndarray, y: ndarray, track: ndarray, user: ndarray | int, size: ndarray | None
    ) -> None:
        points = np.zeros(len(x), POINT)
        points["time_s"], points["x"], points["y"], points["track"], points["user"] = time_s, x, y, track, user
        if size is not None:
            points["width"], points["height"] = size.T
        self._pending.append(points)

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        points = join_records(self._pending, POINT)
        ticks = tick_of(points["time_s"])
        n_ready = len(points) if last else int(np.searchsorted(ticks, tick_of(end_s)))
        self._pending = [points[n_ready:]]
        thinned = _thinned(points[:n_ready], ticks[:n_ready])
        names, self._names = self._names_in(thinned), self._names_in(points[n_ready:])
        return {"points": thinned}, names

    def _names_in(self, points: ndarray) -> dict[int, str]:
        return {number: self._names[number] for number in np.unique(points["track"]).tolist()} if self._names else {}


def _thinned(points: ndarray, ticks: ndarray) -> ndarray:
    order = np.lexsort((points["track"], ticks))
    starts = np.flatnonzero(run_starts(ticks[order], points["track"][order]))
    thinned = points.take(order[starts])
    if len(starts) < len(points):
        counts = np.diff(starts, append=len(points))
        for name in ("time_s", "x", "y", "width", "height"):
            thinned[name] = np.add.reduceat(points[name][order], starts) / counts
    return thinned
