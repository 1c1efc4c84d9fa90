"""Following small patches from one picture to another."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anomcore.flow import follow_patches
from anomcore.search import search_patches

TOLL = 0.5  # by which a match at the edge of a search must be better


class Match(NamedTuple):
    """How well each patch was followed, in squared grey levels a pixel."""

    error: ndarray  # the mismatch at the last step
    contrast: ndarray  # the gradient
    corner: ndarray  # the gradient in the weakest direction, which is large only at corners


def follow(before: ndarray, after: ndarray, points: ndarray, shifts: ndarray, n_steps: int) -> Match:
    """Refine `shifts` in place: how far the patch at each of `points` has moved. Both are float32, (n, 2)."""
    return Match(*follow_patches(before, after, points, shifts, n_steps).T)


def search(before: ndarray, after: ndarray, points: ndarray, guesses: ndarray, reach: float) -> ndarray:
    """Roughly how far each patch has moved, up to `reach`, when that is too far to `follow`. Near guesses win ties."""
    radius = max(round(reach), 1)
    points, guesses = (np.ascontiguousarray(array, np.float32) for array in (points, guesses))
    return search_patches(before, after, points, guesses, radius, TOLL / radius)
