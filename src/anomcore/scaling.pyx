"""Resizing a grey picture, which is done to every frame that is analysed."""

import numpy as np

from anomcore.vector import use_avx2

from libc.stdint cimport int8_t, int16_t

include "common.pxi"

cdef extern from "vector.h" nogil:
    void pick_portable(const uint8_t*, const int32_t*, const uint8_t*, const int8_t*, int16_t*, Py_ssize_t)
    void pick_avx2(const uint8_t*, const int32_t*, const uint8_t*, const int8_t*, int16_t*, Py_ssize_t)
    void merge_portable(const int16_t*, const int16_t*, int16_t, uint8_t*, Py_ssize_t)
    void merge_avx2(const int16_t*, const int16_t*, int16_t, uint8_t*, Py_ssize_t)

cdef bint AVX2 = use_avx2()

cdef enum:
    GROUP = 8  # new pixels that are picked at once
    SPAN = 16  # the old ones that they lie among
    WHOLE = 64  # the sum of two weights


cdef inline (int, float) source_of(Py_ssize_t index, Py_ssize_t n_old, Py_ssize_t n_new) noexcept nogil:
    """The old pixel before a new one's centre, and the share of the pixel after that."""
    cdef float place = clamp((index + 0.5) * n_old / n_new - 0.5, 0, n_old - 1)
    cdef int first = min(<int>place, n_old - 2)
    return first, place - first


cdef class Scaler:
    """`cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR)` to a grey level or two, for pictures `old_width` wide.

    The new width must be a multiple of 16, and at least half of the old.
    """

    cdef Py_ssize_t old_width, width, height
    cdef int32_t[::1] starts
    cdef uint8_t[::1] picks
    cdef int8_t[::1] weights

    def __cinit__(self, Py_ssize_t old_width, size):
        cdef Py_ssize_t x
        cdef int first
        cdef float share
        self.old_width, (self.width, self.height) = old_width, size
        require(0 < self.width < 65536 and 0 < self.height < 65536 and self.width % SPAN == 0, "a size is out of range")
        require(SPAN <= old_width <= 2 * self.width, "the old width must be from 16 to twice the new")
        self.starts = np.empty(self.width // GROUP, np.int32)
        self.picks, self.weights = np.empty(2 * self.width, np.uint8), np.empty(2 * self.width, np.int8)
        for x in range(self.width):
            first, share = source_of(x, old_width, self.width)
            if x % GROUP == 0:
                self.starts[x // GROUP] = min(first, old_width - SPAN)
            self.picks[2 * x] = min(first - self.starts[x // GROUP], SPAN - 2)
            self.picks[2 * x + 1] = self.picks[2 * x] + 1
            self.weights[2 * x + 1] = <int8_t>(WHOLE * share + 0.5)
            self.weights[2 * x] = WHOLE - self.weights[2 * x + 1]

    def scaled(self, const uint8_t[:, :] grey not None):
        """Its rows may lie apart, but each must be unbroken."""
        require(grey.shape[1] == self.old_width and grey.shape[0] > 1 and grey.strides[1] == 1, "not such a picture")
        result = np.empty((self.height, self.width), np.uint8)
        cdef uint8_t[:, ::1] new = result
        cdef int16_t[:, ::1] rows = np.empty((2, self.width), np.int16)  # old rows, even and odd, at the new width
        cdef Py_ssize_t y, row, n_picked = 0
        cdef int top
        cdef float share
        with nogil:
            for y in range(self.height):
                top, share = source_of(y, grey.shape[0], self.height)
                for row in range(max(top, n_picked), top + 2):
                    (pick_avx2 if AVX2 else pick_portable)(&grey[row, 0], &self.starts[0], &self.picks[0],
                                                           &self.weights[0], &rows[row % 2, 0], self.width)
                n_picked = top + 2
                (merge_avx2 if AVX2 else merge_portable)(&rows[top % 2, 0], &rows[1 - top % 2, 0],
                                                         <int16_t>(32767 * share), &new[y, 0], self.width)
        return result
