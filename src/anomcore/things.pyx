"""The pose of things that stand, and what tells them from ghosts and patches of light."""

import numpy as np

from libc.math cimport atan2f, fabsf, hypotf, sqrtf

include "common.pxi"
include "labels.pxi"

cdef enum:  # see `measure_things`
    LENGTH = 5, THICKNESS, TILT, GREY, GREY_BEHIND, CONTRAST, CHANGED, OUTLINE, SHOW_THROUGH, N_FIELDS

cdef enum:
    REACH = 2  # pixels from a rim, within which its blur lies


cdef struct Pictures:
    const uint8_t* frame
    const uint8_t* earlier
    const uint8_t* background


cdef struct Tally:
    double area, x, y, xx, xy, yy, grey, behind, contrast, changed
    double n_rim, outline  # the steps across its rim in the frame, less those in the background
    double own_texture, shared_texture, hidden_texture  # products of the gradients inside it


cdef inline void tally_side(Labels labels, Pictures pictures, Py_ssize_t x, Py_ssize_t y, int dx, int dy,
                            Tally* tally) noexcept nogil:
    """What lies to one side of a pixel: its thing's rim, or more of the thing."""
    cdef Py_ssize_t at = y * labels.width + x, beside = near(labels, x + dx, y + dy)
    cdef Py_ssize_t outer = near(labels, x + REACH * dx, y + REACH * dy), inner = near(labels, x - dx, y - dy)
    cdef int own, hidden
    if labels.pixels[beside] != labels.pixels[at]:
        tally.n_rim += 1
        tally.outline += (abs(pictures.frame[outer] - pictures.frame[inner])
                          - abs(pictures.background[outer] - pictures.background[inner]))
    elif labels.pixels[near(labels, x + (REACH + 1) * dx, y + (REACH + 1) * dy)] == labels.pixels[at]:
        own, hidden = pictures.frame[beside] - pictures.frame[at], pictures.background[beside] - pictures.background[at]
        if labels.pixels[near(labels, x - REACH * dx, y - REACH * dy)] == labels.pixels[at]:
            tally.own_texture += own * own
            tally.shared_texture += own * hidden
            tally.hidden_texture += hidden * hidden


cdef void measure_thing(Labels labels, uint16_t label, const int32_t* box, Pictures pictures, int least_change,
                        float* thing) noexcept nogil:
    cdef Tally t = Tally(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    cdef Py_ssize_t x, y, at
    for y in range(box[Y0], box[Y1]):
        for x in range(box[X0], box[X1]):
            at = y * labels.width + x
            if labels.pixels[at] != label:
                continue
            t.area, t.x, t.y, t.xx, t.xy, t.yy = t.area + 1, t.x + x, t.y + y, t.xx + x * x, t.xy + x * y, t.yy + y * y
            t.grey, t.behind = t.grey + pictures.frame[at], t.behind + pictures.background[at]
            t.contrast += abs(pictures.frame[at] - pictures.background[at])
            t.changed += abs(pictures.frame[at] - pictures.earlier[at]) > least_change
            tally_side(labels, pictures, x, y, 1, 0, &t)
            tally_side(labels, pictures, x, y, -1, 0, &t)
            tally_side(labels, pictures, x, y, 0, 1, &t)
            tally_side(labels, pictures, x, y, 0, -1, &t)
    cdef float xx = (t.xx - t.x * t.x / t.area) / t.area, yy = (t.yy - t.y * t.y / t.area) / t.area
    cdef float xy = (t.xy - t.x * t.y / t.area) / t.area, gap = hypotf(yy - xx, 2 * xy)
    thing[X0], thing[Y0], thing[X1], thing[Y1], thing[AREA] = box[X0], box[Y0], box[X1], box[Y1], t.area
    thing[LENGTH], thing[THICKNESS] = sqrtf(6 * (xx + yy + gap) + 1), sqrtf(max(6 * (xx + yy - gap), 0) + 1)
    thing[TILT] = atan2f(2 * fabsf(xy), yy - xx) / 2
    thing[GREY], thing[GREY_BEHIND], thing[CHANGED] = t.grey / t.area, t.behind / t.area, t.changed / t.area
    thing[CONTRAST] = t.contrast / t.area
    thing[OUTLINE] = t.outline / max(t.n_rim, 1) / max(thing[CONTRAST], 1)
    thing[SHOW_THROUGH] = t.shared_texture / sqrtf((t.own_texture + t.area) * (t.hidden_texture + t.area))


def measure_things(const uint16_t[:, ::1] labels not None, Py_ssize_t n_labels, const uint8_t[:, ::1] frame not None,
                   const uint8_t[:, ::1] earlier not None, const uint8_t[:, ::1] background not None, int least_change):
    """(n_labels, 14), with zeros for 0 and any label that is not used.

    The columns are a thing's box and area; the sides of the rectangle with its moments, and the angle of that from
    upright; its mean grey in the `frame` and the `background`, and their mean difference; its share that has changed
    since an `earlier` frame; its outline, from about 1 where only the frame has one to -1 where only the background
    has; and the correlation of the two pictures' gradients inside it, which is near 1 in a light or a shadow.
    """
    require_picture(labels, frame)
    require_picture(labels, earlier)
    require_picture(labels, background)
    cdef const int32_t[:, ::1] bounds = bounds_of(labels, n_labels)
    result = np.zeros((n_labels, N_FIELDS), np.float32)
    cdef float[:, ::1] things = result
    cdef Labels picture = Labels(&labels[0, 0], labels.shape[0], labels.shape[1])
    cdef Pictures pictures = Pictures(&frame[0, 0], &earlier[0, 0], &background[0, 0])
    cdef Py_ssize_t label
    with nogil:
        for label in range(1, n_labels):
            if bounds[label, X1]:
                measure_thing(picture, label, &bounds[label, 0], pictures, least_change, &things[label, 0])
    return result
