"""Which layers are road users, which are still on trial, and which are given up."""

import numpy as np

include "common.pxi"
include "layer.pxi"

cpdef enum Sort:
    UNSURE  # on trial, out of sight, or too small to tell
    VEHICLE
    WALKER

cdef const float PATH_STEP = 1.5  # pixels, below which a move is jitter
cdef const float LATELY_S = 1  # over which bulk is averaged
cdef const float PACE_MEMORY_S = 30  # of moving, over which a top pace fades
cdef const float ALONE = 0.2  # the most company of one that is alone
cdef const float NEAR = 2  # pixels, within which it has no other's box
cdef const float STEADY_S = 0.15  # from which a layer's speed is trusted for that

# To pass its trial, a layer must go somewhere.
cdef const float TRAVEL = 3  # pixels
cdef const float TRAVEL_SIZES = 0.1
cdef const float STRAIGHTNESS = 0.8  # of its path
cdef const float TRIAL_SEEN = 0.4
cdef const float SHORTEST_TRIAL_S = 0.15
cdef const float LONGEST_TRIAL_S = 2.5

# How long a layer may go unseen, or be too poor for a road user.
cdef const float MISSING_S = 0.6
cdef const float HIDDEN_S = 1.5
cdef const float STANDING_HIDDEN_S = 30
cdef const float POOR_S = 0.5
cdef const float STOOD_S = 1  # from which it counts as standing
cdef const float MOSTLY = 0.5  # of its mask, that is hidden or bare
cdef const float LEAST_OUTLINE = 0.6  # of one that stands, or it is a shadow
cdef const float LEAST_MASS = 5  # pixels
cdef const float LEAST_FILL = 0.25  # of its box

# A branch goes to and fro. A vehicle passes.
cdef const float SWAY = 2  # times its reach, that its path may be
cdef const float SWAY_SLACK = 3  # pixels more
cdef const float PASSING = 2  # of its sizes, or of LEAST_PASSING pixels
cdef const float LEAST_PASSING = 14
cdef const float HOLDING = 0.5  # of its sizes, that it must have gone to keep the background from taking it in

cdef const float LEAVING = 0.35  # of the usual width or height, from its centre to the edge that it is heading for
cdef const float VEHICLE_BULK = 0.3
cdef const float SLOW_BULK = 0.5  # that is needed by one that has never gone faster than WALKING
cdef const float WALKING = 0.8  # usual sizes a second
cdef const float UPRIGHT = 1.3  # times the usual height for its width


cdef bint touches_any(const Layer[::1] layers, Py_ssize_t own) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(layers.shape[0]):
        if (i != own and fabsf(layers[i].x - layers[own].x) < (layers[i].width + layers[own].width) / 2 + NEAR
                and fabsf(layers[i].y - layers[own].y) < (layers[i].height + layers[own].height) / 2 + NEAR):
            return True
    return False


cdef void measure(Layer* layer, bint is_alone, float step_s) noexcept nogil:
    cdef float step = length_of(layer.x - layer.path_x, layer.y - layer.path_y)
    cdef float usual_area = layer.usual_width * layer.usual_height
    if step > PATH_STEP:
        layer.path, layer.path_x, layer.path_y = layer.path + step, layer.x, layer.y
    layer.reach = max(layer.reach, length_of(layer.x - layer.start_x, layer.y - layer.start_y))
    layer.bulk += (layer.mass / usual_area - layer.bulk) * step_s / clamp(layer.age_s, step_s, max(LATELY_S, step_s))
    if layer.stood_s == 0 and layer.age_s > STEADY_S:
        layer.alone_s += step_s * (is_alone and layer.bulk > SLOW_BULK)
        layer.top_pace = max(layer.top_pace * (1 - step_s / PACE_MEMORY_S),
                             length_of(layer.vx, layer.vy) / sqrtf(usual_area))


cdef bint passes_trial(const Layer* layer) noexcept nogil:
    cdef float needed = max(TRAVEL, TRAVEL_SIZES * size_of(layer), STRAIGHTNESS * layer.path)
    return (length_of(layer.x - layer.start_x, layer.y - layer.start_y) > needed and layer.age_s > SHORTEST_TRIAL_S
            and layer.seen > TRIAL_SEEN)


cdef float doubt_rate(const Layer* layer, float least_bulk) noexcept nogil:
    """A second. Doubt falls while it is well seen."""
    if layer.mass < LEAST_FILL * layer.width * layer.height or layer.bulk < least_bulk:
        return 1 / POOR_S
    if layer.stood_s > STOOD_S and layer.outline < LEAST_OUTLINE and layer.hidden < LEAST_SEEN:
        return 1 / MISSING_S
    if layer.seen >= LEAST_SEEN and not (layer.stood_s > 0 and layer.bare > MOSTLY):
        return -1
    if layer.bare > MOSTLY:
        return 1 / MISSING_S
    return 1 / (STANDING_HIDDEN_S if layer.stood_s > STOOD_S else HIDDEN_S if layer.hidden > MOSTLY else MISSING_S)


