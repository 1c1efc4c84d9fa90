"""From pictures of any size and rate to small grey frames at the analysis rate."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.errors import InputError
from anomcore.scaling import Scaler

MAX_SIDE, MAX_PIXELS = 16_384, 8192 * 8192
MIN_SIDE = 32
N_LEVELS = 3
LONGEST_STEP_S = 1.1  # motion cannot be measured across more than this

Pyramid = tuple[ndarray, ...]  # a grey picture, then each half of the size before


class Frame(NamedTuple):
    time_s: float
    pyramid: Pyramid
    scale: tuple[float, float]  # the input's pixels per analysis pixel
    fresh: bool  # it does not continue the frame before
    picture: Callable[[int], ndarray] | None = None  # the original in RGB, at most so wide, if it was kept


def build_pyramid(grey: ndarray) -> Pyramid:
    levels = [np.ascontiguousarray(grey)]
    while len(levels) < N_LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return tuple(levels)


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(f"frames of {width}x{height} are past the limit of {MAX_SIDE} a side or {MAX_PIXELS:,} pixels")
    if min(width, height) < MIN_SIDE:
        raise InputError(f"frames of {width}x{height} are too small: {MIN_SIDE} pixels a side are needed")


_scaler = lru_cache(maxsize=64)(Scaler)


def shrink(grey: ndarray, size: tuple[int, int]) -> ndarray:
    """Resize without aliasing. OpenCV averages areas quickly only when it halves."""
    halvings = max(0, math.floor(math.log2(max(grey.shape[1] / size[0], grey.shape[0] / size[1])) + 0.3))
    if halvings > 1:
        halvings = 1 + (halvings > 2)
    larger = size[0] << halvings, size[1] << halvings
    if grey.dtype == np.uint8 and grey.strides[1] == 1 and grey.shape[1] <= 2 * larger[0]:
        grey = _scaler(grey.shape[1], larger).scaled(grey)
    else:
        grey = cv2.resize(grey, larger, interpolation=cv2.INTER_LINEAR)
    for _ in range(halvings):
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return grey


def grey_of(picture: ndarray) -> ndarray:
    """A grey, RGB or RGBA array as grey. Floats may run to 1 or to 255."""
    picture = np.asarray(picture)
    if picture.ndim == 3 and picture.shape[2] == 1:
        picture = picture[..., 0]
    if picture.dtype.kind not in "uif" or not (picture.ndim == 2 or picture.shape[2:] in ((3,), (4,))):
        raise InputError(f"a frame must be numbers of shape (height, width) or (height, width, 3), not {picture.shape}")
    check_size(picture.shape[1], picture.shape[0])
    if picture.dtype not in (np.uint8, np.uint16):
        picture = np.nan_to_num(picture)
        picture = np.clip(picture * (255.0 if picture.max() <= 1 else 1), 0, 255).astype(np.uint8)
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def tick_at(time_s: float, rate: float) -> int:
    """On the analysis clock. A timestamp that was rounded down still opens its tick."""
    return math.floor(time_s * rate + 0.02)


class Sampler:
    """Takes the first picture of each tick of the analysis clock, and shrinks it.

    Without a `size`, the first picture's shape and `area` settle it.
    """

    def __init__(self, rate: float | None, area: int, size: tuple[int, int] | None = None) -> None:
        self.rate, self.area, self.size = rate, area, size
        self._last_s = -math.inf
        self._shape: tuple[int, ...] | None = None
        self._levels: tuple[float, float] | None = None

    def opens_tick(self, time_s: float, previous_s: float) -> bool:
        if self.rate is None or previous_s == -math.inf:
            return time_s > previous_s
        return tick_at(time_s, self.rate) > tick_at(previous_s, self.rate)

    def wants(self, time_s: float) -> bool:
        return self.opens_tick(time_s, self._last_s)

    def interrupt(self) -> None:
        self._shape = None

    def restart(self) -> None:
        """The clock begins again."""
        self._shape, self._last_s = None, -math.inf

    def take(self, time_s: float, grey: ndarray, full_size: tuple[int, int], quarter_turns: int = 0) -> Frame:
        """`full_size` is the upright picture's, which `grey` becomes after `quarter_turns` anticlockwise."""
        if self.size is None:
            width = min(max(math.sqrt(self.area * full_size[0] / full_size[1]), 48), self.area / 48)
            self.size = round(width / 16) * 16, round(self.area / width / 16) * 16
        small = shrink(grey, (self.size[1], self.size[0]) if quarter_turns % 2 else self.size)
        if small.dtype != np.uint8:
            small = self._to_bytes(small)
        if quarter_turns:
            small = np.rot90(small, quarter_turns)
        fresh = full_size != self._shape or time_s - self._last_s > LONGEST_STEP_S
        self._shape, self._last_s = full_size, time_s
        return Frame(time_s, build_pyramid(small), (full_size[0] / self.size[0], full_size[1] / self.size[1]), fresh)

    def _to_bytes(self, deep: ndarray) -> ndarray:
        """Thermal cameras use a narrow band of their 16 bits: stretch it, and keep the stretch while it fits."""
        low, high = np.percentile(deep[::4, ::4], (0.5, 99.5))
        offset, gain = self._levels or (0.0, 0.0)
        if not ((low - offset) * gain > -16 and (high - offset) * gain < 272 and (high - low) * gain > 24):
            gain = 180 / max(high - low, 64)
            offset, gain = self._levels = (0.0, 1 / 257) if high - low > 16_384 else (low - 38 / gain, gain)
        return np.clip((deep - offset) * gain + 0.5, 0, 255).astype(np.uint8)
