"""How tall a person looks at each place, so that sizes are in body lengths, and speeds in body lengths a second."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from anom.common.arrays import weighted_quantile
from anom.picture.sizes import PEOPLE, Sizes, Usual, foreshortening

UPRIGHT = 1.7  # times its width, that a figure's height must be to be taken for one person's
LEAST_CLARITY, LEAST_HEIGHT = 0.2, 8  # and pixels
MOST_GIRTHS = 8.0  # in a person's height
LEAST_LENGTHS = 2.0  # that such figures have gone, in their own lengths
STEEPEST = 1.0  # the slope from a camera at 1.5 times a person's height
FARTHEST_SHARE = 0.02  # of the way that people have gone
LENSES, LENS_GAIN = (1.0, 0.5, 1.6, 2.5, 4.0), 0.02  # that are tried, and the share by which one must beat the first
ASSUMED_HEIGHT = 28.0  # pixels, at least, where nobody could be measured


@dataclass(frozen=True)
class Perspective:
    """In analysis pixels. Someone whose middle is in row y is top + slope y tall."""

    size: tuple[int, int]  # the picture's width and height
    top: float = ASSUMED_HEIGHT
    slope: float = 0.0
    farthest_row: float = 0.0  # in which people were measured. Beyond it, a pixel's jitter would pass for a sprint
    lens: float = 1.0  # its focal length, over that of a usual one
    is_measured: bool = False

    def __post_init__(self) -> None:
        if not (
            0 <= self.slope <= STEEPEST
            and abs(self.top) + abs(self.farthest_row) < 1e5
            and 0 <= self.lens <= max(LENSES)
        ):
            raise ValueError("the perspective is out of range")

    def height_about(self, y: ndarray) -> ndarray:
        return Usual(self.top, self.slope).at(np.maximum(y, self.farthest_row))

    def height_above(self, feet_y: ndarray) -> ndarray:
        return Usual(self.top, self.slope).at((feet_y - self.top / 2) / (1 + self.slope / 2))

    def stretch(self, y: ndarray) -> ndarray:
        """Times by which a step down the picture covers more ground than one across."""
        return foreshortening(self.slope / self.height_about(y), self.lens * self.size[0])

    def is_whole(self, boxes: ndarray) -> ndarray:
        """Whether each record has a box, and no edge of the picture cuts it."""
        return (boxes["x0"] > 0) & (boxes["y0"] > 0) & (boxes["x1"] < self.size[0]) & (boxes["y1"] < self.size[1])


def learn_perspective(figures: ndarray, places: ndarray, steps: ndarray, size: tuple[int, int]) -> Perspective:
    """From cuboids' `FIGURE`s, `places` and `steps`, (n, 2) pixels. Groups and pieces of people are outvoted."""
    width, height = figures["x1"] - figures["x0"], figures["y1"] - figures["y0"]
    is_person = (height > UPRIGHT * width) & (height < MOST_GIRTHS * figures["girth"]) & (height >= LEAST_HEIGHT)
    is_person &= Perspective(size).is_whole(figures) & (figures["clarity"] > LEAST_CLARITY)
    sizes, height = Sizes(), height[is_person]
    lengths = np.hypot(*steps[is_person].T) / height
    sizes.add((figures["y0"][is_person] + height / 2) / size[1], height, height, lengths)
    usual = sizes.usual(size[1], PEOPLE) if sizes.lengths >= LEAST_LENGTHS else None
    if usual is None:
        heights = (figures["y1"] - figures["y0"])[figures["area"] > 0]
        return Perspective(size, max(float(np.median(heights)), ASSUMED_HEIGHT) if len(heights) else ASSUMED_HEIGHT)
    farthest_row = weighted_quantile(places[is_person, 1], lengths, FARTHEST_SHARE)
    measured = Perspective(size, usual.top, min(usual.slope, STEEPEST), farthest_row, is_measured=True)
    lenses = [replace(measured, lens=lens) for lens in LENSES]
    misfits = np.array([_misfit(own, places[is_person, 1], steps[is_person]) for own in lenses])
    return lenses[misfits.argmin()] if misfits.min() < (1 - LENS_GAIN) * misfits[0] else measured


def _misfit(perspective: Perspective, y: ndarray, steps: ndarray) -> float:
    """People walk as fast away from the camera as across it. This is the spread of their speeds' logarithms."""
    speeds = np.hypot(steps[:, 0], perspective.stretch(y) * steps[:, 1]) / perspective.height_about(y) + 1e-9
    log_speeds = np.log(speeds)
    spread = np.abs(log_speeds - np.average(log_speeds, weights=speeds))
    return float(np.average(spread, weights=speeds))
