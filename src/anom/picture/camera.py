"""Camera conditions: changes of the picture that are not behaviour. They are logged, and kept from the detectors."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.patches import follow
from anom.picture.view import View
from anom.sources.log import SourceLog
from anom.sources.video.frames import LONGEST_STEP_S, Frame, Pyramid, build_pyramid

# Shares are of the smallest picture's pixels, and levels are grey levels.
CHANGE = 4  # levels by which a pixel counts as changed
BLANK_SPREAD = 2.0  # levels
JOLT_SHARE = 0.2  # changed at once, beyond twice the last frame's share
RELIT_JOLT_SHARE = 0.1  # the same, once the light is matched
LIGHT_SHARE, LIGHT_LEVELS = 0.25, 3  # changed, and by how much in the median, when the light changes
SHAKE_SHARE = 0.02  # changed, from which a shake is looked for
CALM_SHARE = 0.35  # changed, below which the view can be recognised
STILL_PEAK, MOVING_PEAK = 6, 30  # levels: the largest change of a pixel in a still picture, and the least in motion
MOVING_SHARE = 0.003
ALIVE_NOISE = 0.25  # levels, in the mean
LONGEST_REPEAT_S = 1.0  # a picture that stands for longer is frozen
LONG_STILL_S = 10.0
LOW_RATE_STEPS, LONGEST_LAPSE_S = 3, 600.0  # long steps in a row, and the longest that is one of them
SETTLE_S = 0.4
RETRY_S = 1.0
LEARN_EVERY_S, LEARN_SLOWING = 1.0, 50  # the interval grows by a second with every so many frames learnt
# A shake is measured at a grid of probes, in pixels of the half-size picture.
PROBES = 8, 6
STIRRED, LEAST_SHAKE = 0.06, 0.2  # pixels, at quarter and at half size
LEAST_CORNER = 0.5
AGREEMENT, AGREEMENT_SHARE = 0.1, 0.3  # pixels, and of the common shift, within which a probe agrees with it
LEAST_AGREEING = 0.6  # of the probes
STEADY = 0.8  # of the common shift, that recent frames must have had for it to be a pan
DRIFT_FRAMES = 4
OUTSIDE_GREY = 110  # fills what a shifted view does not show


class Placement(NamedTuple):
    """input = (analysis + shift) * scale, for x and y."""

    scale: tuple[float, float] = (1.0, 1.0)
    shift: tuple[float, float] = (0.0, 0.0)


class FramePair(NamedTuple):
    """A frame that can be analysed and the one before it, aligned with the model's view."""

    time_s: float
    step_s: float
    before: Pyramid | None  # in this frame's light; None starts a segment
    after: Pyramid
    placement: Placement


