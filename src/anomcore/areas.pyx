"""Areas grown downhill from each maximum, and the cuboid where they intersect (crowd paper, Section 2.2, Eq. 5)."""

import numpy as np

include "common.pxi"
include "planes.pxi"


cdef inline void narrow(Planes plane, const int32_t* peak, int axis, float share, int32_t* box) noexcept nogil:
    """Walk both ways along `axis` while the values fall, and cut `box` to the stretch that was walked."""
    cdef const char* start = <const char*>&plane[peak[0], peak[1], peak[2]]
    cdef Py_ssize_t stride = plane.strides[axis], low = 0, high = 0
    cdef float floor = share * value_at(start, 0)
    while peak[axis] + low > box[axis] and floor < value_at(start, (low - 1) * stride) < value_at(start, low * stride):
        low -= 1
    while (peak[axis] + high + 1 < box[3 + axis]
           and floor < value_at(start, (high + 1) * stride) < value_at(start, high * stride)):
        high += 1
    box[axis], box[3 + axis] = peak[axis] + low, peak[axis] + high + 1


cdef inline float value_at(const char* start, Py_ssize_t offset) noexcept nogil:
    return (<const float*>(start + offset))[0]


def grow_cuboids(Planes xoy not None, Planes xot not None, Planes yot not None, const int32_t[:, ::1] peaks not None,
                 float share):
    """The half-open box (t0, y0, x0, t1, y1, x1) around each peak (t, y, x), as (n, 6) int32.

    Growth also stops at the clip's edge, and where the value falls to `share` of the peak's.
    """
    require_same_shape(xoy, xot, yot)
    require(peaks.shape[1] == 3, "peaks must be (n, 3)")
    cdef Py_ssize_t i
    cdef int axis
    result = np.zeros((peaks.shape[0], 6), np.int32)
    cdef int32_t[:, ::1] boxes = result
    for i in range(peaks.shape[0]):
        for axis in range(3):
            require(0 <= peaks[i, axis] < xoy.shape[axis], "a peak lies outside the clip")
            boxes[i, 3 + axis] = xoy.shape[axis]
    with nogil:
        for i in range(peaks.shape[0]):
            narrow(xoy, &peaks[i, 0], 2, share, &boxes[i, 0])
            narrow(xoy, &peaks[i, 0], 1, share, &boxes[i, 0])
            narrow(xot, &peaks[i, 0], 2, share, &boxes[i, 0])
            narrow(xot, &peaks[i, 0], 0, share, &boxes[i, 0])
            narrow(yot, &peaks[i, 0], 1, share, &boxes[i, 0])
            narrow(yot, &peaks[i, 0], 0, share, &boxes[i, 0])
    return result
