"""One thing or person for as long as it stays, and the clocks that say what it has done."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from anom.crowd.stays.things import SETTLING_S, Thing

POSE = "x0", "y0", "x1", "y1", "area", "length", "thickness", "tilt", "contrast"  # see `Thing`
STATE = "stayed_s", "posed_s", "left_s", "alone_s", "life", "is_old"  # see `Stay`
STAY = np.dtype([("number", "i4"), *((name, "f4") for name in (*POSE, *STATE))])
SAME_POSE, NEW_POSE_S = 0.6, 1.4  # the overlap of its boxes, and for how long it must be less
POSE_MEMORY_S = 5.0
ROAMING = 1.5  # of its length, within which it is still in the same place
FIDGET, LIFE_MEMORY_S = 0.12, 4.0  # the share of it that changes between looks, and over how long that is averaged
FIRST_LIFE, ALIVE = 0.5, 0.2


@dataclass
class Stay:
    number: int
    thing: Thing  # in its present pose
    anchor: complex  # where it stopped
    length: float  # the longest that it has been
    seen_s: float  # the moment at which it last was
    # Lengths of time, which grow only as it is seen.
    stayed_s: float = SETTLING_S
    posed_s: float = SETTLING_S
    out_of_pose_s: float = 0.0
    left_s: float = SETTLING_S  # since someone stood by it
    alone_s: float = 0.0  # since then, or since it fidgeted
    life: float = FIRST_LIFE  # the share of the latest looks in which it fidgeted
    is_old: bool = False  # it was there at the start, or came from elsewhere in the picture

    @classmethod
    def of(cls, number: int, thing: Thing, time_s: float) -> Self:
        return cls(number, thing, thing.centre, thing.length, time_s)

    def is_near(self, thing: Thing) -> bool:
        return abs(thing.centre - self.anchor) < ROAMING * self.length

    def see(self, thing: Thing, time_s: float, step_s: float, is_passed: bool) -> None:
        """While someone passes it, what changes may be them."""
        since_s, self.seen_s = time_s - self.seen_s, time_s
        self.stayed_s, self.left_s, self.alone_s = (own + since_s for own in (self.stayed_s, self.left_s, self.alone_s))
        if thing.changed <= FIDGET:
            self.life *= 1 - step_s / LIFE_MEMORY_S
        elif not is_passed:
            self.life, self.alone_s = self.life + (1 - self.life) * step_s / LIFE_MEMORY_S, 0.0
        if thing.overlap(self.thing) >= SAME_POSE:
            self.posed_s, self.out_of_pose_s = self.posed_s + step_s, 0.0
            self.thing = thing.averaged_with(self.thing, step_s / min(self.posed_s, POSE_MEMORY_S))
        elif self.out_of_pose_s + step_s <= NEW_POSE_S:
            self.out_of_pose_s += step_s
        else:
            self.posed_s = self.left_s = self.out_of_pose_s + step_s
            self.thing, self.out_of_pose_s, self.alone_s, self.is_old = thing, 0.0, 0.0, False
            self.length = max(self.length, thing.length)
        if not self.is_near(thing):
            self.anchor, self.stayed_s = thing.centre, 0.0

    def record(self) -> tuple[float, ...]:
        """A `STAY`."""
        return self.number, *(getattr(self.thing, name) for name in POSE), *(getattr(self, name) for name in STATE)
