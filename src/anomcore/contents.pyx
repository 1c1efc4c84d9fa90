"""What lies inside cuboids."""

import numpy as np

include "common.pxi"


cdef int require_boxes(const int32_t[:, ::1] boxes, const Py_ssize_t* shape) except -1:
    cdef Py_ssize_t i, axis
    require(boxes.shape[1] == 6, "boxes must be (n, 6)")
    for i in range(boxes.shape[0]):
        for axis in range(3):
            require(0 <= boxes[i, axis] < boxes[i, 3 + axis] <= shape[axis], "a box is empty or outside the clip")
    return 0


def box_sums(const float[:, :, :, ::1] motion not None, const int32_t[:, ::1] boxes not None):
    """`motion[t0:t1, y0:y1, x0:x1].sum((0, 1, 2))` for each box, where `motion` is (T, H, W, 4)."""
    require(motion.shape[3] == 4, "motion must be (T, H, W, 4)")
    require_boxes(boxes, &motion.shape[0])
    result = np.empty((boxes.shape[0], 4), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t i, t, y, x, part
    cdef float totals[4]
    with nogil:
        for i in range(boxes.shape[0]):
            totals[0] = totals[1] = totals[2] = totals[3] = 0
            for t in range(boxes[i, 0], boxes[i, 3]):
                for y in range(boxes[i, 1], boxes[i, 4]):
                    for x in range(boxes[i, 2], boxes[i, 5]):
                        for part in range(4):
                            totals[part] += (&motion[t, y, 0, 0])[4 * x + part]
            for part in range(4):
                sums[i, part] = totals[part]
    return result


def box_values(const float[:, :, ::1] volume not None, const int32_t[:, ::1] boxes not None, bint profiles):
    """The boxes' values end to end, and how many each has.

    A box gives all of its values, flattened, or with `profiles` only its three centre lines along t, y and x.
    """
    require_boxes(boxes, &volume.shape[0])
    cdef Py_ssize_t i, t, y, x, n = 0
    cdef int32_t[::1] lengths = np.empty(boxes.shape[0], np.int32)
    for i in range(boxes.shape[0]):
        t, y, x = boxes[i, 3] - boxes[i, 0], boxes[i, 4] - boxes[i, 1], boxes[i, 5] - boxes[i, 2]
        require(t * y * x < 2147483647, "a box is too large")
        lengths[i] = t + y + x if profiles else t * y * x
        n += lengths[i]
    result = np.empty(n, np.float32)
    cdef float[::1] values = result
    cdef const int32_t* box
    with nogil:
        n = 0
        for i in range(boxes.shape[0]):
            box = &boxes[i, 0]
            if profiles:
                for t in range(box[0], box[3]):
                    values[n] = volume[t, (box[1] + box[4]) // 2, (box[2] + box[5]) // 2]
                    n += 1
                for y in range(box[1], box[4]):
                    values[n] = volume[(box[0] + box[3]) // 2, y, (box[2] + box[5]) // 2]
                    n += 1
                for x in range(box[2], box[5]):
                    values[n] = volume[(box[0] + box[3]) // 2, (box[1] + box[4]) // 2, x]
                    n += 1
                continue
            for t in range(box[0], box[3]):
                for y in range(box[1], box[4]):
                    for x in range(box[2], box[5]):
                        values[n] = volume[t, y, x]
                        n += 1
    return result, np.asarray(lengths)
