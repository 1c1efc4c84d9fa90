"""A block's cuboids as the quantities that the model reasons about."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.arrays import offsets_of
from anom.blocks import Block
from anom.crowd.codebook import Descriptions

DOUBT = 2.5  # motion weight that is counted as standing still, so that a speck cannot be fast
FULL_WEIGHT = 6.0  # the motion weight of a whole small person


@dataclass(frozen=True)
class Observed:
    """Positions are in cells, and velocities in cells a second."""

    windows: ndarray
    cuboids: ndarray
    values: ndarray
    offsets: ndarray  # window i has the cuboids from offsets[i] to offsets[i + 1]
    window: ndarray  # of each cuboid
    place: ndarray  # (n, 2)
    velocity: ndarray  # (n, 2)
    speed: ndarray
    force: ndarray  # the mean interaction force
    weight: ndarray  # 0 to 1: how surely it is a moving body

    @classmethod
    def of(cls, block: Block) -> "Observed":
        windows, cuboids = block.arrays["windows"], block.arrays["cuboids"]
        box, motion = cuboids["box"], cuboids["motion"].astype(float)
        velocity = motion[:, :2] / (motion[:, 2:3] + DOUBT)
        return cls(
            windows,
            cuboids,
            block.arrays["values"],
            offsets_of(windows["n_cuboids"]),
            np.repeat(np.arange(len(windows)), windows["n_cuboids"]),
            (box[:, 2:0:-1] + box[:, :3:-1]) / 2,
            velocity,
            np.hypot(velocity[:, 0], velocity[:, 1]),
            motion[:, 3] / (motion[:, 2] + DOUBT),
            np.minimum(motion[:, 2] / FULL_WEIGHT, 1),
        )

    def total(self, values: ndarray) -> ndarray:
        """The sum over each window's cuboids."""
        return np.bincount(self.window, values, len(self.windows))

    def described(self, usual_speed: ndarray | None, side: float) -> Descriptions:
        """For the codebook. Given the usual speed at each cuboid, words also know place, pace and heading."""
        lengths = self.cuboids["length"]
        if usual_speed is None:
            return Descriptions(self.values, lengths, np.zeros((len(lengths), 0), np.float32))
        values = np.log1p(self.values / np.repeat(usual_speed.astype(np.float32), lengths))
        channels = np.hstack([4 * self.place / side, self.velocity / usual_speed[:, None]])
        return Descriptions(values, lengths, channels.astype(np.float32))
