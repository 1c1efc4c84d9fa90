"""Behaviour categories: local topics of all clips, grouped by spectral clustering (Section 3.2, Eq. 8)."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from anom.common.arrays import normalised
from anom.common.threads import kmeans
from anom.topics.fitted import Topics
from anom.traffic.words.grid import Grid
from anom.traffic.words.tokens import Tokens

MOST_LANDMARKS = 700  # topics in the eigenproblem; the rest join the nearest category, so memory stays linear
MOST_CATEGORIES = 48
SEPARATE = 0.5  # the eigenvalue down to which a cluster stands apart
SIGMA = 0.7  # cells
DEGREE_PADDING = 0.05  # of the mean degree
KMEANS_STARTS = 3
UNSEEN = 1e-4  # tokens that each category is given of every word, and its least share of the traffic


def unit_rows(vectors: csr_array) -> csr_array:
    return csr_array(vectors.multiply(1 / np.sqrt(vectors.multiply(vectors).sum(1)).clip(1e-9)[:, None]))


def _unit_columns(vectors: ndarray) -> ndarray:
    return vectors / np.linalg.norm(vectors, axis=0).clip(1e-9)


def cluster_topics(topics: csr_array, grid: Grid, n_categories: int | None, smooth: bool, seed: int) -> ndarray:
    """Each local topic's category, numbered from 0. With `n_categories` None, the spectrum says how many."""
    topics = unit_rows(topics.sqrt())  # the root keeps a slow stretch from outweighing a route
    landmarks = topics[np.sort(np.random.default_rng(seed).permutation(topics.shape[0])[:MOST_LANDMARKS])]
    spread = landmarks.T.toarray()
    spread = grid.smoothed(spread, SIGMA) if smooth else spread
    affinity = (landmarks @ spread).astype(float)
    scale = 1 / np.sqrt(affinity.diagonal())
    affinity = (affinity * scale * scale[:, None]) ** (2 if smooth else 1)
    np.fill_diagonal(affinity, 0)
    # Padding the degrees keeps a stray topic from becoming a cluster of its own.
    scale = 1 / np.sqrt(affinity.sum(1) + DEGREE_PADDING * affinity.sum(1).mean() + 1e-9)
    values, vectors = np.linalg.eigh(affinity * scale * scale[:, None])
    wanted = n_categories or int(np.clip(np.count_nonzero(values > SEPARATE * values[-1]), 1, MOST_CATEGORIES))
    wanted = min(wanted, len(values))
    labels = kmeans(_unit_columns(vectors[:, -wanted:].T).T, wanted, n_init=KMEANS_STARTS, random_state=seed).labels_
    centres = spread @ np.eye(wanted, dtype=np.float32)[labels]
    return np.unique((topics @ _unit_columns(centres)).argmax(1), return_inverse=True)[1]


def category_words(tokens: Tokens, category: ndarray, smooth: bool) -> Topics:
    """Each category as a distribution over words, for new fragments to fold in. `category` is (chains, tokens)."""
    grid, (chain, token), n_categories = tokens.grid, np.nonzero(category >= 0), int(category.max()) + 1
    cells = tokens.word[token].astype(np.int64) * n_categories + category[chain, token]
    counts = np.bincount(cells, minlength=grid.n_words * n_categories).reshape(grid.n_words, -1)
    spread = grid.smoothed(counts, SIGMA) if smooth else counts
    return Topics(normalised(spread + UNSEEN, 0).astype(float), np.maximum(normalised(counts.sum(0)), UNSEEN))
