"""Optical flow where something moves, and the social force that follows from it (Eqs. 1-3)."""

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.background import CELL, Background
from anom.picture.mask import watched
from anom.picture.pairs import FramePair
from anom.picture.patches import search
from anom.sources.video.frames import Pyramid
from anomcore.advection import advect
from anomcore.flow import grid_flow
from anomcore.splatting import Splatter

TAU_S = 0.5
PANIC = 0.0  # with tau, it acts only through (1 - p) / tau
PATH_MEMORY_S = 0.2  # limbs swing back within this, and bodies do not
INTERACTION_SHARE = 0.2  # beside the driving force, which lets a smooth mover such as a bicycle form a blob
SIGMA = 1.25  # cells
FLOW_STEPS = (2, 3, 4)  # of Lucas-Kanade at each level of the pyramid, finest first
LONG_STEP_S = 0.17  # over which a body may move too far to be followed, and is searched for
TOP_SPEED, LARGEST_SEARCH = 90.0, 64.0  # pixels a second, and pixels
PARTICLE_FIELDS = 7  # see `advect`


def _halved(image: ndarray) -> ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def sparse_flow(before: Pyramid, after: Pyramid, active: ndarray) -> ndarray:
    """(rows, columns, 3): each active cell's shift in pixels, and its weight. Coarse levels guide fine ones."""
    masks = [active, _halved(active)]
    masks.append(_halved(masks[1]))
    flow = np.zeros((*masks[2].shape, 3), np.float32)
    for level in (2, 1, 0):
        flow = grid_flow(before[level], after[level], masks[level], flow, CELL, FLOW_STEPS[level])
    return flow


def far_flow(before: Pyramid, after: Pyramid, background: Background, active: ndarray, step_s: float) -> ndarray:
    """The same over a long step. Each piece of a body is searched for, by how it differs from the background."""
    pieces = np.argwhere(_halved(active))
    points, reach = (pieces[:, ::-1] + 0.5) * CELL - 0.5, min(TOP_SPEED * step_s, LARGEST_SEARCH) / 2
    first, second = (background.subtracted(pyramid, level=1) for pyramid in (before, after))
    coarse = np.zeros((active.shape[0] // 2, active.shape[1] // 2, 3), np.float32)
    coarse[*pieces.T, :2] = search(first, second, points, np.zeros_like(points), reach)
    return grid_flow(before[0], after[0], active, coarse, CELL, FLOW_STEPS[0])


def part_of(flow: ndarray, part: int, n_parts: int) -> ndarray:
    """The flow during one of the equal parts of a step, at the places that its cells have reached by then."""
    if n_parts == 1:
        return flow
    cells = np.argwhere(flow[..., 2])
    own = flow[*cells.T]
    reached = (
        np.round(cells + own[:, 1::-1] * (part / n_parts / CELL)).astype(int).clip(0, np.subtract(flow.shape[:2], 1))
    )
    moved = np.zeros_like(flow)
    moved[*reached.T] = own / (n_parts, n_parts, 1)
    return moved


class ForceField:
    """The particles of one segment. With `driving`, their driving force is splatted too."""

    def __init__(self, size: tuple[int, int], ignored: ndarray | None, driving: bool) -> None:
        self._driving = driving
        self.shape = size[1] // CELL, size[0] // CELL
        self._watched = None if ignored is None else watched(ignored, self.shape[::-1])
        self._particles = np.zeros((*self.shape, PARTICLE_FIELDS), np.float32)
        self._splatter = Splatter(self.shape, SIGMA)

    def flow_in(self, pair: FramePair) -> ndarray:
        assert pair.before is not None and pair.movers is not None
        is_long = pair.step_s > LONG_STEP_S
        active = pair.movers.leaving if is_long else cv2.compare(pair.movers.change, 0, cv2.CMP_GT)
        if self._watched is not None:
            active = active & self._watched
        if is_long:
            return far_flow(pair.before, pair.after, pair.background, active, pair.step_s)
        return sparse_flow(pair.before, pair.after, active)

    def advance(self, flow: ndarray, step_s: float) -> tuple[ndarray, ndarray]:
        """The splatted force, (rows, columns), and each cell's motion, (rows, columns, 4), as `advect` gives it."""
        self._particles, forces, motion = advect(self._particles, flow, CELL, step_s, TAU_S, PANIC, PATH_MEMORY_S)
        if self._driving:
            _, _, splatted, driving = forces.T
            splatted[:] = INTERACTION_SHARE * splatted + driving
        return self._splatter.splat(forces), motion
