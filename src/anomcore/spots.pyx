"""The worst few places in each window, and how long each has been bad."""

import numpy as np

from libc.math cimport INFINITY

include "common.pxi"

cdef enum:
    X, Y, VALUE, N_FIELDS


cdef inline bint within(const double* spot, double x, double y, double radius) noexcept nogil:
    return (spot[X] - x) * (spot[X] - x) + (spot[Y] - y) * (spot[Y] - y) <= radius * radius


def lasting_spots(const int64_t[::1] offsets not None, const double[:, ::1] places not None,
                  const double[::1] values not None, double[:, :, ::1] recent not None, double apart, double radius,
                  double drift, double normal):
    """In each window, pick the highest of its `values`, then the highest more than `apart` from that, and so on.

    A spot's mean is over its own value and, for each earlier window, the highest spot within `radius + lag * drift`,
    or `normal` if there is none. It is at most its own value.

    Parameters
    ----------
    offsets : window i has the items from offsets[i] to offsets[i + 1]
    places : (n_items, 2)
    recent : (span, n_spots, 3), in and out
        x, y and value of the latest windows' spots, newest first. Start with x infinite.

    Returns
    -------
    found : (n_windows, n_spots) each spot's item, or -1
    means : (n_windows, n_spots)
    """
    require_offsets(offsets, values.shape[0])
    require(places.shape[0] == values.shape[0] and places.shape[1] == 2, "each item needs a value and a place")
    require(recent.shape[0] > 0 and recent.shape[2] == N_FIELDS, "recent must be (span, n_spots, 3)")
    cdef Py_ssize_t span = recent.shape[0], n_spots = recent.shape[1], window, lag, spot, other, field, i, best
    found_array = np.full((offsets.shape[0] - 1, n_spots), -1, np.int64)
    means_array = np.zeros((offsets.shape[0] - 1, n_spots))
    cdef int64_t[:, ::1] found = found_array
    cdef double[:, ::1] means = means_array
    cdef double total, highest
    cdef bint is_free
    with nogil:
        for window in range(offsets.shape[0] - 1):
            for lag in range(span - 1, 0, -1):
                for spot in range(n_spots):
                    for field in range(N_FIELDS):
                        recent[lag, spot, field] = recent[lag - 1, spot, field]
            for spot in range(n_spots):
                best = -1
                for i in range(offsets[window], offsets[window + 1]):
                    is_free = best < 0 or values[i] > values[best]
                    for other in range(spot):
                        is_free = is_free and not within(&recent[0, other, 0], places[i, 0], places[i, 1], apart)
                    if is_free:
                        best = i
                if best < 0:
                    recent[0, spot, X] = INFINITY
                    continue
                recent[0, spot, X], recent[0, spot, Y] = places[best, 0], places[best, 1]
                recent[0, spot, VALUE] = total = values[best]
                for lag in range(1, span):
                    highest = -INFINITY
                    for other in range(n_spots):
                        if within(&recent[lag, other, 0], places[best, 0], places[best, 1], radius + lag * drift):
                            highest = max(highest, recent[lag, other, VALUE])
                    total += normal if highest == -INFINITY else highest
                found[window, spot], means[window, spot] = best, min(total / span, values[best])
    return found_array, means_array
