# A layer's first sheet, or a new one.


cdef void seed(Layer* layer, const Pictures* pictures, const uint8_t* is_rival) noexcept nogil:
    """Its mask becomes all in its box that is neither the background nor a rival's. `is_rival` is by name."""
    cdef Sheet* sheet = &layer.sheet
    cdef const uint8_t* shown
    cdef const uint8_t* behind
    cdef const uint8_t* owners
    cdef int row, column
    lay_out(sheet, pictures.frame, layer.x, layer.y, layer.width, layer.height)
    cdef int size = 1 << sheet.level, width = pictures.frame[sheet.level].width
    for row in range(sheet.n_rows):
        shown, behind = row_of(sheet, pictures.frame, row), row_of(sheet, pictures.scene, row)
        owners = owners_of(sheet, pictures, row)
        memcpy(sheet.grey + SIDE * row, shown, sheet.n_columns)
        memset(sheet.alpha + SIDE * row, 0, SIDE)
        if fabsf(size * (sheet.top + row) - layer.y) > layer.height / 2 + 1:
            continue
        for column in range(sheet.n_columns):
            if (not is_rival[owners[size * column]]
                    and fabsf(size * (sheet.left + column) - layer.x) <= layer.width / 2 + 1):
                sheet.alpha[SIDE * row + column] = <int>(OPAQUE * max(
                    detail_at(shown + column, behind + column, width), solid_at(shown + column, behind + column)
                ))
    take_shape(layer, 1, SIDE * size)
