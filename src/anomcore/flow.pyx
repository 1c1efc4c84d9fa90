"""Lucas-Kanade motion of small patches, blind to a change of brightness."""

import numpy as np

from anomcore.vector import use_avx2

from libc.math cimport sqrtf

include "common.pxi"

cdef extern from "vector.h" nogil:
    enum: PATCH
    void template_portable(const uint8_t*, Py_ssize_t, float, float, float*, float*)
    void template_avx2(const uint8_t*, Py_ssize_t, float, float, float*, float*)
    void mismatch_portable(const uint8_t*, Py_ssize_t, float, float, const float*, float*)
    void mismatch_avx2(const uint8_t*, Py_ssize_t, float, float, const float*, float*)

cdef bint AVX2 = use_avx2()

cdef enum:
    RING = 11  # a patch with the pixels that interpolation and gradients read around it
    BATCH = 8  # patches solved in turns, so that the processor overlaps their steps

cdef float AREA = PATCH * PATCH
cdef float DAMPING = 1.0 * AREA  # keeps flat patches, and edges along their length, at the first guess
cdef float SETTLED = 0.05 ** 2  # squared pixels


cdef struct Image:
    const uint8_t* pixels
    Py_ssize_t height
    Py_ssize_t width


cdef struct Window:
    const uint8_t* corner
    Py_ssize_t stride
    float fx
    float fy


cdef struct Patch:
    float values[192]
    float sums[5]
    float x
    float y
    float xx
    float xy
    float yy
    float inverse
    bint settled


cdef inline Window window_at(Image image, float x, float y, uint8_t* spare) noexcept nogil:
    """The patch centred on (x, y). One that crosses the border is copied to `spare`, its edge repeated."""
    cdef Window window
    cdef Py_ssize_t row, column
    x = clamp(x, -PATCH, image.width + PATCH) + <float>(2 * PATCH - 3.5)
    y = clamp(y, -PATCH, image.height + PATCH) + <float>(2 * PATCH - 3.5)
    cdef Py_ssize_t left = <int>x - 2 * PATCH, top = <int>y - 2 * PATCH
    window.fx, window.fy = x - <int>x, y - <int>y
    if 1 <= left <= image.width - RING + 1 and 1 <= top <= image.height - RING + 1:
        window.corner, window.stride = image.pixels + top * image.width + left, image.width
        return window
    for row in range(RING):
        for column in range(RING):
            spare[row * RING + column] = image.pixels[min(max(top + row - 1, 0), image.height - 1) * image.width
                                                      + min(max(left + column - 1, 0), image.width - 1)]
    window.corner, window.stride = spare + RING + 1, RING
    return window


cdef void follow_batch(Image before, Image after, const float* points, float* shifts, float* quality, Py_ssize_t n,
                       int n_steps) noexcept nogil:
    cdef Patch patches[BATCH]
    cdef uint8_t spare[RING * RING]
    cdef float errors[4]
    cdef Patch* patch
    cdef Window at
    cdef Py_ssize_t i, _step
    cdef float ex, ey, dx, dy, mean
    for i in range(n):
        patch = &patches[i]
        patch.x, patch.y, patch.settled = points[2 * i], points[2 * i + 1], False
        at = window_at(before, patch.x, patch.y, spare)
        if AVX2:
            template_avx2(at.corner, at.stride, at.fx, at.fy, patch.values, patch.sums)
        else:
            template_portable(at.corner, at.stride, at.fx, at.fy, patch.values, patch.sums)
        patch.xx = patch.sums[2] - patch.sums[0] * patch.sums[0] / AREA + DAMPING
        patch.xy = patch.sums[3] - patch.sums[0] * patch.sums[1] / AREA
        patch.yy = patch.sums[4] - patch.sums[1] * patch.sums[1] / AREA + DAMPING
        patch.inverse = 1 / (patch.xx * patch.yy - patch.xy * patch.xy)
        dx = patch.xx - patch.yy
        quality[3 * i + 1] = (patch.xx + patch.yy - 2 * DAMPING) / AREA
        quality[3 * i + 2] = (quality[3 * i + 1] - sqrtf(dx * dx + 4 * patch.xy * patch.xy) / AREA) / 2
    for _step in range(n_steps):
        for i in range(n):
            patch = &patches[i]
            if patch.settled:
                continue
            at = window_at(after, patch.x + shifts[2 * i], patch.y + shifts[2 * i + 1], spare)
            if AVX2:
                mismatch_avx2(at.corner, at.stride, at.fx, at.fy, patch.values, errors)
            else:
                mismatch_portable(at.corner, at.stride, at.fx, at.fy, patch.values, errors)
            mean = errors[2] / AREA
            ex, ey = errors[0] - mean * patch.sums[0], errors[1] - mean * patch.sums[1]
            dx, dy = (patch.yy * ex - patch.xy * ey) * patch.inverse, (patch.xx * ey - patch.xy * ex) * patch.inverse
            shifts[2 * i] -= dx
            shifts[2 * i + 1] -= dy
            quality[3 * i] = errors[3] / AREA - mean * mean
            patch.settled = dx * dx + dy * dy < SETTLED


