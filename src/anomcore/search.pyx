"""Finding patches that have moved too far to be followed."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdlib cimport abs
from libc.string cimport memcpy

include "common.pxi"

cdef enum:
    SIDE = 8


cdef inline int mismatch(const uint8_t* a, const uint8_t* b) noexcept nogil:
    cdef int i, total = 0
    for i in range(SIDE * SIDE):
        total += abs(a[i] - b[i])
    return total


def search_patches(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
                   const float[:, ::1] points not None, const float[:, ::1] guesses not None, int radius, float toll):
    """(n, 2): the whole shift within `radius` at which the 8 x 8 patch at each of `points` (x, y) matches best.

    The cost is the mean absolute difference, times 1 + `toll` for each pixel from the patch's guess.
    """
    cdef Py_ssize_t height = before.shape[0], width = before.shape[1], n = points.shape[0]
    require(after.shape[0] == height and after.shape[1] == width, "pictures must have one size")
    require(min(height, width) >= SIDE and 0 <= radius < 65536, "the picture is too small, or the radius too large")
    require(points.shape[1] == guesses.shape[1] == 2 and guesses.shape[0] == n, "points and guesses must be (n, 2)")
    result = np.zeros((n, 2), np.float32)
    cdef float[:, ::1] shifts = result
    cdef uint8_t[:, :, ::1] strips = np.empty((width - SIDE + 1, height, SIDE), np.uint8)  # so patches are unbroken
    cdef uint8_t patch[SIDE * SIDE]
    cdef Py_ssize_t i, x, y, left, top
    cdef float cost, least, dx, dy
    with nogil:
        for x in range(width - SIDE + 1):
            for y in range(height):
                memcpy(&strips[x, y, 0], &after[y, x], SIDE)
        for i in range(n):
            left = <Py_ssize_t>clamp(points[i, 0] - 3, 0, width - SIDE)
            top = <Py_ssize_t>clamp(points[i, 1] - 3, 0, height - SIDE)
            for y in range(SIDE):
                memcpy(patch + SIDE * y, &before[top + y, left], SIDE)
            least = 1e30
            for x in range(max(left - radius, 0), min(left + radius, width - SIDE) + 1):
                for y in range(max(top - radius, 0), min(top + radius, height - SIDE) + 1):
                    cost = mismatch(patch, &strips[x, y, 0]) + SIDE * SIDE  # a grey level of noise breaks ties
                    if cost < least:
                        dx, dy = x - left - guesses[i, 0], y - top - guesses[i, 1]
                        cost *= 1 + toll * sqrtf(dx * dx + dy * dy)
                        if cost < least:
                            least, shifts[i, 0], shifts[i, 1] = cost, x - left, y - top
    return result
