"""One channel's suspects in each window: the scene as a whole, and then its few worst places, each on its own.

The scene's evidence builds up over several windows, but ends when its cause does.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import take_or
from anom.crowd.channels.base import Finding, Subjects
from anomcore.spots import worst_spots

N_PLACES = 3
N_SUSPECTS, SCENE, PLACES = 1 + N_PLACES, 0, slice(1, None)
APART = 2.0  # reaches between two places
NOBODY = -1e3  # the value of a place that is not filled


class Suspects(NamedTuple):
    values: ndarray  # (windows, N_SUSPECTS)
    subjects: ndarray  # the same: the most blamed, or -1
    is_echo: ndarray  # by window: the scene's value comes from the window before


class Lineup:
    """For one segment. The time before it is taken to have had the value `normal`. `reach` is in cells."""

    def __init__(self, n_windows: int, normal: float, reach: float) -> None:
        self._apart = APART * reach
        self._weights = np.full(n_windows, 1 / n_windows)
        self._history = np.full(n_windows, normal if n_windows > 1 else NOBODY)

    def push(self, seen: Subjects, finding: Finding, by_place: bool) -> Suspects:
        found = worst_spots(seen.offsets, seen.place, finding.blame, N_PLACES if by_place else 1, self._apart)
        values, subjects = np.full((len(found), N_SUSPECTS), NOBODY), np.full((len(found), N_SUSPECTS), -1)
        values[:, SCENE], is_echo = self._scene(finding.values, by_place & (found[:, 0] < 0))
        subjects[:, SCENE] = found[:, 0]
        if by_place:
            values[:, PLACES], subjects[:, PLACES] = take_or(finding.blame, found, NOBODY), found
        return Suspects(values, subjects, is_echo)

    def _scene(self, values: ndarray, is_empty: ndarray) -> tuple[ndarray, ndarray]:
        known = np.concatenate([self._history, values])
        self._history, before = known[len(values) :], known[-len(values) - 1 : -1]
        if len(self._weights) > 1:
            means = np.convolve(known[1:], self._weights, "valid")
            return np.minimum(means, np.maximum(values, before)), before > values
        is_echo = is_empty & (before > values)  # a repeated frame leaves one window empty
        return np.where(is_echo, before, values), is_echo
