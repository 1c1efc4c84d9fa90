"""How the camera has moved, from the patches of the background that can be seen."""

include "common.pxi"
include "patches.pxi"

cdef enum:
    N_TERMS = 4  # of a pose: shift x, shift y, zoom and roll
    N_ROUNDS = 12  # of reweighting
    MOST_PROBES = 256

cdef float HIDDEN = 0.5  # mismatch over contrast, from which something is in front of a patch
cdef float NOISE = 6.0  # squared grey levels, added to the contrast
cdef double WIDEST, NARROWEST, NARROWING
WIDEST, NARROWEST, NARROWING = 2.0, 0.15, 0.6  # the miss in pixels at which a vote's weight falls to a quarter
cdef double STIFFNESS = 0.3  # votes for no change of zoom and roll


cdef struct Vote:
    double u  # its place from the centre, in half widths
    double v
    double dx  # its shift
    double dy
    double xx  # how firmly it knows each direction: an edge knows only one. xx + yy = 1
    double xy
    double yy


cdef inline (double, double) shift_at(const double* pose, double u, double v) noexcept nogil:
    return pose[0] + pose[2] * u - pose[3] * v, pose[1] + pose[3] * u + pose[2] * v


cdef inline double squared_miss(const Vote* vote, const double* pose) noexcept nogil:
    cdef double x, y
    x, y = shift_at(pose, vote.u, vote.v)
    x, y = vote.dx - x, vote.dy - y
    return vote.xx * x * x + 2 * vote.xy * x * y + vote.yy * y * y


cdef Py_ssize_t count_agreeing(const Vote* votes, Py_ssize_t n, const double* pose, double within) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(n):
        count += squared_miss(&votes[i], pose) < within * within
    return count


cdef void improve(const Vote* votes, Py_ssize_t n, double* pose, double width) noexcept nogil:
    """One step of weighted least squares, in which votes that miss by more than `width` count for little."""
    cdef double system[N_TERMS][N_TERMS + 1]
    cdef double across[N_TERMS + 1]
    cdef double down[N_TERMS + 1]
    cdef double weight, x, y, total = 1e-9
    cdef Py_ssize_t i, row, column
    for row in range(N_TERMS):
        for column in range(N_TERMS + 1):
            system[row][column] = 0
    for i in range(n):
        weight = 1 / (1 + squared_miss(&votes[i], pose) / (width * width))
        weight *= weight
        total += weight
        x, y = shift_at(pose, votes[i].u, votes[i].v)
        across[:] = [1, 0, votes[i].u, -votes[i].v, votes[i].dx - x]
        down[:] = [0, 1, votes[i].v, votes[i].u, votes[i].dy - y]
        for row in range(N_TERMS):
            x = weight * (votes[i].xx * across[row] + votes[i].xy * down[row])
            y = weight * (votes[i].xy * across[row] + votes[i].yy * down[row])
            for column in range(N_TERMS + 1):
                system[row][column] += x * across[column] + y * down[column]
    for row in range(N_TERMS):
        system[row][row] += total * (0.01 if row < 2 else STIFFNESS * width / WIDEST)
    for i in range(N_TERMS):  # Gauss-Jordan, which needs no pivots on a positive definite system
        for row in range(N_TERMS):
            weight = 0 if row == i else system[row][i] / system[i][i]
            for column in range(N_TERMS + 1):
                system[row][column] -= weight * system[i][column]
    for row in range(N_TERMS):
        pose[row] += system[row][N_TERMS] / system[row][row]


def fit_pose(const uint8_t[:, ::1] background not None, const uint8_t[:, ::1] frame not None,
             const float[:, :] probes not None, double[::1] pose not None, int n_steps):
    """Refine `pose` (in and out), and return how many of the patches at `probes`, (n, 2), agree with it.

    A pose is x, y, zoom and roll, all in pixels: the background's point that lies (u, v) half widths from the centre
    appears shifted by (x + zoom u - roll v, y + roll u + zoom v). Each patch is followed on its own and then votes,
    so that neither what hides the background nor a caption that stays put can sway the result.
    """
    cdef Image first = image_of(background), second = image_of(frame)
    cdef Py_ssize_t i, _round, batch, start, end, n = probes.shape[0], n_votes = 0, n_rounds = N_ROUNDS
    require(probes.shape[1] == 2 and n <= MOST_PROBES and pose.shape[0] == N_TERMS, "too many probes, or no pose")
    cdef Patch patches[BATCH]
    cdef Vote votes[MOST_PROBES]
    cdef Patch* patch
    cdef double trace, width = WIDEST, half = first.width / 2.0
    cdef double centre_x = (first.width - 1) / 2.0, centre_y = (first.height - 1) / 2.0
    with nogil:
        for batch in range((n + BATCH - 1) // BATCH):
            start, end = batch * BATCH, min(batch * BATCH + BATCH, n)
            for i in range(start, end):
                patch = &patches[i - start]
                patch.x, patch.y = probes[i, 0], probes[i, 1]
                patch.dx, patch.dy = shift_at(&pose[0], (patch.x - centre_x) / half, (patch.y - centre_y) / half)
            follow_batch(first, second, patches, end - start, n_steps)
            for i in range(end - start):
                patch = &patches[i]
                if patch.error < HIDDEN * (contrast_of(patch) + NOISE):
                    trace = patch.xx + patch.yy
                    votes[n_votes] = Vote((patch.x - centre_x) / half, (patch.y - centre_y) / half, patch.dx, patch.dy,
                                          patch.xx / trace, patch.xy / trace, patch.yy / trace)
                    n_votes += 1
        if 4 * count_agreeing(votes, n_votes, &pose[0], NARROWEST) > 3 * n_votes:  # the camera has hardly moved
            n_rounds, width = 1, NARROWEST
        for _round in range(n_rounds):
            improve(votes, n_votes, &pose[0], width)
            width = max(width * NARROWING, NARROWEST)
    return count_agreeing(votes, n_votes, &pose[0], 2 * NARROWEST)
