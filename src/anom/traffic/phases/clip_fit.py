"""Judging whole clips as published: binary documents, the clip score and word removal (Sections 3.3 and 4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import group_max, require_shape
from anom.common.threads import kmeans
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.traffic.behaviours.exemplars import Exemplars
from anom.traffic.behaviours.local_topics import Clip

NORMAL_FIT = 0.15  # the paper's threshold TH
MOST_REMOVED = 4  # words
CLIPS_PER_GROUP = 10  # on average, at least
KMEANS_STARTS = 3
FOLDING_PASSES = 10


@dataclass(frozen=True)
class ClipCategory:
    """The second LDA for one category of clip. Its words are the behaviour categories, and "unknown" last."""

    topics: Topics
    usual_length: float  # of its clips, in words

    def __post_init__(self) -> None:
        if not self.usual_length > 0:
            raise ValueError("a category of clips is empty")

    def similarity(self, documents: Corpus) -> ndarray:
        """Eq. 9: about the chance that such a clip holds its least expected word, given its other words."""
        chances = self.usual_length * self.topics.fold_in(documents, FOLDING_PASSES).chances
        return -group_max(documents.docs, -chances, len(documents), -1.0)


@dataclass(frozen=True)
class ClipModel:
    exemplars: Exemplars
    categories: tuple[ClipCategory, ...]

    def __post_init__(self) -> None:
        for category in self.categories:
            require_shape(category.topics.word_topic, self.exemplars.unknown + 1, None)
        if not self.categories:
            raise ValueError("there is no category of clips")


def clip_documents(clips: Sequence[Clip], category: ndarray, n_categories: int) -> Corpus:
    """A document for each clip in each chain, clip by clip: its categories, once each.

    `category` is (n_chains, n_tokens); -1 is none, and `n_categories` is "unknown".
    """
    present = np.zeros((len(clips), len(category), n_categories + 2), bool)  # the last column takes the -1s
    for own, clip in zip(present, clips, strict=True):
        np.put_along_axis(own, category[:, clip.tokens], True, 1)
    present = present.reshape(-1, n_categories + 2)[:, :-1]
    return Corpus.of(np.nonzero(present)[1], present.sum(1), n_categories + 1)


def find_clip_categories(presence: ndarray, most: int, seed: int) -> ndarray:
    """Clips grouped by `presence`, (n_clips, n_words): the share of the chains in which each holds each word."""
    n_groups = max(min(most, len(np.unique(presence, axis=0)) // CLIPS_PER_GROUP), 1)
    return kmeans(presence, n_groups, n_init=KMEANS_STARTS, random_state=seed).labels_


def clip_fit(categories: Sequence[ClipCategory], documents: Corpus) -> ndarray:
    """Eq. 10: each clip's similarity to the category of clip that suits it best. An empty clip's is 1."""
    return np.max([category.similarity(documents) for category in categories], axis=0)


def abnormal_words(categories: Sequence[ClipCategory], words: ndarray, n_words: int) -> list[int]:
    """The words whose removal makes a clip normal, most helpful first.

    They are chosen greedily, since trying every subset takes 2 ** n steps. If a few are not enough, the list is empty.
    """
    remaining = words.tolist()
    removed: list[int] = []
    while remaining and len(removed) < MOST_REMOVED:
        trials = [word for left_out in remaining for word in remaining if word != left_out]
        fits = clip_fit(categories, Corpus.of(np.array(trials), np.full(len(remaining), len(remaining) - 1), n_words))
        removed.append(remaining.pop(int(fits.argmax())))
        if fits.max() >= NORMAL_FIT:
            return removed
    return []
