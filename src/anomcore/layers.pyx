"""Following layers from frame to frame: where each has gone, which pixels it shows, and what it looks like now."""

import numpy as np

include "common.pxi"
include "layer.pxi"
include "sheets.pxi"
include "warping.pxi"
include "fitting.pxi"
include "shapes.pxi"

cdef const int SAMPLED = 64  # the least alpha of a pixel that is fitted
cdef const int CLAIMED = 90  # and of one that the layer may own
cdef const float JERK = 2  # pixels a second, by which a speed may differ from the last
cdef const float JERK_SIZES = 0.1  # more, of the layer's size a second
cdef const float JERK_SHARE = 0.1  # and of that speed
cdef const float ZOOM_JERK = 0.003  # the same for its zoom in a step
cdef const float ZOOM_JERK_SHARE = 0.15  # more, for each of its own lengths that it goes
cdef const float FIRST_SPREAD = 3  # pixels, about what a search has found
cdef const float FASTEST = 8  # of its lengths a second, up to which a new layer is searched for
cdef const float FIRST_TOLL = 0.3  # see `search`
cdef const float TOLL = 0.5
cdef const float POOR_FIT = 0.45  # see `refine`: below it, a search is made too
cdef const float FAIR_FIT = 0.65  # and below this, a stop is tried
cdef const float BETTER = 1.25  # times the first fit, that a second must be
cdef const float SPEED_GAIN = 0.5  # by which its speed follows each step
cdef const float DEAD_STOP = 0.5  # of its expected step, short of which by a pixel it follows at once
cdef const float STANDING = 0.1  # of its lengths a second
cdef const float DRAW = 0.25  # see `drawn`
cdef const float MOST_LAG = 0.35
cdef const float ACROSS = 0.25  # of a step's length, that counts for both ways
cdef const float FITTING_STEP = 0.6  # pixels that a layer must be expected to have gone, to be fitted again
cdef const float REFIT_S = 0.15  # after which it is fitted anyway
cdef const float REFIT_SHARE = 0.1  # of the time that it has stood, more
cdef const float RESTING_SEEN = 0.8
cdef const float SETTLED_S = 2
cdef const float LONGEST_REST_S = 0.35

cdef const float ALLOWED = 15  # grey levels, by which a pixel may differ from the sheet
cdef const float ALLOWED_SLOPE = 0.22  # times the picture's slope there, more
cdef const float WORST_MISS = 3  # times that
cdef const float BARE = 4  # grey levels within which a pixel is the background, or twice as many if the sheet fits no better

cdef const float MOST_APART = 10
cdef const float LEARNING_STEP = 0.7  # pixels of its sheet that a layer must go to be learnt again
cdef const float RELEARN_S = 2  # after which its greys are learnt anyway
cdef const float WELL_SEEN = 0.6  # if so much of it is seen
cdef const float ALPHA_RATE = 0.35  # for a step of FULL_STEP pixels or more
cdef const float FULL_STEP = 1.4
cdef const float HIDDEN_RATE = 0.03
cdef const float GREY_RATE = 0.6
cdef const float LEAST_GREY_RATE = 0.15
cdef const float KEPT = 0.9  # of its alpha, that a pixel tends to if it shows nothing for or against
cdef const float FOLLOWS = 6  # grey levels by which a pixel matches better for having moved with the layer
cdef const float STAYS = 4  # or from which it matches worse
cdef const float MOST_FOLLOWING = 30
cdef const float CORE = 0.45  # of the box's side from its centre, within which flat parts belong to it
cdef const float LARGEST = 2  # times the usual width and height
cdef const float PER_LEVEL = 0.003921568  # of alpha: 1 / OPAQUE
cdef const float BOX_RATE = 0.4
cdef const float CENTRING = 0.5  # of its own travel, by which the centre may slide


cdef struct Sighting:
    Sheet sheet  # the layer's, moved to where it is now
    float miss[AREA]  # the mismatch, over what is allowed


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


