"""Starting layers: the pixels that none explains, a first sheet for each, and which are parts of one thing."""

import numpy as np

include "common.pxi"
include "layer.pxi"
include "sheets.pxi"
include "shapes.pxi"

cdef const int MOVED = 3  # grey levels from the frame before
cdef const int UNLIKE = 25  # from the background
cdef const int LEAST_ODD = 2  # of the four pixels in a square
cdef const float LARGEST_BLOB = 1.5  # times the usual width and height
cdef const float LEAST_AREA = 10  # pixels

cdef const float ALIKE_SPEED = 1.5  # pixels a second, by which two parts may differ
cdef const float ALIKE_SHARE = 0.2  # of their speed, more
cdef const float GAP = 2  # pixels between them
cdef const float TELLING_SPEED = 0.3  # of its lengths a second: two vehicles that crawl have the same speed too
cdef const float WHOLE = 1.35  # times the usual width and height, that they may fill together
cdef const float SCRAP = 0.25  # of the usual box, that a scrap's mask is short of: it is part of whatever it moves with
cdef const float SCRAP_SHARE = 0.3  # in place of ALIKE_SHARE
cdef const float INSIDE = 0.5  # or the share of the smaller one that lies in the other
cdef const float LONGEST = 3  # in place of WHOLE, for the parts of a bus: they overlap, and keep closely together
cdef const float RIGID_SPEED = 0.9  # in place of TELLING_SPEED
cdef const float RIGID_SHARE = 0.1  # and of ALIKE_SHARE
cdef const float TURNING_S = 0.5  # for which a layer may have stood, and yet be turning
cdef const float TURNED_SEEN = 0.6  # of its mask, that is seen or hidden, below which it has turned
cdef const float TURNED_MARGIN = 0.5  # of its size, by which its box is then widened
cdef const float TURNED_MASS = 1.5  # times, by which its mass may change
cdef const float TURNED_SIZE = 1.25
cdef const float TURNED_S = 0.4  # over which its centre is taken to have shifted
cdef const float ALONE_S = 0.3  # for which both must have gone along by themselves, to be two for good
cdef const float SWELL = 1
cdef const float PIECE = 0.5  # of the usual box's area, that a piece's mask is short of
cdef const float RUSHING = 2  # of its lengths a second, at which its mask would grow too slowly
cdef const float PIECE_MARGIN = 1.2
cdef const float GROWN = 1.1  # times its area, from which a layer that takes in another needs a new sheet


cdef struct Blob:  # in squares of 2 x 2 pixels
    int left, top, right, bottom, area


cdef void count_odd(const uint8_t* before, const Pictures* pictures, int row, int column, uint8_t* odd) noexcept nogil:
    """Into the squares of one cell: the pixels that show neither the background nor any layer."""
    cdef int x, y, at, width = pictures.frame[0].width
    cdef const uint8_t* owners = pictures.owners
    cdef const uint8_t* shown = pictures.frame[0].pixels
    cdef const uint8_t* behind = pictures.scene[0].pixels
    for y in range(max(CELL * row, 1), min(CELL * row + CELL, pictures.frame[0].height - 1)):
        for x in range(max(CELL * column, 1), min(CELL * column + CELL, width - 1)):
            at = y * width + x
            if not (owners[at] or owners[at - width] | owners[at + width] | owners[at - 1] | owners[at + 1]):
                odd[y // 2 * (width // 2) + x // 2] += abs(shown[at] - behind[at]) > UNLIKE or (
                    abs(shown[at] - before[at]) > MOVED and detail_at(shown + at, behind + at, width) > HALF
                )


cdef Blob take_blob(uint8_t[:, ::1] odd, int32_t* queue, int row, int column, float widest, float tallest) noexcept nogil:
    """Clear the odd squares that hang together with this one, across gaps of one, as far as they fit in a box."""
    cdef Blob blob = Blob(column, row, column, row, 1), wider
    cdef int x, y, n_done = 0, width = odd.shape[1]
    queue[0], odd[row, column] = row * width + column, 0
    while n_done < blob.area:
        row, column, n_done = queue[n_done] // width, queue[n_done] % width, n_done + 1
        for y in range(max(row - 2, 0), min(row + 3, odd.shape[0])):
            for x in range(max(column - 2, 0), min(column + 3, width)):
                if odd[y, x] >= LEAST_ODD:
                    wider = Blob(min(blob.left, x), min(blob.top, y), max(blob.right, x), max(blob.bottom, y), blob.area + 1)
                    if 2 * (wider.right - wider.left) <= widest and 2 * (wider.bottom - wider.top) <= tallest:
                        queue[blob.area], odd[y, x], blob = y * width + x, 0, wider
    return blob


