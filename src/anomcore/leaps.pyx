"""Following a tracker's ids from row to row, to find where they leap."""

import numpy as np

from libc.math cimport exp2, fabs, log2, sqrt

include "common.pxi"

# A row may miss its place by a reach, made of travel at the scene's speed, the scene's size and the track's jitter.
cdef double SLACK_S = 0.1, SLACK_INTERVALS = 0.5  # of travel
cdef double FIRST_STEP_S = 1, FIRST_STEP_INTERVALS = 2  # of travel, while a track has no velocity
cdef double OWN_PACE = 1.5  # times a track's own speed, where that is more: near the camera, boxes lurch
cdef double LEAST_REACH = 0.03  # of the scene's size, for where little moves and boxes only wobble
cdef double JITTERS = 4  # times a track's own mean miss
cdef double SILENT_REACH = 0.4  # of all that, after a silence: the id may have been freed, and links mend a wrong split
cdef double SILENCE_S = 0.5, SILENT_INTERVALS = 2.5  # a silence is longer than both
cdef double DRIFT = 0.3  # of the way that a track was expected to go, by which it may have left its course
cdef double STEADY_MISS = 0.4  # of a step's length: within it, the step carries on the motion before
cdef double STEP_WEIGHT = 0.5, JITTER_WEIGHT = 0.1  # of the newest step, in running means
cdef double QUANTILE = 0.9  # of steady steps' speeds, intervals and distances from the leftmost row: the scene's own
cdef double LEAST_VOTES = 8  # steady steps that give a speed
cdef double VOTES_A_TRACK = 50  # at most, so that a parked car's drift counts as one road user
cdef double REFRESH_GROWTH = 1.02  # of the votes, after which those are worked out again

cdef enum:
    BINS_AN_OCTAVE = 16
    N_BINS = 1024  # with 1 in the middle

cdef struct Step:
    double x, y, time_s

cdef struct Trail:
    Step seen, kept  # the id's last row, and its last row that was not stray
    Step usual  # running mean of its track's steps; all 0 before the first
    double track  # 0 for none
    double jitter, votes, strayed

cdef struct Scene:
    Step leftmost, landmark  # the leftmost kept row of the latest frame, and of the one before
    double time_s, speed, interval_s, size, n_tracks, n_votes, n_votes_used
    double speeds[N_BINS]
    double intervals[N_BINS]
    double distances[N_BINS]

TRAIL_SIZE = sizeof(Trail) // sizeof(double)
SCENE_SIZE = sizeof(Scene) // sizeof(double)


cdef inline Step between(Step before, Step after) noexcept nogil:
    return Step(after.x - before.x, after.y - before.y, after.time_s - before.time_s)


cdef inline double length(double x, double y) noexcept nogil:
    return sqrt(x * x + y * y)


cdef inline bint is_left_of(Step row, Step other) noexcept nogil:
    return row.x < other.x or (row.x == other.x and row.y < other.y)


