"""How much each word was used in training, and how fast each cell is driven, whatever the phase."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, require_shape
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.traffic.words.moments import Moments

SUPPORT_SIGMA, PACE_SIGMA = 0.8, 1.5  # cells
STOP_S, STOP_MEMORY_S = 12.0, 20.0  # standing counts e times less after each of the first, up to the second
PRIOR_PASSES, LOWEST_PACE = 10, 0.3  # vehicles at full pace that each cell is given
KNOWN = 1.0  # vehicles that must have produced a word for it to belong to a category
RECENT_S, MOST_RECENT = 1.5, 8  # the past, in seconds and tokens, from which a moment's category is told
FOLDING_PASSES = 3


@dataclass(frozen=True)
class Usage:
    support: ndarray  # (n_words,): how many vehicles produced each word
    paces: ndarray  # (n_cells,): the usual pace in each cell, up to 1; perspective lowers it

    def __post_init__(self) -> None:
        require_shape(self.support, None)
        if self.paces.min() <= 0 or self.support.min() < 0:
            raise ValueError("the use of the road is out of range")

    def categories_of(self, moments: Moments, categories: Topics) -> ndarray:
        """Each moment's category, from the words that its vehicle has just produced; -1 if training saw none such."""
        tokens, recent = moments.tokens, moments.token_trails(moments.last, RECENT_S, MOST_RECENT)
        alike = (recent >= 0) & (tokens.standing[recent] == tokens.standing[moments.last, None])
        corpus, word = (
            Corpus.of(tokens.word[recent[alike]], alike.sum(1), tokens.grid.n_words),
            tokens.word[moments.last],
        )
        shares = normalised(categories.fold_in(corpus, FOLDING_PASSES).mixtures * categories.word_topic[word])
        return np.where(self.support[word] >= KNOWN, shares.argmax(1), -1)


def learn_usage(moments: Moments) -> Usage:
    return Usage(_support(moments), _paces(moments))


def counted_passes(moments: Moments) -> ndarray:
    """By token. A stop counts once however long it lasts, or a few breakdowns would make a place to wait."""
    standing = moments.tokens.standing
    stood_s = moments.trailing(standing, STOP_MEMORY_S)[moments.of_token] * standing
    return moments.passes * np.exp(-stood_s / STOP_S)


def _support(moments: Moments) -> ndarray:
    grid = moments.tokens.grid
    return grid.smoothed(np.bincount(moments.tokens.word, counted_passes(moments), grid.n_words), SUPPORT_SIGMA)


def _paces(moments: Moments) -> ndarray:
    tokens, grid = moments.tokens, moments.tokens.grid
    moving = moments.passes * ~tokens.standing
    sums = np.column_stack([np.bincount(tokens.word, own, grid.n_words) for own in (moving * tokens.pace, moving)])
    total, count = grid.smoothed(sums, PACE_SIGMA).reshape(-1, grid.words_per_cell, 2).sum(1).T
    return np.clip((total + PRIOR_PASSES) / (count + PRIOR_PASSES), LOWEST_PACE, 1)
