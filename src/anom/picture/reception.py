"""Whether the stream itself is sound: blank, repeated, frozen and lost frames, and a rate that is too low."""

import math
from collections import deque

import cv2

from anom.picture.light import changed_share
from anom.sources.log import SourceLog
from anom.sources.video.frames import LONGEST_STEP_S, Frame

REPEAT = "repeat"
BLANK_SPREAD = 2.0  # grey levels
STILL_PEAK, MOVING_PEAK = (
    6,
    30,
)  # grey levels: the largest change of a pixel in a still picture, and the least in motion
MOVING_SHARE = 0.003  # of the pixels
ALIVE_NOISE = 0.25  # grey levels, in the mean
LONGEST_REPEAT_S = 1.0  # a picture that stands for longer is frozen
LONG_STILL_S = 10.0
LOW_RATE_STEPS, LONGEST_LAPSE_S = 3, 600.0  # long steps in a row, and the longest that is one of them
USUAL_STEPS = 8  # that give the usual step
LOSING_STEP = 1.75  # times the usual one


class Reception:
    """Looks at frames as they came, before anything is done to them."""

    def __init__(self, log: SourceLog) -> None:
        self._log = log
        self._seen: Frame | None = None
        self._changed = 0.0  # the share of pixels that changed, and the most that one did, in the last step with any
        self._peak = 0.0
        self._still_since_s = math.inf
        self._n_long_steps, self._slow_since_s = 0, 0.0
        self._steps_s: deque[float] = deque(maxlen=USUAL_STEPS)

    def fault(self, frame: Frame) -> str | None:
        """REPEAT, or the condition that makes the frame useless, or None."""
        previous, self._seen = self._seen, frame
        if previous:
            self._check_rate(previous, frame)
        if cv2.meanStdDev(frame.pyramid[-1])[1][0, 0] < BLANK_SPREAD:
            self._peak = self._changed = 0.0
            return "black"
        if previous is None or frame.fresh:
            self._peak, self._changed, self._still_since_s = 0.0, 0.0, math.inf
            return None
        self._count_lost(frame.time_s - previous.time_s)
        return self._check_standing(previous, frame)

    def _count_lost(self, step_s: float) -> None:
        """Sampling makes steps uneven, so the usual one is nearly the longest."""
        if len(self._steps_s) == USUAL_STEPS and step_s > LOSING_STEP * (usual_s := sorted(self._steps_s)[-2]):
            self._log.lost_frames += round(step_s / usual_s) - 1
        self._steps_s.append(step_s)

    def _check_rate(self, previous: Frame, frame: Frame) -> None:
        """One long step is a gap. Several in a row, with something going on, are a rate that is too low."""
        if not LONGEST_STEP_S < frame.time_s - previous.time_s < LONGEST_LAPSE_S:
            self._n_long_steps = 0
            return
        self._n_long_steps += 1
        if self._n_long_steps == 1:
            self._slow_since_s = previous.time_s
        if self._n_long_steps >= LOW_RATE_STEPS:
            if _peak_change(previous, frame) > MOVING_PEAK:
                self._log.add_condition("low_frame_rate", self._slow_since_s, frame.time_s, blind=True)
            self._slow_since_s = frame.time_s

    def _check_standing(self, previous: Frame, frame: Frame) -> str | None:
        """A picture that stops dead in mid-motion is repeated or frozen; one that comes to rest may just be quiet."""
        peak, changed = _peak_change(previous, frame), changed_share(previous.pyramid, frame.pyramid)
        if changed > 0 or peak > STILL_PEAK:
            self._still_since_s, self._peak, self._changed = math.inf, peak, changed
            return None
        self._still_since_s = min(self._still_since_s, previous.time_s)
        standing_s = frame.time_s - self._still_since_s
        if (self._peak > MOVING_PEAK or self._changed > MOVING_SHARE) and standing_s <= LONGEST_REPEAT_S:
            self._log.repeated_frames += 1
            return REPEAT
        if self._peak > MOVING_PEAK and self._changed > MOVING_SHARE:
            return "frozen"
        if cv2.norm(frame.pyramid[0], previous.pyramid[0], cv2.NORM_L1) > ALIVE_NOISE * frame.pyramid[0].size:
            self._peak = self._changed = 0.0
            self._still_since_s = frame.time_s  # sensor noise shows that the camera is alive
        elif standing_s > LONG_STILL_S:
            self._log.add_condition("still", self._still_since_s, frame.time_s)
        return None


def _peak_change(previous: Frame, frame: Frame) -> float:
    return cv2.norm(frame.pyramid[1], previous.pyramid[1], cv2.NORM_INF)
