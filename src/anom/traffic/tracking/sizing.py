"""Learning the usual size of a vehicle from the layers that are tracked, while they are tracked."""

import numpy as np
from numpy import ndarray

from anom.picture.sizes import Sizes, Usual

# Sizes are known as well as the number of their own lengths that vehicles have been seen to go.
FIRST_LENGTHS, ENOUGH_LENGTHS = 30.0, 3000.0
REFIT = 1.1  # times the lengths at the last fit
LEAST_SEEN, LEAST_FILL, LEAST_REACH = 0.5, 0.35, 0.5  # of a layer's mask, box and size, for it to count
INSIDE = 0.6  # of its box's sides, that its centre must be from the picture's edges
COMPANY = 0.3  # see `Layer`: it counts for 1 / e with so much, as it may be a piece of something larger
PLAIN_SIZE, SIZE_POWER = 20.0, 1.25  # pixels: a larger layer counts for more, since pieces are many and small


class Sizing:
    """`usual` is `Usual.by_row`. Until `is_known` it is only a guess."""

    def __init__(self, size: tuple[int, int], sizes: Sizes) -> None:
        self._size, self._sizes = size, sizes
        self._fit()

    def _fit(self) -> None:
        usual, self._lengths = self._sizes.usual(self._size[1]), self._sizes.lengths
        self.usual, self.is_known = (usual or Usual()).by_row(self._size[1]), usual is not None

    def learn(self, layers: ndarray, step_s: float) -> None:
        if self._lengths >= ENOUGH_LENGTHS:
            return
        x, y, width, height = (layers[name] for name in ("x", "y", "width", "height"))
        size, (across, down) = np.sqrt(width * height), self._size
        is_whole = (np.minimum(x, across - x) > INSIDE * width) & (np.minimum(y, down - y) > INSIDE * height)
        is_whole &= (layers["seen"] > LEAST_SEEN) & (layers["mass"] > LEAST_FILL * size**2)
        telling = is_whole & (layers["number"] > 0) & (layers["reach"] > LEAST_REACH * size) & (layers["stood_s"] == 0)
        lengths = np.hypot(layers["vx"], layers["vy"]) * step_s / size
        lengths *= (size / PLAIN_SIZE) ** SIZE_POWER * np.exp(-layers["company"] / COMPANY)
        self._sizes.add(y[telling] / down, width[telling], height[telling], lengths[telling])
        if self._sizes.lengths > max(REFIT * self._lengths, FIRST_LENGTHS):
            self._fit()
