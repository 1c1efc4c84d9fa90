"""Camera conditions: changes of the picture that are not behaviour. They are logged, and kept from the detectors."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.alarms.view import View
from anom.sources.frames import Frame, Pyramid, build_pyramid
from anom.sources.log import SourceLog
from anomcore.flow import follow_patches

CHANGE = 4  # grey levels by which a pixel of the smallest picture counts as changed
BLANK_SPREAD = 2.0
LONGEST_REPEAT_S = 1.0  # a picture that stands for longer is frozen
LONG_STILL_S = 10.0
SETTLE_S = 0.4
RETRY_S = 1.0
LEARN_EVERY_S = 1.0


class Step(NamedTuple):
    """A frame that can be analysed, aligned with the model's view."""

    time_s: float
    step_s: float
    before: Pyramid | None  # the previous step's picture in this one's light; None starts a segment
    after: Pyramid
    placement: tuple[float, float, float, float]  # input = (analysis + shift) * scale: scale x, y, shift x, y


class CameraMonitor:
    """Turns one source's frames into steps. While `learning`, it adds to the view and never rejects one."""

    def __init__(self, log: SourceLog, view: View | None, learning: bool = False) -> None:
        self.log, self.view, self.learning = log, view, learning
        self._seen: Frame | None = None  # the last frame offered
        self._passed: Step | None = None  # the last step, if the next may continue it
        self.blind: str | None = None  # the condition that keeps frames from the detector
        self._changed = 0.0  # the share of pixels that changed in the last step
        self._peak = 0.0  # the largest change of a pixel in the last step that had any
        self._still_since_s = math.inf
        self._shaken_s = self._located_s = self._learnt_s = -math.inf
        self._shift: tuple[int, int] | None = None  # None until the view is found
        self._last_shift = (0, 0)
        self._probes = np.zeros((0, 2), np.float32)
        self._drift = np.zeros(2)  # the recent mean of the whole picture's motion

    def check(self, frame: Frame) -> Step | None:
        """The frame as a step, or None while the detector must be blind."""
        previous, self._seen = None if frame.fresh else self._seen, frame
        since_s = previous.time_s if previous else frame.time_s
        blind = self._diagnose(previous, frame)
        if blind == "repeat":
            return None
        if blind:
            since_s = self._passed.time_s if self._passed else since_s
            self.log.add_condition(blind, since_s, frame.time_s)
            self.log.blind_s += frame.time_s - since_s
            self._passed, self.blind = None, blind
            return None
        self.blind = None
        return self._step(frame)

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
        jolt = changed > 0.2 + 2 * self._changed
        if changed > 0.25 and abs(_median(small[::2, ::2].astype(np.int16) - previous.pyramid[-1][::2, ::2])) >= 3:
            self.log.add_condition("light_change", previous.time_s, frame.time_s)
            previous = previous._replace(pyramid=_relit(previous.pyramid, frame.pyramid))
            changed = np.count_nonzero(cv2.absdiff(small, previous.pyramid[-1]) > CHANGE) / small.size
            if jolt and changed > 0.1 + 2 * self._changed:
                self._changed, self._shift = changed, None
                return "light_change"
            jolt = False
            if self._passed:
                self._passed = self._passed._replace(after=_relit(self._passed.after, frame.pyramid))
        self._changed = changed
        if jolt or (changed > 0.02 and self._moved_as_one(previous.pyramid, frame.pyramid)):
            self._shaken_s, self._shift, self._located_s = frame.time_s, None, -math.inf
        if frame.time_s - self._shaken_s < SETTLE_S:
            return "shake"
        return self._find_view(frame, calm=changed < 0.35)

    def _check_standing(self, previous: Frame, frame: Frame, changed: float) -> str | None:
        """A picture that stops dead in mid-motion is repeated or frozen; one that comes to rest may just be quiet."""
        peak = cv2.norm(frame.pyramid[1], previous.pyramid[1], cv2.NORM_INF)
        if changed > 0 or peak > 6:
            self._still_since_s, self._peak = math.inf, peak
            return None
        self._still_since_s = min(self._still_since_s, previous.time_s)
        standing_s = frame.time_s - self._still_since_s
        if self._peak > 30 and standing_s <= LONGEST_REPEAT_S:
            return self.blind or "repeat"
        if self._peak > 30 and self._changed > 0.003:
            return "frozen"
        if cv2.norm(frame.pyramid[0], previous.pyramid[0], cv2.NORM_L1) > 0.25 * frame.pyramid[0].size:
            self._still_since_s = frame.time_s  # sensor noise shows that the camera is alive
        elif standing_s > LONG_STILL_S:
            self.log.add_condition("still", self._still_since_s, frame.time_s)
        return None

    def _moved_as_one(self, before: Pyramid, after: Pyramid) -> bool:
        """Whether nearly every corner moved by the same amount, as no crowd does."""
        if not len(self._probes):
            height, width = before[2].shape
            grid = np.meshgrid(np.linspace(4, width - 5, 8), np.linspace(4, height - 5, 6))
            self._probes = np.stack(grid, -1).reshape(-1, 2).astype(np.float32)
        shifts = np.zeros_like(self._probes)
        follow_patches(before[2], after[2], self._probes, shifts, 4)
        if np.count_nonzero(np.abs(shifts) > 0.06) < len(shifts) / 2:
            return False
        shifts *= 2
        shifts = shifts[follow_patches(before[1], after[1], 2 * self._probes, shifts, 3)[:, 2] > 0.5]
        if len(shifts) < len(self._probes) / 4:
            return False
        common = np.array([_median(shifts[:, 0]), _median(shifts[:, 1])])
        size = math.hypot(*common)
        # A steady stream in one direction is a crowd that fills the view, or a pan. Either should be reported.
        steady = self._drift @ common > 0.8 * size * size
        self._drift += (common - self._drift) / 4
        agreeing = np.hypot(*(shifts - common).T) < 0.1 + 0.3 * size
        return bool(size > 0.2 and agreeing.mean() > 0.6 and not steady)

    def _find_view(self, frame: Frame, calm: bool) -> str | None:
        """Only a calm picture can be judged another camera's, since a crowd may be hiding the view."""
        if self._shift is not None:
            return None
        lost = self.blind == "view_mismatch"
        if lost and frame.time_s - self._located_s < RETRY_S:
            return "view_mismatch"
        self._located_s = frame.time_s
        self.view = self.view or View.of(frame.pyramid)
        self._shift = self.view.locate(frame.pyramid) or (self._last_shift if self.learning else None)
        if self._shift is None:
            if not (calm or lost):
                return None
            self.log.error = "the view does not match the model's: another camera, or this one was turned"
            return "view_mismatch"
        if self._shift != self._last_shift:
            self.log.add_condition("view_moved", frame.time_s, frame.time_s)
            self._passed, self._last_shift = None, self._shift
        return None

    def _step(self, frame: Frame) -> Step:
        pyramid, (dx, dy) = frame.pyramid, self._last_shift
        if dx or dy:
            grey, back = pyramid[0], np.array([[1.0, 0, -dx], [0, 1, -dy]])
            pyramid = build_pyramid(
                cv2.warpAffine(grey, back, grey.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=110)
            )
        if (
            self.learning
            and self.view
            and abs(frame.time_s - self._learnt_s) >= LEARN_EVERY_S + self.view.n_matches / 50
        ):
            self._learnt_s = frame.time_s
            self.view.learn(pyramid)
        last = self._passed
        step_s, before = (frame.time_s - last.time_s, last.after) if last else (0.0, None)
        self._passed = Step(frame.time_s, step_s, before, pyramid, (*frame.scale, dx, dy))
        return self._passed


def _median(values: ndarray) -> float:
    """Several times quicker than NumPy's on small arrays."""
    return float(np.sort(values, None)[values.size // 2])


def _relit(pyramid: Pyramid, model: Pyramid) -> Pyramid:
    """`pyramid` with the histogram of `model`."""
    own, wanted = (np.sort(levels[-1], None) for levels in (pyramid, model))
    greys, starts, counts = np.unique(own, return_index=True, return_counts=True)
    change = np.add.reduceat(wanted.astype(float), starts) / counts - greys
    table = np.clip(np.arange(256) + np.interp(np.arange(256), greys, change) + 0.5, 0, 255).astype(np.uint8)
    return tuple(cv2.LUT(level, table) for level in pyramid)
