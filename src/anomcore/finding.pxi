# Where a layer has gone.

cdef const int SAMPLED = 64  # the least alpha of a pixel that is fitted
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


cdef Pose fitted(const Layer* layer, const Pictures* pictures, Pose expected, bint may_stop) noexcept nogil:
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
    if may_stop and fit < FAIR_FIT and speed * step_s > size:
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
