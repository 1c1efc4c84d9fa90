"""Keeping the background an empty road, although queues stand on it for longer than it is seen."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import ALIKE, CELL, Background, by_pixel

GHOST_S = 0.6  # for which a place must have stood, unlike the background, to be looked at
RETURN_S, MOST_RETURNS = 2.0, 10  # longer, for each time that the background was seen again after a vehicle
GHOST_EDGES = 1.1  # of the background's edges around a ghost, that the frame may have
LEAST_OPEN = 0.6  # of the cells around it, that must be background: a lorry's flat side stays too
MEMORY = 30  # looks at an open place, over which the clean road is averaged
LIGHT_REACH = 17, 17  # cells around a held one, whose light it shares
PIXEL_PAIR = np.ones((2, 2), np.uint8)


class Road:
    """Looks after one background, about once a second."""

    def __init__(self, background: Background) -> None:
        self.background = background
        self._clean = background.picture.astype(np.float32)  # the mean of what lay open
        self._n_looks, self._n_returns = np.ones_like(background.stayed_s), np.zeros_like(background.stayed_s)
        self._was_held = np.zeros_like(background.held, bool)

    def tend(self, grey: ndarray) -> None:
        background = self.background
        is_free = background.held == 0
        stayed = is_free & (background.stayed_s > GHOST_S + RETURN_S * self._n_returns)
        ghosts = _ghosts(stayed.view(np.uint8), grey, background.picture) & is_free & (stayed | (self._n_returns == 0))
        if ghosts.any():
            background.replace(cv2.copyTo(grey, by_pixel(ghosts), background.picture))
            self._n_looks[ghosts > 0] = self._n_returns[ghosts > 0] = 0
        is_open = (is_free & (_by_cell(cv2.absdiff(grey, background.picture)) <= ALIKE)).astype(np.float32)
        self._n_returns = np.minimum(self._n_returns + is_open * self._was_held, MOST_RETURNS)
        self._was_held = ~is_free | self._was_held & (is_open == 0)
        change = cv2.subtract(background.picture, self._clean, dtype=cv2.CV_32F)
        self._n_looks = np.minimum(self._n_looks + is_open, MEMORY)
        if not is_free.all():
            self._restore(_by_cell(change), is_open)
        cv2.accumulateProduct(change, by_pixel(is_open / np.maximum(self._n_looks, 1)), self._clean)

    def _restore(self, change: ndarray, is_open: ndarray) -> None:
        """The road under a queue cannot be seen. It is the clean one, in the light that falls around it."""
        light = cv2.blur(change * is_open, LIGHT_REACH) / (cv2.blur(is_open, LIGHT_REACH) + 1e-3)
        lit = cv2.add(self._clean, by_pixel(light), dtype=cv2.CV_8U)
        self.background.replace(cv2.copyTo(lit, by_pixel(self.background.held), self.background.picture))


def _ghosts(stayed: ndarray, grey: ndarray, picture: ndarray) -> ndarray:
    """Where a vehicle that was taken for background has left, only the background has its outline. By cell."""
    if not cv2.countNonZero(stayed):
        return stayed
    n_places, places = cv2.connectedComponents(stayed, connectivity=4, ltype=cv2.CV_16U)
    around, shown, behind = cv2.dilate(places, None), _edges(grey), _edges(picture)
    rim = np.flatnonzero((around > 0) & (cv2.erode(stayed, None) == 0))
    own, known = (np.bincount(around.take(rim), edges.take(rim), n_places) for edges in (shown, behind))
    outside = rim[stayed.take(rim) == 0]
    is_alike = _by_cell(cv2.absdiff(grey, picture)).take(outside) <= ALIKE
    is_open = np.bincount(around.take(outside), is_alike - LEAST_OPEN, n_places) > 0
    ghosts = stayed & (is_open & (own < GHOST_EDGES * known)).take(places)
    return ghosts | cv2.dilate(ghosts, None) & (shown <= behind)  # and the crumbs around them


def _edges(grey: ndarray) -> ndarray:
    return _by_cell(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, PIXEL_PAIR))


def _by_cell(picture: ndarray) -> ndarray:
    """OpenCV averages areas quickly only when it halves."""
    for _ in range(CELL // 2):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return picture
