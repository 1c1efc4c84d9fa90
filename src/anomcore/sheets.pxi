# Sheets, and the pictures that they lie on.

from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

cdef enum:
    N_LEVELS = 3
    OPAQUE = 255
    LANES = 8  # rows are a multiple of this long, so that loops along them need only vector instructions

cdef const float FINEST_AREA = 700  # pixels of a box, beyond which the next level is used
cdef const float FINEST_SIDE = 36
cdef const float SPAN = 0.6  # of its box's side, that a sheet reaches from the centre
cdef const float MARGIN = 3  # pixels more
cdef const float GREY_WORTH = 0.5  # see `detail_at`
cdef const float SCENE_WORTH = 0.3
cdef const float FAINT_DETAIL = 8
cdef const float PLAIN_DETAIL = 24
cdef const float HALF = 0.5


cdef struct Image:
    const uint8_t* pixels
    int height
    int width


cdef struct Pictures:
    Image frame[N_LEVELS]
    Image scene[N_LEVELS]  # the background
    uint8_t* owners  # by pixel of the first level: 1 + the index of the layer that shows there, or 0


cdef Pictures pictures_of(frame, scene, uint8_t[:, ::1] owners) except *:
    """The caller keeps all three alive."""
    cdef Pictures pictures
    cdef const uint8_t[:, ::1] shown, behind
    cdef int level, height = owners.shape[0], width = owners.shape[1]
    require(48 <= min(height, width) and max(height, width) < 16384, "a picture needs 48 to 16383 pixels a side")
    for level in range(N_LEVELS):
        shown, behind = frame[level], scene[level]
        require(shown.shape[0] << level == behind.shape[0] << level == height
                and shown.shape[1] << level == behind.shape[1] << level == width, "each level must halve the size")
        pictures.frame[level] = Image(&shown[0, 0], height >> level, width >> level)
        pictures.scene[level] = Image(&behind[0, 0], height >> level, width >> level)
    pictures.owners = &owners[0, 0]
    return pictures


cdef inline float ramp(float value, float low, float high) noexcept nogil:
    return clamp((value - low) * (1 / (high - low)), 0, 1)


cdef inline const uint8_t* row_of(const Sheet* sheet, const Image* levels, int row) noexcept nogil:
    """The picture's pixels under a row of the sheet."""
    return levels[sheet.level].pixels + (sheet.top + row) * levels[sheet.level].width + sheet.left


cdef inline uint8_t* owners_of(const Sheet* sheet, const Pictures* pictures, int row) noexcept nogil:
    """The same for the owners, which lie 1 << level apart."""
    return pictures.owners + (((sheet.top + row) * pictures.frame[0].width + sheet.left) << sheet.level)


cdef inline int slope_at(const uint8_t* at, int width) noexcept nogil:
    return abs(at[1] - (at - 1)[0]) + abs(at[width] - (at - width)[0])


cdef inline float detail_at(const uint8_t* shown, const uint8_t* behind, int width) noexcept nogil:
    """From 0 to 1: whether the frame has an edge or a spot here that the background lacks.

    A shadow has none inside it, and nor has the place that a thing has left.
    """
    cdef int left = (shown - 1)[0], above = (shown - width)[0]
    cdef int across = shown[1] - left, down = shown[width] - above
    cdef int bend = 4 * shown[0] - shown[1] - left - shown[width] - above
    cdef int change = abs(across - behind[1] + (behind - 1)[0]) + abs(down - behind[width] + (behind - width)[0])
    cdef float own = abs(across) + abs(down) + HALF * abs(bend)
    cdef float new = change + GREY_WORTH * abs(shown[0] - behind[0]) - SCENE_WORTH * slope_at(behind, width)
    return ramp(min(own, new), FAINT_DETAIL, PLAIN_DETAIL)


cdef void lay_out(Sheet* sheet, const Image* levels, float x, float y, float width, float height) noexcept nogil:
    """Put the sheet around a box."""
    cdef int level = 0
    while level < N_LEVELS - 1 and (width * height > FINEST_AREA or max(width, height) > FINEST_SIDE):
        level, x, y, width, height = level + 1, x / 2, y / 2, width / 2, height / 2
    cdef float across = min(SPAN * width + MARGIN, SIDE // 2 - 1), down = min(SPAN * height + MARGIN, SIDE // 2 - 1)
    cdef int right = levels[level].width - 1, bottom = levels[level].height - 1
    sheet.level, sheet.top = level, <int>clamp(y - down, 1, bottom - 2)
    sheet.n_rows = <int>clamp(y + down + 2, sheet.top + 2, min(bottom, sheet.top + SIDE)) - sheet.top
    sheet.n_columns = LANES * <int>clamp((2 * across + LANES - 1) / LANES, 1, min(SIDE, right - 1) // LANES)
    sheet.left = <int>clamp(x + 1 - sheet.n_columns // 2, 1, right - sheet.n_columns)
