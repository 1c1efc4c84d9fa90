"""A block's stays beside a person at their place: which are people, which lie, and which are objects."""

import math

import numpy as np
from numpy import ndarray

from anom.common.arrays import offsets_of
from anom.crowd.perspective import Perspective
from anom.crowd.stays.stay import ALIVE
from anom.picture.background import CELL

# In body lengths, and those squared for bulk. A person's bulk is about 0.2.
LEAST_BULK, PERSON_BULK, MOST_BULK = 0.02, 0.08, 0.8
LEAST_AREA = 30  # pixels
SHORTEST, LONGEST = 0.65, 1.5  # a whole person
SITTING = 0.4
SLENDER = 1.8  # times its thickness, that such a one's length is
LYING_LENGTH, LYING_SLENDER = 0.68, 2.3  # one who lies, unlike two who crouch
SOLID = 0.65  # of the rectangle with its moments, that he fills
LEANING, LYING = math.radians(30), math.radians(50)  # from upright


class Stayers:
    """Arrays are by row of `STAY`. Places are in cells."""

    def __init__(self, stays: ndarray, n_stays: ndarray, perspective: Perspective) -> None:
        self.stays, self.offsets = stays, offsets_of(n_stays)
        self.window = np.repeat(np.arange(len(n_stays)), n_stays)
        self.pixel_boxes = np.column_stack([stays[name] for name in ("x0", "y0", "x1", "y1")]).astype(float)
        self.place = self.pixel_boxes.reshape(-1, 2, 2).mean(1) / CELL
        self.body = perspective.height_above(stays["y1"])
        bulk = self.bulk = stays["area"] / self.body**2
        length = stays["length"] / self.body
        is_sized = perspective.is_measured & (stays["area"] >= LEAST_AREA) & (bulk > LEAST_BULK) & (bulk < MOST_BULK)
        is_body = is_sized & (length > SHORTEST) & (length < LONGEST) & (stays["length"] > SLENDER * stays["thickness"])
        is_alive, is_cut = stays["life"] > ALIVE, ~perspective.is_whole(stays)
        is_stretched = (length > LYING_LENGTH) & (stays["length"] > LYING_SLENDER * stays["thickness"])
        is_solid = (stays["area"] > SOLID * stays["length"] * stays["thickness"]) & (bulk > PERSON_BULK)
        self.is_lying = is_body & is_stretched & is_solid & (stays["tilt"] > LYING) & ~is_cut
        is_upright = is_body & (stays["tilt"] < LEANING)
        is_sitting = is_sized & is_alive & (bulk > PERSON_BULK) & (stays["y1"] - stays["y0"] > SITTING * self.body)
        self.is_person = (is_upright | is_sitting) & ~self.is_lying
        self.is_object = is_sized & ~(is_upright | self.is_lying | is_alive) & (stays["is_old"] == 0)