cdef void seed(Layer* layer, const Pictures* pictures, const uint8_t* is_rival) noexcept nogil:
    """Its mask becomes all in its box that is not the background, but for what is owned under a name that `is_rival`."""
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


def seed_layers(Layer[::1] room not None, const uint8_t[:, ::1] before not None, frame, scene,
                uint8_t[:, ::1] owners not None, const uint8_t[:, ::1] sought not None,
                const float[:, ::1] usual not None, float least_bulk):
    """Fill the start of `room` with layers for what none explains in the `sought` cells, and return their number.

    Each has `least_bulk` of the `usual` box's area. What is too large for one vehicle is taken from the front.
    `follow_layers` explains the rest.
    """
    cdef Pictures pictures = pictures_of(frame, scene, owners)
    require(before.shape[0] == owners.shape[0] == CELL * sought.shape[0] == usual.shape[0] and usual.shape[1] == 3
            and before.shape[1] == owners.shape[1] == CELL * sought.shape[1], "the arrays must be of one picture")
    cdef uint8_t[:, ::1] odd = np.zeros((2 * sought.shape[0], 2 * sought.shape[1]), np.uint8)
    cdef int32_t[::1] queue = np.empty(odd.shape[0] * odd.shape[1], np.int32)
    cdef int row, column, middle, n = 0
    cdef uint8_t is_rival[N_NAMES]
    memset(is_rival, 1, N_NAMES)
    is_rival[0] = 0
    cdef Blob blob
    cdef Layer* layer
    with nogil:
        for row in range(sought.shape[0]):
            for column in range(sought.shape[1]):
                if sought[row, column]:
                    count_odd(&before[0, 0], &pictures, row, column, &odd[0, 0])
        for row in range(odd.shape[0] - 1, -1, -1):
            middle = <int>clamp(2 * row - usual[2 * row, 1] / 2, 0, 2 * row)
            for column in range(odd.shape[1]):
                if odd[row, column] < LEAST_ODD or n == room.shape[0]:
                    continue
                blob = take_blob(odd, &queue[0], row, column, LARGEST_BLOB * usual[middle, 0], LARGEST_BLOB * usual[middle, 1])
                if 4 * blob.area >= max(least_bulk * usual[middle, 0] * usual[middle, 1], LEAST_AREA):
                    layer, n = &room[n], n + 1
                    memset(layer, 0, sizeof(Layer))
                    layer.x, layer.y = blob.left + blob.right + HALF, blob.top + blob.bottom + HALF
                    layer.width, layer.height = 2 * (blob.right - blob.left + 1), 2 * (blob.bottom - blob.top + 1)
                    layer.stature = 1
                    look_up_usual(layer, usual)
                    seed(layer, &pictures, is_rival)
                    layer.start_x = layer.path_x = layer.x
                    layer.start_y = layer.path_y = layer.y
    return n


cdef inline (float, float, float) spans_of(float first, float first_side, float second, float second_side) noexcept nogil:
    """The length that two spans share, and the centre and length of the one that holds both."""
    cdef float low = min(first - first_side / 2, second - second_side / 2)
    cdef float high = max(first + first_side / 2, second + second_side / 2)
    return first_side + second_side - (high - low), (low + high) / 2, high - low


cdef inline void shift_start(Layer* layer, float dx, float dy) noexcept nogil:
    """So that a new shape is no travel."""
    layer.start_x, layer.start_y = layer.start_x + dx, layer.start_y + dy
    layer.path_x, layer.path_y = layer.path_x + dx, layer.path_y + dy


cdef bint are_one(const Layer* first, const Layer* second, float shared, float oversize) noexcept nogil:
    """`shared` is the area of their boxes' overlap, and `oversize` how many usual sides long the two are together."""
    cdef float speed = max(length_of(first.vx, first.vy), length_of(second.vx, second.vy))
    cdef float swelling = SWELL * (first.growth * first.vy + second.growth * second.vy) / 2
    cdef float slip = length_of(first.vx - second.vx - swelling * (first.x - second.x),
                                first.vy - second.vy - swelling * (first.y - second.y)) - ALIKE_SPEED
    cdef float smaller = min(size_of(first), size_of(second))
    if min(first.alone_s, second.alone_s) > ALONE_S:
        return False
    if first.number and second.number and speed < TELLING_SPEED * smaller:
        return False
    if min(first.mass, second.mass) < SCRAP * min(first.usual_width * first.usual_height, max(first.mass, second.mass)):
        return slip < SCRAP_SHARE * speed
    if shared > INSIDE * smaller * smaller or oversize < WHOLE:
        return slip < ALIKE_SHARE * speed
    return shared > 0 and oversize < LONGEST and speed > RIGID_SPEED * smaller and slip < RIGID_SHARE * speed


