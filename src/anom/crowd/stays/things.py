"""The parts of the picture that have differed from the background for a while."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.crowd.figures import CONTRAST, labelled
from anomcore.things import measure_things

LOOK_S = 0.5  # from one look to the next
SETTLED, MOST_LOOKS, FORGETTING = 4, 8, 2  # looks for which a pixel must have differed, and how that count falls
SETTLING_S = (SETTLED - 1) * LOOK_S
LEAST_CHANGE, LEAST_CONTRAST = 12, 26  # grey levels
PRESENT = 0.5  # of a thing, that must be in a mask for it to be
LEAST_AREA = 12  # pixels
SPECK = np.ones((2, 2), np.uint8)
LEAST_OUTLINE, MOST_SHOW_THROUGH, MOST_CHANGED = 0.25, 0.6, 0.45
UPRIGHT = 1.3  # times its width, that its height is
ALIKE_GREY = 25.0


class Thing(NamedTuple):
    """In analysis pixels; `measure_things` explains the fields."""

    x0: float
    y0: float
    x1: float
    y1: float
    area: float
    length: float
    thickness: float
    tilt: float
    grey: float
    grey_behind: float
    contrast: float
    changed: float
    outline: float
    show_through: float

    @property
    def centre(self) -> complex:
        return complex(self.x0 + self.x1, self.y0 + self.y1) / 2

    @property
    def is_upright(self) -> bool:
        return self.y1 - self.y0 > UPRIGHT * (self.x1 - self.x0)

    @property
    def is_at_rest(self) -> bool:
        """Whether it is a body, and no light or shadow, and has stopped."""
        is_body = self.contrast > LEAST_CONTRAST and self.outline > LEAST_OUTLINE
        return is_body and self.show_through < MOST_SHOW_THROUGH and self.changed < MOST_CHANGED

    @property
    def is_ghost(self) -> bool:
        """Whether it is the place from which a part of the background was taken."""
        return self.contrast > LEAST_CONTRAST and self.outline < -LEAST_OUTLINE and self.changed < MOST_CHANGED

    def is_like(self, other: "Thing", times: float) -> bool:
        """In its grey, and within so many `times` in its area."""
        return 1 / times < self.area / other.area < times and abs(self.grey - other.grey) < ALIKE_GREY

    def averaged_with(self, earlier: "Thing", share: float) -> "Thing":
        """In all but its box, since whoever passes spoils one look."""
        return Thing(*self[:4], *(old + share * (new - old) for new, old in zip(self[4:], earlier[4:], strict=True)))

    def overlap(self, other: "Thing") -> float:
        """Of their boxes: the intersection over the union."""
        across, down = min(self.x1, other.x1) - max(self.x0, other.x0), min(self.y1, other.y1) - max(self.y0, other.y0)
        if across <= 0 or down <= 0:
            return 0.0
        both = (self.x1 - self.x0) * (self.y1 - self.y0) + (other.x1 - other.x0) * (other.y1 - other.y0)
        return across * down / (both - across * down)

    def share_in(self, mask: ndarray, margin: float = 0) -> float:
        """The pixels that are set in and around its box, over its area."""
        return cv2.countNonZero(mask[self.around(margin)]) / self.area

    def around(self, margin: float, cell: int = 1) -> tuple[slice, slice]:
        """Its box and `margin` pixels more, in a map whose cells are `cell` pixels."""
        return (
            slice(max(int((self.y0 - margin) / cell), 0), int((self.y1 + margin - 1) / cell) + 1),
            slice(max(int((self.x0 - margin) / cell), 0), int((self.x1 + margin - 1) / cell) + 1),
        )


def _differing(frame: ndarray, background: ndarray) -> ndarray:
    return cv2.compare(cv2.absdiff(frame, background), CONTRAST, cv2.CMP_GT)


class ThingFinder:
    """Those who pass in front of a thing neither hide it nor become part of it.

    Attributes
    ----------
    differs : 255 for each pixel that is not the background now
    """

    def __init__(self, frame: ndarray, background: ndarray) -> None:
        self._earlier, self._n_looks = frame, np.zeros_like(frame)
        self.differs = _differing(frame, background)

    def look(self, frame: ndarray, background: ndarray, watched: ndarray | None, is_wanted: bool) -> list[Thing]:
        """`watched` is 255 or 0 for each pixel. Unless things are wanted, it only keeps count."""
        earlier, self._earlier = self._earlier, frame
        self.differs = _differing(frame, background)
        self.differs = self.differs if watched is None else self.differs & watched
        self._n_looks = cv2.min(cv2.subtract(self._n_looks + (self.differs & FORGETTING + 1), FORGETTING), MOST_LOOKS)
        if not is_wanted:
            return []
        settled = cv2.compare(self._n_looks, SETTLED, cv2.CMP_GE) & self.differs
        n_labels, labels = labelled(cv2.dilate(cv2.erode(settled, SPECK), SPECK, anchor=(0, 0)))
        measured = measure_things(labels, n_labels, frame, earlier, background, LEAST_CHANGE)
        is_large = measured[:, Thing._fields.index("area")] >= LEAST_AREA
        return list(map(Thing._make, measured[is_large].tolist()))
