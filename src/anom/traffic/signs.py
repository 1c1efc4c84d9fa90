"""The second stage's vocabulary: a behaviour category, how far along it a vehicle is, and whether it stands."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.arrays import require_shape
from anom.traffic.steps import Steps

N_STAGES = 3


@dataclass(frozen=True)
class Signs:
    """A route's approach is used in any phase and its middle in only one, so a category alone says too little."""

    axes: ndarray  # (n_categories, 2): the direction along which each category is divided
    edges: ndarray  # (n_categories, N_STAGES - 1)
    numbers: ndarray  # (n_categories, N_STAGES, 2): the sign for moving and standing, or -1 if too rare

    def __post_init__(self) -> None:
        require_shape(self.axes, None, 2)
        require_shape(self.edges, len(self.axes), N_STAGES - 1)
        require_shape(self.numbers, len(self.axes), N_STAGES, 2)
        if self.numbers.dtype.kind != "i" or self.numbers.min() < -1:
            raise ValueError("the signs are out of range")

    def __len__(self) -> int:
        return max(int(self.numbers.max()) + 1, 1)

    def of(self, steps: Steps, category: ndarray) -> ndarray:
        """Each step's sign, or -1. `category` is -1 for a step that fits none."""
        place = steps.tokens.motion.place[steps.last]
        along = place.real * self.axes[category, 0] + place.imag * self.axes[category, 1]
        stage = (along[:, None] > self.edges[category]).sum(1)
        return np.where(category >= 0, self.numbers[category, stage, steps.tokens.standing[steps.last].astype(int)], -1)


def learn_signs(steps: Steps, category: ndarray, n_categories: int) -> Signs:
    place, velocity = steps.tokens.motion.place[steps.last], steps.tokens.motion.velocity[steps.last]
    axes, edges = np.zeros((n_categories, 2)), np.zeros((n_categories, N_STAGES - 1))
    for index in np.unique(category[category >= 0]):
        own = category == index
        heading = np.exp(1j * np.angle(velocity[own].sum()))
        low, high = np.quantile((place[own] / heading).real, (0.02, 0.98))
        axes[index], edges[index] = (heading.real, heading.imag), np.linspace(low, high, N_STAGES + 1)[1:-1]
    every = np.arange(n_categories * N_STAGES * 2).reshape(n_categories, N_STAGES, 2)
    seen = Signs(axes, edges, every).of(steps, category)
    common = np.bincount(seen[seen >= 0], minlength=every.size) >= 8
    return Signs(axes, edges, np.where(common, np.cumsum(common) - 1, -1).reshape(every.shape))
