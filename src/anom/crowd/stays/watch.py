"""Following all that stays in one segment. It keeps them out of the background, and lets all else into it soon."""

import math
from itertools import product

import cv2
import numpy as np
from numpy import ndarray

from anom.crowd.stays.scenery import Scenery
from anom.crowd.stays.stay import ALIVE, ROAMING, STAY, Stay
from anom.crowd.stays.things import LOOK_S, PRESENT, Thing, ThingFinder
from anom.picture.background import CELL
from anom.picture.mask import watched
from anom.picture.pairs import FramePair

PATIENCE_S = 10.0  # after which a ghost, a light or anything else that stands and is no stay becomes background
LONGEST_STAY_S = 3600.0  # and after which a stay does
STANDING_S = 0.9  # for which some cell must have stood, for things to be sought
SAME_AREA, STEPPED_AREA = 2.5, 1.6  # times by which a stay's area may change in its place, and if it takes a step
LARGEST = 0.25  # of the picture
MISSED_S = 1.2  # for which someone as grey as the floor may hide it
UNSEEN_S = 8.0  # for which a stay may be hidden or on the move
BESIDE, TALLER = 1.2, 1.5  # lengths of one who attends a thing; and times its height that he is, if he does not fidget
MOST_STAYS = 32


class StayWatch:
    """`rows` has a `STAY` for each."""

    def __init__(self, first: FramePair, ignored: ndarray | None) -> None:
        self.background, self.rows = first.background, np.zeros(0, STAY)
        self.background.patience_s, self.background.mends = PATIENCE_S, True
        self._finder = ThingFinder(first.after[0], self.background.picture)
        self._scenery = Scenery(first.time_s, self.background.picture, self._finder.differs)
        self._watched = None if ignored is None else watched(ignored, first.after[0].shape[::-1])
        self._moving = np.zeros_like(self.background.held)  # by cell: not 0 where a body moved since the last look
        self._moved_s = np.full(self._moving.shape, -math.inf)
        self._stays: list[Stay] = []
        self._looked_s, self._count = first.time_s, 0

    def push(self, pair: FramePair) -> None:
        if pair.movers:
            self._moving |= pair.movers.change
        time_s, step_s = pair.time_s, pair.time_s - self._looked_s
        if step_s < 0.9 * LOOK_S:
            return
        self._looked_s = self._moved_s[self._moving > 0] = time_s
        is_wanted = bool(self._stays or self.background.stayed_s.max() > STANDING_S)
        things = self._finder.look(pair.after[0], self.background.picture, self._watched, is_wanted)
        self._scenery.look(time_s, self.background.picture, self._finder.differs)
        if is_wanted:
            self._follow(things, time_s, min(step_s, 2 * LOOK_S))
            self._absorb_the_oldest(pair.after[0])
            self._hold_and_record()
        self._moving[:] = 0

    def _follow(self, things: list[Thing], time_s: float, step_s: float) -> None:
        free = [thing for thing in things if thing.is_at_rest and thing.area < LARGEST * self._finder.differs.size]
        for match, stay in product((_at_its_place, _a_step_away), self._stays):  # the oldest first
            if stay.seen_s < time_s and (thing := match(stay, free)):
                free.remove(thing)
                stay.see(thing, time_s, step_s, self._is_passed(thing))
        for thing in [thing for thing in free if self._was_brought(thing, time_s)][: MOST_STAYS - len(self._stays)]:
            self._count += 1
            self._stays.append(Stay.of(self._count, thing, time_s))
        self._scenery.mark_the_old(self._stays, things, time_s, self.background.picture)
        self._stays = [stay for stay in self._stays if self._goes_on(stay, time_s)]
        self._note_attendance(time_s)

    def _hold_and_record(self) -> None:
        self.background.held = np.zeros_like(self._moving)
        for stay in self._stays:
            self.background.held[stay.thing.around(1, CELL)] = 1
        self.rows = np.array([stay.record() for stay in self._stays], STAY)

    def _absorb_the_oldest(self, frame: ndarray) -> None:
        """At once, or the next passer-by would seem to have brought it again."""
        for oldest in [
            stay for stay in self._stays if stay.stayed_s > LONGEST_STAY_S and not self._is_passed(stay.thing)
        ]:
            picture, box = self.background.picture.copy(), oldest.thing.around(CELL)
            picture[box] = frame[box]
            self.background.replace(picture)
            self._stays.remove(oldest)

    def _is_passed(self, thing: Thing) -> bool:
        outer, inner = (self._moving[thing.around(cells * CELL, CELL)] for cells in (2, 1))
        return cv2.countNonZero(outer) > cv2.countNonZero(inner)

    def _goes_on(self, stay: Stay, time_s: float) -> bool:
        if time_s - stay.seen_s > UNSEEN_S:
            return False
        margin = (ROAMING - 0.5) * stay.length if stay.thing.is_upright else 0  # only who stands can take a step
        return time_s - stay.seen_s < MISSED_S or stay.thing.share_in(self._finder.differs, margin) > PRESENT

    def _was_brought(self, thing: Thing, time_s: float) -> bool:
        """A light comes on where nothing moved."""
        return bool(time_s - self._moved_s[thing.around(0, CELL)].max() < PATIENCE_S)

    def _note_attendance(self, time_s: float) -> None:
        present = [stay for stay in self._stays if stay.seen_s == time_s]
        for stay in self._stays:
            if any(_attends(other, stay) for other in present if other is not stay):
                stay.left_s = stay.alone_s = 0.0


def _at_its_place(stay: Stay, things: list[Thing]) -> Thing | None:
    alike = [own for own in things if stay.thing.overlap(own) and stay.thing.is_like(own, SAME_AREA)]
    return max(alike, key=stay.thing.overlap, default=None)


def _a_step_away(stay: Stay, things: list[Thing]) -> Thing | None:
    alike = [own for own in things if stay.is_near(own) and stay.thing.is_like(own, STEPPED_AREA)]
    return min(alike, key=lambda own: abs(own.centre - stay.thing.centre), default=None)


def _attends(other: Stay, stay: Stay) -> bool:
    is_someone = other.life > ALIVE or other.thing.y1 - other.thing.y0 > TALLER * (stay.thing.y1 - stay.thing.y0)
    reach = BESIDE * max(other.thing.length, stay.thing.length)
    return is_someone and abs(other.thing.centre - stay.thing.centre) < reach
