"""The empty scene, as one source shows it now."""

from functools import cached_property

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.light import gain_between
from anom.sources.video.frames import Pyramid, build_pyramid
from anomcore.background import learn_background
from anomcore.bodies import changed_cells

CELL = 4  # analysis pixels along a cell's side
ALIKE = 8  # grey levels within which a cell is the background
FOLLOW_PER_S = 10.0  # grey levels by which such a cell follows the light
CREEP_EVERY_S = 0.5  # a cell that things keep crossing moves by one grey level
FIRST_SEEN_S, TRAINED_SEEN_S = 0.3, 1.0  # what the first frame counts for, and the trained view
SAME_LIGHT = 0.3  # of the cells, that must be alike for the trained view to count
PATIENCE_S = 60.0
REFRESH_S = 1.0  # of the smaller pictures


def by_pixel(cells: ndarray) -> ndarray:
    return cv2.resize(cells, None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)


class Background:
    """A cell's background is whatever has stood there longest, so people in the first frame are soon forgotten.

    Attributes
    ----------
    picture : grey, at the analysis size
    stayed_s : by cell, how long something other than the background has stood still there
    held : by cell, 1 where a detector knows that something stands, which must not become background
    patience_s : whatever else stands for so long does
    mends : whether what stands is crept towards too. That undoes a crowd's bias, but wears a queue into the road
    """

    def __init__(self, grey: ndarray) -> None:
        self.picture = grey.copy()
        shape = grey.shape[0] // CELL, grey.shape[1] // CELL
        self.stayed_s, self.held = np.zeros(shape, np.float32), np.zeros(shape, np.uint8)
        self._seen_s = np.full(shape, FIRST_SEEN_S, np.float32)
        self.age_s, self.patience_s, self.mends = 0.0, PATIENCE_S, False

    def recall(self, trained: ndarray) -> None:
        """If the light falls as it did in training, the `trained` picture shows what the first frame hides."""
        gains = 1.0, gain_between(trained[::CELL, ::CELL], self.picture[::CELL, ::CELL])  # a cover misleads the second
        exposures = [cv2.convertScaleAbs(trained, alpha=gain) for gain in gains]
        differences = [changed_cells(self.picture, exposed, ALIKE, 0, 0) > 0 for exposed in exposures]
        hidden, trained = min(zip(differences, exposures, strict=True), key=lambda own: own[0].sum())
        if 1 - hidden.mean() >= SAME_LIGHT:
            hidden = cv2.dilate(hidden.view(np.uint8), None) > 0
            self._seen_s[hidden] = TRAINED_SEEN_S
            self.replace(np.where(hidden.repeat(CELL, 0).repeat(CELL, 1), trained, self.picture))

    @cached_property
    def pyramid(self) -> Pyramid:
        """Its first level is `picture` itself. The others may be up to REFRESH_S old."""
        return build_pyramid(self.picture)

    def learn(self, grey: ndarray, change: ndarray, step_s: float, covered: ndarray | None = None) -> None:
        """By cell, `change` is not 0 where the frame before differs, and `covered` where the lens is."""
        earlier_s, self.age_s = self.age_s, self.age_s + step_s
        follow = min(max(round(FOLLOW_PER_S * step_s), 1), ALIKE)
        creep = int(self.age_s // CREEP_EVERY_S > earlier_s // CREEP_EVERY_S)
        learn_background(
            *(
                self.picture,
                self._seen_s,
                self.stayed_s,
                grey,
                change,
                self.held if covered is None else self.held | 2 * covered,
            ),
            *(step_s, self.patience_s, ALIKE, follow, creep, creep * self.mends),
        )
        if self.age_s // REFRESH_S > earlier_s // REFRESH_S:
            self.replace(self.picture)

    def replace(self, picture: ndarray) -> None:
        """The same scene, relit or moved."""
        self.picture = picture
        vars(self).pop("pyramid", None)

    def subtracted(self, pyramid: Pyramid, level: int) -> ndarray:
        """Half of the difference from the background, about mid grey."""
        return cv2.addWeighted(pyramid[level], 0.5, self.pyramid[level], -0.5, 128)
