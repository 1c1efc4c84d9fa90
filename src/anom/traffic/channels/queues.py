"""Who is waiting behind whom, in one second."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import take_or
from anom.traffic.channels.base import support_by_cell
from anom.traffic.channels.situation import Situation
from anom.traffic.tracking.points import TICKS_PER_S

QUEUE_S = 50.0  # how far back a queue's order is traced
SHORTEST_GAP, LONGEST_GAP = 0.5, 7.0  # cells along the road, from one vehicle to the next
HALF_WIDTH = 1.5  # cells to either side
BEND = 0.3  # by which that widens with the gap
OFTEN = 0.5  # of the traffic in a place's main direction
SOONER_S = 1.0  # by which a vehicle may seem to have stopped before the one that it waits behind


class Queues:
    """A vehicle waits behind another if that stands just ahead of it, and stopped first. Vehicles are moments."""

    def __init__(self, situation: Situation, second: int) -> None:
        moments, tokens = situation.moments, situation.tokens
        self._slow = np.flatnonzero((moments.second == second) & ~tokens.travelling[moments.last])
        last = moments.last[self._slow]
        trails = moments.token_trails(last, QUEUE_S, int((TICKS_PER_S + 1) * QUEUE_S))
        stood = np.logical_and.accumulate(take_or(~tokens.travelling, trails, False), 1)
        stood_s = (take_or(moments.token_s, trails, 0) * stood).sum(1)
        place = tokens.motion.position[last] / tokens.grid.cell
        ahead = (place - place[:, None])[..., None] / _headings(situation, last, trails, stood)[:, None]
        gap, aside = ahead.real, np.abs(ahead.imag)
        in_line = ((gap >= SHORTEST_GAP) & (gap <= LONGEST_GAP) & (aside <= HALF_WIDTH + BEND * gap)).any(2)
        self._waits_behind = in_line & (stood_s + SOONER_S >= stood_s[:, None])
        self._stood_s = stood_s

    def ahead_of(self, moment: int) -> list[int]:
        """Those that it waits behind, directly or not, the one that stopped first last."""
        return self._reached(moment, self._waits_behind)

    def behind(self, moment: int) -> list[int]:
        return self._reached(moment, self._waits_behind.T)

    def _reached(self, moment: int, steps: ndarray) -> list[int]:
        reached = start = self._slow == moment
        while (wider := reached | steps[reached].any(0)).sum() > reached.sum():
            reached = wider
        others = np.flatnonzero(reached & ~start)
        n_ahead = self._waits_behind[others].sum(1)
        return self._slow[others[np.lexsort((self._stood_s[others], -n_ahead))]].tolist()


def _headings(situation: Situation, last: ndarray, trails: ndarray, stood: ndarray) -> ndarray:
    """(n, n_headings): the ways that each vehicle may be facing, as complex units, with repeats.

    That is the way that it came, if its trail still shows it, or else any way that traffic often runs there.
    """
    tokens, grid = situation.tokens, situation.model.grid
    use = support_by_cell(situation.model)[grid.cell_of(situation.word[last])]
    usual = np.where(use > OFTEN * use.max(1, keepdims=True), np.arange(grid.n_headings), use.argmax(1, keepdims=True))
    arrival = take_or(tokens.motion.velocity * tokens.travelling, trails[np.arange(len(last)), stood.argmin(1)], 0)
    return np.exp(1j * np.where(arrival[:, None] == 0, 2 * np.pi * usual / grid.n_headings, np.angle(arrival)[:, None]))
