"""Judging whole clips as published: binary documents, the clip score and word removal (Sections 3.3 and 4)."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from anom.common.threads import kmeans
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.traffic.behaviours.local_topics import Clip

MOST_REMOVED = 4  # words
CLIPS_PER_GROUP = 10  # distinct ones, on average
KMEANS_STARTS = 3


def clip_documents(clips: Sequence[Clip], category: ndarray, n_categories: int) -> Corpus:
    """Each clip's categories, once each. `category` is by token; -1 is none, and `n_categories` is "unknown"."""
    words = [np.unique(own[own >= 0]) for own in (category[clip.tokens] for clip in clips)]
    return Corpus.of(
        np.concatenate([np.zeros(0), *words]), np.array([len(own) for own in words], int), n_categories + 1
    )


def find_clip_categories(documents: Corpus, most: int, seed: int) -> ndarray:
    """Clips grouped by the categories in them."""
    binary = documents.binary
    n_groups = max(min(most, len(np.unique(binary, axis=0)) // CLIPS_PER_GROUP), 1)
    return kmeans(binary, n_groups, n_init=KMEANS_STARTS, random_state=seed).labels_


def clip_fit(stages: Sequence[Topics], documents: Corpus) -> ndarray:
    """Eqs. 9-10: the log-likelihood of each clip under the category of clip that suits it best.

    It is taken per word, since otherwise any removal would raise it. An empty clip fits as a uniform guess does.
    """
    best = np.max([topics.log_likelihood(documents) for topics in stages], axis=0)
    return np.where(documents.lengths > 0, best / np.maximum(documents.lengths, 1), -np.log(documents.n_words))


def abnormal_words(stages: Sequence[Topics], words: ndarray, n_words: int, normal_fit: float) -> list[int]:
    """The words whose removal makes a clip normal, most helpful first.

    They are chosen greedily, since trying every subset takes 2 ** n steps. If a few are not enough, the list is empty.
    """
    remaining = words.tolist()
    removed: list[int] = []
    while remaining and len(removed) < MOST_REMOVED:
        trials = [word for left_out in remaining for word in remaining if word != left_out]
        fits = clip_fit(stages, Corpus.of(np.array(trials), np.full(len(remaining), len(remaining) - 1), n_words))
        removed.append(remaining.pop(int(fits.argmax())))
        if fits.max() >= normal_fit:
            return removed
    return []
