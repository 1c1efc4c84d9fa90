"""The figure that each cuboid lies on: what differs from the background there, however far it reaches."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import CELL, by_pixel
from anom.picture.pairs import FramePair
from anomcore.figures import measure_figures

# In analysis pixels, and all 0 where a cuboid has no figure; see `measure_figures`. `step_s` is that to its frame.
MEASURES = "x0", "y0", "x1", "y1", "area", "girth", "low_girth", "low_share", "flatness", "clarity"
FIGURE = np.dtype([(name, "f4") for name in (*MEASURES, "step_s")])
CONTRAST, CLEAR_CONTRAST = 16, 32  # grey levels from the background
STANDING_S = 2.0  # after which a cell is no clear part of what moves
CORNERS = 2, 1, 5, 4  # x0, y0, x1, y1 in a cuboid's box
BELT = np.ones((3, 1), np.uint8)  # closes the gap that one leaves


def figures_under(boxes: ndarray, pair: FramePair) -> ndarray:
    """A `FIGURE` for each cuboid's `BOX`."""
    if not len(boxes):
        return np.zeros(0, FIGURE)
    frame, background = pair.after[0], pair.background
    contrast = cv2.absdiff(frame, background.picture)
    n_labels, labels = labelled(cv2.compare(contrast, CONTRAST, cv2.CMP_GT))
    is_sound = (background.stayed_s < STANDING_S) & (not (pair.movers and pair.movers.clutter))
    clear = cv2.compare(contrast, CLEAR_CONTRAST, cv2.CMP_GT) & by_pixel(is_sound.view(np.uint8))
    corners = CELL * boxes.take(CORNERS, 1)
    measures = measure_figures(labels, n_labels, corners, frame, clear)
    return np.column_stack([measures, np.full(len(boxes), pair.step_s, np.float32)]).view(FIGURE).ravel()


def labelled(mask: ndarray) -> tuple[int, ndarray]:
    """The connected parts of a mask, numbered from 1."""
    return cv2.connectedComponents(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, BELT), ltype=cv2.CV_16U)
