"""Turning counts: which arm each vehicle came from, and which it left by."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records, run_starts
from anom.pipeline.blocks import Block
from anom.pipeline.counts import PASSAGE, Movement
from anom.sources.tables.detections import USER_NAMES
from anom.traffic.behaviours.arms import Arms, nearest_points
from anom.traffic.behaviours.joining import join_fragments
from anom.traffic.model import TrafficModel
from anom.traffic.tracking.points import POINT
from anom.traffic.words.links import FAR_GAP_S
from anom.traffic.words.moments import Moments
from anom.traffic.words.tokens import Tokens

BATCH_S = 600.0  # of tracks, that are counted at once
LONGEST_JOURNEY_S = 300.0  # that is remembered of a vehicle which is still in view
STEP_CELLS = 1.0  # between the points of a journey that are compared with the paths
END_STEPS = 8  # at each end of a journey, that tell its arm
FURTHEST = 6.0  # cells from any path, beyond which a journey is none of the movements
OTHER_USER = 1.0  # cells, added to the distance from a path that another kind of road user makes
AT_ONCE = 500  # points, that are compared with the paths


class MovementCounter:
    """Counts one source's journeys, each once it is over."""

    def __init__(self, model: TrafficModel, ignored: ndarray | None, links: bool) -> None:
        self._model, self._ignored, self._links = model, ignored, links
        self._parts: list[ndarray] = []
        self._counted_s = -np.inf
        self._found: list[ndarray] = []

    @property
    def movements(self) -> list[Movement]:
        arms = self._model.movements.arms
        pairs = zip(arms.names[arms.ends].tolist(), arms.users.tolist(), strict=True)
        return [(origin, destination, USER_NAMES[user]) for (origin, destination), user in pairs]

    def push(self, block: Block) -> None:
        if block.fresh and not block.resumes:
            self._count(np.inf)
            self._counted_s = block.start_s
        self._parts.append(self._model.laid_out(block.arrays["points"], self._ignored))
        if block.end_s - self._counted_s >= BATCH_S:
            self._count(block.end_s)
            self._counted_s = block.end_s

    def close(self) -> ndarray:
        """All the `PASSAGE`s."""
        self._count(np.inf)
        return join_records(self._found, PASSAGE)

    def _count(self, now_s: float) -> None:
        """The journeys that are over by then. The points of the others are kept."""
        points, model = join_records(self._parts, POINT), self._model
        if not len(points):
            return
        moments = join_fragments(Tokens.of(points, model.grid), model.categories, self._links)
        motion, vehicle = moments.tokens.motion, moments.vehicles
        is_open = np.isin(vehicle, vehicle[motion.time_s > now_s - 2 * FAR_GAP_S])
        self._found.append(passages(model.movements.arms, moments, ~is_open))
        is_kept = np.isin(points["track"], motion.track[is_open]) | (points["time_s"] > now_s - FAR_GAP_S)
        self._parts = [points[is_kept & (points["time_s"] > now_s - LONGEST_JOURNEY_S)]]


def passages(arms: Arms, moments: Moments, chosen: ndarray) -> ndarray:
    """A `PASSAGE` for each journey of the `chosen` tokens that begins before a movement's line and ends past one.

    So a vehicle counts once however its track is broken, and a U-turn that training never saw counts too.
    """
    motion, steps = moments.tokens.motion, _steps(moments, chosen)
    if not (len(steps) and len(arms.ends)):
        return np.zeros(0, PASSAGE)
    apart, is_past = _compared(arms, moments, steps)
    first = np.flatnonzero(run_starts(moments.vehicles[steps]))
    last = np.append(first[1:], len(steps)) - 1
    sums, n_steps = np.vstack([np.zeros(apart.shape[1]), np.cumsum(apart, 0)]), last + 1 - first
    n_end, whole = np.minimum(n_steps, END_STEPS), (sums[last + 1] - sums[first]) / n_steps[:, None]
    early, late = (
        (sums[first + n_end] - sums[first]) / n_end[:, None],
        (sums[last + 1] - sums[last + 1 - n_end]) / n_end[:, None],
    )
    # The movements from one arm all begin alike, so the whole journey chooses among them.
    coming, going = ((own + whole / END_STEPS).argmin(1) for own in (early, late))
    counts = ~is_past[first, coming] & is_past[last, going] & (np.maximum(early.min(1), late.min(1)) < FURTHEST)
    passed = steps[
        np.minimum(first + np.add.reduceat(~is_past[np.arange(len(steps)), going.repeat(n_steps)], first), last)
    ]
    found = np.zeros(len(first), PASSAGE)
    found["time_s"], found["user"] = motion.time_s[passed], motion.user[passed]
    found["origin"], found["destination"] = arms.names[arms.ends[coming, 0]], arms.names[arms.ends[going, 1]]
    return found[counts]


def _steps(moments: Moments, chosen: ndarray) -> ndarray:
    """Travelling tokens at even distances, by vehicle and then time. A queue counts for no more than open road."""
    tokens, motion = moments.tokens, moments.tokens.motion
    order = np.flatnonzero(chosen & tokens.travelling)
    order = order[np.lexsort((motion.time_s[order], moments.vehicles[order]))]
    starts = run_starts(moments.vehicles[order])
    way = np.cumsum(np.abs(np.diff(motion.place[order], prepend=0)) * ~starts)
    way -= np.maximum.accumulate(way * starts)
    return order[starts | run_starts(way // (STEP_CELLS * tokens.grid.cell))]


def _compared(arms: Arms, moments: Moments, steps: ndarray) -> tuple[ndarray, ndarray]:
    """(n_steps, n_movements): how far each is from each path, and whether it is past that path's line."""
    motion, cell = moments.tokens.motion, moments.tokens.grid.cell
    paths, parts = arms.paths @ (1, 1j) / cell, np.array_split(steps, len(steps) // AT_ONCE + 1)
    found = (nearest_points(motion.place[own] / cell, motion.velocity[own], paths) for own in parts)
    apart, point = map(np.vstack, zip(*found, strict=True))
    return apart + OTHER_USER * (motion.user[steps, None] != arms.users), point >= arms.lines
