"""A camera's own clock and name stay put while it shakes, so steadying makes them move."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.alignment import Shot
from anom.picture.background import CELL
from anom.picture.bodies import cells_above, change_between

LEAST_SHIFT = 0.5  # pixels, from which a caption shows itself
UNCHANGED, CONTRAST = 6, 50  # grey levels: of a caption's pixel from frame to frame, and against its neighbour
MEMORY, SURE = 0.8, 0.75  # of a cell's evidence, kept in each step and needed: a walker may keep pace for a moment
RIM = np.ones((5, 7), np.uint8)  # cells: a clock's last digits change, and are known only by those beside them


class Captions:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._evidence = np.zeros(shape, np.float32)  # by cell of the raw frame, 0 to 255

    def without(self, change: ndarray, first: Shot, second: Shot) -> ndarray:
        """`change`, by cell of the steadied frames, less the captions and whatever did not change in the raw ones."""
        is_real = cv2.dilate(change_between(first.raw, second.raw), None) > 0
        is_real &= cv2.dilate(self._evidence, RIM) < 255 * SURE
        return change * np.roll(is_real, np.round(-second.pose[1::-1] / CELL).astype(int), (0, 1))

    def learn(self, first: Shot, second: Shot) -> None:
        """A caption has edges that the camera's motion should have moved, and did not."""
        shift = second.pose[1::-1] - first.pose[1::-1]
        if (length := np.abs(shift).max()) >= LEAST_SHIFT:
            expected = cv2.absdiff(second.raw, np.roll(second.raw, np.round(shift / length).astype(int), (0, 1)))
            pinned = cv2.copyTo(expected, cv2.compare(cv2.absdiff(first.raw, second.raw), UNCHANGED, cv2.CMP_LE))
            cv2.accumulateWeighted(cells_above(pinned, CONTRAST), self._evidence, 1 - MEMORY)
