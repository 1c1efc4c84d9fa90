"""A lens that has lost its focus, or is covered."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import ALIKE, Background
from anom.picture.light import correlation, gain_between
from anom.sources.log import SourceLog
from anom.sources.video.frames import Pyramid, build_pyramid

CONFIRM_S = 0.9  # for which either must last before it is reported
BLURRED = 0.45  # of the trained view's sharpness
SAME_OUTLINES = 0.6  # correlation: a blurred view keeps them, and a covered one does not
# A cover is judged on the smallest picture, whose pixels are cells. Relief is the range of greys around one.
TEXTURED, FLAT = 12, 5  # relief
FLATTENED = 6  # times less relief than the background's
LOOMING, COVERING = 0.02, 0.35  # of the scene's texture: hidden by what is too large to be a body, and by a cover
BLINDING, REST_ALIKE = 0.85, 0.7  # of the view; and of its uncovered part, that must be as in training
SPAN = 2 / 3  # of the view's height or width, that such a thing reaches across
RIM = np.ones((9, 9), np.uint8)  # cells around it, where its edge may be


def sharpness_of(pyramid: Pyramid) -> float:
    """Squared Laplacian over squared gradient. It does not depend on contrast, and at half size hardly on noise."""
    grey = pyramid[1]
    slope = cv2.norm(grey[2:], grey[:-2], cv2.NORM_L2SQR) + cv2.norm(grey[:, 2:], grey[:, :-2], cv2.NORM_L2SQR)
    return 4 * cv2.norm(cv2.Laplacian(grey, cv2.CV_16S), cv2.NORM_L2SQR) / (slope + 1)


def _relief(small: ndarray) -> ndarray:
    return cv2.morphologyEx(small, cv2.MORPH_GRADIENT, None)


def find_cover(small: ndarray, scene: ndarray) -> tuple[ndarray | None, float]:
    """The cells of any large, blank thing in front of `scene`, and the share of the scene's texture that it hides."""
    relief, expected = _relief(small), _relief(scene)
    textured = expected >= TEXTURED
    hidden = textured & (relief <= expected // FLATTENED)
    n_textured = max(int(np.count_nonzero(textured)), small.size // 10)
    if np.count_nonzero(hidden) < LOOMING * n_textured:
        return None, 0.0
    blank = hidden | ((relief <= FLAT) & (cv2.absdiff(small, scene) > ALIKE))
    n_parts, parts, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(blank.view(np.uint8), None))
    shares = np.bincount(parts[hidden], minlength=n_parts) / n_textured
    spans = np.maximum(stats[:, cv2.CC_STAT_WIDTH] / small.shape[1], stats[:, cv2.CC_STAT_HEIGHT] / small.shape[0])
    is_cover = (shares >= LOOMING) & (spans >= SPAN)
    return (is_cover[parts].view(np.uint8), float(shares[is_cover].sum())) if is_cover.any() else (None, 0.0)


class Tampering:
    """For one source. `trained` is the picture of the model's view.

    Attributes
    ----------
    sharpness : the latest, as `sharpness_of` gives it
    cover : by cell, not 0 where something large and blank is; or None
    is_blinding : a cover hides nearly all, and has been reported
    """

    def __init__(self, log: SourceLog, trained: ndarray) -> None:
        self._log, self._trained = log, build_pyramid(trained.copy())
        self.sharpness = self._trained_sharpness = sharpness_of(self._trained)
        self.cover: ndarray | None = None
        self.is_blinding = False
        self._since_s: dict[str, float] = {}  # of each condition that is suspected

    @property
    def is_suspected(self) -> bool:
        return bool(self._since_s)

    def check_focus(self, time_s: float, pyramid: Pyramid, background: Background, is_recognised: bool) -> None:
        self.sharpness, known = sharpness_of(pyramid), background.pyramid if is_recognised else self._trained
        is_blurred = self.sharpness < BLURRED * self._trained_sharpness
        is_blurred = is_blurred and (
            "defocused" in self._since_s or correlation(pyramid[-1], known[-1]) > SAME_OUTLINES
        )
        self._note("defocused", time_s, is_blurred)

    def check_cover(self, time_s: float, pyramid: Pyramid, background: Background, is_recognised: bool) -> None:
        small, scene = pyramid[-1], (background.pyramid if is_recognised else self._trained)[-1]
        cover, hidden = (None, 0.0) if "defocused" in self._since_s else find_cover(small, scene)  # blur flattens too
        is_whole = cover is not None and cover.mean() >= BLINDING
        if cover is not None and not (is_recognised or is_whole):  # another camera has blank parts as well
            seen, known = small[cover == 0], scene[cover == 0]
            is_own = np.mean(np.abs(seen - gain_between(known, seen) * known) <= ALIKE) >= REST_ALIKE
            cover, hidden = (cover, hidden) if is_own else (None, 0.0)
        self.cover, self.is_blinding = cover, self._note("covered", time_s, hidden >= COVERING) and is_whole

    def _note(self, kind: str, time_s: float, holds: bool) -> bool:
        """Whether it has held for long enough to be reported."""
        if not holds:
            self._since_s.pop(kind, None)
            return False
        since_s = self._since_s.setdefault(kind, time_s)
        if time_s - since_s >= CONFIRM_S:
            self._log.add_condition(kind, since_s, time_s)
        return time_s - since_s >= CONFIRM_S

    def without_cover(self, change: ndarray) -> ndarray:
        """The edge of a cover is no body, however it moves."""
        return change if self.cover is None else change * (cv2.dilate(self.cover, RIM) == 0)
