"""Rain, snow and webs. They are brighter than what is behind them and thinner than any body, so they can be erased."""

import math

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.bodies import cells_above
from anom.picture.pairs import UNNAMED
from anom.picture.view import View
from anom.sources.video.frames import Pyramid, build_pyramid

APART_S = 0.3  # between two signs that confirm each other
GLIMPSE_S, CONFIRM_S = 1.0, 5.0  # for which a first sign is acted on, and can be confirmed
FALLS_S, HANGS_S = 5.0, 20.0  # after the last sign: a web is still there while the wind drops
SPECK, STRAND = np.ones((5, 5), np.uint8), np.ones((9, 9), np.uint8)  # pixels: what is thinner than these
BRIGHTER, FAINTEST, LEAST_SWING = 14, 10, 4  # grey levels
HEAVY_TILES, LIGHT_TILES = 12, 5  # of the view's, with specks where training saw none: at once, or on average
AVERAGED_CHECKS = 4
BORDER = 2  # many cameras frame their picture with a line, which steadying moves
STRAND_LENGTH, STRAND_POINTS, STRAND_GAP = 27, 12, 3  # pixels at half size


def _opened(grey: ndarray, element: ndarray) -> ndarray:
    """Without whatever is bright and thinner than `element`."""
    return cv2.morphologyEx(grey, cv2.MORPH_OPEN, element)


def _thin_arrivals(before: ndarray, after: ndarray, solid: ndarray) -> ndarray:
    """By pixel, how much brighter `after` is than both its `solid` parts and `before`."""
    return cv2.subtract(after, cv2.max(solid, cv2.dilate(before, None)))


def find_specks(before: ndarray, after: ndarray, background: ndarray) -> ndarray:
    """The cells of new bright specks with nothing else astir beside them. Leaves and limbs make dark ones too."""
    solid = _opened(after, SPECK)
    specks = cells_above(_thin_arrivals(cv2.max(before, background), after, solid), BRIGHTER)
    specks &= ~cv2.dilate(cells_above(cv2.absdiff(solid, _opened(before, SPECK)), 2 * BRIGHTER), SPECK)
    if cv2.countNonZero(specks) >= LIGHT_TILES:
        specks &= ~cv2.dilate(cells_above(_thin_arrivals(~before, ~after, _opened(~after, SPECK)), BRIGHTER), SPECK)
    return specks


def has_strands(before: ndarray, after: ndarray, background: ndarray) -> bool:
    """Whether a long, thin, bright line moves, with no body beside it. The pictures are of half size."""
    excess = cv2.subtract(after, background)
    solid = _opened(excess, SPECK)
    beside = cv2.max(cv2.dilate(solid, None), cv2.dilate(cv2.subtract(background, after), SPECK))
    thin = (excess - solid > FAINTEST) & (beside < BRIGHTER) & (cv2.absdiff(after, before) > LEAST_SWING)
    thin = np.ascontiguousarray(thin[BORDER:-BORDER, BORDER:-BORDER])
    if np.count_nonzero(thin) < STRAND_POINTS:
        return False
    lines = cv2.HoughLinesP(thin.view(np.uint8), 1, np.pi / 90, STRAND_POINTS, None, STRAND_POINTS, STRAND_GAP)
    ends = np.reshape(() if lines is None else lines, (-1, 2, 2))
    return bool((np.hypot(*(ends[:, 1] - ends[:, 0]).T) >= STRAND_LENGTH).any())


class _Sign:
    """One sign is acted on at once, but it takes two to report a condition."""

    def __init__(self, kind: str, lasts_s: float) -> None:
        self._kind, self._lasts_s = kind, lasts_s
        self._seen_s = self._confirmed_s = -math.inf

    def note(self, time_s: float) -> None:
        if APART_S <= time_s - self._seen_s < CONFIRM_S or time_s - self._confirmed_s < self._lasts_s:
            self._confirmed_s = time_s
        if time_s - self._seen_s >= APART_S:
            self._seen_s = time_s

    def at(self, time_s: float) -> str | None:
        if time_s - self._confirmed_s < self._lasts_s:
            return self._kind
        return UNNAMED if time_s - self._seen_s < GLIMPSE_S else None


class Weather:
    """For one source. While `learning`, it tells the view where small bright things are usual."""

    def __init__(self, view: View, learning: bool) -> None:
        self._view, self._learning = view, learning
        self._web, self._falling = _Sign("obstructed", HANGS_S), _Sign("precipitation", FALLS_S)
        self._usual_tiles = 0.0

    def clutter_at(self, time_s: float) -> str | None:
        """The condition, or UNNAMED while one is only suspected, or None."""
        signs = self._web.at(time_s), self._falling.at(time_s)
        return next((sign for sign in signs if sign and sign != UNNAMED), signs[0] or signs[1])

    def check(self, time_s: float, before: Pyramid, after: Pyramid, background: Pyramid) -> None:
        specks = find_specks(before[0], after[0], background[0])
        if self._learning:
            self._view.learn_specks(specks)
        n_tiles = self._view.count_odd_specks(specks)
        self._usual_tiles += (min(n_tiles, HEAVY_TILES) - self._usual_tiles) / AVERAGED_CHECKS
        if n_tiles >= HEAVY_TILES or min(n_tiles, self._usual_tiles) >= LIGHT_TILES:
            self._falling.note(time_s)
        if has_strands(before[1], after[1], background[1]):
            self._web.note(time_s)

    def cleared(self, time_s: float, pyramid: Pyramid, background: ndarray) -> Pyramid:
        """Without whatever thin things are brighter than the `background`."""
        excess = cv2.subtract(pyramid[0], background)
        return build_pyramid(pyramid[0] - excess + _opened(excess, STRAND if self._web.at(time_s) else SPECK))
