# Moving and smoothing sheets.


cdef void warp(const Sheet* old, Sheet* new, const Image* levels, float x, float y, float zoom,
               float gain) noexcept nogil:
    """Fill `new`, whose point p shows `old`'s (x, y) + zoom p, in pixels of the first level.

    Beyond `old`, it shows the picture, and is clear.
    """
    cdef int columns[SIDE]
    cdef float shares[SIDE]
    cdef float greys[SIDE]
    cdef float alphas[SIDE]
    cdef float step = zoom * (1 << new.level) / (1 << old.level), at, share
    cdef int row, column, i, first = new.n_columns, end = 0
    cdef const uint8_t* shown
    x, y = x / (1 << old.level) + step * new.left - old.left, y / (1 << old.level) + step * new.top - old.top
    for column in range(new.n_columns):
        at = clamp(x + step * column, -1, SIDE)
        if 0 <= at <= old.n_columns - 1:
            columns[column], first, end = min(<int>at, old.n_columns - 2), min(first, column), column + 1
            shares[column] = at - columns[column]
    for row in range(new.n_rows):
        shown = row_of(new, levels, row)
        memcpy(new.grey + SIDE * row, shown, new.n_columns)
        memset(new.alpha + SIDE * row, 0, SIDE)
        at = clamp(y + step * row, -1, SIDE)
        if not 0 <= at <= old.n_rows - 1:
            continue
        i = min(<int>at, old.n_rows - 2)
        share, i = at - i, SIDE * i
        for column in range(old.n_columns):
            greys[column] = gain * (old.grey[i + column] + share * (old.grey[i + SIDE + column] - old.grey[i + column]))
            alphas[column] = old.alpha[i + column] + share * (old.alpha[i + SIDE + column] - old.alpha[i + column])
        for column in range(first, end):
            i, share = columns[column], shares[column]
            new.grey[SIDE * row + column] = min(<int>(greys[i] + share * (greys[i + 1] - greys[i]) + HALF), OPAQUE)
            new.alpha[SIDE * row + column] = <int>(alphas[i] + share * (alphas[i + 1] - alphas[i]) + HALF)


cdef void blur(float* values, const Sheet* sheet) noexcept nogil:
    """By 1 2 1 each way, in place. The sheet's rim stays as it is."""
    cdef float sums[AREA]
    cdef int row, at
    for row in range(sheet.n_rows):
        for at in range(SIDE * row + 1, SIDE * row + sheet.n_columns - 1):
            sums[at] = values[at - 1] + 2 * values[at] + values[at + 1]
    for row in range(1, sheet.n_rows - 1):
        for at in range(SIDE * row + 1, SIDE * row + sheet.n_columns - 1):
            values[at] = (sums[at - SIDE] + 2 * sums[at] + sums[at + SIDE]) / 16
