# Where some pixels of a sheet lie in a frame: robust Lucas-Kanade for a shift, a zoom and a gain, and a search.

cdef enum:
    MOST_SAMPLES = 192
    MOST_SOUGHT = 40  # samples that a search compares
    MOST_STEPS = 6
    SEARCH_NOISE = 3  # grey levels, which break ties
    SEARCH_CAP = 40  # grey levels, that one sample may cost

cdef const float OUTLIER = 15  # grey levels of mismatch, at which a sample has a quarter of its weight
cdef const float OUTLIER_SLOPE = 0.5  # times its gradient, more
cdef const float GAIN_STEP = 0.5
cdef const float GAIN_DAMPING = 2e5  # squared grey levels
cdef const float SETTLED = 0.003  # squared pixels


cdef struct Samples:
    int n
    float x[MOST_SAMPLES]  # from the centre
    float y[MOST_SAMPLES]
    float grey[MOST_SAMPLES]
    float across[MOST_SAMPLES]  # the gradient
    float down[MOST_SAMPLES]
    float weight[MOST_SAMPLES]


cdef struct Pose:
    float x, y, zoom, gain


cdef inline float grey_at(Image image, float x, float y) noexcept nogil:
    x, y = clamp(x, 0, image.width - 1), clamp(y, 0, image.height - 1)
    cdef int column = min(<int>x, image.width - 2), row = min(<int>y, image.height - 2)
    cdef const uint8_t* at = image.pixels + row * image.width + column
    cdef float above = at[0] + (x - column) * (at[1] - at[0])
    cdef float below = at[image.width] + (x - column) * (at[image.width + 1] - at[image.width])
    return above + (y - row) * (below - above)


cdef inline float determinant(const float* a, const float* b, const float* c) noexcept nogil:
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) + a[2] * (b[0] * c[1] - b[1] * c[0])


cdef float refine(const Samples* samples, Image image, Pose* pose, Pose expected, float spread,
                  float zoom_spread) noexcept nogil:
    """Improve `pose`, which should lie within these spreads of `expected`. Returns the share that matches."""
    cdef float[3] by_x, by_y, by_zoom, pull
    cdef float miss, allowed, weight, across, down, outward, matched = 0, total = 1e-6, lit, bright, whole, dx, dy
    cdef int i, _step
    for i in range(samples.n):
        total += samples.weight[i]
    for _step in range(MOST_STEPS):
        by_x[0] = by_y[1] = 1 / (spread * spread)
        by_zoom[2] = 1 / (zoom_spread * zoom_spread)
        by_x[1] = by_x[2] = by_y[2] = matched = lit = bright = 0
        pull[0], pull[1] = by_x[0] * (pose.x - expected.x), by_y[1] * (pose.y - expected.y)
        pull[2] = by_zoom[2] * (pose.zoom - expected.zoom)
        for i in range(samples.n):
            across, down = samples.across[i], samples.down[i]
            outward = across * samples.x[i] + down * samples.y[i]
            miss = grey_at(image, pose.x + pose.zoom * samples.x[i], pose.y + pose.zoom * samples.y[i])
            miss -= pose.gain * samples.grey[i]
            allowed = OUTLIER + OUTLIER_SLOPE * (fabsf(across) + fabsf(down))
            allowed *= allowed
            weight = 1 / (allowed + miss * miss)
            weight *= weight * allowed * samples.weight[i]  # Geman and McClure's, over the squared noise
            matched += weight * allowed
            lit += weight * allowed * samples.grey[i] * miss
            bright += weight * allowed * samples.grey[i] * samples.grey[i]
            by_x[0] += weight * across * across
            by_x[1] += weight * across * down
            by_x[2] += weight * across * outward
            by_y[1] += weight * down * down
            by_y[2] += weight * down * outward
            by_zoom[2] += weight * outward * outward
            pull[0] += weight * across * miss
            pull[1] += weight * down * miss
            pull[2] += weight * outward * miss
        by_y[0], by_zoom[0], by_zoom[1] = by_x[1], by_x[2], by_y[2]
        whole = determinant(by_x, by_y, by_zoom)
        if not whole > 0:
            break
        dx, dy = determinant(pull, by_y, by_zoom) / whole, determinant(by_x, pull, by_zoom) / whole
        pose.x, pose.y, pose.zoom = pose.x - dx, pose.y - dy, pose.zoom - determinant(by_x, by_y, pull) / whole
        pose.gain += GAIN_STEP * lit / (bright + GAIN_DAMPING)
        if dx * dx + dy * dy < SETTLED:
            break
    return matched / total


cdef void relight(const Samples* samples, Image image, Pose* pose) noexcept nogil:
    """Give `pose` the gain at which the samples are as bright as the picture."""
    cdef float shown = 1, known = 1
    cdef int i
    for i in range(samples.n):
        shown += grey_at(image, pose.x + pose.zoom * samples.x[i], pose.y + pose.zoom * samples.y[i])
        known += samples.grey[i]
    pose.gain = shown / known


cdef void search(const Samples* samples, Image image, Pose* pose, int radius, float toll) noexcept nogil:
    """Shift `pose` by whole pixels. A match at the `radius` must be 1 + `toll` times as good as one in place."""
    cdef int[2 * SIDE] costs
    cdef int[MOST_SOUGHT] columns, rows, greys
    cdef int i, dx, dy, first, end, n = 0, best_x = 0, best_y = 0
    cdef const uint8_t* shown
    cdef float cost, least = 1e30
    radius = min(max(radius, 1), SIDE - 1)
    for i from 0 <= i < samples.n by samples.n // MOST_SOUGHT + 1:
        columns[n] = <int>clamp(pose.x + pose.zoom * samples.x[i] + HALF, 0, image.width - 1)
        rows[n] = <int>clamp(pose.y + pose.zoom * samples.y[i] + HALF, 0, image.height - 1)
        greys[n], n = <int>clamp(pose.gain * samples.grey[i], 0, OPAQUE), n + 1
    for dy in range(-radius, radius + 1):
        for dx in range(2 * radius + 1):
            costs[dx] = (SEARCH_NOISE + SEARCH_CAP // 2) * n + 1  # what lies outside costs half of the cap
        for i in range(n):
            if 0 <= rows[i] + dy < image.height:
                shown = image.pixels + (rows[i] + dy) * image.width + columns[i]
                first, end = max(-radius, -columns[i]), min(radius + 1, image.width - columns[i])
                for dx in range(first, end):
                    costs[radius + dx] += min(abs(shown[dx] - greys[i]), SEARCH_CAP) - SEARCH_CAP // 2
        for dx in range(-radius, radius + 1):
            if costs[radius + dx] < least:
                cost = costs[radius + dx] * (1 + toll * sqrtf(dx * dx + dy * dy) / radius)
                if cost < least:
                    least, best_x, best_y = cost, dx, dy
    pose.x, pose.y = pose.x + best_x, pose.y + best_y
