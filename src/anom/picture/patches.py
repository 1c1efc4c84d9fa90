"""Following small patches from one picture to another."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from anomcore.flow import follow_patches
from anomcore.search import search_patches


class Match(NamedTuple):
    """How well each patch was followed, in squared grey levels a pixel."""

    error: ndarray  # the mismatch at the last step
    contrast: ndarray  # the gradient
    corner: ndarray  # the gradient in the weakest direction, which is large only at corners


def follow(before: ndarray, after: ndarray, points: ndarray, shifts: ndarray, n_steps: int) -> Match:
    """Refine `shifts` in place: how far the patch at each of `points` has moved. Both are float32, (n, 2)."""
    return Match(*follow_patches(before, after, points, shifts, n_steps).T)


def search(before: ndarray, after: ndarray, points: ndarray, reach: float, toll: float, guesses: Any = 0) -> ndarray:
    """Roughly how far each patch has moved, up to `reach`, when that is too far to `follow`.

    A match that is `reach` away from its guess must be 1 + `toll` times as good as one at the guess.
    """
    radius, points = max(round(reach), 1), np.ascontiguousarray(points, np.float32)
    return search_patches(before, after, points, np.full_like(points, guesses), radius, toll / radius)