cdef inline void tally(double* bins, double value) noexcept nogil:
    bins[<Py_ssize_t> clamp(<float> (log2(value) * BINS_AN_OCTAVE + N_BINS // 2), 0, N_BINS - 1)] += 1


cdef double quantile(const double* bins, double total) noexcept nogil:
    cdef Py_ssize_t i = 0
    cdef double below = bins[0]
    while below < QUANTILE * total and i < N_BINS - 1:
        i += 1
        below += bins[i]
    return exp2((i + 0.5 - N_BINS // 2) / BINS_AN_OCTAVE)


cdef inline void begin_frame(Scene* scene, double time_s) noexcept nogil:
    """The scene's measures change only between frames, so that the order of a frame's rows does not matter."""
    scene.time_s, scene.landmark = time_s, scene.leftmost
    if scene.n_votes >= max(LEAST_VOTES, REFRESH_GROWTH * scene.n_votes_used):
        scene.speed, scene.size = quantile(scene.speeds, scene.n_votes), quantile(scene.distances, scene.n_votes)
        scene.interval_s, scene.n_votes_used = quantile(scene.intervals, scene.n_votes), scene.n_votes


cdef inline bint was_silent(const Trail* trail, const Scene* scene, Step row) noexcept nogil:
    cdef double interval_s = trail.usual.time_s or scene.interval_s
    return row.time_s - trail.seen.time_s > max(SILENCE_S, SILENT_INTERVALS * interval_s)


cdef inline double reach(const Trail* trail, const Scene* scene, Step row) noexcept nogil:
    cdef Step usual = trail.usual
    cdef double speed = scene.speed, travel_s = FIRST_STEP_S + FIRST_STEP_INTERVALS * scene.interval_s
    if usual.time_s:
        speed = max(speed, OWN_PACE * length(usual.x, usual.y) / usual.time_s)
        travel_s = SLACK_S + SLACK_INTERVALS * usual.time_s
    cdef double distance = max(speed * travel_s, LEAST_REACH * scene.size) + JITTERS * trail.jitter
    return SILENT_REACH * distance if was_silent(trail, scene, row) else distance


cdef inline void begin(Trail* trail, Scene* scene, Step row, Step usual) noexcept nogil:
    scene.n_tracks += 1
    trail.track, trail.kept, trail.usual, trail.jitter, trail.votes = scene.n_tracks, row, usual, 0, 0


cdef inline bint extend(Trail* trail, Scene* scene, Step row, bint placeholder) noexcept nogil:
    """Add the row to the id's track, if it lies near where that was or where it was heading."""
    cdef Step step = between(trail.kept, row), usual = trail.usual
    cdef bint first = usual.time_s == 0
    cdef double ahead = 0 if first else step.time_s / usual.time_s
    cdef double distance = length(step.x, step.y)
    cdef double off_course = length(step.x - ahead * usual.x, step.y - ahead * usual.y)
    cdef double miss = min(distance, off_course)
    cdef double leeway = scene.speed * step.time_s if first else DRIFT * ahead * length(usual.x, usual.y)
    if off_course < STEADY_MISS * distance:
        if trail.votes < VOTES_A_TRACK:
            trail.votes += 1
            scene.n_votes += 1
            tally(scene.speeds, distance / step.time_s)
            tally(scene.intervals, step.time_s)
            tally(scene.distances, length(row.x - scene.landmark.x, row.y - scene.landmark.y))
    elif (scene.speed > 0 or placeholder) and min(distance, off_course - leeway) > reach(trail, scene, row):
        return False
    cdef double weight = 1 if first else STEP_WEIGHT
    trail.usual.x += weight * (step.x - usual.x)
    trail.usual.y += weight * (step.y - usual.y)
    trail.usual.time_s += weight * (step.time_s - usual.time_s)
    trail.jitter += 0 if first else JITTER_WEIGHT * (miss - trail.jitter)
    trail.kept = row
    return True


cdef inline bint place(Trail* trail, Scene* scene, Step row, bint placeholder, double forget_s) noexcept nogil:
    """Give the row to the id's track or to a new one. False if it is stray."""
    cdef Step step = between(trail.seen, row)
    if step.time_s > forget_s:
        trail.track = 0
    if trail.track and extend(trail, scene, row, placeholder):
        return True
    if placeholder:
        return False
    if not trail.track:
        begin(trail, scene, row, Step(0, 0, 0))
    elif was_silent(trail, scene, row):
        # A silence after a single row may be this id's usual rate.
        begin(trail, scene, row, Step(0, 0, 0) if trail.usual.time_s else step)
    elif trail.strayed and fabs(step.x) + fabs(step.y) > 0:
        begin(trail, scene, row, step)
    else:
        return False
    return True


def follow_ids(const double[::1] time_s not None, const double[::1] x not None, const double[::1] y not None,
               const int32_t[::1] ids not None, const uint8_t[::1] placeholder not None, double forget_s,
               double[:, ::1] trails not None, double[::1] scene not None):
    """Each row's track, numbered from 1, or 0 if the row is stray. Rows are in order of time.

    A row that an id leaps to is stray, and so are copies of its place. If the id comes back, its track goes on. If it
    moves on from there, or leapt during a silence, a new track begins. No track begins at a `placeholder`. A leap is
    measured against the speeds of earlier frames, so units do not matter, nor how the rows are cut into calls.

    `trails` (in and out) has TRAIL_SIZE numbers for each id, and `scene` (in and out) SCENE_SIZE. Both start as zeros.
    """
    cdef Py_ssize_t i, n = time_s.shape[0]
    require(n == x.shape[0] == y.shape[0] == ids.shape[0] == placeholder.shape[0], "the columns differ in length")
    require(trails.shape[1] == TRAIL_SIZE and scene.shape[0] == SCENE_SIZE, "the state has the wrong size")
    require_indices(ids, trails.shape[0])
    result = np.zeros(n, np.int64)
    cdef int64_t[::1] tracks = result
    cdef Scene* state = <Scene*> &scene[0]
    cdef Trail* trail
    cdef Step row
    with nogil:
        for i in range(n):
            trail, row = <Trail*> &trails[ids[i], 0], Step(x[i], y[i], time_s[i])
            if row.time_s != state.time_s:
                begin_frame(state, row.time_s)
            trail.strayed = not place(trail, state, row, placeholder[i], forget_s)
            trail.seen = row
            if not trail.strayed:
                tracks[i] = <int64_t> trail.track
                if state.leftmost.time_s != row.time_s or is_left_of(row, state.leftmost) or state.n_tracks == 1:
                    state.leftmost = row
    return result
