"""Telling a bad frame from the start of real movement, which goes on in the next frame."""

import math
from collections import deque

import cv2
from numpy import ndarray

from anom.picture.pairs import LONG_STEP_S

SUDDEN_SHARE, SHAKEN_SHARE = 0.003, 0.02  # of all cells, beyond twice the usual number that start to move
GROWTH = 2.0  # times the change nearby in the last step, beyond which a cell starts to move
LARGE_SHARE = 0.006  # of all cells: anything less may be a bird, or the flicker of a keyframe
USUAL_STEPS = 8  # over which that number is averaged
SURGE, LEAST_SURGE = 1.7, 1600.0  # times the last steps' rate of change, plus so much
UNEVEN = 1.5  # times the next step's length
UNDONE, OVER = 0.4, 0.6  # of a sudden change: what is left when its frame is skipped, and what goes on after it


class Onsets:
    """Compares steps with those before. A step's `change` is by cell, and 0 where no body moves."""

    def __init__(self) -> None:
        self._expected: ndarray | None = None  # the most change that the last step leads one to expect of each cell
        self._usual, self._is_shaken = 0.0, False
        self._rates: deque[float] = deque(maxlen=2)  # of change. Two, since sampling makes steps uneven

    @property
    def _rate(self) -> float:
        return max(self._rates, default=math.inf)

    def _n_started(self, change: ndarray) -> float:
        """The cells that start to move, beyond the usual number."""
        return (
            cv2.countNonZero(change if self._expected is None else cv2.subtract(change, self._expected)) - self._usual
        )

    def is_sudden(self, change: ndarray) -> bool:
        """Whether much starts to move at once. It takes more while the camera shakes, which leaves some flicker."""
        return self._n_started(change) > (SHAKEN_SHARE if self._is_shaken else SUDDEN_SHARE) * change.size + self._usual

    def is_surge(self, change: ndarray, step_s: float) -> bool:
        """Whether all that moves seems to have gone much further than its pace allows."""
        return step_s <= LONG_STEP_S and _rate_of(change, step_s) > SURGE * self._rate + LEAST_SURGE

    def was_torn(self, sudden: ndarray, across: ndarray) -> bool:
        """`across` is from the frame before the sudden one to the frame after it."""
        n_started = self._n_started(sudden)
        return n_started > LARGE_SHARE * sudden.size and self._n_started(across) < UNDONE * n_started

    def has_gone_on(self, sudden: ndarray, across: ndarray) -> bool:
        """Real movement changes more in two steps than in one."""
        return self._n_started(across) > self._n_started(sudden)

    def was_cut(self, sudden: ndarray, following: ndarray, longer_by: float) -> bool:
        """Whether the picture changed once and stayed so. A step that is `longer_by` than the next changes more."""
        n_started = self._n_started(sudden)
        is_explained = longer_by > UNEVEN and n_started <= longer_by * LARGE_SHARE * sudden.size
        return not is_explained and self._n_started(following) < OVER * n_started

    def was_skip(self, following: ndarray, step_s: float) -> bool:
        """Whether a surge is over at once: frames were lost, and the clock does not show it."""
        return _rate_of(following, step_s) < (1 + SURGE) / 2 * self._rate

    def note(self, change: ndarray, step_s: float, is_shaken: bool) -> None:
        """A step that was taken for real."""
        self._is_shaken = is_shaken
        if self._expected is not None:
            self._usual += self._n_started(change) / USUAL_STEPS
        self._expected = cv2.convertScaleAbs(cv2.dilate(change, None), alpha=GROWTH)
        self._rates.append(_rate_of(change, step_s))


def _rate_of(change: ndarray, step_s: float) -> float:
    """Change grows more slowly than the step, since a cell can change only so much."""
    return cv2.sumElems(change)[0] / math.sqrt(step_s)
