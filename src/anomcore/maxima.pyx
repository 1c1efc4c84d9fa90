"""Points that are local maxima in all three planes (crowd paper, Eq. 4)."""

import numpy as np

from libc.string cimport memchr

include "common.pxi"


cdef inline bint is_peak(const float* centre, Py_ssize_t a, Py_ssize_t n_a, Py_ssize_t stride_a, Py_ssize_t b,
                         Py_ssize_t n_b, Py_ssize_t stride_b) noexcept nogil:
    """Whether a value tops its eight neighbours. A tie goes to the earlier point."""
    cdef float other, value = centre[0]
    cdef Py_ssize_t da, db
    for da in range(-1 if a > 0 else 0, 2 if a + 1 < n_a else 1):
        for db in range(-1 if b > 0 else 0, 2 if b + 1 < n_b else 1):
            other = centre[da * stride_a + db * stride_b]
            if other > value or (other == value and 3 * da + db < 0):
                return False
    return True


cdef void mark_hopeful(const float* row, const float* above, const float* below, Py_ssize_t width, float floor,
                       uint8_t* flags) noexcept nogil:
    """Rule out most of a row without a branch, so that the compiler vectorises it. The two ends stay marked."""
    cdef Py_ssize_t x
    for x in range(1, width - 1):
        flags[x] = ((row[x] > floor) & (row[x] > row[x - 1]) & (row[x] >= row[x + 1]) & (row[x] >= above[x])
                    & (row[x] >= below[x]))


def triplane_maxima(const float[:, :, ::1] volume not None, float floor):
    """The (t, y, x) of each point above `floor` that is a maximum in the three slices through it, as (n, 3) int32.

    A volume that is one value thick is a plane, and gives that plane's maxima.
    """
    cdef Py_ssize_t t, y, x, n = 0, depth = volume.shape[0], height = volume.shape[1], width = volume.shape[2]
    cdef Py_ssize_t frame = height * width
    # No two maxima touch within a frame.
    result = np.empty((depth * ((height + 1) // 2) * ((width + 1) // 2), 3), np.int32)
    cdef int32_t[:, ::1] peaks = result
    cdef uint8_t[::1] hopeful = np.ones(width + 1, np.uint8)
    cdef uint8_t* flags = &hopeful[0]
    cdef const float* point
    with nogil:
        for t in range(depth if width else 0):
            for y in range(height):
                mark_hopeful(&volume[t, y, 0], &volume[t, max(y - 1, 0), 0], &volume[t, min(y + 1, height - 1), 0],
                             width, floor, flags)
                x = <uint8_t*>memchr(flags, 1, width + 1) - flags
                while x < width:
                    point = &volume[t, y, x]
                    if (point[0] > floor and n < peaks.shape[0] and is_peak(point, t, depth, frame, x, width, 1)
                            and is_peak(point, y, height, width, x, width, 1)
                            and is_peak(point, t, depth, frame, y, height, width)):
                        peaks[n, 0], peaks[n, 1], peaks[n, 2] = t, y, x
                        n += 1
                    x = <uint8_t*>memchr(flags + x + 1, 1, width - x) - flags
    return result[:n].copy()
