"""Whether a tracker's points are like those that the model learnt from: often enough, there, and that fast."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common import phrases
from anom.common.arrays import run_ends, run_starts, weighted_quantile
from anom.traffic.model import TrafficModel
from anom.traffic.usage import KNOWN
from anom.traffic.words.tokens import LONGEST_SILENCE_S, Motion

LEAST_POINTS = 20  # to say anything
LEAST_USABLE = 0.3  # of the points: close enough in time to give a velocity, and of a known kind of road user
LEAST_ON_ROAD = 0.25  # of the travellers' points
LEAST_NEAR = 0.05  # of the points, that must be near enough to be judged
STRAIGHTNESS, LEAST_STEPS = 0.7, 4  # of its path that a traveller must progress, over so many steps or more
LEAST_VIDEO_STEPS = 2  # our own tracker has already seen each vehicle travel
LEAST_TRAVELLERS = 5  # to judge places and speeds by
SMALLEST_SPREAD = 1 / 20  # of the model's extent
FAR_SHARE = 0.2  # of that extent: a vehicle that goes so far has had the chance to show its speed
TOP_QUANTILE, SLOWEST, FASTEST = (
    0.95,
    1 / 7,
    3.0,
)  # the top speeds, and the median by distance, over the model's usual speed


class Journeys(NamedTuple):
    """By fragment. Lengths are in the input's units."""

    progress: ndarray  # from its first place to its last
    is_travelling: ndarray  # it goes somewhere, where a standing vehicle's noise only wanders

    @classmethod
    def of(cls, position: ndarray, fragment: ndarray, least_steps: int = LEAST_STEPS) -> "Journeys":
        """`position` is complex, and in order of `fragment` and then time."""
        first = run_starts(fragment)
        number, last = np.cumsum(first) - 1, run_ends(fragment)
        path = np.bincount(number, np.abs(np.diff(position, prepend=position[:1])) * ~first, first.sum())
        progress = np.abs(position[last] - position[first])
        return cls(progress, (progress > STRAIGHTNESS * path) & (np.bincount(number) > least_steps))


def anything_travels(points: ndarray, from_video: bool) -> bool:
    points = points.take(np.argsort(points["track"], kind="stable"))
    position, least_steps = points["x"] + 1j * points["y"], LEAST_VIDEO_STEPS if from_video else LEAST_STEPS
    return bool(len(points) and Journeys.of(position, points["track"], least_steps).is_travelling.any())


def mismatch(model: TrafficModel | None, points: ndarray, has_matched: bool) -> str | None:
    """Why `points` cannot be judged, if so. Once a source `has_matched`, slow traffic is a jam and not a unit."""
    if len(points) < LEAST_POINTS:
        return None
    motion = Motion.of(points)
    if len(motion.time_s) < LEAST_USABLE * len(points):
        return _too_sparse(points)
    if model is None:
        return None
    if np.mean(model.grid.layers[motion.user] >= 0) < LEAST_USABLE:
        return "most of its tracks are of a class of road user that the model never saw"
    if cause := _misplaced(model, motion):
        return cause
    laid = Motion.of(model.ground.laid_out(points))
    if len(laid.time_s) < LEAST_NEAR * len(motion.time_s):
        return _off_road(motion)
    journeys, number = Journeys.of(laid.position, laid.fragment), np.cumsum(run_starts(laid.fragment)) - 1
    if journeys.is_travelling.sum() >= LEAST_TRAVELLERS and not _is_on_road(
        model, laid, journeys.is_travelling[number]
    ):
        return _off_road(motion)
    return _mistimed(model, laid, journeys, number, has_matched)


def _too_sparse(points: ndarray) -> str:
    points = points.take(np.lexsort((points["time_s"], points["track"])))
    steps_s = np.diff(points["time_s"])[~run_starts(points["track"])[1:]]
    if len(steps_s) < len(points) / 2 or np.median(steps_s) <= LONGEST_SILENCE_S:
        return "its tracks are too short to give a speed: each must last half a second, under one id"
    step_s = float(np.median(steps_s))
    hint = "; are its times milliseconds?" if step_s >= 10 else ""
    return f"a track has a point every {phrases.duration(step_s)}, and one at least every 2 s is needed{hint}"


def _span(low: float, high: float) -> str:
    return f"{low:z.0f} to {high:z.0f}" if high - low >= 20 else f"{low:z.2f} to {high:z.2f}"


def _spans(motion: Motion) -> str:
    x, y = motion.position.real, motion.position.imag
    return f"x {_span(x.min(), x.max())}, y {_span(y.min(), y.max())}"


def _misplaced(model: TrafficModel, motion: Motion) -> str | None:
    """Judged in the input's own coordinates."""
    x0, y0, x1, y1 = model.extent
    size, spread = max(x1 - x0, y1 - y0), max(np.ptp(motion.position.real), np.ptp(motion.position.imag))
    is_far = np.median(np.abs(motion.position - complex(x0 + x1, y0 + y1) / 2)) > 2 * size
    is_tiny = spread < SMALLEST_SPREAD * size and _n_travellers(motion) >= LEAST_TRAVELLERS
    if not (is_far or is_tiny):
        return None
    return f"its tracks ({_spans(motion)}) are not in the model's coordinates (x {_span(x0, x1)}, y {_span(y0, y1)})"


def _n_travellers(motion: Motion) -> int:
    return int(Journeys.of(motion.position, motion.fragment).is_travelling.sum())


def _is_on_road(model: TrafficModel, laid: Motion, travelling: ndarray) -> bool:
    grid = model.grid
    known = travelling & (grid.layers[laid.user] >= 0)
    words = grid.words(laid.place[known], laid.velocity[known], laid.user[known], np.zeros(known.sum(), bool))
    used = model.usage.support.reshape(-1, grid.words_per_cell).max(1) >= KNOWN
    return not len(words) or bool(used[grid.cell_of(words)].mean() >= LEAST_ON_ROAD)


def _off_road(motion: Motion) -> str | None:
    if _n_travellers(motion) < LEAST_TRAVELLERS:
        return None
    return f"most of its tracks ({_spans(motion)}) run where the model saw none: another camera, or other coordinates"


def _mistimed(
    model: TrafficModel, motion: Motion, journeys: Journeys, number: ndarray, has_matched: bool
) -> str | None:
    x0, y0, x1, y1 = model.grid.extent
    far = journeys.progress > FAR_SHARE * max(x1 - x0, y1 - y0)
    if far.sum() < LEAST_TRAVELLERS:
        return None
    paces = (np.abs(motion.velocity) / model.grid.speeds[motion.user])[far[number]]
    median, top = weighted_quantile(paces, paces, 0.5), np.quantile(paces, TOP_QUANTILE)
    if median > FASTEST or (top < SLOWEST and not has_matched):
        times = f"{median:.0f} times faster" if median > FASTEST else f"{1 / top:.0f} times slower"
        return f"its tracks move {times} than the model's: check the unit of its times, or --fps"
    return None
