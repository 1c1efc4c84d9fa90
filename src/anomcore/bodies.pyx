"""Which cells of a picture changed, and in which of those there is a body."""

import numpy as np

from libc.stdint cimport int16_t
from libc.string cimport memcpy

include "common.pxi"
include "cells.pxi"

cdef enum:
    SIDE = 8  # of a window, which is 2 x 2 cells
    AREA = SIDE * SIDE
    N_PLANES = 5  # see `read_window`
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
    int speck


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


cdef inline void read_window(const uint8_t* corner, Py_ssize_t width, uint8_t* window) noexcept nogil:
    """`window` gets five planes: the pixels themselves, and those to their left and right, above and below."""
    cdef Py_ssize_t[N_PLANES] steps = [0, -1, 1, -width, width]
    cdef Py_ssize_t plane, y
    for plane in range(N_PLANES):
        for y in range(SIDE):
            memcpy(window + AREA * plane + SIDE * y, corner + y * width + steps[plane], SIDE)


cdef inline void measure(const uint8_t* window, Detail* detail) noexcept nogil:
    cdef int16_t total = 0, left, right, above, below
    cdef Py_ssize_t i
    for i in range(AREA):
        left, right, above, below = window[AREA + i], window[2 * AREA + i], window[3 * AREA + i], window[4 * AREA + i]
        detail.slopes[i], detail.slopes[AREA + i] = right - left, below - above
        detail.bends[i] = left + right + above + below - 4 * window[i]
        total += window[i]
    detail.grey = total / <float>AREA
    detail.slope, detail.bend = dot(detail.slopes, detail.slopes, 2 * AREA), dot(detail.bends, detail.bends, AREA)


cdef inline float unexplained(float own, float shared, float background) noexcept nogil:
    """What is left of a sum of squares, once the background's detail is taken away at whatever gain fits best."""
    return own - shared * shared / background if shared > 0 else own


cdef inline (float, float) own_detail(const Detail* seen, const Detail* behind) noexcept nogil:
    """Its slope and bend, a pixel."""
    return (unexplained(seen.slope, dot(seen.slopes, behind.slopes, 2 * AREA), behind.slope) / (4 * AREA),
            unexplained(seen.bend, dot(seen.bends, behind.bends, AREA), behind.bend) / AREA)


cdef inline Seen classify(uint8_t* window, const uint8_t* scene, const Detail* behind, Limits limits) noexcept nogil:
    cdef Detail seen
    cdef float slope, bend
    cdef Py_ssize_t i
    cdef int excess = 0
    measure(window, &seen)
    slope, bend = own_detail(&seen, behind)
    cdef float brighter = seen.grey - behind.grey
    if slope < max(limits.slope, limits.share * seen.slope / (4 * AREA)):
        return LIGHT if brighter >= limits.light else NOTHING
    cdef bint is_sharp = bend >= limits.focus * slope and limits.veil * bend >= brighter * brighter
    cdef Seen otherwise = BODY if is_sharp else NOTHING
    for i in range(AREA):
        excess += <uint8_t>(max(window[i], scene[i]) - scene[i])
    if excess < limits.light * AREA:
        return otherwise
    for i in range(N_PLANES * AREA):  # what is darker than the background, such as a person behind the blur, goes
        window[i] = max(window[i], scene[i])
    measure(window, &seen)
    slope, bend = own_detail(&seen, behind)
    return BLUR if slope >= limits.blur_slope and bend < limits.blur_focus * slope else otherwise


cdef inline bint is_speck(const uint8_t* first, const uint8_t* second, const uint8_t* scene,
                          Limits limits) noexcept nogil:
    cdef uint8_t n_first = 0, n_second = 0, n_both = 0, n_dark = 0, in_first, in_second
    cdef uint8_t level = <uint8_t>clamp(limits.light, 0, 255)
    cdef Py_ssize_t i
    for i in range(AREA):
        in_first = <uint8_t>(max(first[i], scene[i]) - scene[i]) > level
        in_second = <uint8_t>(max(second[i], scene[i]) - scene[i]) > level
        n_first += in_first
        n_second += in_second
        n_both += in_first & in_second
        n_dark += <uint8_t>(scene[i] - min(first[i], second[i], scene[i])) > level
    return 0 < max(n_first, n_second) <= limits.speck and n_both + n_dark <= 1


def find_bodies(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
                const uint8_t[:, ::1] background not None, const uint8_t[:, ::1] change not None, Limits limits):
    """What each cell with a `change` holds.

    Returns
    -------
    moving : the change where either frame has a body, and 0 elsewhere
    leaving : 255 where `before` has one
    blurs : 1 where either frame has a bright blur
    n_blurs, n_lit : the number of those, and of the cells in which `after` has light

    Notes
    -----
    A cell is judged by its own detail: that part of the squared gradient (slope) and Laplacian (bend) in its window
    of 2 x 2 cells which the background, made brighter or fainter, does not explain. `limits` is a mapping. A body
    has `slope` a pixel and `share` of the whole slope, a bend of `focus` times its slope, and a mean grey whose squared
    difference from the background's is within `veil` times its bend. A blur has `blur_slope`, and lacks `blur_focus`.
    Light has no detail of its own, and is brighter than the background by `light` grey levels.
    Up to `speck` pixels that are so much brighter, but in no place in both frames, are nothing: a body is larger
    than its step.
    """
    require_cells(before, after)
    require_cells(before, background)
    cdef Py_ssize_t down, across, row, column, at, height = before.shape[0], width = before.shape[1]
    require(CELL * change.shape[0] == height and CELL * change.shape[1] == width, "change must be by cell")
    require(min(height, width) > SIDE and not (height % SIDE or width % SIDE), "the picture must be whole windows")
    result = np.zeros((3, change.shape[0], change.shape[1]), np.uint8)
    cdef uint8_t[:, :, ::1] found = result
    cdef Seen first, second
    cdef Py_ssize_t n_blurs = 0, n_lit = 0
    cdef Detail behind
    cdef uint8_t scene[N_PLANES * AREA]
    cdef uint8_t earlier[N_PLANES * AREA]
    cdef uint8_t later[N_PLANES * AREA]
    with nogil:
        for down in range(height // SIDE):
            for across in range(width // SIDE):
                row, column = 2 * down, 2 * across
                if not (change[row, column] | change[row, column + 1]
                        | change[row + 1, column] | change[row + 1, column + 1]):
                    continue
                at = min(max(CELL * row, 1), height - SIDE - 1) * width + min(max(CELL * column, 1), width - SIDE - 1)
                read_window(&background[0, 0] + at, width, scene)
                read_window(&before[0, 0] + at, width, earlier)
                read_window(&after[0, 0] + at, width, later)
                if is_speck(earlier, later, scene, limits):
                    continue
                measure(scene, &behind)
                first, second = classify(earlier, scene, &behind, limits), classify(later, scene, &behind, limits)
                for row in range(2 * down, 2 * down + 2):
                    for column in range(2 * across, 2 * across + 2):
                        if change[row, column]:
                            found[0, row, column] = change[row, column] * (first == BODY or second == BODY)
                            found[1, row, column] = 255 * (first == BODY)
                            found[2, row, column] = first == BLUR or second == BLUR
                            n_blurs += found[2, row, column]
                            n_lit += second == LIGHT
    return result[0], result[1], result[2], n_blurs, n_lit
