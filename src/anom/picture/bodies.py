"""Telling bodies from what else changes a picture: light, things on the lens, and what steadying leaves over."""

import cv2
from numpy import ndarray

from anom.picture.pairs import Movers
from anomcore.bodies import changed_cells, find_bodies

LEAST_CHANGE, MOST_NOISE = 3, 7  # grey levels
ABOVE_NOISE = 1.5  # times the noise, that a cell must change
# See `find_bodies`. Light leaves the background's texture in place, and what is on the lens is out of focus.
LEAST_SLOPE, LEAST_SHARE, LEAST_FOCUS = 6.0, 0.25, 1.0
USUAL_SHARPNESS = 2.3  # of a camera in focus: see `sharpness_of`. A softer one shows softer bodies
IN_BEFORE = 2


def change_between(before: ndarray, after: ndarray) -> ndarray:
    """Each cell's mean change in grey levels, or 0 where that is only noise."""
    return changed_cells(before, after, LEAST_CHANGE, MOST_NOISE, ABOVE_NOISE)


def without_captions(change: ndarray, raw_before: ndarray, raw_after: ndarray) -> ndarray:
    """A camera's own captions stay put while it shakes, so steadying makes them move. The raw frames tell."""
    return cv2.copyTo(change, cv2.dilate(change_between(raw_before, raw_after), None))


def find_movers(before: ndarray, after: ndarray, background: ndarray, change: ndarray, sharpness: float) -> Movers:
    """Of the cells with a `change`, those that hold a body."""
    focus = LEAST_FOCUS * min(sharpness / USUAL_SHARPNESS, 1) ** 2
    found = find_bodies(before, after, background, change, LEAST_SLOPE, LEAST_SHARE, focus)
    return Movers(cv2.copyTo(change, found), cv2.compare(found, IN_BEFORE, cv2.CMP_EQ))
