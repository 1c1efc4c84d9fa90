"""Windows of force, cut into cuboids: the visual words before they have a vocabulary (Section 2, Eqs. 4-5)."""

from functools import cache

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records, offsets_of
from anom.crowd import force
from anom.crowd.boxes import EDGE_SHARE, LEAST_FORCE, projected_boxes, random_boxes, sliced_boxes
from anom.crowd.figures import FIGURE, figures_under
from anom.crowd.flow import flow_in, part_of
from anom.crowd.stays.stay import STAY
from anom.crowd.stays.watch import StayWatch
from anom.picture.background import CELL
from anom.picture.mask import watched
from anom.picture.pairs import LONG_STEP_S, FramePair
from anom.pipeline.stages import Features
from anom.sources.tables.detections import Detections
from anom.sources.video.frames import tick_at
from anomcore.contents import box_sums, box_values

# A window's row of time, when its last frame came, and how many cuboids it has.
WINDOW = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("known_s", "f8"), ("n_cuboids", "i4")])
BOX = "t0", "y0", "x0", "t1", "y1", "x1"  # frames and cells
# Sums over the box, per frame: velocity in cells a second times its weight, that weight, and the interaction force.
MOTION = "flow_x", "flow_y", "flow_weight", "interaction"
# `length` is how many of the block's `values` are the cuboid's.
CUBOID = np.dtype([*((n, "i2") for n in BOX), *((n, "f4") for n in MOTION), ("peak_force", "f4"), ("length", "i4")])

AREA = 256 * 176  # pixels analysed
TIME_SIGMA = 1.5  # frames
KNOWN_AFTER_S = 0.001  # its last frame, so that input cut at a window's `known_s` still holds that frame

FEATURES = Features(
    version=2,
    layout={
        "windows": WINDOW,
        "cuboids": CUBOID,
        "values": np.dtype("f4"),
        "figures": FIGURE,
        "stays": STAY,
        "n_stays": np.dtype("i4"),
    },
    constants={
        "area": AREA,
        "cell": CELL,
        "tau_s": force.TAU_S,
        "panic": force.PANIC,
        "path_memory_s": force.PATH_MEMORY_S,
        "interaction_share": force.INTERACTION_SHARE,
        "sigma": force.SIGMA,
        "time_sigma": TIME_SIGMA,
        "least_force": LEAST_FORCE,
        "edge_share": EDGE_SHARE,
    },
)


@cache
def _time_bells(n_frames: int) -> ndarray:
    """Eq. 3 along time. Rows sum to 1, so that the newest frame counts in full."""
    frames = np.arange(n_frames)
    bells = np.exp(-0.5 * ((frames[:, None] - frames) / TIME_SIGMA) ** 2)
    return (bells / bells.sum(1, keepdims=True)).astype(np.float32)


