# A layer is one thing that moves as a whole. Its lengths are pixels of the first level of the frames' pyramid.
# Its sheet is a small picture of it with a mask, in the pixels of whichever level suits its size.

from libc.math cimport fabsf, sqrtf

cdef enum:
    MOST_LAYERS = 254
    N_NAMES = 256  # a layer's is 1 + its index
    SIDE = 48  # of a sheet, at most
    AREA = 2304
    CELL = 4  # pixels

cdef const float LEAST_SEEN = 0.15  # of its mask, or the layer is unseen


cdef struct Sheet:
    int32_t level, left, top, n_columns, n_rows  # it keeps a pixel away from the frame's edge
    uint8_t grey[AREA]
    uint8_t alpha[AREA]


cdef struct Layer:
    # As `follow_layers` finds it.
    float x, y, width, height, vx, vy  # its box's centre and size, and its speed a second
    float sheet_x, sheet_y, zoom, gain  # its centre when the sheet was learnt, and the change since
    float age_s, unfitted_s, unlearnt_s, stood_s
    float seen, hidden, bare  # the shares of its mask that show it, a layer in front of it, and the background
    float mass  # the area of its mask
    float outline  # its mask's pixels with detail of their own, over the length of its box's rim
    float shown_x, shown_y, shown_width, shown_height  # its box without the leaps that a new mask brings
    float company  # the share of its surroundings that hold something too
    # As `review_layers` does.
    float usual_width, usual_height, growth  # of a vehicle there, and the share by which one grows from row to row
    float stature  # by which those are multiplied, if it has shown itself to be a bus or a lorry
    float start_x, start_y, path_x, path_y  # where it began, and where its path was last measured
    float path, reach  # the length of that, and the farthest that it has been from its start
    float bulk  # its mass over the usual box's area, lately
    float top_pace  # in usual sizes a second, lately
    float alone_s  # for which it has moved as a whole vehicle, with nothing around it
    float doubt  # it is given up at 1
    int32_t number  # 0 while it is on trial
    int32_t sort  # see `Sort`
    Sheet sheet


cdef inline float length_of(float x, float y) noexcept nogil:
    return sqrtf(x * x + y * y)


cdef inline float size_of(const Layer* layer) noexcept nogil:
    return sqrtf(layer.width * layer.height)


cdef inline void look_up_usual(Layer* layer, const float[:, ::1] usual) noexcept nogil:
    """`usual` has a width, a height and a growth for each row."""
    cdef int row = <int>clamp(layer.y, 0, usual.shape[0] - 1)
    layer.usual_width, layer.usual_height, layer.growth = usual[row, 0], usual[row, 1], usual[row, 2]
