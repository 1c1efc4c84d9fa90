"""Telling new things from old: those that were there at the start, and furniture that has been moved."""

import cv2
from numpy import ndarray

from anom.crowd.stays.stay import Stay
from anom.crowd.stays.things import LEAST_CHANGE, PRESENT, Thing

RENEWAL_S = 120.0  # between two pictures of the background. What is in the older one is scenery
MOVING_S = 20.0  # within which a thing may be one that was taken from elsewhere
MOVED_AREA, MOVED_LENGTHS = 2.0, 6.0  # times by which their areas may differ, and how far it may have gone
TAKEN_S = 1.0  # for which an old thing must be missed
SAME_SPOT = 16  # pixels


class Scenery:
    """For one segment. `differs` is always 255 for each pixel that is not the background."""

    def __init__(self, time_s: float, background: ndarray, differs: ndarray) -> None:
        self._pictures, self._renewed_s = [background.copy()] * 2, time_s
        self._always_differed = differs
        self._taken: dict[tuple[float, float], tuple[float, Thing]] = {}  # by place: when, and what

    def look(self, time_s: float, background: ndarray, differs: ndarray) -> None:
        self._always_differed = self._always_differed & differs
        if time_s - self._renewed_s >= RENEWAL_S:
            self._pictures, self._renewed_s = [self._pictures[1], background.copy()], time_s

    def mark_the_old(self, stays: list[Stay], things: list[Thing], time_s: float, background: ndarray) -> None:
        taken = [own.thing for own in stays if own.is_old and time_s - own.seen_s > TAKEN_S]
        taken += [own._replace(grey=own.grey_behind) for own in things if self._was_scenery(own, background)]
        self._taken |= {(own.x0 // SAME_SPOT, own.y0 // SAME_SPOT): (time_s, own) for own in taken}
        self._taken = {place: own for place, own in self._taken.items() if time_s - own[0] < MOVING_S}
        for stay in stays:
            if not stay.is_old and stay.posed_s < MOVING_S / 2:
                was_moved = any(_came_from(stay.thing, own) for _, own in self._taken.values())
                stay.is_old = was_moved or stay.thing.share_in(self._always_differed) > PRESENT

    def _was_scenery(self, thing: Thing, background: ndarray) -> bool:
        """Whether it is the ghost of something that had long been there, and not of someone who paused."""
        box = thing.around(0)
        return thing.is_ghost and cv2.mean(cv2.absdiff(self._pictures[0][box], background[box]))[0] < LEAST_CHANGE / 2


def _came_from(thing: Thing, taken: Thing) -> bool:
    return thing.is_like(taken, MOVED_AREA) and abs(thing.centre - taken.centre) < MOVED_LENGTHS * thing.length
