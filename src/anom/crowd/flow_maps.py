"""What is usual at each place under each topic: how much moves there, which way, and how fast."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, require_shape
from anom.crowd.observed import Observed

BIN = 2  # cells along the side of a map's bin
N_HEADINGS = 12
PLACE_SIGMA, SPEED_SIGMA, ROW_SIGMA = 1.0, 2.0, 2.0  # bins
HEADING_SIGMA = 1.0  # headings
LOCAL_DOUBT = 2.0  # cuboids in a bin at which its own speed counts as much as its row's
ROW_DOUBT = 0.5  # the share of the mean evidence at which a row's own speed counts as much as the trend
RIDGE = 0.003  # keeps the trend flat when all movement is in a few rows
LOWEST_TREND = 0.4  # of the mean speed
WALKING = 0.3, 1.4  # the paces that a topic's tempo is learnt from
TEMPO_DOUBT = 20.0  # cuboids
LEAST_SPEED = 0.035  # body lengths a second


def bins_at(places: ndarray, shape: tuple[int, ...]) -> tuple[ndarray, ndarray]:
    """The rows and columns in the maps of (n, 2) places in cells."""
    column, row = np.clip(places / BIN, 0, (shape[1] - 1, shape[0] - 1)).astype(int).T
    return row, column


def at_cuboids(by_bin: ndarray, seen: Observed) -> ndarray:
    """A map's value at each cuboid's place."""
    return by_bin[bins_at(seen.place, by_bin.shape)]


def travelled_s(seen: Observed, overall_speed: ndarray) -> ndarray:
    """The seconds of travel that each cuboid stands for."""
    return seen.travel(seen.speed / at_cuboids(overall_speed, seen)) * seen.window_s[seen.window]


class Bins(NamedTuple):
    """Where each cuboid falls in the maps."""

    row: ndarray
    column: ndarray
    heading: ndarray

    @classmethod
    def of(cls, seen: Observed, shape: tuple[int, ...]) -> "Bins":
        across, down = seen.velocity.T
        return cls(
            *bins_at(seen.place, shape),
            np.round(np.arctan2(down, across) / (2 * np.pi) * N_HEADINGS).astype(int) % N_HEADINGS,
        )

    @property
    def place(self) -> tuple[ndarray, ndarray]:
        return self.row, self.column

    @property
    def reversed(self) -> "Bins":
        """The same places, heading the other way."""
        return self._replace(heading=(self.heading + N_HEADINGS // 2) % N_HEADINGS)


@dataclass(frozen=True)
class FlowMaps:
    """Speeds are in body lengths a second."""

    speed: ndarray  # (rows, columns, topics)
    traffic: ndarray  # (rows, columns, headings, topics): seconds of travel seen in training
    overall_speed: ndarray  # (rows, columns)
    usual_movers: float  # in a window where anything moves

    def __post_init__(self) -> None:
        require_shape(self.overall_speed, None, None)
        require_shape(self.speed, *self.shape, None)
        require_shape(self.traffic, *self.shape, N_HEADINGS, self.n_topics)
        if not (self.speed.size and min(self.speed.min(), self.overall_speed.min(), self.usual_movers) > 0):
            raise ValueError("a usual speed is not positive")
        if self.traffic.min() < 0:
            raise ValueError("usual traffic is negative")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.overall_speed.shape

    @property
    def n_topics(self) -> int:
        return self.speed.shape[-1]

    @cached_property
    def topic_shares(self) -> ndarray:
        return normalised(self.traffic.sum((0, 1, 2)))


def _blurred(array: ndarray, *sigmas: float) -> ndarray:
    """Along rows, columns, headings and topics, as far as `sigmas` go."""
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(array, sigmas, mode=["nearest", "nearest", "wrap", "nearest"][: len(sigmas)])


def _by_row(total: ndarray, mass: ndarray, count: ndarray) -> ndarray:
    """A speed for each row. If nobody was measured it grows down the picture, which fills in unvisited rows."""
    rows = np.linspace(-0.5, 0.5, len(total))
    total, mass, count = (_blurred(array, ROW_SIGMA) for array in (total, mass, count))
    speed, share = total / np.maximum(mass, 1e-9), count / count.sum()
    rows -= share @ rows
    slope = max((share * rows) @ speed / (share @ rows**2 + RIDGE), 0)
    trend = np.maximum(share @ speed + slope * rows, LOWEST_TREND * share @ speed)
    trust = count / (count + ROW_DOUBT * count.mean())
    return trust * speed + (1 - trust) * trend


def usual_speeds(seen: Observed, shape: tuple[int, ...], shares: ndarray, prior: ndarray | None = None) -> ndarray:
    """A brisk speed for each bin, from cuboids counted by `shares`.

    Where evidence is thin it leans on `prior`, or else on the bin's row, since perspective runs down the picture.
    """
    flat = np.ravel_multi_index(Bins.of(seen, shape).place, shape)
    # Weighting by speed squared gives the pace of those who travel, however many others stand about.
    weight = shares * seen.weight * seen.speed**2
    total, mass, count = (
        np.bincount(flat, values, np.prod(shape)).reshape(shape)
        for values in (weight * seen.speed, weight, shares * seen.weight)
    )
    if prior is None:
        prior = np.broadcast_to(_by_row(total.sum(1), mass.sum(1), count.sum(1))[:, None], shape)
    total, mass, count = (_blurred(array, SPEED_SIGMA, SPEED_SIGMA) for array in (total, mass, count))
    trust = count / (count + LOCAL_DOUBT)
    return np.maximum(trust * total / np.maximum(mass, 1e-9) + (1 - trust) * prior, LEAST_SPEED)


def learn_flow_maps(seen: Observed, overall_speed: ndarray, mixtures: ndarray) -> FlowMaps:
    """`mixtures` is (windows, topics): each window's share of each topic."""
    shape, bins = overall_speed.shape, Bins.of(seen, overall_speed.shape)
    shares = normalised(mixtures**2)[seen.window].T  # or the prior would leave some of each topic's flow in all
    seconds = travelled_s(seen, overall_speed)
    flat = np.ravel_multi_index(bins, (*shape, N_HEADINGS))
    traffic = np.stack([np.bincount(flat, seconds * share, np.prod(shape) * N_HEADINGS) for share in shares], -1)
    traffic = _blurred(traffic.reshape(*shape, N_HEADINGS, -1), PLACE_SIGMA, PLACE_SIGMA, HEADING_SIGMA, 0)
    speed = np.stack([usual_speeds(seen, shape, share, overall_speed) for share in shares], -1)
    movers = seen.total(seen.weight)
    return FlowMaps(speed, traffic, overall_speed, float(max(movers @ movers / movers.sum(), 1)))


def with_tempos(maps: FlowMaps, seen: Observed, mixtures: ndarray) -> FlowMaps:
    """Each topic's speeds, scaled to foretell the pace of those who travel. `mixtures` are by cuboid.

    Maps that share out each cuboid are all too alike, since no mixture is pure. A regression undoes that.
    """
    pace = seen.speed / (at_cuboids(maps.speed, seen) * mixtures).sum(1)
    weights = seen.travel(pace) * pace + 1e-9
    centred = mixtures - np.average(mixtures, 0, weights)
    weighted = centred.T * weights
    tempos = np.linalg.solve(
        weighted @ centred + TEMPO_DOUBT * np.eye(maps.n_topics), weighted @ np.log(pace.clip(*WALKING))
    )
    return replace(maps, speed=maps.speed * np.exp(tempos - np.average(mixtures @ tempos, weights=weights)))
