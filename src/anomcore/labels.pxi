# A picture whose pixels hold the number of the connected part that they belong to, or 0.

from libc.stdint cimport uint16_t
from libc.stdlib cimport abs

cdef enum:  # a part's first fields
    X0, Y0, X1, Y1, AREA


cdef struct Labels:
    const uint16_t* pixels
    Py_ssize_t height, width


cdef int require_picture(const uint16_t[:, ::1] labels, const uint8_t[:, ::1] picture) except -1:
    require(labels.shape[0] == picture.shape[0] > 0 and labels.shape[1] == picture.shape[1] > 0,
            "labels and pictures must have one size")
    return 0


cdef bounds_of(const uint16_t[:, ::1] labels, Py_ssize_t n_labels):
    """(n_labels, 4): each label's half-open box, which is empty for 0."""
    require(0 < n_labels <= 65536, "there must be 1 to 65536 labels")
    result = np.zeros((n_labels, 4), np.int32)
    cdef int32_t[:, ::1] bounds = result
    cdef int32_t* box
    cdef int32_t x, y
    cdef bint is_known = True
    with nogil:
        for y in range(labels.shape[0]):
            for x in range(labels.shape[1]):
                if not labels[y, x]:
                    continue
                if labels[y, x] >= n_labels:
                    is_known = False
                    continue
                box = &bounds[labels[y, x], 0]
                if not box[X1]:
                    box[X0], box[Y0] = x, y
                box[X0], box[X1], box[Y1] = min(box[X0], x), max(box[X1], x + 1), y + 1
    require(is_known, "a label is out of range")
    return result


cdef inline Py_ssize_t near(Labels labels, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
    """The index of the pixel nearest to a place, which may lie outside the picture."""
    return min(max(y, 0), labels.height - 1) * labels.width + min(max(x, 0), labels.width - 1)
