"""Making layers whole: which are parts of one thing, and which need a new sheet."""

include "common.pxi"
include "layer.pxi"
include "sheets.pxi"
include "shapes.pxi"
include "seeding.pxi"

cdef const float ALIKE_SPEED = 1.5  # pixels a second, by which two parts may differ
cdef const float ALIKE_SHARE = 0.2  # of their speed, more
cdef const float GAP = 2  # pixels between them
cdef const float TELLING_SPEED = 0.3  # of its lengths a second: two vehicles that crawl have the same speed too
cdef const float WHOLE = 1.35  # times the usual width and height, that they may fill together
cdef const float SCRAP = 0.25  # of the usual box, that a scrap's mask is short of: it is part of whatever it moves with
cdef const float SCRAP_SHARE = 0.3  # in place of ALIKE_SHARE
cdef const float INSIDE = 0.5  # or the share of the smaller one that lies in the other
cdef const float LONGEST = 3  # in place of WHOLE, for the parts of a bus: they keep closely together
cdef const float RIGID_SPEED = 0.9  # in place of TELLING_SPEED
cdef const float RIGID_SHARE = 0.1  # and of ALIKE_SHARE
cdef const float TURNING_S = 0.5  # for which a layer may have stood, and yet be turning
cdef const float TURNED_SEEN = 0.6  # of its mask, that is seen or hidden, below which it has turned
cdef const float TURNED_MARGIN = 0.5  # of its size, by which its box is then widened
cdef const float TURNED_MASS = 1.5  # times, by which its mass may change
cdef const float TURNED_SIZE = 1.25  # and by which its size may grow
cdef const float TURNED_S = 0.4  # over which its centre is taken to have shifted
cdef const float ALONE_S = 0.3  # for which both must have gone along by themselves, to be two for good
cdef const float PIECE = 0.5  # of the usual box's area, that a piece's mask is short of
cdef const float RUSHING = 2  # of its lengths a second, at which its mask would grow too slowly
cdef const float PIECE_MARGIN = 1.2  # in place of TURNED_MARGIN
cdef const float GROWN = 1.1  # times its area, from which a layer that takes in another needs a new sheet


cdef inline (float, float, float) spans_of(float first, float first_side, float second,
                                           float second_side) noexcept nogil:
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
    # A vehicle that comes nearer swells, and so its parts drift apart.
    cdef float swelling = (first.growth * first.vy + second.growth * second.vy) / 2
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
    return oversize < LONGEST and speed > RIGID_SPEED * smaller and slip < RIGID_SHARE * speed


cdef bint join(Layer* kept, const Layer* part, const Pictures* pictures, const uint8_t* is_rival) noexcept nogil:
    cdef float across, down, x, y, width, height
    across, x, width = spans_of(kept.x, kept.width, part.x, part.width)
    down, y, height = spans_of(kept.y, kept.height, part.y, part.height)
    if min(across, down) < -GAP or kept.age_s == 0 or part.age_s == 0:
        return False
    cdef float oversize = max(width / max(kept.usual_width, part.usual_width),
                              height / max(kept.usual_height, part.usual_height))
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
    """It becomes all that is there now, if it has turned too sharply for its sheet, or is a piece that rushes by."""
    cdef bint has_turned = (layer.number and layer.stood_s < TURNING_S
                            and LEAST_SEEN < layer.seen < TURNED_SEEN - layer.hidden)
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

    The older takes in the other, which is no longer `alive`. A layer that has lost its shape is renewed.
    Both arrays are in and out.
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
