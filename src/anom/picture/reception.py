"""Whether the stream itself is sound: blank, repeated, frozen and lost frames, and a rate that is too low."""

import math
from collections import deque

import cv2

from anom.picture.light import LEAST_SHARE, changed_share
from anom.sources.log import SourceLog
from anom.sources.video.frames import LONGEST_STEP_S, Frame

REPEAT = "repeat"
BLANK_SPREAD = 2.0  # grey levels
STILL_PEAK, MOVING_PEAK = 6, 30  # grey levels: a pixel's largest change in a still picture, and the least in motion
MOVING_SHARE = 0.003  # of the pixels
ALIVE_NOISE = 0.25  # grey levels, in the mean
LONGEST_REPEAT_S = 1.0  # a picture that stands for longer is frozen
OPENING_S = 0.5  # for which a first frame may be repeated, before any motion has shown that
LONG_STILL_S = 10.0
LOW_RATE_STEPS, LONGEST_LAPSE_S = 3, 600.0  # long steps in a row, and the longest that is one of them
USUAL_STEPS = 8  # that give the usual step
LOSING_STEP = 1.75  # times the usual one


class Reception:
    """Looks at frames as they came, before anything is done to them."""

    def __init__(self, log: SourceLog) -> None:
        self.stirred = 0.0  # the share of the last frame that changed
        self._log = log
        self._seen: Frame | None = None
        self._moved: tuple[Frame, Frame] | None = None  # the last step in which anything changed
        self._still_since_s, self._n_repeats = math.inf, 0
        self._n_long_steps, self._slow_since_s, self._opened_s = 0, 0.0, 0.0
        self._steps_s: deque[float] = deque(maxlen=USUAL_STEPS)

    def fault(self, frame: Frame) -> str | None:
        """REPEAT, or the condition that makes the frame useless, or None."""
        previous, self._seen = self._seen, frame
        self.stirred = changed_share(previous.pyramid, frame.pyramid) if previous else 0.0
        if previous:
            self._check_rate(previous, frame)
        is_lively = MOVING_SHARE < self.stirred < LEAST_SHARE and self._moved is not None
        is_blank = not is_lively and cv2.meanStdDev(frame.pyramid[-1])[1][0, 0] < BLANK_SPREAD
        if is_blank or previous is None or frame.fresh:
            self._moved, self._still_since_s, self._n_repeats = None, math.inf, 0
            self._opened_s = frame.time_s
            return "black" if is_blank else None
        self._count_lost(frame.time_s - previous.time_s)
        if not self.stirred and _peak_change(previous, frame) <= STILL_PEAK:
            return self._check_standing(previous, frame)
        if self.stirred > MOVING_SHARE:  # motion goes on, so it had not simply ended
            self._log.repeated_frames += self._n_repeats
        self._moved, self._still_since_s, self._n_repeats = (previous, frame), math.inf, 0
        return None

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
        self._still_since_s = min(self._still_since_s, previous.time_s)
        standing_s = frame.time_s - self._still_since_s
        if self._moved:
            was_strong = _peak_change(*self._moved) > MOVING_PEAK
            was_wide = changed_share(*(own.pyramid for own in self._moved)) > MOVING_SHARE
            if standing_s <= LONGEST_REPEAT_S and (was_strong or was_wide):
                self._n_repeats += 1
                return REPEAT
            self._n_repeats = 0
            if was_strong and was_wide:
                return "frozen"
            self._moved = None
        elif frame.time_s - self._opened_s < OPENING_S:
            return REPEAT
        if cv2.norm(frame.pyramid[0], previous.pyramid[0], cv2.NORM_L1) > ALIVE_NOISE * frame.pyramid[0].size:
            self._still_since_s = frame.time_s  # sensor noise shows that the camera is alive
        elif standing_s > LONG_STILL_S:
            self._log.add_condition("still", self._still_since_s, frame.time_s)
        return None


def _peak_change(previous: Frame, frame: Frame) -> float:
    return cv2.norm(frame.pyramid[1], previous.pyramid[1], cv2.NORM_INF)
