# From the evidence for each pixel to a layer's mask and box.

cdef const int LOOSE = 51  # alphas over which a pixel comes to count for the box
cdef const int FIRM = 153
cdef const float VALLEY = 0.15  # of the fullest row or column: an emptier one parts two things
cdef const float WIDE_VALLEY = 0.3  # more, for a thing of twice the usual size
cdef const float BOX_SIGMAS = 3.7  # the side of a box, in standard deviations
cdef const float SOLID = 15  # grey levels from the background, over twice which a pixel is surely not of it


cdef inline float solid_at(const uint8_t* shown, const uint8_t* behind) noexcept nogil:
    return ramp(abs(shown[0] - behind[0]), SOLID, 2 * SOLID)


cdef (int, int) heaviest_run(const float* profile, int n, float oversize) noexcept nogil:
    cdef float peak = 0, mass = 0, most = 0
    cdef int i, start = 0, first = 0, end = n
    for i in range(n):
        peak = max(peak, profile[i])
    for i in range(n):
        if profile[i] <= (VALLEY + WIDE_VALLEY * ramp(oversize, 1, 2)) * peak:
            mass, start = 0, i + 1
        else:
            mass += profile[i]
            if mass > most:
                most, first, end = mass, start, i + 1
    return first, end


cdef void profiles_of(const Sheet* sheet, float* by_column, float* by_row) noexcept nogil:
    """Of the pixels that count for the box."""
    cdef int32_t sums[SIDE]
    cdef int row, column, firmness, total
    memset(sums, 0, sizeof(sums))
    for row in range(sheet.n_rows):
        total = 0
        for column in range(sheet.n_columns):
            firmness = min(max(sheet.alpha[SIDE * row + column], LOOSE), FIRM) - LOOSE
            sums[column] += firmness
            total += firmness
        by_row[row] = <float>total / (FIRM - LOOSE)
    for column in range(sheet.n_columns):
        by_column[column] = <float>sums[column] / (FIRM - LOOSE)


cdef (float, float, float) extent_of(const float* profile, int n) noexcept nogil:
    """Its sum, its centre and its length."""
    cdef float mass = 1e-6, first = 0, second = 0
    cdef int i
    for i in range(n):
        mass, first, second = mass + profile[i], first + i * profile[i], second + i * i * profile[i]
    first /= mass
    return mass, first, max(BOX_SIGMAS * sqrtf(max(second / mass - first * first, 0)), 2)


cdef void take_shape(Layer* layer, float rate, float farthest) noexcept nogil:
    """Let all but the main part of the layer's mask fade, and move its box by `rate` towards that part."""
    cdef Sheet* sheet = &layer.sheet
    cdef float[SIDE] by_column, by_row
    cdef int row, column, left, right, top, bottom, is_apart, alpha, size = 1 << sheet.level
    cdef float mass, x, y, width, height
    profiles_of(sheet, by_column, by_row)
    left, right = heaviest_run(by_column, sheet.n_columns, layer.width / (layer.stature * layer.usual_width))
    top, bottom = heaviest_run(by_row, sheet.n_rows, layer.height / (layer.stature * layer.usual_height))
    for row in range(sheet.n_rows):
        for column in range(sheet.n_columns):
            is_apart = (row < top - 1) | (row > bottom) | (column < left - 1) | (column > right)
            alpha = sheet.alpha[SIDE * row + column]
            sheet.alpha[SIDE * row + column] = alpha // 2 if is_apart else alpha
    profiles_of(sheet, by_column, by_row)
    mass, x, width = extent_of(by_column, sheet.n_columns)
    mass, y, height = extent_of(by_row, sheet.n_rows)
    if mass > 2:
        layer.width += rate * (size * width - layer.width)
        layer.height += rate * (size * height - layer.height)
        x, y = size * (sheet.left + x) - layer.x, size * (sheet.top + y) - layer.y
        rate = min(rate, farthest / sqrtf(x * x + y * y + 1e-6))
        layer.x, layer.y = layer.x + rate * x, layer.y + rate * y
    layer.mass, layer.unlearnt_s = size * size * mass, 0
    layer.sheet_x, layer.sheet_y, layer.zoom, layer.gain = layer.x, layer.y, 1, 1
