"""The worst few places in each window."""

import numpy as np

include "common.pxi"


cdef inline bint within(const double* one, const double* other, double radius) noexcept nogil:
    return (one[0] - other[0]) * (one[0] - other[0]) + (one[1] - other[1]) * (one[1] - other[1]) <= radius * radius


def worst_spots(const int64_t[::1] offsets not None, const double[:, ::1] places not None,
                const double[::1] values not None, Py_ssize_t n_spots, double apart):
    """In each window, pick the highest of its `values`, then the highest more than `apart` from that, and so on.

    Window i has the items from offsets[i] to offsets[i + 1], and `places` is (n_items, 2).
    Returns (n_windows, n_spots): each spot's item, or -1.
    """
    require_offsets(offsets, values.shape[0])
    require(places.shape[0] == values.shape[0] and places.shape[1] == 2, "each item needs a value and a place")
    require(0 < n_spots <= 64, "there must be 1 to 64 spots")
    result = np.full((offsets.shape[0] - 1, n_spots), -1, np.int64)
    cdef int64_t[:, ::1] found = result
    cdef Py_ssize_t window, spot, other, i, best
    cdef bint is_free
    with nogil:
        for window in range(offsets.shape[0] - 1):
            for spot in range(n_spots):
                best = -1
                for i in range(offsets[window], offsets[window + 1]):
                    is_free = best < 0 or values[i] > values[best]
                    for other in range(spot):
                        is_free = is_free and not within(&places[found[window, other], 0], &places[i, 0], apart)
                    if is_free:
                        best = i
                if best < 0:
                    break
                found[window, spot] = best
    return result