class CuboidExtractor:
    """Slides a window of `window` frames over one segment, `hop` frames at a time, from its first frames on."""

    def __init__(
        self, window: int, hop: int, rate: float | None, method: str, profiles: bool, ignored: ndarray | None, seed: int
    ) -> None:
        self._rate, self._phase = rate, 0
        self.window, self.hop, self.method, self.profiles, self.ignored = window, hop, method, profiles, ignored
        self._random = np.random.default_rng(seed)
        self._field: force.ForceField | None = None
        self._watch: StayWatch | None = None
        self._figures: list[ndarray] = []
        self._stays: list[ndarray] = []
        self._times: list[float] = []
        self._n_steps = 0
        self._row_start_s = self._known_s = 0.0
        self._windows: list[tuple[float, float, float, int]] = []
        self._parts: list[tuple[ndarray, ndarray, ndarray, ndarray]] = []

    def push(self, pair: FramePair) -> None:
        self._pair, self._known_s = pair, pair.known_s + KNOWN_AFTER_S
        if self._watch and self._watch.background is pair.background:
            self._watch.push(pair)
        elif self.profiles:
            self._watch = StayWatch(pair, self.ignored)
        if self._field is None or pair.movers is None:
            self._begin(pair)
            return
        # A long step is taken in parts, so that windows are as long, and hold as much, at any frame rate.
        start_s = pair.time_s - pair.step_s
        n_parts = max(tick_at(pair.time_s, self._rate) - tick_at(start_s, self._rate), 1) if self._rate else 1
        flow = flow_in(pair, self._watched, is_split=n_parts > 1)
        for part in range(n_parts):
            planes = self._field.advance(part_of(flow, part, n_parts), pair.step_s / n_parts, n_parts)
            self._add(pair.time_s - pair.step_s * (n_parts - 1 - part) / n_parts, *planes)

    def _begin(self, pair: FramePair) -> None:
        self._field = force.ForceField(pair.after[0].shape[::-1], driving=self.profiles)
        self._watched = None if self.ignored is None else watched(self.ignored, self._field.shape[::-1])
        self._times, self._row_start_s, self._n_steps = [pair.time_s], pair.time_s, 0
        # Windows keep to the clock, so that a stretch that is taught has the windows that raised its alarm.
        self._phase = round(pair.time_s * (self._rate or 0))
        # Each frame is stored twice, so that the latest window is always one unbroken slice.
        self._force = np.zeros((2 * self.window, *self._field.shape), np.float32)
        self._motion = np.zeros((2 * self.window, *self._field.shape, len(MOTION)), np.float32)

    def _add(self, time_s: float, splatted: ndarray, motion: ndarray) -> None:
        self._times = [*self._times[-self.window :], time_s]
        slots = slice(self._n_steps % self.window, None, self.window)
        self._force[slots], self._motion[slots] = splatted, motion
        self._n_steps += 1
        # A row is stamped with the middle of its window, where its evidence lies.
        lag = (self.window - self.hop) // 2
        if self._n_steps > lag and (self._phase + self._n_steps - lag) % self.hop == 0:
            self._cut(self._times[-1 - lag])

    def push_detections(self, detections: Detections) -> None:
        raise NotImplementedError("crowds are judged from video")

    def _cut(self, row_end_s: float) -> None:
        end = (self._n_steps - 1) % self.window + self.window + 1
        frames = slice(end - min(self._n_steps, self.window), end)
        planes = self._force[frames]
        volume = (_time_bells(len(planes)) @ planes.reshape(len(planes), -1)).reshape(planes.shape)
        if self.method == "fixed":
            boxes = random_boxes(volume, self._random)
        else:
            boxes = projected_boxes(volume) if self.method == "projections" else sliced_boxes(volume)
        self._parts.append((boxes, box_sums(self._motion[frames], boxes), *box_values(volume, boxes, self.profiles)))
        is_pictured = self.profiles and self._pair.time_s - self._times[-1] < LONG_STEP_S  # and not between two frames
        self._figures.append(figures_under(boxes, self._pair) if is_pictured else np.zeros(len(boxes), FIGURE))
        self._stays.append(self._watch.rows if self._watch else np.zeros(0, STAY))
        self._windows.append((self._row_start_s, row_end_s, self._known_s, len(boxes)))
        self._row_start_s = row_end_s

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        if last and self._n_steps and end_s > self._row_start_s:
            self._cut(end_s)
        if not self._windows:
            return {name: np.zeros(0, dtype) for name, dtype in FEATURES.layout.items()}, {}
        boxes, motion, values, lengths = map(np.concatenate, zip(*self._parts, strict=True))
        cuboids = np.zeros(len(boxes), CUBOID)
        for name, column in zip(BOX, boxes.T, strict=True):
            cuboids[name] = column
        for name, column in zip(MOTION, motion.T / (cuboids["t1"] - cuboids["t0"]).astype(float), strict=True):
            cuboids[name] = column
        cuboids["peak_force"], cuboids["length"] = np.maximum.reduceat(values, offsets_of(lengths)[:-1]), lengths
        arrays = {"windows": np.array(self._windows, WINDOW), "cuboids": cuboids, "values": values}
        arrays |= {"figures": join_records(self._figures, FIGURE), "stays": join_records(self._stays, STAY)}
        arrays["n_stays"] = np.array([len(own) for own in self._stays], np.int32)
        self._windows, self._parts, self._figures, self._stays = [], [], [], []
        return arrays, {}