cdef bint join(Layer* kept, const Layer* part, const Pictures* pictures, const uint8_t* is_rival) noexcept nogil:
    cdef float across, down, x, y, width, height
    across, x, width = spans_of(kept.x, kept.width, part.x, part.width)
    down, y, height = spans_of(kept.y, kept.height, part.y, part.height)
    if min(across, down) < -GAP or kept.age_s == 0 or part.age_s == 0:
        return False
    cdef float oversize = max(width / max(kept.usual_width, part.usual_width), height / max(kept.usual_height, part.usual_height))
    if not are_one(kept, part, max(across, 0) * max(down, 0), oversize):
        return False
    if width * height > GROWN * kept.width * kept.height:
        across, down = kept.x, kept.y
        kept.x, kept.y, kept.width, kept.height = x, y, width, height
        kept.stature = clamp(oversize / WHOLE, kept.stature, LONGEST / WHOLE)
        seed(kept, pictures, is_rival)
        shift_start(kept, kept.x - across, kept.y - down)
    return True


cdef inline bint is_senior(const Layer* layer, const Layer* other) noexcept nogil:
    return layer.age_s > other.age_s if (layer.number == 0) == (other.number == 0) else layer.number != 0


cdef void renew(Layer* layer, const Pictures* pictures, const uint8_t* is_rival) noexcept nogil:
    """Take it to be all that is there now, if it has turned too sharply for its sheet, or is a piece of what rushes by."""
    cdef bint has_turned = layer.number and layer.stood_s < TURNING_S and LEAST_SEEN < layer.seen < TURNED_SEEN - layer.hidden
    cdef bint is_piece = (layer.mass < PIECE * layer.usual_width * layer.usual_height
                          and length_of(layer.vx, layer.vy) > RUSHING * size_of(layer))
    if not (has_turned or is_piece):
        return
    cdef Layer new = layer[0]
    cdef float margin = (PIECE_MARGIN if is_piece else TURNED_MARGIN) * size_of(layer)
    new.width, new.height = layer.width + margin, layer.height + margin
    seed(&new, pictures, is_rival)
    if is_piece and new.mass > TURNED_MASS * layer.mass:
        if new.width < WHOLE * layer.usual_width and new.height < WHOLE * layer.usual_height:
            shift_start(&new, new.x - layer.x, new.y - layer.y)
            layer[0] = new
    elif has_turned and layer.mass / TURNED_MASS < new.mass < layer.mass * TURNED_MASS:
        if size_of(&new) < TURNED_SIZE * size_of(layer):
            new.vx, new.vy = new.vx + (new.x - layer.x) / TURNED_S, new.vy + (new.y - layer.y) / TURNED_S
            layer[0] = new


def join_layers(Layer[::1] layers not None, uint8_t[::1] alive not None, frame, scene, uint8_t[:, ::1] owners not None):
    """Layers that touch and move alike are one thing, if they fit in one vehicle or one lies within the other.

    The older takes in the other, which is no longer `alive`. Both arrays are in and out.
    """
    cdef Pictures pictures = pictures_of(frame, scene, owners)
    require(alive.shape[0] == layers.shape[0] <= MOST_LAYERS, "there must be a flag for each layer")
    cdef Py_ssize_t i, j, kept, part
    cdef uint8_t is_rival[N_NAMES]
    with nogil:
        memset(is_rival, 0, N_NAMES)
        for i in range(layers.shape[0]):
            is_rival[i + 1] = alive[i] and layers[i].number
        for i in range(layers.shape[0]):
            if alive[i]:
                is_rival[i + 1] = False
                renew(&layers[i], &pictures, is_rival)
                is_rival[i + 1] = layers[i].number != 0
            for j in range(i):
                if alive[i] and alive[j]:
                    kept, part = (i, j) if is_senior(&layers[i], &layers[j]) else (j, i)
                    is_rival[i + 1] = is_rival[j + 1] = False
                    alive[part] = not join(&layers[kept], &layers[part], &pictures, is_rival)
                    is_rival[i + 1], is_rival[j + 1] = alive[i] and layers[i].number, alive[j] and layers[j].number
