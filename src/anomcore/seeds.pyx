"""Starting layers, for the pixels that none explains."""

import numpy as np

include "common.pxi"
include "layer.pxi"
include "sheets.pxi"
include "shapes.pxi"
include "seeding.pxi"

cdef const int MOVED = 3  # grey levels from the frame before
cdef const int UNLIKE = 25  # from the background
cdef const int LEAST_ODD = 2  # of the four pixels in a square
cdef const float LARGEST_BLOB = 1.5  # times the usual width and height
cdef const float LEAST_AREA = 10  # pixels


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


cdef Blob take_blob(uint8_t[:, ::1] odd, int32_t* queue, int row, int column, float widest,
                    float tallest) noexcept nogil:
    """Clear the odd squares that hang together with this one, across gaps of one, as far as they fit in a box."""
    cdef Blob blob = Blob(column, row, column, row, 1), wider
    cdef int x, y, n_done = 0, width = odd.shape[1]
    queue[0], odd[row, column] = row * width + column, 0
    while n_done < blob.area:
        row, column, n_done = queue[n_done] // width, queue[n_done] % width, n_done + 1
        for y in range(max(row - 2, 0), min(row + 3, odd.shape[0])):
            for x in range(max(column - 2, 0), min(column + 3, width)):
                if odd[y, x] >= LEAST_ODD:
                    wider = Blob(min(blob.left, x), min(blob.top, y), max(blob.right, x), max(blob.bottom, y),
                                 blob.area + 1)
                    if 2 * (wider.right - wider.left) <= widest and 2 * (wider.bottom - wider.top) <= tallest:
                        queue[blob.area], odd[y, x], blob = y * width + x, 0, wider
    return blob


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
                blob = take_blob(odd, &queue[0], row, column, LARGEST_BLOB * usual[middle, 0],
                                 LARGEST_BLOB * usual[middle, 1])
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
