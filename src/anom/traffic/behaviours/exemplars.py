"""Naming a new clip's local topics. Spectral clusters have no centres, so each takes its nearest exemplar's name."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from anom.common.arrays import require_shape
from anom.traffic.behaviours.categories import unit_rows

MOST_EXEMPLARS = 1500
UNKNOWN_SHARE = 0.02  # of the training's topics, that would be unknown to the other clips
LEAST_COSINE = 0.05


@dataclass(frozen=True)
class Exemplars:
    """Some of the training's local topics, as a sparse matrix of their word counts."""

    rows: ndarray
    words: ndarray
    counts: ndarray
    category: ndarray  # of each row
    n_words: int
    unknown: int  # the name of a topic unlike them all, which follows the categories
    least_cosine: float  # to the nearest exemplar, for a topic to be known

    def __post_init__(self) -> None:
        require_shape(self.category, self._unit_columns.shape[1])
        if self.category.dtype.kind != "i" or self.category.min() < 0 or self.category.max() >= self.unknown:
            raise ValueError("the exemplars' categories are out of range")

    @cached_property
    def _unit_columns(self) -> csr_array:
        topics = csr_array((np.abs(self.counts), (self.rows, self.words)), (len(self.category), self.n_words))
        return csr_array(unit_rows(topics.sqrt()).T)

    def names(self, topics: csr_array) -> ndarray:
        """Each local topic's category, by Eq. 8."""
        cosines = (unit_rows(topics.sqrt()) @ self._unit_columns).toarray()
        return np.where(cosines.max(1) < self.least_cosine, self.unknown, self.category[cosines.argmax(1)])


def choose_exemplars(topics: csr_array, category: ndarray, clip: ndarray, seed: int) -> Exemplars:
    """`category` and `clip` are by topic."""
    chosen = np.random.default_rng(seed).permutation(len(category))[:MOST_EXEMPLARS]
    units, own = unit_rows(topics[chosen].sqrt()), topics[chosen].tocoo()
    nearest = ((units @ units.T).toarray() * (clip[chosen, None] != clip[chosen])).max(1)
    least_cosine = max(float(np.quantile(nearest, UNKNOWN_SHARE)), LEAST_COSINE)
    unknown = int(category.max()) + 1
    return Exemplars(own.row, own.col, own.data, category[chosen], topics.shape[1], unknown, least_cosine)
