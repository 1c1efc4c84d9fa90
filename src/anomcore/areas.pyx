"""Areas grown downhill from each maximum (crowd paper, Section 2.2)."""

import numpy as np

include "common.pxi"


def grow_cuboids(const float[:, :, ::1] volume not None, const int32_t[:, ::1] peaks not None, float share):
    """The half-open box (t0, y0, x0, t1, y1, x1) around each peak (t, y, x), as (n, 6) int32.

    It grows both ways along each axis while the values fall, until the volume's edge or `share` of the peak's value.
    """
    require(peaks.shape[1] == 3, "peaks must be (n, 3)")
    cdef Py_ssize_t i, stride
    cdef int axis
    cdef const float* peak
    result = np.zeros((peaks.shape[0], 6), np.int32)
    cdef int32_t[:, ::1] boxes = result
    for i in range(peaks.shape[0]):
        for axis in range(3):
            require(0 <= peaks[i, axis] < volume.shape[axis], "a peak lies outside the clip")
    with nogil:
        for i in range(peaks.shape[0]):
            peak = &volume[peaks[i, 0], peaks[i, 1], peaks[i, 2]]
            for axis in range(3):
                stride = volume.strides[axis] // <Py_ssize_t>sizeof(float)
                boxes[i, axis] = peaks[i, axis] - steps_down(peak, -stride, peaks[i, axis], share)
                boxes[i, 3 + axis] = peaks[i, axis] + 1
                boxes[i, 3 + axis] += steps_down(peak, stride, volume.shape[axis] - boxes[i, 3 + axis], share)
    return result


cdef inline Py_ssize_t steps_down(const float* peak, Py_ssize_t stride, Py_ssize_t most, float share) noexcept nogil:
    cdef Py_ssize_t n = 0
    while n < most and share * peak[0] < peak[(n + 1) * stride] < peak[n * stride]:
        n += 1
    return n