cdef Sort sort_of(const Layer* layer, bint is_sized) noexcept nogil:
    if not layer.number or (layer.seen < LEAST_SEEN and layer.bare > MOSTLY):
        return UNSURE
    cdef bint is_upright = layer.height * layer.usual_width > UPRIGHT * layer.width * layer.usual_height
    cdef bint is_slow = layer.top_pace < WALKING
    cdef float bulk = max(layer.bulk, layer.mass / (layer.usual_width * layer.usual_height))
    if not is_sized or bulk > (SLOW_BULK if is_slow or is_upright else VEHICLE_BULK):
        return VEHICLE
    return WALKER if is_slow and is_upright and layer.reach > PASSING * size_of(layer) else UNSURE


cdef bint is_leaving(const Layer* layer, int n_columns, int n_rows) noexcept nogil:
    """The middle of what is left of it would seem to slow down, or be taken for the next one that comes in."""
    cdef float across = CELL * n_columns - layer.x if layer.vx > 0 else layer.x
    cdef float down = CELL * n_rows - layer.y if layer.vy > 0 else layer.y
    return layer.stood_s == 0 and layer.age_s > 0 and (
        across < LEAVING * layer.usual_width and fabsf(layer.vx) > fabsf(layer.vy) / 2
        or down < LEAVING * layer.usual_height and fabsf(layer.vy) > fabsf(layer.vx) / 2
    )


cdef void mark(uint8_t[:, ::1] cells, const Layer* layer, int step, int most) noexcept nogil:
    """Add `step` to the cells under its box, within 0 and `most`."""
    cdef int row, column, n_rows = cells.shape[0], n_columns = cells.shape[1]
    for row in range(<int>clamp((layer.y - layer.height / 2) / CELL, 0, n_rows),
                     <int>clamp((layer.y + layer.height / 2) / CELL + 1, 0, n_rows)):
        for column in range(<int>clamp((layer.x - layer.width / 2) / CELL, 0, n_columns),
                            <int>clamp((layer.x + layer.width / 2) / CELL + 1, 0, n_columns)):
            cells[row, column] = min(max(cells[row, column] + step, 0), most)


def review_layers(Layer[::1] layers not None, uint8_t[:, ::1] calm not None, const uint8_t[:, ::1] watched not None,
                  const float[:, ::1] usual not None, bint is_sized, float least_bulk, float step_s, int32_t count,
                  uint8_t calmest):
    """Judge `layers` (in and out), `step_s` after the last time. Those that pass their trial are numbered from `count`.

    `calm` (in and out) and `watched` are by cell. Each layer that sways in a cell takes 1 from its calm, and one that
    passes through makes that `calmest` again. Unless `is_sized`, the `usual` sizes are only a guess.

    Returns whether each layer is still alive; 1 in each cell that one holds; and the last number given.
    """
    require(calm.shape[0] == watched.shape[0] and calm.shape[1] == watched.shape[1], "both maps must have one size")
    require(usual.shape[0] > 0 and usual.shape[1] == 3 and step_s > 0, "usual must be (rows, 3), and time must pass")
    flags, cells = np.zeros(layers.shape[0], np.uint8), np.zeros((calm.shape[0], calm.shape[1]), np.uint8)
    cdef uint8_t[::1] alive = flags
    cdef uint8_t[:, ::1] held = cells
    cdef Py_ssize_t i, row, column
    cdef Layer* layer
    with nogil:
        for i in range(layers.shape[0]):
            layer = &layers[i]
            if not (0 <= layer.x < CELL * calm.shape[1] and 0 <= layer.y < CELL * calm.shape[0]):
                continue
            row, column = <int>layer.y // CELL, <int>layer.x // CELL
            look_up_usual(layer, usual)
            if is_leaving(layer, calm.shape[1], calm.shape[0]):
                continue
            measure(layer, layer.company < ALONE and not touches_any(layers, i), step_s)
            if layer.reach > PASSING * max(size_of(layer), LEAST_PASSING):
                if layer.stood_s == 0:
                    mark(calm, layer, calmest, calmest)
            elif layer.path > SWAY * layer.reach + SWAY_SLACK or not calm[row, column]:
                mark(calm, layer, -1, calmest)
                continue
            if not layer.number and passes_trial(layer):
                layer.number = count = count % 2147483647 + 1
            layer.doubt = max(layer.doubt + step_s * doubt_rate(layer, least_bulk), 0)
            layer.sort = sort_of(layer, is_sized)
            alive[i] = watched[row, column] and layer.doubt < 1 and layer.mass >= LEAST_MASS and (
                layer.number or (layer.seen >= LEAST_SEEN and layer.age_s < LONGEST_TRIAL_S)
            )
            if alive[i] and layer.number and layer.reach > HOLDING * size_of(layer):
                mark(held, layer, 1, 1)
    return flags, cells, count
