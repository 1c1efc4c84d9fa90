"""Which cells of a picture changed, and in which of those there is a body."""

import numpy as np

from libc.stdint cimport int16_t
from libc.string cimport memcpy

include "common.pxi"
include "cells.pxi"

cdef enum:
    SIDE = 8  # of the window around a cell
    AREA = SIDE * SIDE
    LEVELS = 256

cdef enum Seen:
    NOTHING, BODY, BLUR, LIGHT


cdef struct Detail:
    int16_t slopes[2 * AREA]  # twice the gradient, across and then down
    int16_t bends[AREA]  # the Laplacian
    float slope  # their sums of squares
    float bend
    float grey  # the mean


cdef struct Limits:  # see `find_bodies`
    float slope
    float share
    float focus
    float veil
    float blur_slope
    float blur_focus
    float light


def changed_cells(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None, int least,
                  int most_noise, float above_noise):
    """Each cell's mean absolute change, or 0 where that is at most `least` or `above_noise * noise + 1`.

    The noise is the change that a third of the cells stay within, and at most `most_noise`.
    """
    require_cells(before, after)
    result = np.empty((before.shape[0] // CELL, before.shape[1] // CELL), np.uint8)
    cdef uint8_t[:, ::1] change = result
    cdef uint8_t* cells = &change[0, 0]
    cdef Py_ssize_t row, i, n = change.shape[0] * change.shape[1]
    cdef int noise = 0, n_within
    cdef uint8_t limit
    with nogil:
        for row in range(change.shape[0]):
            row_differences(&before[CELL * row, 0], &after[CELL * row, 0], before.shape[1], &change[row, 0])
        while noise < min(most_noise, LEVELS - 1):
            n_within, limit = 0, noise
            for i in range(n):
                n_within += cells[i] <= limit
            if 3 * n_within > n:
                break
            noise += 1
        limit = <uint8_t>clamp(max(least, above_noise * noise + 1), 0, LEVELS - 1)
        for i in range(n):
            cells[i] = cells[i] if cells[i] > limit else 0
    return result


cdef inline int dot(const int16_t* a, const int16_t* b, int n) noexcept nogil:
    cdef int i, total = 0
    for i in range(n):
        total += a[i] * b[i]
    return total


cdef inline void read_detail(const uint8_t* corner, Py_ssize_t width, Detail* detail) noexcept nogil:
    cdef int16_t around[5][AREA]
    cdef Py_ssize_t[5] steps = [0, -1, 1, -width, width]
    cdef uint8_t pixels[AREA]
    cdef Py_ssize_t way, y, i
    cdef int16_t total = 0
    for way in range(5):
        for y in range(SIDE):
            memcpy(pixels + SIDE * y, corner + y * width + steps[way], SIDE)
        for i in range(AREA):
            around[way][i] = pixels[i]
    for i in range(AREA):
        detail.slopes[i], detail.slopes[AREA + i] = around[2][i] - around[1][i], around[4][i] - around[3][i]
        detail.bends[i] = around[1][i] + around[2][i] + around[3][i] + around[4][i] - 4 * around[0][i]
        total += around[0][i]
    detail.grey = total / <float>AREA
    detail.slope, detail.bend = dot(detail.slopes, detail.slopes, 2 * AREA), dot(detail.bends, detail.bends, AREA)


cdef inline float unexplained(float own, float shared, float background) noexcept nogil:
    """What is left of a sum of squares, once the background's detail is taken away at whatever gain fits best."""
    return own - shared * shared / background if shared > 0 else own


cdef inline Seen classify(const uint8_t* corner, Py_ssize_t width, const Detail* behind, Limits limits) noexcept nogil:
    cdef Detail seen
    read_detail(corner, width, &seen)
    cdef float slope = unexplained(seen.slope, dot(seen.slopes, behind.slopes, 2 * AREA), behind.slope) / (4 * AREA)
    cdef float brighter = seen.grey - behind.grey, whole_slope = seen.slope / (4 * AREA)
    if slope < max(limits.slope, limits.share * whole_slope):
        return LIGHT if brighter >= limits.light else NOTHING
    cdef float bend = unexplained(seen.bend, dot(seen.bends, behind.bends, AREA), behind.bend) / AREA
    if brighter > 0 and slope >= limits.blur_slope and bend < limits.blur_focus * slope:
        return BLUR
    return BODY if bend >= limits.focus * slope and limits.veil * bend >= brighter * brighter else NOTHING


def find_bodies(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
                const uint8_t[:, ::1] background not None, const uint8_t[:, ::1] change not None, Limits limits):
    """What each cell with a `change` holds. Returns four masks of 0 and 1: a body in either frame, a body in
    `before`, a bright blur in either, and light in `after`.

    A cell is judged by its own detail: that part of the squared gradient (slope) and Laplacian (bend) in the 8 x 8
    window around it which the background, made brighter or fainter, does not explain. `limits` is a mapping. A body
    has `slope` a pixel and `share` of the whole slope, a bend of `focus` times its slope, and a mean grey whose squared
    difference from the background's is within `veil` times its bend. A blur has `blur_slope`, and lacks `blur_focus`.
    Light has no detail of its own, and is brighter than the background by `light` grey levels.
    """
    require_cells(before, after)
    require_cells(before, background)
    cdef Py_ssize_t row, column, at, height = before.shape[0], width = before.shape[1]
    require(CELL * change.shape[0] == height and CELL * change.shape[1] == width, "change must be by cell")
    require(min(height, width) >= SIDE + 2, "the picture is too small")
    result = np.zeros((4, change.shape[0], change.shape[1]), np.uint8)
    cdef uint8_t[:, :, ::1] found = result
    cdef Seen first, second
    cdef Detail behind
    with nogil:
        for row in range(change.shape[0]):
            for column in range(change.shape[1]):
                if not change[row, column]:
                    continue
                at = min(max(CELL * row - 2, 1), height - SIDE - 1) * width
                at += min(max(CELL * column - 2, 1), width - SIDE - 1)
                read_detail(&background[0, 0] + at, width, &behind)
                first = classify(&before[0, 0] + at, width, &behind, limits)
                second = classify(&after[0, 0] + at, width, &behind, limits)
                found[0, row, column], found[1, row, column] = first == BODY or second == BODY, first == BODY
                found[2, row, column], found[3, row, column] = first == BLUR or second == BLUR, second == LIGHT
    return result
