"""A block's cuboids as the quantities that the model reasons about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from anom.common.arrays import offsets_of, ramp
from anom.crowd.codebook import Descriptions
from anom.picture.background import CELL
from anom.pipeline.blocks import Block

STILL_WEIGHT = 2.5  # flow weight that is counted as standing still, so that a speck cannot be fast
FULL_WEIGHT = 6.0  # the flow weight of a whole small person
SHUFFLING_PACE, TRAVELLING_PACE = 0.2, 0.6  # times the usual speed
LEAST_MOTION = 0.02  # cells a second, times the weight
PLACE_WEIGHT = 4.0  # in a word, crossing the view counts as much as this many times the usual speed
N_CONTEXT = 4  # a word's place and velocity


@dataclass(frozen=True)
class Observed:
    """Arrays are by cuboid unless named for windows. Positions are in cells, and velocities in cells a second."""

    windows: ndarray  # of `WINDOW`
    cuboids: ndarray  # of `CUBOID`
    values: ndarray  # the cuboids' force values, end to end
    offsets: ndarray  # window i has the cuboids from offsets[i] to offsets[i + 1]
    window: ndarray
    place: ndarray  # (n, 2)
    velocity: ndarray  # (n, 2)
    speed: ndarray
    force: ndarray  # the mean interaction force
    weight: ndarray  # 0 to 1: how surely it is a moving body

    @classmethod
    def of(cls, block: Block) -> "Observed":
        windows, cuboids = block.arrays["windows"], block.arrays["cuboids"]
        flow_weight = cuboids["flow_weight"].astype(float)
        padded_weight = flow_weight + STILL_WEIGHT
        velocity = np.column_stack([cuboids["flow_x"], cuboids["flow_y"]]) / padded_weight[:, None]
        return cls(
            windows,
            cuboids,
            block.arrays["values"],
            offsets=offsets_of(windows["n_cuboids"]),
            window=np.repeat(np.arange(len(windows)), windows["n_cuboids"]),
            place=np.column_stack([cuboids["x0"] + cuboids["x1"], cuboids["y0"] + cuboids["y1"]]) / 2,
            velocity=velocity,
            speed=np.hypot(*velocity.T),
            force=cuboids["interaction"] / padded_weight,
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

    def described(self, usual_speed: ndarray | None, side: float) -> Descriptions:
        """For the codebook. Given the usual speed at each cuboid, words also know place, pace and heading."""
        lengths = self.cuboids["length"]
        if usual_speed is None:
            return Descriptions(self.values, lengths, np.zeros((len(lengths), 0), np.float32))
        values = np.log1p(self.values / np.repeat(usual_speed.astype(np.float32), lengths))
        context = np.hstack([PLACE_WEIGHT * self.place / side, self.velocity / usual_speed[:, None]])
        return Descriptions(values, lengths, context.astype(np.float32))
