"""Behaviour categories: local topics of all clips, grouped by spectral clustering (Section 3.2, Eq. 8)."""

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from anom.threads import kmeans
from anom.traffic.words import Grid

MOST_LANDMARKS = 700  # topics in the eigenproblem; the rest join the nearest category, so memory stays linear
MOST_CATEGORIES = 48
SEPARATE = 0.5  # the eigenvalue down to which a cluster stands apart
SIGMA = 0.7  # cells


def unit_rows(vectors: csr_array) -> csr_array:
    return csr_array(vectors.multiply(1 / np.sqrt(vectors.multiply(vectors).sum(1)).clip(1e-9)[:, None]))


def _unit_columns(vectors: ndarray) -> ndarray:
    return vectors / np.linalg.norm(vectors, axis=0).clip(1e-9)


def cosines(topics: csr_array, categories: ndarray) -> ndarray:
    """Eq. 8 between each local topic and each column of `categories`."""
    return unit_rows(topics) @ _unit_columns(categories)


def cluster_topics(topics: csr_array, grid: Grid, n_categories: int | None, smooth: bool, seed: int) -> ndarray:
    """Each local topic's category, numbered from 0. With `n_categories` None, the spectrum says how many."""
    topics = unit_rows(topics.sqrt() if smooth else topics)  # the root keeps a slow stretch from outweighing a route
    landmarks = topics[np.sort(np.random.default_rng(seed).permutation(topics.shape[0])[:MOST_LANDMARKS])]
    spread = landmarks.T.toarray()
    spread = grid.smoothed(spread, SIGMA) if smooth else spread
    affinity = (landmarks @ spread).astype(float)
    scale = 1 / np.sqrt(affinity.diagonal())
    affinity = (affinity * scale * scale[:, None]) ** (2 if smooth else 1)
    np.fill_diagonal(affinity, 0)
    # Padding the degrees keeps a stray topic from becoming a cluster of its own.
    scale = 1 / np.sqrt(affinity.sum(1) + 0.05 * affinity.sum(1).mean() + 1e-9)
    values, vectors = np.linalg.eigh(affinity * scale * scale[:, None])
    wanted = n_categories or int(np.clip(np.count_nonzero(values > SEPARATE * values[-1]), 1, MOST_CATEGORIES))
    wanted = min(wanted, len(values))
    labels = kmeans(_unit_columns(vectors[:, -wanted:].T).T, wanted, n_init=3, random_state=seed).labels_
    centres = spread @ np.eye(wanted, dtype=np.float32)[labels]
    return np.unique(cosines(topics, centres).argmax(1), return_inverse=True)[1]
