"""Following layers from frame to frame: where each has gone, which pixels it shows, and what it looks like now."""

import numpy as np

include "common.pxi"
include "layer.pxi"
include "sheets.pxi"
include "warping.pxi"
include "fitting.pxi"
include "finding.pxi"
include "claiming.pxi"
include "shapes.pxi"
include "learning.pxi"

cdef const float SPEED_GAIN = 0.5  # by which its speed follows each step
cdef const float DEAD_STOP = 0.5  # of its expected step, short of which by a pixel it follows at once
cdef const float CAUGHT = 0.3  # of that step: a fit that is farther out has caught on one that it is passing
cdef const float RIM = 0.6  # of its box's side, from its centre to the edge that it is going out by
cdef const float STANDING = 0.1  # of its lengths a second
cdef const float DRAW = 0.25  # see `drawn`
cdef const float MOST_LAG = 0.35
cdef const float ACROSS = 0.25  # of a step's length, that counts for both ways
cdef const float CREEP = 0.1  # and of its size a second, so that one that stands comes right in the end
cdef const float FITTING_STEP = 0.6  # pixels that a layer must be expected to have gone, to be fitted again
cdef const float REFIT_S = 0.15  # after which it is fitted anyway
cdef const float REFIT_SHARE = 0.1  # of the time that it has stood, more
cdef const float RESTING_SEEN = 0.8  # of its mask, that must be seen or hidden for it to rest
cdef const float SETTLED_S = 2  # unless it has stood for so long
cdef const float LONGEST_REST_S = 0.35
cdef const float RELEARN_S = 2  # after which the greys of one that stands are learnt again
cdef const float WELL_SEEN = 0.6  # if so much of it is seen


cdef Layer _layer
LAYER = np.asarray(<Layer[:1]>&_layer).dtype


cdef int require_layers(const Layer[::1] layers, const Pictures* pictures) except -1:
    cdef Py_ssize_t i
    cdef const Sheet* sheet
    require(layers.shape[0] <= MOST_LAYERS, "there are too many layers")
    for i in range(layers.shape[0]):
        sheet = &layers[i].sheet
        require(0 <= sheet.level < N_LEVELS and 2 <= sheet.n_columns <= SIDE and 2 <= sheet.n_rows <= SIDE
                and 0 < sheet.left < pictures.frame[sheet.level].width - sheet.n_columns
                and 0 < sheet.top < pictures.frame[sheet.level].height - sheet.n_rows, "a sheet is out of range")
    return 0


cdef inline float drawn(float shown, float wanted, float step, float side) noexcept nogil:
    """`shown`, drawn towards `wanted` by a share of a `step`, and at once to within a share of a `side`."""
    shown = clamp(shown, wanted - MOST_LAG * side, wanted + MOST_LAG * side)
    return shown + clamp(wanted - shown, -DRAW * step, DRAW * step)


cdef void show(Layer* layer, float dx, float dy, float grown) noexcept nogil:
    """Before a step. From a pole, a pixel down is much ground, so a box may slide that way only as it goes that way."""
    cdef float gone = ACROSS * length_of(dx, dy) + CREEP * size_of(layer) * layer.unfitted_s if layer.number else 1e6
    cdef float across = fabsf(dx) + gone, down = fabsf(dy) + gone
    layer.shown_x = drawn(layer.shown_x, layer.x, across, layer.width) + dx
    layer.shown_y = drawn(layer.shown_y, layer.y, down, layer.height) + dy
    layer.shown_width = drawn(layer.shown_width, layer.width, 2 * across, 2 * layer.width) * grown
    layer.shown_height = drawn(layer.shown_height, layer.height, 2 * down, 2 * layer.height) * grown


