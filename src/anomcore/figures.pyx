"""The size, outline and texture of figures: the connected parts of what differs from the background."""

import numpy as np

include "common.pxi"
include "labels.pxi"

cdef enum:  # see `measure_figures`
    GIRTH = 5, LOW_GIRTH, LOW_SHARE, FLATNESS, CLARITY, N_FIELDS

cdef const float LOW = 2 / 3.0  # of a figure's height, below which its legs are


cdef uint16_t commonest(Labels labels, const int32_t* box, int32_t* counts) noexcept nogil:
    """The label with the most pixels in a box, other than 0. `counts` are zeros, and are left so."""
    cdef Py_ssize_t x, y, left = max(box[X0], 0), right = min(box[X1], labels.width)
    cdef uint16_t label, best = 0
    for y in range(max(box[Y0], 0), min(box[Y1], labels.height)):
        for x in range(left, right):
            label = labels.pixels[y * labels.width + x]
            if label:
                counts[label] += 1
                best = label if counts[label] > counts[best] else best
    for y in range(max(box[Y0], 0), min(box[Y1], labels.height)):
        for x in range(left, right):
            counts[labels.pixels[y * labels.width + x]] = 0
    return best


cdef void measure_figure(Labels labels, uint16_t label, const int32_t* box, const uint8_t* frame, const uint8_t* clear,
                         float* figure) noexcept nogil:
    cdef Py_ssize_t x, y, at, low = box[Y0] + <Py_ssize_t>(LOW * (box[Y1] - box[Y0]))
    cdef int64_t area = 0, n_runs = 0, high_area = 0, n_high_runs = 0, across = 0, down = 0, n_clear = 0
    cdef bint is_in, was_in
    for y in range(box[Y0], box[Y1]):
        if y == low:
            high_area, n_high_runs = area, n_runs
        was_in = False
        for x in range(box[X0], box[X1]):
            at = y * labels.width + x
            is_in = labels.pixels[at] == label
            if is_in:
                area, n_runs, n_clear = area + 1, n_runs + (not was_in), n_clear + (clear[at] > 0)
                across += abs(frame[at + (x + 1 < labels.width)] - frame[at - (x > 0)])
                down += abs(frame[near(labels, x, y + 1)] - frame[near(labels, x, y - 1)])
            was_in = is_in
    figure[X0], figure[Y0], figure[X1], figure[Y1], figure[AREA] = box[X0], box[Y0], box[X1], box[Y1], area
    figure[GIRTH], figure[LOW_GIRTH] = <float>area / n_runs, <float>(area - high_area) / (n_runs - n_high_runs)
    figure[LOW_SHARE], figure[CLARITY] = <float>(area - high_area) / area, <float>n_clear / area
    figure[FLATNESS] = <float>(down + 2 * area) / (across + 2 * area)


def measure_figures(const uint16_t[:, ::1] labels not None, Py_ssize_t n_labels, const int32_t[:, ::1] boxes not None,
                    const uint8_t[:, ::1] frame not None, const uint8_t[:, ::1] clear not None):
    """For each of `boxes` (x0, y0, x1, y1), the whole of the figure that fills it most, or zeros if it holds none.

    Returns (n, 10): the figure's box and area; the mean length of its runs of pixels across, and of those in its lowest
    third; that third's share of its area; its gradients down over those across; and its share that is `clear`.
    """
    require_picture(labels, frame)
    require_picture(labels, clear)
    require(boxes.shape[1] == 4, "boxes must be (n, 4)")
    cdef const int32_t[:, ::1] bounds = bounds_of(labels, n_labels)
    measured, chosen = np.zeros((n_labels, N_FIELDS), np.float32), np.empty(boxes.shape[0], np.int32)
    cdef float[:, ::1] figures = measured
    cdef int32_t[::1] own = chosen, counts = np.zeros(n_labels, np.int32)
    cdef Labels picture = Labels(&labels[0, 0], labels.shape[0], labels.shape[1])
    cdef Py_ssize_t i
    with nogil:
        for i in range(boxes.shape[0]):
            own[i] = commonest(picture, &boxes[i, 0], &counts[0])
            if own[i] and not figures[own[i], AREA]:
                measure_figure(picture, own[i], &bounds[own[i], 0], &frame[0, 0], &clear[0, 0], &figures[own[i], 0])
    return measured.take(chosen, 0)
