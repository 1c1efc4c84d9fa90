"""Changes in the light of the whole picture: lamps, infrared, flicker and the camera's own exposure."""

import cv2
import numpy as np
from numpy import ndarray

from anom.sources.video.frames import Pyramid

CHANGE = 4  # grey levels by which a pixel of the smallest picture counts as changed
LEAST_SHARE = 0.25  # of those pixels
LEAST_LEVELS = 3  # in the median
SAME_SCENE = 0.7  # correlation


def changed_share(before: Pyramid, after: Pyramid) -> float:
    return cv2.countNonZero(cv2.compare(cv2.absdiff(before[-1], after[-1]), CHANGE, cv2.CMP_GT)) / after[-1].size


def correlation(first: ndarray, second: ndarray) -> float:
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0])


def has_changed(before: Pyramid, after: Pyramid, stirred: float) -> bool:
    """`stirred` is the `changed_share` before steadying, which is usually enough to say no."""
    if stirred <= LEAST_SHARE or changed_share(before, after) <= LEAST_SHARE:
        return False
    return bool(abs(np.median(after[-1][::2, ::2].astype(np.int16) - before[-1][::2, ::2])) >= LEAST_LEVELS)


def relighting(before: Pyramid, after: Pyramid) -> ndarray | None:
    """The table that gives `before` the histogram of `after`, or None if more than the light has changed."""
    if correlation(before[-1], after[-1]) < SAME_SCENE:
        return None
    own, wanted = (np.sort(levels[-1], None) for levels in (before, after))
    greys, starts, counts = np.unique(own, return_index=True, return_counts=True)
    change = np.add.reduceat(wanted.astype(float), starts) / counts - greys
    return np.clip(np.arange(256) + np.interp(np.arange(256), greys, change) + 0.5, 0, 255).astype(np.uint8)


def relit(pyramid: Pyramid, table: ndarray) -> Pyramid:
    return tuple(cv2.LUT(level, table) for level in pyramid)


def gain_between(known: ndarray, seen: ndarray) -> float:
    """By which most of `known` has become brighter."""
    return float(np.median((seen + 1.0) / (known + 1.0)))
