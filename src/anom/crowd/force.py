"""The social force that follows from the flow (Eqs. 1-3)."""

import numpy as np
from numpy import ndarray

from anom.picture.background import CELL
from anomcore.advection import advect
from anomcore.splatting import Splatter

TAU_S = 0.5
PANIC = 0.0  # with tau, it acts only through (1 - p) / tau
PATH_MEMORY_S = 0.2  # limbs swing back within this, and bodies do not
INTERACTION_SHARE = 0.2  # beside the driving force, which lets a smooth mover such as a bicycle form a blob
SIGMA = 1.25  # cells
PARTICLE_FIELDS, INTERACTION = 7, 3  # see `advect`


class ForceField:
    """The particles of one segment. With `driving`, their driving force is splatted too."""

    def __init__(self, size: tuple[int, int], driving: bool) -> None:
        self._driving = driving
        self.shape = size[1] // CELL, size[0] // CELL
        self._particles = np.zeros((*self.shape, PARTICLE_FIELDS), np.float32)
        self._splatter = Splatter(self.shape, SIGMA)

    def advance(self, flow: ndarray, step_s: float, n_parts: int = 1) -> tuple[ndarray, ndarray]:
        """The splatted force, (rows, columns), and each cell's motion, (rows, columns, 4), as `advect` gives it.

        If the step is one of `n_parts` of a longer one, the flow is their mean, which jitters less by the root of that.
        """
        self._particles, forces, motion = advect(self._particles, flow, CELL, step_s, TAU_S, PANIC, PATH_MEMORY_S)
        if n_parts > 1:
            motion[..., INTERACTION] *= n_parts**0.5
        if self._driving:
            _, _, splatted, driving = forces.T
            splatted[:] = INTERACTION_SHARE * splatted + driving
        return self._splatter.splat(forces), motion
