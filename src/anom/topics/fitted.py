"""Learnt topics, and what they say of unseen documents."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, require_shape
from anom.topics.corpus import Corpus
from anomcore import likelihood


class Folded(NamedTuple):
    mixtures: ndarray  # (n_docs, n_topics)
    chances: ndarray  # each token's probability, given the rest of its document


@dataclass(frozen=True)
class Topics:
    """`word_topic[w, k]` is p(w | k), and `alpha` the Dirichlet prior of a document's mixture."""

    word_topic: ndarray
    alpha: ndarray

    def __post_init__(self) -> None:
        require_shape(self.alpha, None)
        require_shape(self.word_topic, None, len(self.alpha))
        if not self.alpha.dtype == self.word_topic.dtype == float:
            raise ValueError("topics have the wrong type")
        if not (self.word_topic.size and (self.alpha > 0).all() and (self.word_topic >= 0).all()):
            raise ValueError("topics need a positive prior and probabilities of 0 or more")

    def __len__(self) -> int:
        return len(self.alpha)

    @property
    def entropy(self) -> float:
        """The mean surprise of a word on its own, in nats."""
        chances = self.word_topic @ normalised(self.alpha)
        return float(-chances @ np.log(chances, where=chances > 0, out=np.zeros_like(chances)))

    def fold_in(self, corpus: Corpus, n_passes: int = 4) -> Folded:
        return Folded(*likelihood.fold_in(corpus.words, corpus.offsets, self.word_topic, self.alpha, n_passes))

    def log_likelihood(self, corpus: Corpus, n_particles: int = 128) -> ndarray:
        """log p(document) with the mixture integrated out, since a fitted mixture flatters odd documents most."""
        return likelihood.log_likelihood(corpus.words, corpus.offsets, self.word_topic, self.alpha, n_particles, 0)
