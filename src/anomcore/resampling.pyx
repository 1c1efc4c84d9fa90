"""Bicubic change of length, which lets cuboids of different sizes be compared (crowd paper, Section 3)."""

import numpy as np

from libc.math cimport fabs

include "common.pxi"

cdef enum:
    SLOTS = 32


cdef inline double cubic(double distance) noexcept nogil:
    """Keys's convolution kernel with a = -0.5."""
    distance = fabs(distance)
    if distance < 1:
        return (1.5 * distance - 2.5) * distance * distance + 1
    return ((2.5 - 0.5 * distance) * distance - 4) * distance + 2


cdef void plan(Py_ssize_t old, Py_ssize_t new, int64_t* taps, float* weights) noexcept nogil:
    cdef Py_ssize_t i, k, tap
    cdef double at
    for i in range(new):
        at = (i + 0.5) * old / new - 0.5
        for k in range(4):
            tap = <Py_ssize_t>(at + 1) - 2 + k
            taps[4 * i + k], weights[4 * i + k] = min(max(tap, 0), old - 1), cubic(at - tap)


def resample(const float[::1] values not None, const int64_t[::1] starts not None, const int64_t[::1] lengths not None,
             Py_ssize_t length):
    """Each run `values[start:start + its length]` stretched to `length` values, as (n, length). Ends are repeated."""
    cdef Py_ssize_t run, i, slot, n = starts.shape[0]
    require(lengths.shape[0] == n and length > 0, "each run needs a start and a length")
    for run in range(n):
        require(0 <= starts[run] and 0 < lengths[run] <= values.shape[0] - starts[run], "a run is empty or outside")
    result = np.empty((n, length), np.float32)
    cdef float[:, ::1] stretched = result
    # Runs of one length share their taps, which are kept in a slot chosen by that length.
    cdef int64_t[::1] held = np.zeros(SLOTS, np.int64)
    cdef int64_t[:, ::1] taps = np.empty((SLOTS, 4 * length), np.int64)
    cdef float[:, ::1] weights = np.empty((SLOTS, 4 * length), np.float32)
    cdef const float* source
    cdef int64_t* tap
    cdef float* weight
    with nogil:
        for run in range(n):
            slot = lengths[run] % SLOTS
            source, tap, weight = &values[starts[run]], &taps[slot, 0], &weights[slot, 0]
            if held[slot] != lengths[run]:
                held[slot] = lengths[run]
                plan(lengths[run], length, tap, weight)
            for i in range(length):
                stretched[run, i] = (weight[0] * source[tap[0]] + weight[1] * source[tap[1]]
                                     + (weight[2] * source[tap[2]] + weight[3] * source[tap[3]]))
                tap, weight = tap + 4, weight + 4
    return result
