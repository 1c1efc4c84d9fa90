"""What is usual at each place under each topic: how much moves there, which way, and how fast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from anom.arrays import normalised, require_shape
from anom.crowd.observed import Observed

BIN = 2  # cells along the side of a map's bin
N_HEADINGS = 12
PLACE_SIGMA, SPEED_SIGMA, ROW_SIGMA = 1.0, 2.0, 2.0  # bins
LOCAL_DOUBT = 2.0  # cuboids in a bin at which its own speed counts as much as its row's
ROW_DOUBT = 0.5  # the share of the mean evidence at which a row's own speed counts as much as the trend
RIDGE = 0.003  # keeps the trend flat when all movement is in a few rows
LEAST_SPEED = 0.25  # cells a second


def bins_of(seen: Observed, shape: tuple[int, ...]) -> tuple[ndarray, ndarray, ndarray]:
    """Each cuboid's row, column and heading in maps of `shape`."""
    column, row = np.minimum(seen.place / BIN, (shape[1] - 1, shape[0] - 1)).astype(int).T
    heading = np.round(np.arctan2(seen.velocity[:, 1], seen.velocity[:, 0]) / (2 * np.pi) * N_HEADINGS).astype(int)
    return row, column, heading % N_HEADINGS


def _blurred(array: ndarray, *sigmas: float) -> ndarray:
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(array, sigmas, mode=["nearest", "nearest", "wrap", "nearest"][: len(sigmas)])


def _perspective(total: ndarray, mass: ndarray, count: ndarray) -> ndarray:
    """A speed for each row. On level ground it grows steadily down the picture, which fills in unvisited rows."""
    rows = np.linspace(-0.5, 0.5, len(total))
    total, mass, count = (_blurred(array, ROW_SIGMA) for array in (total, mass, count))
    speed, share = total / np.maximum(mass, 1e-9), count / count.sum()
    rows -= share @ rows
    slope = max((share * rows) @ speed / (share @ rows**2 + RIDGE), 0)
    trend = np.maximum(share @ speed + slope * rows, 0.4 * share @ speed)
    trust = count / (count + ROW_DOUBT * count.mean())
    return trust * speed + (1 - trust) * trend


def usual_speeds(seen: Observed, shape: tuple[int, int], shares: ndarray, prior: ndarray | None = None) -> ndarray:
    """A brisk speed for each bin, from cuboids counted by `shares`.

    Where evidence is thin it leans on `prior`, or else on the bin's row, since perspective runs down the picture.
    """
    row, column, _ = bins_of(seen, shape)
    # Weighting by speed squared gives the pace of those who travel, however many others stand about.
    weight = shares * seen.weight * seen.speed**2
    total, mass = (
        np.bincount(row * shape[1] + column, w, np.prod(shape)).reshape(shape) for w in (weight * seen.speed, weight)
    )
    count = np.bincount(row * shape[1] + column, shares * seen.weight, np.prod(shape)).reshape(shape)
    if prior is None:
        prior = np.broadcast_to(_perspective(total.sum(1), mass.sum(1), count.sum(1))[:, None], shape)
    total, mass, count = (_blurred(array, SPEED_SIGMA, SPEED_SIGMA) for array in (total, mass, count))
    trust = count / (count + LOCAL_DOUBT)
    return np.maximum(trust * total / np.maximum(mass, 1e-9) + (1 - trust) * prior, LEAST_SPEED)


@dataclass(frozen=True)
class Habits:
    """Maps by (row, column[, heading], topic)."""

    speed: ndarray
    traffic: ndarray  # seconds of travel seen in training
    overall_speed: ndarray
    usual_movers: float  # in a window where anything moves
    usual_force: float  # over the usual speed

    def __post_init__(self) -> None:
        require_shape(self.speed, *self.overall_speed.shape, None)
        require_shape(self.traffic, *self.speed.shape[:2], N_HEADINGS, self.speed.shape[2])
        if not (
            self.speed.size and min(self.speed.min(), self.overall_speed.min(), self.usual_movers, self.usual_force) > 0
        ):
            raise ValueError("a usual speed is not positive")
        if self.traffic.min() < 0:
            raise ValueError("usual traffic is negative")

    @cached_property
    def topic_shares(self) -> ndarray:
        return normalised(self.traffic.sum((0, 1, 2)))

    @cached_property
    def trespass(self) -> ndarray:
        """(rows, columns): how much less a bin is visited than those where people usually are, in nats."""
        visits = self.traffic.sum((2, 3))
        usual = (visits**2).sum() / max(visits.sum(), 1e-9)
        return np.log((0.1 * usual + 0.001) / (visits + 0.001))


def travel_of(seen: Observed, pace: ndarray) -> ndarray:
    """0 to 1: how surely each cuboid is someone going somewhere, so that its heading means something."""
    return seen.weight * np.clip(2.5 * pace - 0.5, 0, 1)


def learn_habits(seen: Observed, overall_speed: ndarray, mixtures: ndarray) -> Habits:
    """`mixtures` has each window's share of each topic."""
    shape = overall_speed.shape
    row, column, heading = bins_of(seen, shape)
    shares = mixtures[seen.window]
    travel = travel_of(seen, seen.speed / overall_speed[row, column])
    seconds = travel * (seen.windows["end_s"] - seen.windows["start_s"])[seen.window]
    flat = (row * shape[1] + column) * N_HEADINGS + heading
    traffic = np.stack([np.bincount(flat, seconds * share, np.prod(shape) * N_HEADINGS) for share in shares.T], -1)
    traffic = _blurred(traffic.reshape(*shape, N_HEADINGS, -1), PLACE_SIGMA, PLACE_SIGMA, 1.0, 0)
    speed = np.stack([usual_speeds(seen, shape, share, overall_speed) for share in shares.T], -1)
    movers = seen.total(seen.weight)
    force = np.average(seen.force / overall_speed[row, column], weights=seen.weight)
    return Habits(speed, traffic, overall_speed, float(max(movers @ movers / movers.sum(), 1)), max(float(force), 0.1))
