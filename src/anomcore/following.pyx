"""Which earlier cuboid each one continues, and sums that are carried along those links."""

import numpy as np

include "common.pxi"

cdef enum:
    TIME, X, Y, VX, VY, BODY, WEIGHT, N_FIELDS

# What a link costs. Each of these four adds 1.
cdef const double ACROSS = 0.35, DOWN = 0.6  # body lengths from where it was foreseen
cdef const double SWERVE = 0.5  # of the two speeds, by which the velocities differ
cdef const double GAP_S = 0.8
cdef const double FAINT = 0.3  # and an earlier cuboid of no weight adds this
cdef const double MOST_COST = 1.75
cdef const double JITTER = 0.04  # body lengths a second, within which velocities are alike


cdef inline double squared(double value) noexcept nogil:
    return value * value


cdef inline double cost_of(const double* new, const double* old) noexcept nogil:
    cdef double gap_s = new[TIME] - old[TIME]
    cdef double speeds = (squared(new[VX]) + squared(new[VY]) + squared(old[VX]) + squared(old[VY])
                          + squared(JITTER * new[BODY]))
    return (squared((new[X] - gap_s * new[VX] - old[X]) / (ACROSS * new[BODY]))
            + squared((new[Y] - gap_s * new[VY] - old[Y]) / (DOWN * new[BODY]))
            + (squared(new[VX] - old[VX]) + squared(new[VY] - old[VY])) / (SWERVE * SWERVE * speeds)
            + gap_s / GAP_S + FAINT * (1 - old[WEIGHT]))


def link_cuboids(const double[:, ::1] cuboids not None, Py_ssize_t first, double longest_s):
    """For each cuboid from `first` on, the cheapest one up to `longest_s` before it, or -1.

    `cuboids` is (n, 7): time, place (2), velocity (2), body length, and weight. Links end where time falls.
    """
    require(cuboids.shape[1] == N_FIELDS and 0 <= first <= cuboids.shape[0], "cuboids must be (n, 7), and hold first")
    result = np.full(cuboids.shape[0] - first, -1, np.int32)
    cdef int32_t[::1] previous = result
    cdef Py_ssize_t i, j
    cdef double cost, least
    with nogil:
        for i in range(first, cuboids.shape[0]):
            least = MOST_COST
            for j in range(i - 1, -1, -1):
                if not cuboids[i, TIME] - longest_s <= cuboids[j, TIME] <= cuboids[j + 1, TIME]:
                    break
                if cuboids[j, TIME] < cuboids[i, TIME]:
                    cost = cost_of(&cuboids[i, 0], &cuboids[j, 0])
                    if cost < least:
                        least, previous[i - first] = cost, j
    return result


def carry_sums(double[:, ::1] sums not None, const int32_t[::1] previous not None, const double[::1] kept not None):
    """For each of the last `len(previous)` rows in turn: `sums[i] += kept[i] * sums[previous[i]]`, or not if -1."""
    cdef Py_ssize_t i, field, first = sums.shape[0] - previous.shape[0]
    require(first >= 0 and kept.shape[0] == previous.shape[0], "each link needs a row, and a share that is kept")
    for i in range(previous.shape[0]):
        require(-1 <= previous[i] < first + i, "a row's predecessor must be -1 or an earlier row")
    with nogil:
        for i in range(previous.shape[0]):
            if previous[i] >= 0:
                for field in range(sums.shape[1]):
                    sums[first + i, field] += kept[i] * sums[previous[i], field]
