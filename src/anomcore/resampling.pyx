"""Bicubic change of length, which lets cuboids of different sizes be compared (crowd paper, Section 3)."""

import numpy as np

from libc.math cimport fabs

include "common.pxi"


cdef inline double cubic(double distance) noexcept nogil:
    """Keys's convolution kernel with a = -0.5."""
    distance = fabs(distance)
    if distance < 1:
        return (1.5 * distance - 2.5) * distance * distance + 1
    return ((2.5 - 0.5 * distance) * distance - 4) * distance + 2


def resample(const float[::1] values not None, const int64_t[::1] starts not None, const int64_t[::1] lengths not None,
             Py_ssize_t length):
    """Each run `values[start:start + its length]` stretched to `length` values, as (n, length). Ends are repeated."""
    cdef Py_ssize_t run, i, tap, left, n = starts.shape[0]
    require(lengths.shape[0] == n and length > 0, "each run needs a start and a length")
    for run in range(n):
        require(0 <= starts[run] and 0 < lengths[run] <= values.shape[0] - starts[run], "a run is empty or outside")
    result = np.empty((n, length), np.float32)
    cdef float[:, ::1] stretched = result
    cdef double at, total, step
    with nogil:
        for run in range(n):
            step = <double>lengths[run] / length
            for i in range(length):
                at = (i + 0.5) * step - 0.5
                left, total = <Py_ssize_t>(at + 1) - 1, 0
                for tap in range(left - 1, left + 3):
                    total += cubic(at - tap) * values[starts[run] + min(max(tap, 0), lengths[run] - 1)]
                stretched[run, i] = total
    return result
