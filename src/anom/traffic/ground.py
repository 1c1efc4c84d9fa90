"""The ground plane, as a camera on a pole sees it. A view from above is the case with no tilt.

On level ground, sizes and speeds grow in proportion to the distance below the horizon. So training gives the plane up
to its scale, which is taken to be that of the picture at the middle of the traffic.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.picture.sizes import foreshortening
from anom.traffic.words.tokens import Motion

FARTHEST = 2.7  # times the distance of the middle, beyond which a pixel is too much ground to judge by
FOOT = 0.4  # of a box's height below its centre, where its vehicle stands
CLEAR_SIZE = 16.0  # pixels: the root of a box's area, from which the built-in tracker tells one lane from the next
LEAST_CLEAR = 0.47  # of that size, below which nothing is judged
N_TILTS = 24  # that are tried
LEAST_GAIN = 0.1  # of the misfit, that a tilt must take away
LEAST_SPAN = 0.1  # of the rows in use, that a track must cover to say anything
LEAST_TRACKS = 10
MOVING_SHARE = 0.4  # of a track's top speed
MOST_POINTS = 30_000
EDGE_QUANTILES = 0.01, 0.99


@dataclass(frozen=True)
class Ground:
    """With s = 1 / (1 + tilt (y - middle y)), a place is middle + s (x - middle x, stretch (y - middle y))."""

    middle: tuple[float, float] = (0.0, 0.0)
    tilt: float = 0.0  # 1 / the rows from the middle up to the horizon
    stretch: float = 1.0  # undoes foreshortening
    foot: float = 0.0  # see FOOT; 0 if training had no boxes
    clear: float = 0.0  # the nearness from which the tracker's boxes are exact enough

    def __post_init__(self) -> None:
        if not (self.tilt >= 0 and self.stretch >= 1 and 0 <= self.foot <= 1 and 0 <= self.clear <= 1):
            raise ValueError("the ground plane is out of range")

    @property
    def least_nearness(self) -> float:
        return max(1 / FARTHEST, LEAST_CLEAR * self.clear)

    @property
    def farthest_row(self) -> float | None:
        """Whatever stands above it is left out."""
        return self.middle[1] - (1 - self.least_nearness) / self.tilt if self.tilt else None

    def nearness(self, y: ndarray) -> ndarray:
        """How large things look in these rows, beside those in the middle."""
        return 1 + self.tilt * (y - self.middle[1])

    def clearness(self, y: ndarray) -> ndarray:
        """Up to 1, for rows of the ground: how finely the picture shows depth there, beside what is enough."""
        return np.maximum(self.clear * (1 - self.tilt * (y - self.middle[1]) / self.stretch), 1) ** -2.0

    def laid_out(self, points: ndarray) -> ndarray:
        """`POINT`s where their vehicles stand on the ground, without those too far away."""
        if not self.tilt:
            return points
        y = points["y"] + self.foot * points["height"]
        is_near = self.nearness(y) >= self.least_nearness
        (middle_x, middle_y), laid, y = self.middle, points[is_near], y[is_near]
        nearness = self.nearness(y)
        laid["x"], laid["y"] = (
            middle_x + (laid["x"] - middle_x) / nearness,
            middle_y + self.stretch * (y - middle_y) / nearness,
        )
        laid["width"], laid["height"] = laid["width"] / nearness, laid["height"] / nearness
        return laid

    def pictured(self, places: ndarray) -> ndarray:
        """The reverse, for (..., 2) places."""
        if not self.tilt:
            return places
        offsets = (places - self.middle) / (1, self.stretch)
        return self.middle + offsets / np.maximum(1 - self.tilt * offsets[..., 1:], 1 / (2 * FARTHEST) ** 2)


def learn_ground(points: ndarray, is_video: bool) -> Ground:
    """The tilt under which each vehicle keeps its size most nearly, or without boxes its speed."""
    has_boxes = bool(np.count_nonzero(points["height"] > 0) > len(points) / 2)
    motion = Motion.of(points)
    speed = np.abs(motion.velocity)
    moving = speed > MOVING_SHARE * _by_fragment(np.maximum, speed, motion.fragment)
    if np.count_nonzero(moving) < LEAST_TRACKS:
        return Ground()
    source = points[motion.row[moving]]
    fragment, foot = motion.fragment[moving], FOOT * has_boxes
    y = source["y"] + foot * source["height"]
    spans = _by_fragment(np.maximum, y, fragment) - _by_fragment(np.minimum, y, fragment)
    is_long = spans > LEAST_SPAN * np.ptp(np.quantile(y, EDGE_QUANTILES))
    if len(np.unique(fragment[is_long])) < LEAST_TRACKS:
        return Ground()
    # Only what goes somewhere shows where the ground is: a branch may sway above the horizon.
    (left, right), top = np.quantile(source["x"][is_long], EDGE_QUANTILES), np.quantile(y[is_long], EDGE_QUANTILES[0])
    telling = np.flatnonzero(is_long & (y >= top) & ((source["height"] > 0) == has_boxes))[:MOST_POINTS]
    if not len(telling):
        return Ground()
    size = np.median(np.sqrt(source["width"] * source["height"]))
    clear = float(min(CLEAR_SIZE / size, 1)) if is_video and has_boxes else 0.0
    flat = Ground((float(left + right) / 2, float(np.median(y))), foot=foot, clear=clear)
    tilts = np.linspace(0, 1, N_TILTS, endpoint=False) / max(flat.middle[1] - top, 1e-9)
    grounds = [replace(flat, tilt=float(tilt), stretch=float(foreshortening(tilt, right - left))) for tilt in tilts]
    velocity, source, y, fragment = motion.velocity[moving][telling], source[telling], y[telling], fragment[telling]

    def misfit(ground: Ground) -> float:
        nearness = ground.nearness(y)
        if has_boxes:
            return _spread(np.log(source["height"] / nearness), fragment)
        across = velocity.real - velocity.imag * ground.tilt * (source["x"] - ground.middle[0]) / nearness
        return _spread(np.log(np.hypot(across, ground.stretch * velocity.imag / nearness) / nearness), fragment)

    misfits = list(map(misfit, grounds))
    return grounds[int(np.argmin(misfits))] if min(misfits) < (1 - LEAST_GAIN) * misfits[0] else Ground()


def _by_fragment(extreme: np.ufunc, values: ndarray, fragment: ndarray) -> ndarray:
    """For each value, the extreme of its fragment's. Fragments are in unbroken runs."""
    starts = np.flatnonzero(run_starts(fragment))
    return np.repeat(extreme.reduceat(values, starts), np.diff(starts, append=len(values))) if len(values) else values


def _spread(values: ndarray, fragment: ndarray) -> float:
    """The mean distance of the values from their own fragment's mean."""
    own = np.cumsum(run_starts(fragment)) - 1
    return float(np.abs(values - (np.bincount(own, values) / np.bincount(own))[own]).mean())