class CameraMonitor:
    """Turns one source's frames into pairs. While `learning` it adds to the view, and with `any_view` rejects none."""

    def __init__(self, log: SourceLog, view: View | None, learning: bool = False, any_view: bool = False) -> None:
        self.log, self.view, self.learning, self._any_view = log, view, learning, any_view
        self._seen: Frame | None = None  # the last frame offered
        self._passed: FramePair | None = None  # the last pair, if the next may continue it
        self.blind: str | None = None  # the condition that keeps frames from the detector
        self._changed = 0.0  # the share of pixels that changed in the last step
        self._peak = 0.0  # the largest change of a pixel in the last step that had any
        self._n_long_steps, self._slow_since_s = 0, 0.0
        self._still_since_s = math.inf
        self._shaken_s = self._located_s = self._learnt_s = -math.inf
        self._shift: tuple[int, int] | None = None  # None until the view is found
        self._last_shift = (0, 0)
        self._probes = np.zeros((0, 2), np.float32)
        self._drift = np.zeros(2)  # the recent mean of the whole picture's motion

    def check(self, frame: Frame) -> FramePair | None:
        """The frame in a pair, or None while the detector must be blind."""
        self._check_rate(frame)
        previous, self._seen = None if frame.fresh else self._seen, frame
        since_s = previous.time_s if previous else frame.time_s
        blind = self._diagnose(previous, frame)
        if blind == "repeat":
            return None
        if blind:
            since_s = self._passed.time_s if self._passed else since_s
            self.log.add_condition(blind, since_s, frame.time_s, blind=True)
            self._passed, self.blind = None, blind
            return None
        self.blind = None
        return self._pair(frame)

    def _check_rate(self, frame: Frame) -> None:
        """One long step is a gap. Several in a row, with something going on, are a rate that is too low."""
        last = self._seen
        if last is None or not LONGEST_STEP_S < frame.time_s - last.time_s < LONGEST_LAPSE_S:
            self._n_long_steps = 0
            return
        self._n_long_steps += 1
        if self._n_long_steps == 1:
            self._slow_since_s = last.time_s
        if self._n_long_steps >= LOW_RATE_STEPS:
            if cv2.norm(frame.pyramid[1], last.pyramid[1], cv2.NORM_INF) > MOVING_PEAK:
                self.log.add_condition("low_frame_rate", self._slow_since_s, frame.time_s, blind=True)
            self._slow_since_s = frame.time_s

    def _diagnose(self, previous: Frame | None, frame: Frame) -> str | None:
        small = frame.pyramid[-1]
        if cv2.meanStdDev(small)[1][0, 0] < BLANK_SPREAD:
            self._shift = None
            return "black"
        if previous is None or self.blind == "black":
            self._passed, self._shift, self._changed, self._still_since_s = None, None, 0.0, math.inf
            self._located_s = -math.inf
            return self._find_view(frame, calm=False)
        difference = cv2.absdiff(small, previous.pyramid[-1])
        changed = np.count_nonzero(difference > CHANGE) / difference.size
        if standing := self._check_standing(previous, frame, changed):
            return standing
        jolt = changed > JOLT_SHARE + 2 * self._changed
        if changed > LIGHT_SHARE and abs(_brightening(previous.pyramid[-1], small)) >= LIGHT_LEVELS:
            self.log.add_condition("light_change", previous.time_s, frame.time_s)
            previous = previous._replace(pyramid=_relit(previous.pyramid, frame.pyramid))
            changed = np.count_nonzero(cv2.absdiff(small, previous.pyramid[-1]) > CHANGE) / small.size
            if jolt and changed > RELIT_JOLT_SHARE + 2 * self._changed:
                self._changed, self._shift = changed, None
                return "light_change"
            jolt = False
            if self._passed:
                self._passed = self._passed._replace(after=_relit(self._passed.after, frame.pyramid))
        self._changed = changed
        if jolt or (changed > SHAKE_SHARE and self._moved_as_one(previous.pyramid, frame.pyramid)):
            self._shaken_s, self._shift, self._located_s = frame.time_s, None, -math.inf
        if frame.time_s - self._shaken_s < SETTLE_S:
            return "shake"
        return self._find_view(frame, calm=changed < CALM_SHARE)

    def _check_standing(self, previous: Frame, frame: Frame, changed: float) -> str | None:
        """A picture that stops dead in mid-motion is repeated or frozen; one that comes to rest may just be quiet."""
        peak = cv2.norm(frame.pyramid[1], previous.pyramid[1], cv2.NORM_INF)
        if changed > 0 or peak > STILL_PEAK:
            self._still_since_s, self._peak = math.inf, peak
            return None
        self._still_since_s = min(self._still_since_s, previous.time_s)
        standing_s = frame.time_s - self._still_since_s
        if self._peak > MOVING_PEAK and standing_s <= LONGEST_REPEAT_S:
            return self.blind or "repeat"
        if self._peak > MOVING_PEAK and self._changed > MOVING_SHARE:
            return "frozen"
        if cv2.norm(frame.pyramid[0], previous.pyramid[0], cv2.NORM_L1) > ALIVE_NOISE * frame.pyramid[0].size:
            self._still_since_s = frame.time_s  # sensor noise shows that the camera is alive
        elif standing_s > LONG_STILL_S:
            self.log.add_condition("still", self._still_since_s, frame.time_s)
        return None

    def _moved_as_one(self, before: Pyramid, after: Pyramid) -> bool:
        """Whether nearly every corner moved by the same amount, as no crowd does."""
        if not len(self._probes):
            height, width = before[2].shape
            grid = np.meshgrid(np.linspace(4, width - 5, PROBES[0]), np.linspace(4, height - 5, PROBES[1]))
            self._probes = np.stack(grid, -1).reshape(-1, 2).astype(np.float32)
        shifts = np.zeros_like(self._probes)
        follow(before[2], after[2], self._probes, shifts, n_steps=4)
        if np.count_nonzero(np.abs(shifts) > STIRRED) < len(shifts) / 2:
            return False
        shifts *= 2
        shifts = shifts[follow(before[1], after[1], 2 * self._probes, shifts, n_steps=3).corner > LEAST_CORNER]
        if len(shifts) < len(self._probes) / 4:
            return False
        common = np.array([_median(along) for along in shifts.T])
        size = math.hypot(*common)
        # A steady stream in one direction is a crowd that fills the view, or a pan. Either should be reported.
        steady = self._drift @ common > STEADY * size * size
        self._drift += (common - self._drift) / DRIFT_FRAMES
        agreeing = np.hypot(*(shifts - common).T) < AGREEMENT + AGREEMENT_SHARE * size
        return bool(size > LEAST_SHAKE and agreeing.mean() > LEAST_AGREEING and not steady)

    def _find_view(self, frame: Frame, calm: bool) -> str | None:
        """Only a calm picture can be judged another camera's, since a crowd may be hiding the view."""
        if self._shift is not None:
            return None
        lost = self.blind == "view_mismatch"
        if lost and frame.time_s - self._located_s < RETRY_S:
            return "view_mismatch"
        self._located_s = frame.time_s
        self.view = self.view or View.of(frame.pyramid)
        self._shift = self.view.locate(frame.pyramid) or (self._last_shift if self._any_view else None)
        if self._shift is None:
            if not (calm or lost):
                return None
            self.log.fail("the view does not match the model's: another camera, or this one was turned")
            return "view_mismatch"
        if self._shift != self._last_shift:
            self.log.add_condition("view_moved", frame.time_s, frame.time_s)
            self._passed, self._last_shift = None, self._shift
        return None

    def _pair(self, frame: Frame) -> FramePair:
        pyramid, (dx, dy) = frame.pyramid, self._last_shift
        if dx or dy:
            grey, back = pyramid[0], np.array([[1.0, 0, -dx], [0, 1, -dy]])
            pyramid = build_pyramid(
                cv2.warpAffine(grey, back, grey.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=OUTSIDE_GREY)
            )
        if (
            self.learning
            and self.view
            and self._shift is not None
            and abs(frame.time_s - self._learnt_s) >= LEARN_EVERY_S + self.view.n_matches / LEARN_SLOWING
        ):
            self._learnt_s = frame.time_s
            self.view.learn(pyramid)
        last = self._passed
        step_s, before = (frame.time_s - last.time_s, last.after) if last else (0.0, None)
        self._passed = FramePair(frame.time_s, step_s, before, pyramid, Placement(frame.scale, (dx, dy)))
        return self._passed


def _median(values: ndarray) -> float:
    """Several times quicker than NumPy's on small arrays."""
    return float(np.sort(values, None)[values.size // 2])


def _brightening(before: ndarray, after: ndarray) -> float:
    """The median change in grey levels."""
    return _median(after[::2, ::2].astype(np.int16) - before[::2, ::2])


def _relit(pyramid: Pyramid, model: Pyramid) -> Pyramid:
    """`pyramid` with the histogram of `model`."""
    own, wanted = (np.sort(levels[-1], None) for levels in (pyramid, model))
    greys, starts, counts = np.unique(own, return_index=True, return_counts=True)
    change = np.add.reduceat(wanted.astype(float), starts) / counts - greys
    table = np.clip(np.arange(256) + np.interp(np.arange(256), greys, change) + 0.5, 0, 255).astype(np.uint8)
    return tuple(cv2.LUT(level, table) for level in pyramid)
