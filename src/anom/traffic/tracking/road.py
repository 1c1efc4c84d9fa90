"""Keeping the background an empty road, although queues stand on it for longer than it is seen."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import CELL, Background

GHOST_S = 0.6  # for which a place must have stood, unlike the background, to be looked at
HELD_SHARE = 0.3  # of a place's rim, from which a vehicle is taken to stand there
HELD_EDGES = 0.6  # of the background's edges along that rim, that the frame may then have
PIXEL_PAIR = np.ones((2, 2), np.uint8)


def lay_ghosts(background: Background, grey: ndarray) -> None:
    """Where a vehicle that was taken for background has left, the outline is in the background and not in the frame."""
    stayed = (background.stayed_s > GHOST_S).view(np.uint8)
    if not cv2.countNonZero(stayed):
        return
    around = cv2.dilate(stayed, None)
    n_places, places = cv2.connectedComponents(around)
    rim = np.flatnonzero(around > cv2.erode(stayed, None))
    shown, behind, held, length = (
        np.bincount(places.take(rim), values.take(rim), n_places)
        for values in (_edges(grey), _edges(background.picture), background.held > 0, around)
    )
    is_ghost = shown < behind * np.where(held > HELD_SHARE * length, HELD_EDGES, 1)
    if is_ghost.any():
        ghosts = cv2.resize(stayed & is_ghost.take(places), grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
        background.replace(cv2.copyTo(grey, ghosts, background.picture))


def _edges(grey: ndarray) -> ndarray:
    """By cell."""
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, PIXEL_PAIR)
    for _ in range(CELL // 2):
        edges = cv2.resize(edges, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return edges
