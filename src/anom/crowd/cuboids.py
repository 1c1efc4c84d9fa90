"""Windows of force, cut into cuboids: the visual words before they have a vocabulary (Section 2, Eqs. 4-5)."""

from functools import cache

import numpy as np
from numpy import ndarray

from anom.alarms.camera import Step
from anom.crowd.force import ForceField
from anom.sources.tracks import Points
from anomcore.areas import grow_cuboids
from anomcore.contents import box_sums, box_values
from anomcore.maxima import triplane_maxima

# A window's row of time, when its last frame came, and how many cuboids it has.
WINDOW = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("known_s", "f8"), ("n_cuboids", "i4")])
# `box` is t0, y0, x0, t1, y1, x1 in frames and cells. `motion` is weighted velocity, weight and force, per frame.
CUBOID = np.dtype([("box", "i2", 6), ("motion", "f4", 4), ("force", "f4"), ("length", "i4")])
LAYOUT = {"windows": WINDOW, "cuboids": CUBOID, "values": np.dtype("f4")}

TIME_SIGMA = 1.5  # frames
LEAST_FORCE = 0.3  # cells a second squared
EDGE_SHARE = 0.6  # of a peak's force, where its blob ends
FIXED_SIZE, N_FIXED = np.array([10, 5, 5]), 30  # the baseline of Mehran, Oyama and Shah


@cache
def _time_bells(n_frames: int) -> ndarray:
    """Eq. 3 along time. Rows sum to 1, so that the newest frame counts in full."""
    frames = np.arange(n_frames)
    bells = np.exp(-0.5 * ((frames[:, None] - frames) / TIME_SIGMA) ** 2)
    return (bells / bells.sum(1, keepdims=True)).astype(np.float32)


def adapted_boxes(volume: ndarray, projected: bool) -> ndarray:
    """A box around each blob of force, found in whole-clip projections or in the slices through each point."""
    planes = [volume] * 3
    if projected:
        planes = [np.broadcast_to(volume.mean(axis, keepdims=True), volume.shape) for axis in range(3)]
    peaks = triplane_maxima(planes[0], planes[1], planes[2], LEAST_FORCE / (10 if projected else 1))
    return grow_cuboids(planes[0], planes[1], planes[2], peaks, 0.0 if projected else EDGE_SHARE)


def random_boxes(shape: tuple[int, ...], random: np.random.Generator) -> ndarray:
    size = np.minimum(FIXED_SIZE, shape)
    corners = random.integers(0, np.subtract(shape, size) + 1, (N_FIXED, 3))
    return np.hstack([corners, corners + size]).astype(np.int32)


class CuboidExtractor:
    """Slides a window of `window` frames over one segment, `hop` frames at a time, from its first frames on."""

    def __init__(self, window: int, hop: int, method: str, profiles: bool, ignored: ndarray | None, seed: int) -> None:
        self.window, self.hop, self.method, self.profiles, self.ignored = window, hop, method, profiles, ignored
        self._random = np.random.default_rng(seed)
        self._field: ForceField | None = None
        self._times: list[float] = []
        self._n_steps = 0
        self._row_start_s = 0.0
        self._windows: list[tuple[float, float, float, int]] = []
        self._parts: list[tuple[ndarray, ndarray, ndarray, ndarray]] = []

    def push(self, step: Step) -> None:
        self._times = [*self._times[-self.window :], step.time_s]
        if self._field is None:
            self._field = ForceField(step.after[0].shape[::-1], self.ignored, driving=self.profiles)
            self._row_start_s = step.time_s
            # Each frame is stored twice, so that the latest window is always one unbroken slice.
            self._force = np.zeros((2 * self.window, *self._field.shape), np.float32)
            self._motion = np.zeros((2 * self.window, *self._field.shape, 4), np.float32)
            return
        slots = slice(self._n_steps % self.window, None, self.window)
        self._force[slots], self._motion[slots] = self._field.advance(step)
        self._n_steps += 1
        # A row is stamped with the middle of its window, where its evidence lies.
        lag = (self.window - self.hop) // 2
        if self._n_steps > lag and (self._n_steps - lag) % self.hop == 0:
            self._cut(self._times[-1 - lag])

    def push_points(self, points: Points) -> None:
        raise NotImplementedError("crowds are judged from video")

    def _cut(self, row_end_s: float) -> None:
        end = (self._n_steps - 1) % self.window + self.window + 1
        frames = slice(end - min(self._n_steps, self.window), end)
        force = self._force[frames]
        volume = (_time_bells(len(force)) @ force.reshape(len(force), -1)).reshape(force.shape)
        if self.method == "fixed":
            boxes = random_boxes(volume.shape, self._random)
        else:
            boxes = adapted_boxes(volume, self.method == "projections")
        self._parts.append((boxes, box_sums(self._motion[frames], boxes), *box_values(volume, boxes, self.profiles)))
        self._windows.append((self._row_start_s, row_end_s, self._times[-1] + 0.001, len(boxes)))
        self._row_start_s = row_end_s

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        if last and self._n_steps and end_s > self._row_start_s:
            self._cut(end_s)
        if not self._windows:
            return {name: np.zeros(0, dtype) for name, dtype in LAYOUT.items()}, {}
        boxes, motion, values, lengths = map(np.concatenate, zip(*self._parts, strict=True))
        cuboids = np.zeros(len(boxes), CUBOID)
        cuboids["box"], cuboids["length"] = boxes, lengths
        cuboids["motion"] = motion / (boxes[:, 3] - boxes[:, 0])[:, None]
        cuboids["force"] = np.maximum.reduceat(values, np.cumsum(lengths) - lengths)
        arrays = {"windows": np.array(self._windows, WINDOW), "cuboids": cuboids, "values": values}
        self._windows, self._parts = [], []
        return arrays, {}
