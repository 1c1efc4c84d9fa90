"""Telling a bad frame from the start of real movement, which goes on in the next frame."""

import cv2
from numpy import ndarray

SUDDEN_SHARE, SUDDEN_TIMES = 0.003, 2.0  # of all cells, beyond so many times the usual number that start to move
USUAL_STEPS = 8  # over which that number is averaged
UNDONE, OVER = 0.4, 0.6  # of a sudden change: what is left when its frame is skipped, and what goes on after it


class Onsets:
    """Counts the cells that start to move, away from those that already did. Arrays are by cell, not 0 where moving."""

    def __init__(self) -> None:
        self._quiet: ndarray | None = None
        self._usual = 0.0

    def _unusual(self, moving: ndarray) -> float:
        return cv2.countNonZero(moving if self._quiet is None else moving & self._quiet) - self._usual

    def is_sudden(self, moving: ndarray) -> bool:
        return self._unusual(moving) > SUDDEN_SHARE * moving.size + (SUDDEN_TIMES - 1) * self._usual

    def was_torn(self, sudden: ndarray, across: ndarray) -> bool:
        """`across` is from the frame before the sudden one to the frame after it."""
        return self._unusual(across) < UNDONE * self._unusual(sudden)

    def was_jump(self, sudden: ndarray, following: ndarray) -> bool:
        """Whether the picture changed once and stayed so, as at a cut."""
        return self._unusual(following) < OVER * self._unusual(sudden)

    def note(self, moving: ndarray) -> None:
        """A step that was taken for real."""
        if self._quiet is not None:
            self._usual += self._unusual(moving) / USUAL_STEPS
        self._quiet = cv2.compare(cv2.dilate(moving, None), 0, cv2.CMP_EQ)