cdef Image image_of(const uint8_t[:, ::1] pixels) except *:
    require(0 < pixels.shape[0] < 65536 and 0 < pixels.shape[1] < 65536, "an image needs 1 to 65535 pixels a side")
    return Image(&pixels[0, 0], pixels.shape[0], pixels.shape[1])


def follow_patches(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
                   const float[:, ::1] points not None, float[:, ::1] shifts not None, int n_steps):
    """Refine `shifts` (in and out, (n, 2)): how far the 8 x 8 patch at each of `points` (x, y) has moved.

    Returns (n, 3), per pixel: the squared mismatch at the last step, the squared gradient, and the squared
    gradient in the patch's weakest direction, which is large only at corners.
    """
    cdef Image first = image_of(before), second = image_of(after)
    cdef Py_ssize_t i, batch, n = points.shape[0]
    require(points.shape[1] == shifts.shape[1] == 2 and shifts.shape[0] == n, "points and shifts must be (n, 2)")
    result = np.zeros((n, 3), np.float32)
    cdef float[:, ::1] quality = result
    with nogil:
        for batch in range((n + BATCH - 1) // BATCH):
            i = batch * BATCH
            follow_batch(first, second, &points[i, 0], &shifts[i, 0], &quality[i, 0], min(BATCH, n - i), n_steps)
    return result


def grid_flow(const uint8_t[:, ::1] before not None, const uint8_t[:, ::1] after not None,
              const uint8_t[:, ::1] active not None, const float[:, :, ::1] coarse not None, int cell, int n_steps):
    """Flow at the centres of the `active` cells, starting from `coarse`, the flow of images of half the size.

    Returns (rows, columns, 3): x and y in pixels, and a weight from 0 (inactive, or no match) to 1.
    """
    cdef Image first = image_of(before), second = image_of(after)
    cdef Py_ssize_t row, column, i, n = 0, n_rows = active.shape[0], n_columns = active.shape[1]
    require(coarse.shape[0] * 2 >= n_rows and coarse.shape[1] * 2 >= n_columns and coarse.shape[2] == 3,
            "coarse flow must be (rows / 2, columns / 2, 3)")
    result = np.zeros((n_rows, n_columns, 3), np.float32)
    cdef float[:, :, ::1] flow = result
    cdef float points[2 * BATCH]
    cdef float shifts[2 * BATCH]
    cdef float quality[3 * BATCH]
    cdef float* targets[BATCH]
    require(n_steps > 0, "there must be a step")
    with nogil:
        for row in range(n_rows):
            for column in range(n_columns):
                if active[row, column]:
                    points[2 * n], points[2 * n + 1] = (column + 0.5) * cell - 0.5, (row + 0.5) * cell - 0.5
                    shifts[2 * n] = 2 * coarse[row // 2, column // 2, 0]
                    shifts[2 * n + 1] = 2 * coarse[row // 2, column // 2, 1]
                    targets[n] = &flow[row, column, 0]
                    n += 1
                if n == BATCH or (row == n_rows - 1 and column == n_columns - 1):
                    follow_batch(first, second, points, shifts, quality, n, n_steps)
                    for i in range(n):
                        targets[i][0], targets[i][1] = shifts[2 * i], shifts[2 * i + 1]
                        targets[i][2] = quality[3 * i + 1] / (quality[3 * i + 1] + 2 * quality[3 * i] + 8)
                    n = 0
    return result
