"""Following each mover from window to window, so that its evidence adds up and no one else's is mixed in."""

import numpy as np
from numpy import ndarray

from anom.crowd.observed import Observed
from anomcore.following import carry_sums, link_cuboids

LONGEST_LINK_S = 0.65


class Trails:
    """For one segment. After each `push`, ask for each `name` once: its sums are carried on to the next block."""

    def __init__(self) -> None:
        self._cuboids = np.zeros((0, 7))  # see `link_cuboids`
        self._scene_sums = np.zeros(1)
        self._sums: dict[str, ndarray] = {}

    def push(self, seen: Observed) -> None:
        times_s = seen.windows["end_s"][seen.window]
        new = np.column_stack([times_s, seen.place, seen.velocity, seen.body, seen.weight])
        cuboids, self._n_old = np.vstack([self._cuboids, new]), len(self._cuboids)
        self._previous = link_cuboids(cuboids, self._n_old, LONGEST_LINK_S)
        self._gap_s, self._window_s = times_s - cuboids[self._previous, 0], seen.window_s[seen.window]
        self._windows_s = seen.window_s
        self._is_recent = cuboids[:, 0] > seen.windows["end_s"][-1] - LONGEST_LINK_S
        self._cuboids = cuboids[self._is_recent]

    def mean(
        self, name: str, values: ndarray, weights: ndarray, memory_s: float, doubt_s: float
    ) -> tuple[ndarray, ...]:
        """The fading mean of `values`, (n, k), as if each trail began with `doubt_s` of zeros; and its seconds."""
        seconds = (weights * self._window_s)[:, None]
        sums = self._carried(name, np.hstack([values * seconds, seconds]), np.exp(-np.abs(self._gap_s) / memory_s))
        return sums[:, :-1] / (sums[:, -1:] + doubt_s), sums[:, -1]

    def lasted_s(self, name: str, holds: ndarray) -> ndarray:
        """For how long something has held along each cuboid's trail without a break."""
        step_s = np.where(self._previous < 0, self._window_s, self._gap_s)
        return self._carried(name, (holds * step_s)[:, None], holds.astype(float))[:, 0]

    def scene_mean(self, values: ndarray, weights: ndarray, memory_s: float) -> ndarray:
        """The fading mean over windows, for one set of `values`, (n_windows, k)."""
        own = np.column_stack([values * weights[:, None], weights])
        sums = np.vstack([np.broadcast_to(self._scene_sums, own.shape[1]), own])
        carry_sums(sums, np.arange(len(own), dtype=np.int32), np.exp(-self._windows_s / memory_s))
        self._scene_sums = sums[-1]
        return sums[1:, :-1] / sums[1:, -1:]

    def _carried(self, name: str, own: ndarray, kept: ndarray) -> ndarray:
        sums = np.vstack([self._sums.get(name, own[:0]), own])
        carry_sums(sums, self._previous, kept)
        self._sums[name] = sums[self._is_recent]
        return sums[self._n_old :]
