"""Where an input's coordinates fall on a picture of its scene."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.sources.tables.detections import to_mercator


@dataclass(frozen=True)
class Canvas:
    extent: tuple[float, float, float, float]
    north_up: bool = False
    degrees: bool = False  # positions are longitude and latitude, and `extent` is already projected

    def padded(self, share: float = 0.05) -> "Canvas":
        """With a margin, and neither side under half of the other."""
        low, high = np.reshape(self.extent, (2, 2))
        half = np.maximum(high - low, (high - low).max() / 2) * (0.5 + share)
        x0, y0, x1, y1 = np.concatenate([(low + high) / 2 - half, (low + high) / 2 + half]).tolist()
        return Canvas((x0, y0, x1, y1), self.north_up, self.degrees)

    def height(self, width: float) -> int:
        x0, y0, x1, y1 = self.extent
        return round(width * (y1 - y0) / (x1 - x0))

    def pixels(self, points: ndarray, width: float, height: float | None = None) -> ndarray:
        """(n, 2) positions on a picture of the given size."""
        points = np.reshape(points, (-1, 2))
        if self.degrees:
            points = np.column_stack(to_mercator(*points.T))
        low, high = np.reshape(self.extent, (2, 2))
        shares = np.clip((points - low) / (high - low), -1, 2)
        if self.north_up:
            shares[:, 1] = 1 - shares[:, 1]
        return shares * (width, height or self.height(width))
