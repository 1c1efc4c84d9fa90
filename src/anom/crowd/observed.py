"""A block's cuboids as the quantities that the model reasons about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from anom.common.arrays import offsets_of, ramp
from anom.crowd.perspective import Perspective
from anom.picture.background import CELL
from anom.pipeline.blocks import Block

STILL_WEIGHT = 2.5  # flow weight that is counted as standing still, so that a speck cannot be fast
FULL_WEIGHT = 6.0  # the flow weight of a whole small person
SHUFFLING_PACE, TRAVELLING_PACE = 0.2, 0.6  # times the usual speed
LEAST_MOTION = 0.003  # body lengths a second, times the weight


@dataclass(frozen=True)
class Observed:
    """Arrays are by cuboid unless named for windows. Positions are in cells, and velocities in cells a second."""

    perspective: Perspective
    windows: ndarray  # of `WINDOW`
    cuboids: ndarray  # of `CUBOID`
    figures: ndarray  # of `FIGURE`
    stays: ndarray  # of `STAY`, with each window's number of them in `n_stays`
    n_stays: ndarray
    values: ndarray  # the cuboids' force values, end to end
    offsets: ndarray  # window i has the cuboids from offsets[i] to offsets[i + 1]
    window: ndarray
    place: ndarray  # (n, 2)
    velocity: ndarray  # (n, 2)
    body: ndarray  # a person's height there
    stretch: ndarray  # see `Perspective`
    speed: ndarray  # over the ground, in body lengths a second
    force: ndarray  # the mean interaction force, in body lengths a second squared
    weight: ndarray  # 0 to 1: how surely it is a moving body

    @classmethod
    def of(cls, block: Block, perspective: Perspective) -> "Observed":
        windows, cuboids = block.arrays["windows"], block.arrays["cuboids"]
        flow_weight = cuboids["flow_weight"].astype(float)
        padded_weight = flow_weight + STILL_WEIGHT
        velocity = np.column_stack([cuboids["flow_x"], cuboids["flow_y"]]) / padded_weight[:, None]
        place = np.column_stack([cuboids["x0"] + cuboids["x1"], cuboids["y0"] + cuboids["y1"]]) / 2
        body, stretch = perspective.height_about(CELL * place[:, 1]) / CELL, perspective.stretch(CELL * place[:, 1])
        return cls(
            perspective,
            **block.arrays,
            offsets=offsets_of(windows["n_cuboids"]),
            window=np.repeat(np.arange(len(windows)), windows["n_cuboids"]),
            place=place,
            velocity=velocity,
            body=body,
            stretch=stretch,
            speed=np.hypot(velocity[:, 0], stretch * velocity[:, 1]) / body,
            force=cuboids["interaction"] / padded_weight / body,
            weight=np.minimum(flow_weight / FULL_WEIGHT, 1),
        )

    @property
    def window_s(self) -> ndarray:
        """The length of each window's row of time."""
        return self.windows["end_s"] - self.windows["start_s"]

    @property
    def is_moving(self) -> ndarray:
        """Whether each cuboid is more than noise."""
        return self.weight * self.speed > LEAST_MOTION

    @property
    def is_cut(self) -> ndarray:
        """Whether each cuboid touches an edge of the picture."""
        x0, y0, x1, y1 = self.pixel_boxes.T
        return (np.minimum(x0, y0) <= 0) | (x1 >= self.perspective.size[0]) | (y1 >= self.perspective.size[1])

    @cached_property
    def pixel_boxes(self) -> ndarray:
        """(n, 4): x0, y0, x1, y1 in analysis pixels."""
        return np.column_stack([self.cuboids[name] for name in ("x0", "y0", "x1", "y1")]) * float(CELL)

    def travel(self, pace: ndarray) -> ndarray:
        """0 to 1: how surely each cuboid is someone going somewhere, so that its heading means something."""
        return self.weight * ramp(pace, SHUFFLING_PACE, TRAVELLING_PACE)

    def total(self, values: ndarray) -> ndarray:
        """The sum over each window's cuboids."""
        return np.bincount(self.window, values, len(self.windows))
