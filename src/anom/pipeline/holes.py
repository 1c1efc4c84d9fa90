"""Silences in a table that are too long for its traffic, so that the tracker must have been down."""

import numpy as np
from numpy import ndarray

from anom.sources.tables.detections import Detections

SHORTEST_HOLE_S = 180.0  # longer than any red light
EDGE_S, SHORTEST_EDGE_S = 600.0, 60.0  # on each side of a silence, over which the rate of new tracks is taken
LEAST_MISSING = 30.0  # tracks that a hole would have held at the lower of those two rates
BREAK_S = 6 * 3600.0  # a silence this long lies between two recordings, and was never meant to be in either


def rows_after_holes(detections: Detections) -> ndarray:
    """The index of the first row after each hole or break."""
    time_s = detections.time_s
    after = np.flatnonzero(np.diff(time_s) >= SHORTEST_HOLE_S) + 1
    return after[[_is_hole(detections, row) for row in after.tolist()]] if len(after) else after


def _is_hole(detections: Detections, row: int) -> bool:
    time_s = detections.time_s
    start_s, end_s = time_s[row - 1], time_s[row]
    first, end = np.searchsorted(time_s, (start_s - EDGE_S, end_s + EDGE_S))
    sides = (slice(first, row), min(start_s - time_s[0], EDGE_S)), (slice(row, end), min(time_s[-1] - end_s, EDGE_S))
    rate = min(len(np.unique(detections.track[rows])) / max(length_s, SHORTEST_EDGE_S) for rows, length_s in sides)
    return bool(end_s - start_s >= BREAK_S or rate * (end_s - start_s) >= LEAST_MISSING)
