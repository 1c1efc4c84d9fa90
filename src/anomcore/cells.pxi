# Pictures as cells of 4 x 4 pixels.

from libc.stdint cimport uint16_t

cdef enum:
    CELL = 4
    MOST_CELLS = 1024  # in a row


cdef int require_cells(const uint8_t[:, ::1] picture, const uint8_t[:, ::1] other) except -1:
    require(picture.shape[0] == other.shape[0] and picture.shape[1] == other.shape[1], "pictures must have one size")
    require(picture.shape[0] % CELL == 0 and picture.shape[1] % CELL == 0, "a picture must be whole cells")
    require(0 < picture.shape[0] and 0 < picture.shape[1] <= CELL * MOST_CELLS, "a picture is empty or too wide")
    return 0


cdef inline uint8_t apart(uint8_t a, uint8_t b) noexcept nogil:
    return max(a, b) - min(a, b)


cdef inline void row_differences(const uint8_t* a, const uint8_t* b, Py_ssize_t width, uint8_t* means) noexcept nogil:
    """`means` gets the mean absolute difference in each cell of the row that starts at `a` and `b`."""
    cdef uint16_t sums[CELL * MOST_CELLS]
    cdef Py_ssize_t x
    for x in range(width):
        sums[x] = (apart(a[x], b[x]) + apart(a[width + x], b[width + x])
                   + apart(a[2 * width + x], b[2 * width + x]) + apart(a[3 * width + x], b[3 * width + x]))
    for x in range(width // CELL):
        means[x] = <uint16_t>(sums[4 * x] + sums[4 * x + 1] + sums[4 * x + 2] + sums[4 * x + 3] + 8) >> 4
