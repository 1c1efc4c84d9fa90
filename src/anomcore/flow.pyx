"""The motion of patches at given points, or on a grid."""

import numpy as np

from libc.math cimport hypotf

include "common.pxi"
include "patches.pxi"

cdef float LONG_SHIFT = 2  # pixels
cdef float GAIN = 1.5  # by which a long shift must match better than none, if that is asked
cdef float FLAT = 8  # the contrast at which a faultless match has half the weight


def follow_patches(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
                   const float[:, ::1] points not None, float[:, ::1] shifts not None, int n_steps):
    """Refine `shifts` (in and out, (n, 2)): how far the 8 x 8 patch at each of `points` (x, y) has moved.

    Returns (n, 3), per pixel: the squared mismatch at the last step, the squared gradient, and the squared
    gradient in the patch's weakest direction, which is large only at corners.
    """
    cdef Image first = image_of(before), second = image_of(after)
    cdef Py_ssize_t i, batch, start, end, n = points.shape[0]
    require(points.shape[1] == shifts.shape[1] == 2 and shifts.shape[0] == n, "points and shifts must be (n, 2)")
    result = np.zeros((n, 3), np.float32)
    cdef float[:, ::1] quality = result
    cdef Patch patches[BATCH]
    cdef Patch* patch
    with nogil:
        for batch in range((n + BATCH - 1) // BATCH):
            start, end = batch * BATCH, min(batch * BATCH + BATCH, n)
            for i in range(start, end):
                patch = &patches[i - start]
                patch.x, patch.y, patch.dx, patch.dy = points[i, 0], points[i, 1], shifts[i, 0], shifts[i, 1]
            follow_batch(first, second, patches, end - start, n_steps)
            for i in range(start, end):
                patch = &patches[i - start]
                shifts[i, 0], shifts[i, 1] = patch.dx, patch.dy
                quality[i, 0], quality[i, 1] = patch.error, contrast_of(patch)
                quality[i, 2] = (quality[i, 1] - hypotf(patch.xx - patch.yy, 2 * patch.xy) / AREA) / 2
    return result


cdef inline void record(Image after, const Patch* patch, float* flow, float penalty, bint strict) noexcept nogil:
    cdef float at_rest[3]
    if strict and patch.dx * patch.dx + patch.dy * patch.dy > LONG_SHIFT * LONG_SHIFT:
        compare(after, patch, 0, 0, at_rest)
        if at_rest[2] < AREA * (GAIN * patch.error + FLAT):
            return
    flow[0], flow[1] = patch.dx, patch.dy
    flow[2] = contrast_of(patch) / (contrast_of(patch) + penalty * patch.error + FLAT)


def grid_flow(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
              const uint8_t[:, ::1] active not None, const float[:, :, ::1] coarse not None, int cell, int n_steps,
              float penalty, bint strict):
    """Flow at the centres of the `active` cells, starting from `coarse`, the flow of images of half the size.

    Returns (rows, columns, 3): x and y in pixels, and a weight from 0 (inactive, or no match) to 1, which is
    contrast / (contrast + `penalty` * mismatch + 8). If `strict`, a long shift that matches little better than none
    is no match: it came from something near, by way of the coarse flow.
    """
    cdef Image first = image_of(before), second = image_of(after)
    cdef Py_ssize_t row, column, i, n = 0, n_rows = active.shape[0], n_columns = active.shape[1]
    require(coarse.shape[0] * 2 >= n_rows and coarse.shape[1] * 2 >= n_columns and coarse.shape[2] == 3,
            "coarse flow must be (rows / 2, columns / 2, 3)")
    result = np.zeros((n_rows, n_columns, 3), np.float32)
    cdef float[:, :, ::1] flow = result
    cdef Patch patches[BATCH]
    cdef float* targets[BATCH]
    require(n_steps > 0, "there must be a step")
    with nogil:
        for row in range(n_rows):
            for column in range(n_columns):
                if active[row, column]:
                    patches[n].x, patches[n].y = (column + 0.5) * cell - 0.5, (row + 0.5) * cell - 0.5
                    patches[n].dx = 2 * coarse[row // 2, column // 2, 0]
                    patches[n].dy = 2 * coarse[row // 2, column // 2, 1]
                    targets[n] = &flow[row, column, 0]
                    n += 1
                if n == BATCH or (row == n_rows - 1 and column == n_columns - 1):
                    follow_batch(first, second, patches, n, n_steps)
                    for i in range(n):
                        record(second, &patches[i], targets[i], penalty, strict)
                    n = 0
    return result
