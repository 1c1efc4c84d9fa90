"""The tracker's corners, as rows of one matrix, and how well a corner's patch is found again."""

import numpy as np
from numpy import ndarray

from anom.picture.patches import Match, follow

# A corner's fields. It was born at START. OFFSET leads from it to its vehicle's centre.
XY, VELOCITY, START, OFFSET = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8)
AGE, PATH, STANDING_S, VEHICLE, CONTRAST, N_FIELDS = range(8, 14)

FLAT_CONTRAST = 20  # added to a patch's own, so that noise on a flat one is no mismatch
UNSURE_MISMATCH, ALIKE_MISMATCH, LOST_MISMATCH = 0.15, 0.5, 0.6


def mismatch_of(match: Match) -> ndarray:
    return match.error / (match.contrast + FLAT_CONTRAST)


def are_alike(
    first: ndarray, second: ndarray, places: ndarray, shift: ndarray | float = 0.0, n_steps: int = 1
) -> ndarray:
    """Whether the patch at each of `places` in the first picture is found, so shifted, in the second."""
    points = places.astype(np.float32)
    return mismatch_of(follow(first, second, points, np.full_like(points, shift), n_steps)) < ALIKE_MISMATCH
