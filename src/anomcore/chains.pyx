"""Looking back along chains of items, each of which names the one before it."""

import numpy as np

include "common.pxi"


cdef int require_chains(const int32_t[::1] previous, const double[::1] times, const int32_t[::1] items) except -1:
    """Time must fall along every link, which also rules out cycles."""
    cdef Py_ssize_t i, n = previous.shape[0]
    require(times.shape[0] == n, "each item needs a time")
    for i in range(n):
        require(-1 <= previous[i] < n and (previous[i] < 0 or times[previous[i]] < times[i]),
                "an item's predecessor must be -1 or an earlier item")
    return require_indices(items, n)


def trailing_sums(const int32_t[::1] previous not None, const double[::1] times not None,
                  const int32_t[::1] items not None, const double[::1] values not None, double span):
    """For each of `items`, the sum of `values` over it and its predecessors less than `span` before it."""
    require_chains(previous, times, items)
    require(values.shape[0] == previous.shape[0], "each item needs a value")
    cdef double[::1] sums = np.zeros(items.shape[0])
    cdef Py_ssize_t i, at
    cdef double total, since
    with nogil:
        for i in range(items.shape[0]):
            at, total, since = items[i], 0, times[items[i]] - span
            while at >= 0 and times[at] > since:
                total += values[at]
                at = previous[at]
            sums[i] = total
    return np.asarray(sums)


def trails(const int32_t[::1] previous not None, const double[::1] times not None, const int32_t[::1] items not None,
           double span, Py_ssize_t most):
    """(n, most): each of `items` and then its predecessors less than `span` before it, padded with -1."""
    require_chains(previous, times, items)
    result = np.full((items.shape[0], most), -1, np.int32)
    cdef int32_t[:, ::1] found = result
    cdef Py_ssize_t i, n, at
    with nogil:
        for i in range(items.shape[0]):
            at, n = items[i], 0
            while n < most and at >= 0 and times[at] > times[items[i]] - span:
                found[i, n] = at
                at, n = previous[at], n + 1
    return result
