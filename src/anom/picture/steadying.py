"""Taking the camera's own motion out of its frames, to a fraction of a pixel."""

import math
import operator
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import Background
from anom.picture.patches import follow
from anom.picture.view import LARGEST_SHIFT
from anom.sources.video.frames import Pyramid, build_pyramid
from anomcore.pose import fit_pose

# Lengths are analysis pixels. A pose is x, y, zoom and roll: see `fit_pose`.
TILES, CANDIDATES = (10, 8), 3  # each tile has one probe, at the best of 3 x 3 places
LEAST_CONTRAST = 8.0  # see `Match`
CHOOSE_AFTER_S, CHOOSE_EVERY_S = 1.0, 20.0  # at first, and once the background has settled
LEAST_PROBES, LEAST_VISIBLE = 6, 0.15  # that must agree on a pose: their number, and their share
SURE = 0.75  # of the share that lately agreed, from which no other pose is tried
FADING = 0.95  # of that share, in each frame
NEAR = 0.5  # from its guess, within which a pose needs no coarser look
LEAST_MOVE = 0.08  # anything less is taken for noise
LEAST_DRIFT = 0.25  # that is worth starting to resample for
COARSER = 0.6  # what agreement counts for in a picture of half the size, which is all that a blurred frame can give
N_STEPS, SOME = 4, 3  # one in so many


class Fix(NamedTuple):
    pose: ndarray
    visible: float  # the share of the probes that agree with it


def pose_of(shift: tuple[float, float]) -> ndarray:
    return np.array([*shift, 0.0, 0.0])


def nearest_whole(pose: ndarray) -> ndarray:
    """The nearest pose that needs no resampling."""
    return pose_of((round(pose[0]), round(pose[1])))


def is_whole(pose: ndarray) -> bool:
    x, y, zoom, roll = pose.tolist()
    return not (x % 1 or y % 1 or zoom or roll)


def distance(pose: ndarray, other: ndarray) -> float:
    """About the most by which a point of the picture differs between two poses."""
    x, y, zoom, roll = map(operator.sub, pose.tolist(), other.tolist())
    return math.hypot(x, y) + math.hypot(zoom, roll)


def _matrix(pose: ndarray, shape: tuple[int, ...]) -> ndarray:
    """From the background's pixels to the frame's."""
    x, y, zoom, roll = pose.tolist()
    centre_x, centre_y = (shape[1] - 1) / 2, (shape[0] - 1) / 2
    zoom, roll = zoom / (shape[1] / 2), roll / (shape[1] / 2)
    return np.array(
        [
            [1 + zoom, -roll, x - zoom * centre_x + roll * centre_y],
            [roll, 1 + zoom, y - roll * centre_x - zoom * centre_y],
        ]
    )


def steadied(pyramid: Pyramid, pose: ndarray, behind: ndarray) -> Pyramid:
    """The frame as the camera would have seen it at rest. `behind` fills what the frame does not show."""
    if not any(pose.tolist()):
        return pyramid
    grey = behind.copy()
    if is_whole(pose):
        (height, width), (x, y) = grey.shape, map(int, pose[:2])
        shown = pyramid[0][max(y, 0) : max(height + y, 0), max(x, 0) : max(width + x, 0)]
        grey[max(-y, 0) :, max(-x, 0) :][: shown.shape[0], : shown.shape[1]] = shown
    else:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(pyramid[0], _matrix(pose, grey.shape), grey.shape[::-1], grey, flags, cv2.BORDER_TRANSPARENT)
    return build_pyramid(grey)


def _choose_probes(grey: ndarray) -> ndarray:
    """(n, 2): spread evenly, so that no one thing holds most of them."""
    (height, width), (across, down) = grey.shape, TILES
    x, y = np.meshgrid(np.linspace(8, width - 9, across * CANDIDATES), np.linspace(8, height - 9, down * CANDIDATES))
    places = np.stack([x, y], -1).round().astype(np.float32).reshape(down, CANDIDATES, across, CANDIDATES, 2)
    places = np.ascontiguousarray(places.swapaxes(1, 2)).reshape(-1, 2)
    match = follow(grey, grey, places, np.zeros_like(places), n_steps=0)
    worth = (match.corner + match.contrast / 10).reshape(-1, CANDIDATES**2)  # an edge is better than nothing
    best = CANDIDATES**2 * np.arange(len(worth)) + worth.argmax(1)
    return places[best[match.contrast[best] > LEAST_CONTRAST]]


class Steadier:
    """Finds each frame's pose against a background. Errors cannot add up, as they would from frame to frame."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._probes, self._chosen_s = _choose_probes(background.picture), 0.0
        self._lately_visible = 1.0

    def find(self, pyramid: Pyramid, guess: ndarray) -> ndarray | None:
        """The pose, or None if too little of the background is seen. One that cannot be told from `guess` is that."""
        if self._background.age_s - self._chosen_s >= min(CHOOSE_AFTER_S + self._chosen_s, CHOOSE_EVERY_S):
            self._probes, self._chosen_s = _choose_probes(self._background.picture), self._background.age_s
        if len(self._probes) < 2 * LEAST_PROBES:  # a bare floor cannot show that it moved
            return guess
        enough = SURE * self._lately_visible
        if is_whole(guess):  # most cameras stand still, which some of the probes are enough to tell
            pose, some = guess.copy(), self._probes[::SOME]
            visible = fit_pose(self._background.picture, pyramid[0], some, pose, N_STEPS) / len(some)
            if visible >= enough and distance(pose, guess) < LEAST_DRIFT:
                return guess
        best = self._fit(pyramid, guess, top=0)
        if best.visible < enough or distance(best.pose, guess) > NEAR:
            best = max(best, self._fit(pyramid, guess, top=2), key=lambda fix: fix.visible)
        if best.visible < enough:
            best = max(best, self._fit(pyramid, self._searched(pyramid), top=1), key=lambda fix: fix.visible)
        self._lately_visible = max(best.visible, FADING * self._lately_visible, 2 * LEAST_VISIBLE)
        if best.visible < max(LEAST_VISIBLE, LEAST_PROBES / len(self._probes)):
            return None
        whole = nearest_whole(best.pose)
        if distance(best.pose, guess) < (LEAST_DRIFT if is_whole(guess) else LEAST_MOVE):
            return guess
        return whole if distance(best.pose, whole) < LEAST_MOVE else best.pose

    def _fit(self, pyramid: Pyramid, guess: ndarray, top: int) -> Fix:
        """Refined from the pyramid's level `top` down."""
        pose, fixes = guess / (2 << top), []
        for level in range(top, -1, -1):
            pose = 2 * pose
            known = self._background.pyramid[level] if level else self._background.picture
            probes = self._probes / (1 << level) if level else self._probes
            visible = fit_pose(known, pyramid[level], probes, pose, N_STEPS) / len(probes)
            fixes.append(Fix(pose * (1 << level), visible * COARSER**level))
        return max(fixes, key=lambda fix: fix.visible)

    def _searched(self, pyramid: Pyramid) -> ndarray:
        """The best of all shifts, roughly."""
        known, level = self._background.pyramid[-1], len(pyramid) - 1
        down, across = (math.ceil(side * LARGEST_SHIFT) for side in known.shape)
        matches = cv2.matchTemplate(pyramid[-1], known[down:-down, across:-across], cv2.TM_CCOEFF_NORMED)
        column, row = cv2.minMaxLoc(matches)[3]
        return pose_of(((column - across) << level, (row - down) << level))
