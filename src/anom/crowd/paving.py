"""Which ground looks like that on which people walk. A corner of the pavement is less forbidden than a lawn."""

import cv2
import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, ramp
from anom.crowd.flow_maps import BIN
from anom.crowd.perspective import Perspective
from anom.picture.background import CELL

LIKE_GREY, LIKE_GRAIN = 14.0, 0.3  # grey levels, and the logarithm of a ratio
UNLIKE, ALIKE = 0.1, 0.4  # of the likeness that the beaten path has to itself
SMOOTHEST = 1.0  # grey levels


def ground_in(picture: ndarray, perspective: Perspective) -> ndarray:
    """(rows, columns, 2): the grey and grain under someone in each bin of the maps, so that like ground is within 1."""
    side = BIN * CELL
    n_rows = len(picture) // side
    relief = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    # Medians, so that a joint or a kerb does not make a slab rough.
    grey, grain = (np.median(own.reshape(n_rows, side, -1, side), (1, 3)) for own in (picture, relief))
    middles = (np.arange(n_rows) + 0.5) * side
    feet = np.minimum((middles + perspective.height_about(middles) / 2) // side, n_rows - 1).astype(int)
    return np.dstack([grey / LIKE_GREY, np.log(grain + SMOOTHEST) / LIKE_GRAIN])[feet]


def paving_of(ground: ndarray, visits: ndarray) -> ndarray:
    """By bin, from 0 to 1."""
    looks = (ground @ (1, 1j)).ravel()
    beaten = normalised(visits.ravel() ** 2)  # a path's blurred edges lie on the verge
    alike = np.exp(-0.5 * np.abs(looks[:, None] - looks) ** 2) @ beaten
    paving = ramp(alike / max(alike @ beaten, 1e-9), UNLIKE, ALIKE).reshape(visits.shape)
    return cv2.dilate(paving, None)  # where someone's feet are is known only to a bin
