"""How large a vehicle or a person usually looks in each row of the picture, and so how the ground lies."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.ndimage import gaussian_filter1d

from anom.common.arrays import require_shape

# A size is the root of a box's area, in analysis pixels.
N_BANDS, N_BINS = 48, 80  # down the picture, and of sizes
SMALLEST, BIN = 4.0, 0.05  # the first bin's size, and the step between two bins' logarithms
N_SLOPES = 24
STEEPEST = 0.9  # of its size in the middle, that a vehicle may lose up to the top of the traffic
DOUBTFUL_LENGTHS = 250.0  # beyond which the likely loss counts for ever less
TOP_SHARE = 0.05  # of the traffic, that lies above its top
LEAST_DEPTH = 0.2  # of the picture, that is assumed from that top to the middle
LEAST_SIZE = 10.0
FIRST_GUESS = 50.0
FOCAL = 0.65  # the focal length over the width in use: that of a usual lens, of 75 degrees
LEAST_LENGTHS = 1.0  # that vehicles have been seen to go, in their own lengths


def foreshortening(tilt: ndarray | float, width: float) -> ndarray:
    """Ground in a step down the picture, over that in one across, where things grow by `tilt` of their size a row."""
    return np.hypot(1, tilt * FOCAL * width)


class Bodies(NamedTuple):
    """What is believed of one sort before any is seen."""

    spread: float  # of the logarithms of their sizes at one place
    likely_loss: float  # see STEEPEST: its mean and spread over cameras
    doubt: float


CARS, PEOPLE = Bodies(0.3, 0.55, 0.35), Bodies(0.1, 0.25, 0.5)


class Usual(NamedTuple):
    """size = top + slope y"""

    top: float = FIRST_GUESS
    slope: float = 0.0
    aspect: float = 1.0  # the root of width over height

    def at(self, y: ndarray) -> ndarray:
        return np.maximum(self.top + self.slope * y, LEAST_SIZE)

    def by_row(self, n_rows: int) -> ndarray:
        """(n_rows, 3): the width and height of a box centred there, and the share by which it grows to the next."""
        size = self.at(np.arange(n_rows, dtype=np.float32))
        return np.column_stack([size * self.aspect, size / self.aspect, self.slope / size])


@dataclass
class Sizes:
    """A tally of the boxes that have been seen."""

    tally: ndarray = field(default_factory=lambda: np.zeros((N_BANDS, N_BINS)))
    log_aspects: float = 0.0  # their sum

    def __post_init__(self) -> None:
        require_shape(self.tally, N_BANDS, N_BINS)
        if self.tally.min() < 0:
            raise ValueError("a tally of sizes is negative")

    @property
    def lengths(self) -> float:
        return float(self.tally.sum())

    def add(self, down: ndarray, width: ndarray, height: ndarray, lengths: ndarray) -> None:
        """`down` is each centre's row as a share of the picture, and `lengths` what each box counts for."""
        bins = np.round(np.log(np.sqrt(width * height) / SMALLEST) / BIN).clip(0, N_BINS - 1).astype(int)
        np.add.at(self.tally, ((down * N_BANDS).clip(0, N_BANDS - 1).astype(int), bins), lengths)
        self.log_aspects += float(lengths @ np.log(width / height))

    def usual(self, n_rows: int, bodies: Bodies = CARS) -> Usual | None:
        """The line that most boxes lie near, so that buses, walkers and broken pieces do not sway it."""
        if self.lengths < LEAST_LENGTHS:
            return None
        rows, by_band = (np.arange(N_BANDS) + 0.5) * n_rows / N_BANDS, self.tally.sum(1)
        top, middle = rows[np.searchsorted(np.cumsum(by_band), np.multiply((TOP_SHARE, 0.5), by_band.sum()))]
        losses = np.linspace(0, STEEPEST, N_SLOPES)
        growths = losses / max(middle - top, LEAST_DEPTH * n_rows)
        nearness = np.maximum(1 + growths[:, None] * (rows - middle), 1 - STEEPEST)
        near = np.pad(gaussian_filter1d(self.tally, bodies.spread / BIN, mode="constant"), ((0, 0), (1, 1)))
        bins = np.round(np.log(nearness) / BIN).astype(int)[..., None] + np.arange(N_BINS)
        votes = near[np.arange(N_BANDS)[:, None], (bins + 1).clip(0, N_BINS + 1)].sum(1)
        surprise = (losses[:, None] - bodies.likely_loss) / bodies.doubt
        votes *= np.exp(-0.5 * surprise**2 * min(DOUBTFUL_LENGTHS / self.lengths, 1))
        slope, bin_ = np.unravel_index(votes.argmax(), votes.shape)
        size, growth = SMALLEST * np.exp(BIN * bin_), growths[slope]
        aspect = np.exp(np.clip(self.log_aspects / self.lengths / 2, -1, 1))
        return Usual(float(size * (1 - growth * middle)), float(size * growth), float(aspect))
