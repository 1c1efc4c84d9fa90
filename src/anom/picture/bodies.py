"""Telling bodies from what else changes a picture: light, things on the lens, and what steadying leaves over."""

from functools import lru_cache

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import CELL
from anom.picture.pairs import UNNAMED, Movers
from anomcore.bodies import changed_cells, find_bodies

LEAST_CHANGE, MOST_NOISE = 3, 7  # grey levels
ABOVE_NOISE = 1.5  # times the noise, that a cell must change
# See `find_bodies`. Light leaves the background's texture in place, and what is on the lens is out of focus.
LIMITS = {
    "slope": 6.0,
    "share": 0.25,
    "focus": 1.0,
    "veil": 40.0,
    "blur_slope": 20.0,
    "blur_focus": 0.7,
    "light": 12.0,
    "speck": 24,
}
USUAL_SHARPNESS, LEAST_CRISPNESS = 2.3, 0.01  # see `sharpness_of`: a softer camera shows softer bodies
LIT_SHARE = 0.05  # of the cells, over which light moves
BLUR_SQUARE, LEAST_BLURS = (5, 5), 5  # cells: so many blurred ones in such a square are one thing
BLUR_RIM = np.ones((7, 7), np.uint8)  # cells around it, in which it spoils the motion of others
CLUTTERING_BLURS, PLAIN_BLURS = 8, 30  # cells that put a step in doubt, and that on their own are on the lens


def change_between(before: ndarray, after: ndarray) -> ndarray:
    """Each cell's mean change in grey levels, or 0 where that is only noise."""
    return changed_cells(before, after, LEAST_CHANGE, MOST_NOISE, ABOVE_NOISE)


def cells_above(grey: ndarray, level: int) -> ndarray:
    """255 for each cell with a pixel above `level`."""
    across = cv2.compare(grey, level, cv2.CMP_GT).view(np.uint32)  # four pixels at once
    return 255 * (across[::CELL] | across[1::CELL] | across[2::CELL] | across[3::CELL] > 0).view(np.uint8)


@lru_cache(maxsize=256)
def limits_for(sharpness: float) -> dict[str, float]:
    crispness = min(max((sharpness / USUAL_SHARPNESS) ** 2, LEAST_CRISPNESS), 1)
    scales = {"focus": crispness, "blur_focus": crispness, "veil": 1 / crispness}
    return LIMITS | {name: LIMITS[name] * scale for name, scale in scales.items()}


def find_movers(before: ndarray, after: ndarray, background: ndarray, change: ndarray, sharpness: float) -> Movers:
    """Of the cells with a `change`, those that hold a body."""
    moving, leaving, blurs, n_blurs, n_lit = find_bodies(before, after, background, change, limits_for(sharpness))
    clutter = None
    if n_lit >= LIT_SHARE * change.size:
        clutter = "light_change" if n_lit > cv2.countNonZero(moving) else UNNAMED
    if n_blurs >= LEAST_BLURS:
        blurs &= cv2.boxFilter(blurs, -1, BLUR_SQUARE, normalize=False) >= LEAST_BLURS
        if not clutter and cv2.countNonZero(blurs) >= CLUTTERING_BLURS:
            clutter = "obstructed" if _is_on_lens(change, moving, blurs) else UNNAMED
        is_clear = cv2.dilate(blurs, BLUR_RIM) == 0
        moving, leaving = moving * is_clear, leaving * is_clear
    return Movers(moving, leaving, clutter)


def _is_on_lens(change: ndarray, moving: ndarray, blurs: ndarray) -> bool:
    """Whether some thing is mostly blur. The shading of a car's roof is blurred too, but the rest of it is not."""
    n_things, things = cv2.connectedComponents(change)
    n_sharp, n_blurred = (np.bincount(things[cells > 0], minlength=n_things) for cells in (moving, blurs))
    return bool((n_blurred >= np.maximum(n_sharp, PLAIN_BLURS)).any())