cdef void gather(const Layer* layer, const Pictures* pictures, Pose pose, Samples* samples) noexcept nogil:
    """Pixels of its mask that no layer in front is expected to hide."""
    cdef const Sheet* sheet = &layer.sheet
    cdef Image image = pictures.frame[sheet.level]
    cdef int row, column, at, n_passed = 0, size = 1 << sheet.level
    cdef int stride = <int>clamp(layer.mass / (size * size * MOST_SAMPLES // 2), 0, AREA) + 1
    cdef float x, y, left = sheet.left - layer.sheet_x / size, top = sheet.top - layer.sheet_y / size
    samples.n = 0
    for row in range(1, sheet.n_rows - 1):
        for column in range(1, sheet.n_columns - 1):
            at = SIDE * row + column
            if sheet.alpha[at] < SAMPLED or samples.n == MOST_SAMPLES:
                continue
            n_passed += 1
            if n_passed < stride:
                continue
            n_passed, x, y = 0, pose.x + pose.zoom * (left + column), pose.y + pose.zoom * (top + row)
            if (0 < x < image.width - 1 and 0 < y < image.height - 1
                    and not pictures.owners[<int>(size * y + HALF) * size * image.width + <int>(size * x + HALF)]):
                samples.x[samples.n], samples.y[samples.n] = left + column, top + row
                samples.grey[samples.n], samples.weight[samples.n] = sheet.grey[at], <float>sheet.alpha[at] / OPAQUE
                samples.across[samples.n] = HALF * (sheet.grey[at + 1] - sheet.grey[at - 1])
                samples.down[samples.n] = HALF * (sheet.grey[at + SIDE] - sheet.grey[at - SIDE])
                samples.n += 1


cdef Pose fitted(const Layer* layer, const Pictures* pictures, Pose expected) noexcept nogil:
    """Poses are in pixels of the sheet's level."""
    cdef Samples samples
    cdef Image image = pictures.frame[layer.sheet.level]
    cdef Pose pose = expected, sought = expected
    cdef float step_s = layer.unfitted_s, size = 1 << layer.sheet.level, length = size_of(layer)
    cdef float speed = length_of(layer.vx, layer.vy), fit, second
    cdef float spread = (JERK + JERK_SIZES * length + JERK_SHARE * speed) * step_s / size
    cdef float zoom_spread = ZOOM_JERK + ZOOM_JERK_SHARE * speed * step_s / length
    cdef Pose stopped = Pose(layer.x / size, layer.y / size, layer.zoom, layer.gain)
    gather(layer, pictures, expected, &samples)
    if layer.age_s == 0:
        search(&samples, image, &pose, <int>clamp(FASTEST * length * step_s / size + 1, 4, SIDE), FIRST_TOLL)
        refine(&samples, image, &pose, pose, FIRST_SPREAD, ZOOM_JERK)
        return pose
    fit = refine(&samples, image, &pose, expected, spread, zoom_spread)
    if fit < FAIR_FIT and speed * step_s > size:  # it may have stopped dead
        if refine(&samples, image, &stopped, stopped, spread, zoom_spread) > max(BETTER * fit, POOR_FIT):
            return stopped
    if fit < POOR_FIT and samples.n > MOST_SOUGHT // 4:
        if layer.stood_s > 0:
            relight(&samples, image, &sought)
        search(&samples, image, &sought, <int>clamp(2 * spread + 1.5, 1, SIDE // 4), TOLL)
        second = refine(&samples, image, &sought, expected, 2 * spread, zoom_spread)
        if second > BETTER * fit and (second > POOR_FIT or layer.stood_s == 0):
            return sought
    return pose


cdef inline void own(uint8_t* owners, int size, int width, uint8_t name) noexcept nogil:
    """The square that one pixel of a sheet covers, but for what others own."""
    cdef int x, y
    if size == 1:
        owners[0] = owners[0] or name
        return
    for y in range(-(size // 2), size - size // 2):
        for x in range(y * width - size // 2, y * width + size - size // 2):
            owners[x] = owners[x] or name


cdef void claim(Layer* layer, const Pictures* pictures, Sighting* sighting, uint8_t name) noexcept nogil:
    """Own the pixels that look like the layer, unless they are the background or are owned already."""
    cdef Sheet* sheet = &sighting.sheet
    cdef float apart[AREA]  # how far a pixel is from being the background
    cdef int row, column, at, size = 1 << sheet.level, width = pictures.frame[sheet.level].width
    cdef int total = 1, seen = 0, hidden = 0, bare = 0
    cdef const uint8_t* shown
    cdef const uint8_t* behind
    cdef uint8_t* owners
    cdef float miss
    for row in range(sheet.n_rows):
        shown, behind = row_of(sheet, pictures.frame, row), row_of(sheet, pictures.scene, row)
        for column in range(sheet.n_columns):
            at = SIDE * row + column
            miss = abs(shown[column] - sheet.grey[at])
            sighting.miss[at] = min(miss / (ALLOWED + ALLOWED_SLOPE * slope_at(shown + column, width)), WORST_MISS)
            apart[at] = min(abs(shown[column] - behind[column]) - BARE - min(miss, BARE), MOST_APART)
    blur(sighting.miss, sheet)
    blur(apart, sheet)
    for row in range(sheet.n_rows):
        owners = owners_of(sheet, pictures, row)
        for column in range(sheet.n_columns):
            at = SIDE * row + column
            if sheet.alpha[at] < CLAIMED:
                continue
            total += sheet.alpha[at]
            if owners[size * column]:
                hidden += sheet.alpha[at]
            elif apart[at] < 0:
                bare += sheet.alpha[at]
            elif sighting.miss[at] < 1:
                seen += sheet.alpha[at]
                own(owners + size * column, size, size * width, name)
    layer.seen, layer.hidden, layer.bare = <float>seen / total, <float>hidden / total, <float>bare / total


cdef inline float drawn(float shown, float true, float step, float side) noexcept nogil:
    """`shown`, drawn towards `true` by a share of a `step`, and at once to within a share of a `side`."""
    shown = clamp(shown, true - MOST_LAG * side, true + MOST_LAG * side)
    return shown + clamp(true - shown, -DRAW * step, DRAW * step)


cdef void show(Layer* layer, float dx, float dy, float grown) noexcept nogil:
    """Before a step. From a pole, a pixel down is much ground, so a box may slide that way only as it goes that way."""
    cdef float gone = ACROSS * length_of(dx, dy) if layer.number else 1e6
    cdef float across = fabsf(dx) + gone, down = fabsf(dy) + gone
    layer.shown_x = drawn(layer.shown_x, layer.x, across, layer.width) + dx
    layer.shown_y = drawn(layer.shown_y, layer.y, down, layer.height) + dy
    layer.shown_width = drawn(layer.shown_width, layer.width, 2 * across, 2 * layer.width) * grown
    layer.shown_height = drawn(layer.shown_height, layer.height, 2 * down, 2 * layer.height) * grown


cdef void follow(Layer* layer, const Pictures* pictures, Sighting* sighting, uint8_t name) noexcept nogil:
    cdef float step_s = layer.unfitted_s, size = 1 << layer.sheet.level
    cdef float nearer = clamp(1 + layer.growth * layer.vy * step_s, 0.7, 1.4)
    cdef Pose expected = Pose((layer.x + nearer * layer.vx * step_s) / size, (layer.y + nearer * layer.vy * step_s) / size,
                              nearer * layer.zoom, layer.gain)
    cdef Pose pose = fitted(layer, pictures, expected)
    pose.zoom, pose.gain = clamp(pose.zoom, 0.5, 2), clamp(pose.gain, 0.1, 10)
    cdef float x = size * pose.x, y = size * pose.y, grown = pose.zoom / layer.zoom
    lay_out(&sighting.sheet, pictures.frame, x, y, grown * layer.width, grown * layer.height)
    warp(&layer.sheet, &sighting.sheet, pictures.frame, layer.sheet_x - x / pose.zoom, layer.sheet_y - y / pose.zoom,
         1 / pose.zoom, pose.gain)
    claim(layer, pictures, sighting, name)
    if layer.seen < LEAST_SEEN and layer.age_s > 0:
        pose, x, y, grown = expected, size * expected.x, size * expected.y, nearer
    cdef float rate = max(SPEED_GAIN, step_s / (layer.age_s + step_s))
    if length_of(x - layer.x, y - layer.y) < DEAD_STOP * length_of(layer.vx, layer.vy) * step_s - 1:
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


cdef inline bint is_at_rest(const Layer* layer) noexcept nogil:
    """Whether it has gone too short a way since the last fit to be worth another."""
    cdef float gone = length_of(layer.vx, layer.vy) * layer.unfitted_s
    return (gone < FITTING_STEP and layer.unfitted_s < min(REFIT_S + REFIT_SHARE * layer.stood_s, LONGEST_REST_S)
            and layer.age_s > REFIT_S and (layer.seen + layer.hidden > RESTING_SEEN or layer.stood_s > SETTLED_S))


cdef void rest(const Sheet* sheet, const Pictures* pictures, uint8_t name) noexcept nogil:
    cdef int row, column, size = 1 << sheet.level
    cdef uint8_t* owners
    for row in range(sheet.n_rows):
        owners = owners_of(sheet, pictures, row)
        for column in range(sheet.n_columns):
            if sheet.alpha[SIDE * row + column] >= CLAIMED:
                own(owners + size * column, size, pictures.frame[0].width, name)


cdef void find_following(const Sheet* old, const Sheet* new, const Pictures* pictures, float* following) noexcept nogil:
    """By how much better each pixel matches for having moved with the layer than for having stayed."""
    cdef int row, column, at, first, end, offset = (new.top - old.top) * SIDE + new.left - old.left
    cdef const uint8_t* shown
    first, end = max(old.left - new.left, 0), min(old.left + old.n_columns - new.left, new.n_columns)
    for row in range(new.n_rows):
        memset(following + SIDE * row, 0, new.n_columns * sizeof(float))
        if new.level == old.level and 0 <= new.top + row - old.top < old.n_rows:
            shown = row_of(new, pictures.frame, row)
            for column in range(first, end):
                at = SIDE * row + column
                following[at] = clamp(abs(shown[column] - old.grey[at + offset]) - abs(shown[column] - new.grey[at]),
                                      -MOST_FOLLOWING, MOST_FOLLOWING)
    blur(following, new)


cdef inline float sum_of(const float* by_column) noexcept nogil:
    cdef float total = 0
    cdef int column
    for column in range(SIDE):
        total += by_column[column]
    return total


cdef inline bint has_moved(const Layer* layer) noexcept nogil:
    return length_of(layer.x - layer.sheet_x, layer.y - layer.sheet_y) > LEARNING_STEP * (1 << layer.sheet.level)


cdef void learn(Layer* layer, const Pictures* pictures, Sighting* sighting, const uint8_t* is_rival) noexcept nogil:
    """A pixel joins the mask if it is not the background and has moved with the layer. It leaves if it has not."""
    cdef Sheet* sheet = &sighting.sheet
    cdef float following[AREA]
    cdef float[SIDE] details, solids, hidden, offsets, outline, company, n_around
    cdef int row, column, at, size = 1 << sheet.level, width = pictures.frame[sheet.level].width
    cdef float moved = length_of(layer.x - layer.sheet_x, layer.y - layer.sheet_y)
    cdef float pace = has_moved(layer) * min(moved / (size * FULL_STEP), 1), largest = LARGEST * layer.stature / 2
    cdef float alpha, wanted, rate, down, core, rim, farthest
    cdef const uint8_t* shown
    cdef const uint8_t* behind
    cdef const uint8_t* owners
    find_following(&layer.sheet, sheet, pictures, following)
    for column in range(SIDE):
        offsets[column] = fabsf(size * (sheet.left + column) - layer.x)
        outline[column] = company[column] = n_around[column] = 0
    for row in range(sheet.n_rows):
        shown, behind = row_of(sheet, pictures.frame, row), row_of(sheet, pictures.scene, row)
        owners, down = owners_of(sheet, pictures, row), fabsf(size * (sheet.top + row) - layer.y)
        core = CORE * layer.width if down < CORE * layer.height else -1
        rim = layer.width / 2 + size if down <= layer.height / 2 + size else -1
        farthest = largest * layer.usual_width if down <= largest * layer.usual_height else -1
        for column in range(sheet.n_columns):
            hidden[column] = is_rival[owners[size * column]]
        for column in range(sheet.n_columns):
            details[column] = detail_at(shown + column, behind + column, width)
            solids[column] = solid_at(shown + column, behind + column)
        for column in range(sheet.n_columns):
            at = SIDE * row + column
            alpha = sheet.alpha[at] * PER_LEVEL
            outline[column] += details[column] * alpha
            company[column] += details[column] * (offsets[column] > rim)
            n_around[column] += offsets[column] > rim
            wanted = max(details[column] * ramp(following[at], 0, FOLLOWS), solids[column] * (offsets[column] < core))
            wanted = max(wanted, KEPT * alpha * ((solids[column] > 0) | (details[column] > HALF)))
            wanted *= (1 - ramp(sighting.miss[at], 1, WORST_MISS)) * (1 - ramp(-following[at], STAYS, 3 * STAYS))
            wanted *= (offsets[column] <= farthest) * (1 - hidden[column])
            rate = pace * (ALPHA_RATE + hidden[column] * (HIDDEN_RATE - ALPHA_RATE))
            solids[column] = OPAQUE * (alpha + rate * (wanted - alpha)) + HALF
            rate = 1 - alpha + alpha * max(GREY_RATE * details[column] * (1 - hidden[column]), LEAST_GREY_RATE)
            details[column] = sheet.grey[at] + rate * (shown[column] - sheet.grey[at]) + HALF
        for column in range(sheet.n_columns):
            sheet.grey[SIDE * row + column], sheet.alpha[SIDE * row + column] = <int>details[column], <int>solids[column]
    layer.sheet, layer.company = sighting.sheet, sum_of(company) / (sum_of(n_around) + 1)
    layer.outline = sum_of(outline) * size / (2 * (layer.width + layer.height))
    take_shape(layer, BOX_RATE, CENTRING * moved)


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
                follow(layer, &pictures, <Sighting*>&space[i, 0], i + 1)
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
