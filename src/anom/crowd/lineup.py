"""One channel's suspects in each window: the scene as a whole, and then its few worst places, each on its own.

Evidence builds up over several windows, but ends when its cause does.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.crowd.channels.base import Finding
from anom.crowd.observed import Observed
from anomcore.spots import lasting_spots

N_PLACES = 3
N_SUSPECTS, SCENE, PLACES = 1 + N_PLACES, 0, slice(1, None)
APART, DRIFT_PER_S = 2.0, 3.0  # reaches: between two places, and by which one may move
NOBODY = -1e3  # the value of a place that is not filled


class Suspects(NamedTuple):
    values: ndarray  # (windows, N_SUSPECTS)
    cuboids: ndarray  # the same: the most blamed, or -1
    is_echo: ndarray  # by window: the scene's value comes from the window before


class Lineup:
    """For one segment. The time before it is taken to have had the value `normal`. `reach` is in cells."""

    def __init__(self, n_windows: int, normal: float, reach: float, hop_s: float) -> None:
        self._normal, self._reach, self._drift = normal, reach, DRIFT_PER_S * reach * hop_s
        self._weights, self._history = np.full(n_windows, 1 / n_windows), np.full(n_windows - 1, normal)
        self._spots = np.full((n_windows, N_PLACES, 3), np.inf)

    def push(self, seen: Observed, finding: Finding, by_place: bool) -> Suspects:
        spots = self._spots if by_place else self._spots[:1, :1].copy()
        found, means = lasting_spots(
            seen.offsets, seen.place, finding.blame, spots, APART * self._reach, self._reach, self._drift, self._normal
        )
        values, cuboids = np.full((len(found), N_SUSPECTS), NOBODY), np.full((len(found), N_SUSPECTS), -1)
        (values[:, SCENE], is_echo), cuboids[:, SCENE] = self._scene(finding.values), found[:, 0]
        if by_place:
            values[:, PLACES] = np.where(found < 0, NOBODY, np.minimum(means, values[:, SCENE, None]))
            cuboids[:, PLACES] = found
        return Suspects(values, cuboids, is_echo)

    def _scene(self, values: ndarray) -> tuple[ndarray, ndarray]:
        if not len(self._history):
            return values, np.zeros(len(values), bool)
        known = np.concatenate([self._history, values])
        self._history, before = known[len(values) :], known[-len(values) - 1 : -1]
        return np.minimum(np.convolve(known, self._weights, "valid"), np.maximum(values, before)), before > values
