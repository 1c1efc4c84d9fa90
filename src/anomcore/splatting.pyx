"""Gaussian splatting of particles onto a plane (crowd paper, Eq. 3)."""

import numpy as np

from anomcore.vector import use_avx2

from libc.math cimport exp, pi, sqrt

include "common.pxi"

cdef extern from "vector.h" nogil:
    void stamp_portable(float*, Py_ssize_t, const float*, const float*, float)
    void stamp_avx2(float*, Py_ssize_t, const float*, const float*, float)

cdef bint AVX2 = use_avx2()

cdef enum:
    PHASES = 32  # positions within a cell for which the bell is tabulated
    TAPS = 8  # cells that a bell covers along each axis


cdef class Splatter:
    """F(x) = sum_j value_j N(x; point_j, sigma^2 I) on a grid of `shape`, for `sigma` of 0.3 to 1.25 cells."""

    cdef float bells[PHASES + 1][TAPS]
    cdef Py_ssize_t n_rows, n_columns

    def __cinit__(self, shape, double sigma):
        cdef Py_ssize_t phase, tap
        cdef double distance
        self.n_rows, self.n_columns = shape
        require(0 <= self.n_rows < 65536 and 0 <= self.n_columns < 65536, "the plane's size is out of range")
        require(0.3 <= sigma <= 1.25, "sigma must lie between 0.3 and 1.25 cells")
        for phase in range(PHASES + 1):
            for tap in range(TAPS):
                distance = (tap - (TAPS // 2 - 1) - <double>phase / PHASES) / sigma
                self.bells[phase][tap] = exp(-distance * distance / 2) / (sigma * sqrt(2 * pi))

    def splat(self, const float[:, :] particles not None):
        """The plane for `particles`, whose first columns are x, y and value. Those over a cell outside are left out."""
        require(particles.shape[1] >= 3, "particles need x, y and a value")
        padded = np.zeros((self.n_rows + TAPS, self.n_columns + TAPS), np.float32)
        cdef float[:, ::1] plane = padded
        cdef Py_ssize_t i, row, column
        cdef double x, y
        cdef const float* across
        cdef const float* down
        with nogil:
            for i in range(particles.shape[0]):
                x, y = particles[i, 0] + 1.0, particles[i, 1] + 1.0
                if not (0 <= x < self.n_columns + 1 and 0 <= y < self.n_rows + 1):
                    continue
                column, row = <Py_ssize_t>x, <Py_ssize_t>y
                across = self.bells[<int>((x - column) * PHASES + 0.5)]
                down = self.bells[<int>((y - row) * PHASES + 0.5)]
                if AVX2:
                    stamp_avx2(&plane[row, column], plane.shape[1], down, across, particles[i, 2])
                else:
                    stamp_portable(&plane[row, column], plane.shape[1], down, across, particles[i, 2])
        return padded[TAPS // 2:TAPS // 2 + self.n_rows, TAPS // 2:TAPS // 2 + self.n_columns]
