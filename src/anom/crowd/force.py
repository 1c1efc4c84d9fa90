"""Optical flow where something moves, and the social force that follows from it (Eqs. 1-3)."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.camera import FramePair
from anom.picture.mask import watched
from anom.sources.video.frames import Pyramid
from anomcore.advection import advect
from anomcore.flow import grid_flow
from anomcore.splatting import Splatter

CELL = 4  # analysis pixels between particles
TAU_S = 0.5
PANIC = 0.0  # with tau, it acts only through (1 - p) / tau
PATH_MEMORY_S = 0.2  # limbs swing back within this, and bodies do not
INTERACTION_SHARE = 0.2  # beside the driving force, which lets a smooth mover such as a bicycle form a blob
SIGMA = 1.25  # cells
LEAST_CHANGE, MOST_NOISE = 3, 7  # grey levels
ABOVE_NOISE = 1.5  # times the noise, that a moving cell must change
FLOW_STEPS = (2, 3, 4)  # of Lucas-Kanade at each level of the pyramid, finest first
PARTICLE_FIELDS = 7  # see `advect`


def _halved(image: ndarray) -> ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def moving_cells(before: ndarray, after: ndarray) -> ndarray:
    """255 for each cell that changed by more than the noise, and 0 elsewhere."""
    change = _halved(_halved(cv2.absdiff(before, after)))
    sample = np.sort(change[::4, ::4], None, kind="stable")
    noise = min(int(sample[len(sample) // 3]), MOST_NOISE)
    return cv2.compare(change, max(LEAST_CHANGE, ABOVE_NOISE * noise + 1), cv2.CMP_GT)


def sparse_flow(before: Pyramid, after: Pyramid, active: ndarray) -> ndarray:
    """(rows, columns, 3): each active cell's shift in pixels, and its weight. Coarse levels guide fine ones."""
    masks = [active, _halved(active)]
    masks.append(_halved(masks[1]))
    flow = np.zeros((*masks[2].shape, 3), np.float32)
    for level in (2, 1, 0):
        flow = grid_flow(before[level], after[level], masks[level], flow, CELL, FLOW_STEPS[level])
    return flow


class ForceField:
    """The particles of one segment. With `driving`, their driving force is splatted too."""

    def __init__(self, size: tuple[int, int], ignored: ndarray | None, driving: bool) -> None:
        self._driving = driving
        self.shape = size[1] // CELL, size[0] // CELL
        self._watched = None if ignored is None else watched(ignored, self.shape[::-1])
        self._particles = np.zeros((*self.shape, PARTICLE_FIELDS), np.float32)
        self._splatter = Splatter(self.shape, SIGMA)

    def advance(self, pair: FramePair) -> tuple[ndarray, ndarray]:
        """The splatted force, (rows, columns), and each cell's motion, (rows, columns, 4), as `advect` gives it."""
        assert pair.before is not None
        active = moving_cells(pair.before[0], pair.after[0])
        if self._watched is not None:
            active &= self._watched
        flow = sparse_flow(pair.before, pair.after, active)
        self._particles, forces, motion = advect(self._particles, flow, CELL, pair.step_s, TAU_S, PANIC, PATH_MEMORY_S)
        if self._driving:
            _, _, splatted, driving = forces.T
            splatted[:] = INTERACTION_SHARE * splatted + driving
        return self._splatter.splat(forces), motion
