"""Remembering what standing vehicles look like, so that one which a passing lorry hides is found again."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.traffic.tracking.corners import OFFSET, STANDING_S, VEHICLE, XY, are_alike

STOOD_S = 2.0  # before a vehicle is remembered
LEAST_CORNERS = 3
MOST, HALF = 0.7, 0.5  # of its corners
LEFT = 3.0  # pixels, by which it has driven off
LONGEST_HIDDEN_S = 30.0


@dataclass
class _Memory:
    corners: ndarray
    grey: ndarray  # a picture that shows it
    seen_s: float

    @property
    def centre(self) -> ndarray:
        return _centre(self.corners)


def _centre(corners: ndarray) -> ndarray:
    return np.median(corners[:, XY] + corners[:, OFFSET], 0)


class StandingVehicles:
    """`hidden` has the centre of each that cannot be seen just now, by its number."""

    def __init__(self) -> None:
        self.hidden: dict[int, ndarray] = {}
        self._memories: dict[int, _Memory] = {}

    @property
    def places(self) -> ndarray:
        """(n, 2): where the hidden ones' corners were."""
        return np.vstack([np.zeros((0, 2)), *(self._memories[number].corners[:, XY] for number in self.hidden)])

    def remember(self, corners: ndarray, grey: ndarray, time_s: float) -> None:
        stood = corners[corners[:, STANDING_S] >= STOOD_S]
        for number in np.unique(stood[:, VEHICLE]).astype(int).tolist():
            own, known = stood[stood[:, VEHICLE] == number], self._memories.get(number)
            n_all = len(known.corners) if known else np.count_nonzero(corners[:, VEHICLE] == number)
            if len(own) >= max(MOST * n_all, LEAST_CORNERS) and number not in self.hidden:
                self._memories[number] = _Memory(own, grey, time_s)

    def forget(self, numbers: ndarray) -> None:
        self._memories = {number: own for number, own in self._memories.items() if number not in numbers}
        self.hidden = {number: centre for number, centre in self.hidden.items() if number not in numbers}

    def restored(self, corners: ndarray, grey: ndarray, road: ndarray, time_s: float) -> ndarray:
        """`corners`, with those of each vehicle that has come back into sight."""
        numbers, counts = np.unique(corners[corners[:, STANDING_S] > 0, VEHICLE], return_counts=True)
        n_standing, self.hidden = dict(zip(numbers.tolist(), counts.tolist(), strict=True)), {}
        for number, memory in list(self._memories.items()):
            if n_standing.get(number, 0) >= MOST * len(memory.corners):
                continue
            is_own, places = corners[:, VEHICLE] == number, memory.corners[:, XY]
            shift = _centre(corners[is_own]) - memory.centre if is_own.sum() >= HALF * len(places) else None
            if shift is not None and are_alike(memory.grey, grey, places, shift, n_steps=3).mean() >= HALF:
                is_gone = bool(np.hypot(*shift) > LEFT)
            elif are_alike(memory.grey, grey, places).mean() >= MOST:
                corners, is_gone = np.vstack([corners[~is_own], memory.corners]), False
            else:
                is_gone = are_alike(grey, road, places).mean() >= HALF or time_s - memory.seen_s > LONGEST_HIDDEN_S
                if not is_gone:
                    self.hidden[number] = memory.centre
            if is_gone:
                del self._memories[number]
        return corners
