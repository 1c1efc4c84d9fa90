# Bringing a layer's sheet up to date.

cdef const float LEARNING_STEP = 0.7  # pixels of its sheet that a layer must go to be learnt again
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
cdef const float LARGEST = 2.2  # times the usual width and height
cdef const float PER_LEVEL = 0.003921568  # of alpha: 1 / OPAQUE
cdef const float BOX_RATE = 0.4
cdef const float CENTRING = 0.5  # of its own travel, by which the centre may slide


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
            company[column] += max(details[column], solids[column]) * (offsets[column] > rim)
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
            sheet.grey[SIDE * row + column] = <int>details[column]
            sheet.alpha[SIDE * row + column] = <int>solids[column]
    layer.sheet, layer.company = sighting.sheet, sum_of(company) / (sum_of(n_around) + 1)
    layer.outline = sum_of(outline) * size / (2 * (layer.width + layer.height))
    take_shape(layer, BOX_RATE, CENTRING * moved)