cdef void follow(Layer* layer, const Pictures* pictures, Sighting* sighting, uint8_t name,
                 bint may_stop) noexcept nogil:
    cdef float step_s = layer.unfitted_s, size = 1 << layer.sheet.level
    cdef float nearer = clamp(1 + layer.growth * layer.vy * step_s, 0.7, 1.4)
    cdef Pose expected = Pose((layer.x + nearer * layer.vx * step_s) / size,
                              (layer.y + nearer * layer.vy * step_s) / size, nearer * layer.zoom, layer.gain)
    cdef Pose pose = fitted(layer, pictures, expected, may_stop)
    cdef float step = length_of(layer.vx, layer.vy) * step_s
    if not may_stop and step > 1 and size * length_of(pose.x - expected.x, pose.y - expected.y) > CAUGHT * step:
        pose = expected
    pose.zoom, pose.gain = clamp(pose.zoom, 0.5, 2), clamp(pose.gain, 0.1, 10)
    cdef float x = size * pose.x, y = size * pose.y, grown = pose.zoom / layer.zoom
    lay_out(&sighting.sheet, pictures.frame, x, y, grown * layer.width, grown * layer.height)
    warp(&layer.sheet, &sighting.sheet, pictures.frame, layer.sheet_x - x / pose.zoom, layer.sheet_y - y / pose.zoom,
         1 / pose.zoom, pose.gain)
    claim(layer, pictures, sighting, name)
    if layer.seen < LEAST_SEEN and layer.age_s > 0:
        pose, x, y, grown = expected, size * expected.x, size * expected.y, nearer
    cdef float rate = max(SPEED_GAIN, step_s / (layer.age_s + step_s))
    if length_of(x - layer.x, y - layer.y) < DEAD_STOP * step - 1:
        rate = 1
    layer.vx += rate * ((x - layer.x) / step_s - layer.vx) + (1 - rate) * (nearer * nearer - 1) * layer.vx
    layer.vy += rate * ((y - layer.y) / step_s - layer.vy) + (1 - rate) * (nearer * nearer - 1) * layer.vy
    show(layer, x - layer.x, y - layer.y, grown)
    layer.x, layer.y, layer.zoom, layer.gain = x, y, pose.zoom, pose.gain
    layer.width, layer.height = grown * layer.width, grown * layer.height
    layer.age_s, layer.unlearnt_s, layer.unfitted_s = layer.age_s + step_s, layer.unlearnt_s + step_s, 0
    if length_of(layer.vx, layer.vy) >= STANDING * size_of(layer):
        layer.stood_s = 0
    else:
        layer.stood_s += step_s
        if layer.seen < LEAST_SEEN:
            layer.vx = layer.vy = 0


cdef bint is_passing(const Layer[::1] layers, const Layer* layer, Image frame) noexcept nogil:
    """Whether it could be taken for another: one that stands behind it, or one that comes in as it goes out."""
    if ((frame.width - layer.x if layer.vx > 0 else layer.x) < RIM * layer.width
            or (frame.height - layer.y if layer.vy > 0 else layer.y) < RIM * layer.height):
        return True
    cdef Py_ssize_t i
    for i in range(layers.shape[0]):
        if (layers[i].number and layers[i].stood_s > SETTLED_S and fabsf(layers[i].x - layer.x) < layer.width / 2
                and fabsf(layers[i].y - layer.y) < layer.height / 2):
            return True
    return False


cdef inline bint is_at_rest(const Layer* layer) noexcept nogil:
    """Whether it has gone too short a way since the last fit to be worth another."""
    cdef float gone = length_of(layer.vx, layer.vy) * layer.unfitted_s
    return (gone < FITTING_STEP and layer.unfitted_s < min(REFIT_S + REFIT_SHARE * layer.stood_s, LONGEST_REST_S)
            and layer.age_s > REFIT_S and (layer.seen + layer.hidden > RESTING_SEEN or layer.stood_s > SETTLED_S))


def follow_layers(Layer[::1] layers not None, frame, scene, float step_s):
    """Move `layers` (in and out, the nearest first) on to a `frame`. It and `scene`, the background, are pyramids.

    Returns, for each pixel, 1 + the index of the layer that shows there, or 0.
    """
    result = np.zeros_like(frame[0])
    cdef Pictures pictures = pictures_of(frame, scene, result)
    require_layers(layers, &pictures)
    require(step_s > 0, "time must pass")
    cdef uint8_t[:, ::1] space = np.empty((layers.shape[0], sizeof(Sighting)), np.uint8)
    cdef Layer* layer
    cdef Py_ssize_t i
    cdef uint8_t[N_NAMES] is_taken, is_numbered  # by name. A layer on trial is no rival to one that has passed
    cdef uint8_t* is_rival
    with nogil:
        memset(is_taken, 0, N_NAMES)
        memset(is_numbered, 0, N_NAMES)
        for i in range(layers.shape[0]):
            layer, is_taken[i + 1], is_numbered[i + 1] = &layers[i], True, layers[i].number != 0
            layer.unfitted_s += step_s
            if is_at_rest(layer):
                rest(&layer.sheet, &pictures, i + 1)
            else:
                follow(layer, &pictures, <Sighting*>&space[i, 0], i + 1,
                       not is_passing(layers, layer, pictures.frame[0]))
        for i in range(layers.shape[0]):
            layer = &layers[i]
            if layer.unfitted_s == 0 and layer.seen >= LEAST_SEEN and (
                has_moved(layer) or (layer.seen + layer.bare >= WELL_SEEN and layer.unlearnt_s > RELEARN_S)
            ):
                is_rival = &is_numbered[0] if layer.number else &is_taken[0]
                is_rival[i + 1] = False
                learn(layer, &pictures, <Sighting*>&space[i, 0], is_rival)
                is_rival[i + 1] = True
    return result
