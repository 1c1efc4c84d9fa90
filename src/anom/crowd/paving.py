"""Which ground looks like that on which people walk. A corner of the pavement is less forbidden than a lawn."""

import cv2
import numpy as np
from numpy import ndarray

from anom.crowd.flow_maps import BIN
from anom.crowd.perspective import Perspective
from anom.picture.background import CELL

LIKE_GREY, LIKE_GRAIN = 14.0, 0.3  # grey levels, and the logarithm of a ratio
COMMON_SHARE = 0.1  # of the walking, that ground must be like to count in full
SMOOTHEST = 1.0  # grey levels


def paving_in(picture: ndarray, visits: ndarray, perspective: Perspective) -> ndarray:
    """From 0 to 1, for the ground under someone in each bin of the maps. `picture` is the empty scene."""
    n_rows, side = len(visits), BIN * CELL
    relief = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    # Medians, so that a joint or a kerb does not make a slab rough.
    grey, grain = (np.median(own.reshape(n_rows, side, -1, side), (1, 3)) for own in (picture, relief))
    middles = (np.arange(n_rows) + 0.5) * side
    feet = np.minimum((middles + perspective.height_about(middles) / 2) // side, n_rows - 1).astype(int)
    looks = (grey / LIKE_GREY + 1j * np.log(grain + SMOOTHEST) / LIKE_GRAIN)[feet].ravel()
    alike = np.exp(-0.5 * np.abs(looks[:, None] - looks) ** 2) @ visits.ravel() / max(visits.sum(), 1e-9)
    return np.minimum(alike / COMMON_SHARE, 1).reshape(visits.shape)
