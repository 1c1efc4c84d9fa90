"""Following small patches from one picture to another."""

from typing import NamedTuple

from numpy import ndarray

from anomcore.flow import follow_patches


class Match(NamedTuple):
    """How well each patch was followed, in squared grey levels a pixel."""

    error: ndarray  # the mismatch at the last step
    contrast: ndarray  # the gradient
    corner: ndarray  # the gradient in the weakest direction, which is large only at corners


def follow(before: ndarray, after: ndarray, points: ndarray, shifts: ndarray, n_steps: int) -> Match:
    """Refine `shifts` in place: how far the patch at each of `points` has moved. Both are float32, (n, 2)."""
    return Match(*follow_patches(before, after, points, shifts, n_steps).T)
