# From the evidence for each pixel to a layer's mask and box.

cdef const float LOOSE = 0.2  # alphas over which a pixel comes to count for the box
cdef const float FIRM = 0.6
cdef const float VALLEY = 0.15  # of the fullest row or column: an emptier one parts two things
cdef const float WIDE_VALLEY = 0.3  # more, for a thing of twice the usual size
cdef const float PARTED = 0.5  # by which the alpha of the lesser thing fades in each step
cdef const float BOX_SIGMAS = 3.7  # the side of a box, in standard deviations
cdef const float BOX_BLUR = 0  # pixels of the sheet, by which edges seem to lie outside it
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


cdef void profiles_of(const Sheet* sheet, const float* alphas, float* by_column, float* by_row) noexcept nogil:
    cdef float firmness[SIDE]
    cdef int row, column
    memset(by_column, 0, SIDE * sizeof(float))
    for row in range(sheet.n_rows):
        for column in range(sheet.n_columns):
            firmness[column] = ramp(alphas[SIDE * row + column], LOOSE, FIRM)
            by_column[column] += firmness[column]
        by_row[row] = 0
        for column in range(sheet.n_columns):
            by_row[row] += firmness[column]


cdef (float, float, float) extent_of(const float* profile, int n) noexcept nogil:
    """Its sum, its centre and its length."""
    cdef float mass = 1e-6, first = 0, second = 0
    cdef int i
    for i in range(n):
        mass, first, second = mass + profile[i], first + i * profile[i], second + i * i * profile[i]
    first /= mass
    return mass, first, max(BOX_SIGMAS * sqrtf(max(second / mass - first * first, 0)) - BOX_BLUR, 2)


cdef void take_shape(Layer* layer, float* alphas, float rate, float farthest) noexcept nogil:
    """Make the main part of `alphas` the layer's mask, and move its box by `rate` towards that."""
    cdef Sheet* sheet = &layer.sheet
    cdef float[SIDE] by_column, by_row
    cdef int row, column, left, right, top, bottom, size = 1 << sheet.level
    cdef float mass, x, y, width, height
    profiles_of(sheet, alphas, by_column, by_row)
    left, right = heaviest_run(by_column, sheet.n_columns, layer.width / (layer.stature * layer.usual_width))
    top, bottom = heaviest_run(by_row, sheet.n_rows, layer.height / (layer.stature * layer.usual_height))
    for row in range(sheet.n_rows):
        for column in range(sheet.n_columns):
            if not (top - 1 <= row <= bottom and left - 1 <= column <= right):
                alphas[SIDE * row + column] *= PARTED
        for column in range(sheet.n_columns):
            sheet.alpha[SIDE * row + column] = <int>(OPAQUE * alphas[SIDE * row + column])
    profiles_of(sheet, alphas, by_column, by_row)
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
