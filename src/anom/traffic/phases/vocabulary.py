"""The second stage's words: a behaviour category, which third of it a vehicle is in, and whether it stands."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import number_chosen, require_shape
from anom.traffic.words.moments import Moments

N_SECTIONS = 3
MOVING, STANDING = range(2)
END_QUANTILES = 0.02, 0.98  # of the places along a category
LEAST_SEEN = 8  # moments in training, for a word to exist


@dataclass(frozen=True)
class PhaseVocabulary:
    """A route's approach is used in any phase and its middle in only one, so a category alone says too little."""

    axes: ndarray  # (n_categories, 2): the direction along which each category is divided
    edges: ndarray  # (n_categories, N_SECTIONS - 1): where along it
    numbers: ndarray  # (n_categories, N_SECTIONS, 2): the word for moving and for standing, or -1 if too rare

    def __post_init__(self) -> None:
        require_shape(self.axes, None, 2)
        require_shape(self.edges, len(self.axes), N_SECTIONS - 1)
        require_shape(self.numbers, len(self.axes), N_SECTIONS, 2)
        if self.numbers.dtype.kind != "i" or self.numbers.min() < -1:
            raise ValueError("the phase words are out of range")

    def __len__(self) -> int:
        return max(int(self.numbers.max()) + 1, 1)

    @property
    def moving(self) -> ndarray:
        """Whether each word is one of movement."""
        return np.isin(np.arange(len(self)), self.numbers[..., MOVING])

    @property
    def crossing_words(self) -> ndarray:
        """Each category's word for moving through its middle, the part within the junction; or -1."""
        return self.numbers[:, N_SECTIONS // 2, MOVING]

    def words(self, moments: Moments, category: ndarray) -> ndarray:
        """Each moment's word, or -1. `category` is -1 for a moment that fits none."""
        place, (across, down) = moments.tokens.motion.place[moments.last], self.axes[category].T
        section = ((place.real * across + place.imag * down)[:, None] > self.edges[category]).sum(1)
        state = np.where(moments.tokens.standing[moments.last], STANDING, MOVING)
        return np.where(category >= 0, self.numbers[category, section, state], -1)


def learn_vocabulary(moments: Moments, category: ndarray, n_categories: int) -> PhaseVocabulary:
    place, velocity = moments.tokens.motion.place[moments.last], moments.tokens.motion.velocity[moments.last]
    axes, edges = np.zeros((n_categories, 2)), np.zeros((n_categories, N_SECTIONS - 1))
    for index in np.unique(category[category >= 0]):
        own = category == index
        heading = np.exp(1j * np.angle(velocity[own].sum()))
        low, high = np.quantile((place[own] / heading).real, END_QUANTILES)
        axes[index], edges[index] = (heading.real, heading.imag), np.linspace(low, high, N_SECTIONS + 1)[1:-1]
    every = np.arange(n_categories * N_SECTIONS * 2).reshape(n_categories, N_SECTIONS, 2)
    seen = PhaseVocabulary(axes, edges, every).words(moments, category)
    common = np.bincount(seen[seen >= 0], minlength=every.size) >= LEAST_SEEN
    return PhaseVocabulary(axes, edges, number_chosen(common).reshape(every.shape))
