# Lucas-Kanade motion of small patches, blind to a change of brightness.

from anomcore.vector import use_avx2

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
    float x  # its centre, and its shift: the caller sets these four
    float y
    float dx
    float dy
    float error  # the squared mismatch a pixel, at the last step
    float xx  # the sums of its gradients' products, damped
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


cdef inline void compare(Image after, const Patch* patch, float dx, float dy, float* errors) noexcept nogil:
    """`errors` gets the sums of e gx, e gy and e e, where e is the mismatch at this shift, less its mean."""
    cdef uint8_t spare[RING * RING]
    cdef float sums[4]
    cdef Window at = window_at(after, patch.x + dx, patch.y + dy, spare)
    if AVX2:
        mismatch_avx2(at.corner, at.stride, at.fx, at.fy, patch.values, sums)
    else:
        mismatch_portable(at.corner, at.stride, at.fx, at.fy, patch.values, sums)
    cdef float mean = sums[2] / AREA
    errors[0], errors[1] = sums[0] - mean * patch.sums[0], sums[1] - mean * patch.sums[1]
    errors[2] = sums[3] - mean * sums[2]


cdef void follow_batch(Image before, Image after, Patch* patches, Py_ssize_t n, int n_steps) noexcept nogil:
    """Refine the shifts of up to BATCH patches."""
    cdef uint8_t spare[RING * RING]
    cdef float errors[3]
    cdef Patch* patch
    cdef Window at
    cdef Py_ssize_t i, _step
    cdef float ex, ey, dx, dy
    for i in range(n):
        patch = &patches[i]
        patch.error, patch.settled = 0, False
        at = window_at(before, patch.x, patch.y, spare)
        if AVX2:
            template_avx2(at.corner, at.stride, at.fx, at.fy, patch.values, patch.sums)
        else:
            template_portable(at.corner, at.stride, at.fx, at.fy, patch.values, patch.sums)
        patch.xx = patch.sums[2] - patch.sums[0] * patch.sums[0] / AREA + DAMPING
        patch.xy = patch.sums[3] - patch.sums[0] * patch.sums[1] / AREA
        patch.yy = patch.sums[4] - patch.sums[1] * patch.sums[1] / AREA + DAMPING
        patch.inverse = 1 / (patch.xx * patch.yy - patch.xy * patch.xy)
    for _step in range(n_steps):
        for i in range(n):
            patch = &patches[i]
            if patch.settled:
                continue
            compare(after, patch, patch.dx, patch.dy, errors)
            ex, ey, patch.error = errors[0], errors[1], errors[2] / AREA
            dx, dy = (patch.yy * ex - patch.xy * ey) * patch.inverse, (patch.xx * ey - patch.xy * ex) * patch.inverse
            patch.dx -= dx
            patch.dy -= dy
            patch.settled = dx * dx + dy * dy < SETTLED


cdef inline float contrast_of(const Patch* patch) noexcept nogil:
    """The squared gradient a pixel."""
    return (patch.xx + patch.yy - 2 * DAMPING) / AREA


cdef Image image_of(const uint8_t[:, ::1] pixels) except *:
    require(0 < pixels.shape[0] < 65536 and 0 < pixels.shape[1] < 65536, "an image needs 1 to 65535 pixels a side")
    return Image(&pixels[0, 0], pixels.shape[0], pixels.shape[1])
