"""Keeping the background an empty road, although queues stand on it for longer than it is seen."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import CELL, Background

GHOST_S = 0.6  # for which a place must have stood, unlike the background, to be looked at
FREE_EDGES, HELD_EDGES = 1.1, 0.75  # of the background's edges around a ghost, that the frame may have
LIGHT_REACH = 17, 17  # cells around a held one, whose light it shares
MOST_DRIFT = 6  # grey levels, beyond which a cell's change is not the light's
PIXEL_PAIR = np.ones((2, 2), np.uint8)


class Road:
    """Looks after one background, about once a second."""

    def __init__(self, background: Background) -> None:
        self.background = background
        self._greys = _by_cell(background.picture.astype(np.float32))
        self._owed = np.zeros_like(self._greys)

    def tend(self, grey: ndarray) -> None:
        self._follow_light()
        self._lay_ghosts(grey)
        self._greys = _by_cell(self.background.picture.astype(np.float32))

    def _follow_light(self) -> None:
        """The road under a queue cannot be seen, so it gains the grey levels that the road around it has."""
        picture, held = self.background.picture, self.background.held
        if not cv2.countNonZero(held):
            return
        drift = _by_cell(picture.astype(np.float32)) - self._greys
        is_free = ((held == 0) & (np.abs(drift) <= MOST_DRIFT)).astype(np.float32)
        around = cv2.blur(drift * is_free, LIGHT_REACH) / (cv2.blur(is_free, LIGHT_REACH) + 1e-3)
        self._owed = held * (self._owed + around - drift)
        paid = self._owed.round()
        if paid.any():
            self._owed -= paid
            self.background.replace(cv2.add(picture, _by_pixel(paid.astype(np.int16)), dtype=cv2.CV_8U))

    def _lay_ghosts(self, grey: ndarray) -> None:
        """Where a vehicle that was taken for background has left, only the background has its outline."""
        background = self.background
        stayed = (background.stayed_s > GHOST_S).view(np.uint8)
        if not cv2.countNonZero(stayed):
            return
        shown, behind, held = _edges(grey), _edges(background.picture), background.held
        ghosts = _ghosts(stayed > held, shown, behind, FREE_EDGES) | _ghosts(stayed & held, shown, behind, HELD_EDGES)
        if ghosts.any():
            ghosts |= cv2.dilate(ghosts, None) & (held == 0) & (shown <= behind)  # and the crumbs around it
            background.replace(cv2.copyTo(grey, _by_pixel(ghosts), background.picture))


def _ghosts(cells: ndarray, shown: ndarray, behind: ndarray, most_edges: float) -> ndarray:
    """Of `cells`, the places along whose rim the frame has few edges."""
    cells = cells.view(np.uint8)
    n_places, places = cv2.connectedComponents(cells, connectivity=4, ltype=cv2.CV_16U)
    around = cv2.dilate(places, None)
    rim = np.flatnonzero((around > 0) & (cv2.erode(cells, None) == 0))
    own, known = (np.bincount(around.take(rim), edges.take(rim), n_places) for edges in (shown, behind))
    return cells & (own < most_edges * known).take(places)


def _edges(grey: ndarray) -> ndarray:
    return _by_cell(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, PIXEL_PAIR))


def _by_cell(picture: ndarray) -> ndarray:
    """OpenCV averages areas quickly only when it halves."""
    for _ in range(CELL // 2):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return picture


def _by_pixel(cells: ndarray) -> ndarray:
    return cv2.resize(cells, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
