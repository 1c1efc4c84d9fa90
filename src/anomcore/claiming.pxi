# Which pixels of the frame each layer shows.

cdef const int CLAIMED = 90  # the least alpha of a pixel that a layer may own
cdef const float ALLOWED = 15  # grey levels, by which a pixel may differ from the sheet
cdef const float ALLOWED_SLOPE = 0.22  # times the picture's slope there, more
cdef const float WORST_MISS = 3  # times that
cdef const float BARE = 4  # grey levels within which a pixel is the background, or up to twice as many
cdef const float MOST_APART = 10  # grey levels beyond that, so that a bright neighbour does not outweigh the road


cdef struct Sighting:
    Sheet sheet  # the layer's, moved to where it is now
    float miss[AREA]  # the mismatch, over what is allowed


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


cdef void rest(const Sheet* sheet, const Pictures* pictures, uint8_t name) noexcept nogil:
    """Own its mask, with no look at the frame."""
    cdef int row, column, size = 1 << sheet.level
    cdef uint8_t* owners
    for row in range(sheet.n_rows):
        owners = owners_of(sheet, pictures, row)
        for column in range(sheet.n_columns):
            if sheet.alpha[SIDE * row + column] >= CLAIMED:
                own(owners + size * column, size, pictures.frame[0].width, name)
