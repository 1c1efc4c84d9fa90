"""Dirichlet priors that maximise the likelihood of sampled counts (crowd paper, Eq. 6), by Minka's fixed point."""

import numpy as np
from numpy import ndarray
from scipy.special import digamma

LOWEST, HIGHEST = 1e-3, 1e3
N_STEPS = 8


def _histogram(counts: ndarray) -> tuple[ndarray, ndarray]:
    frequencies = np.bincount(counts.astype(np.int64).ravel())
    values = np.flatnonzero(frequencies)
    return values, frequencies[values]


def _pull(histogram: tuple[ndarray, ndarray], prior: float) -> float:
    values, frequencies = histogram
    return float(frequencies @ (digamma(values + prior) - digamma(prior)))


def learn_alpha(doc_counts: ndarray, alpha: ndarray) -> ndarray:
    """One value for each topic, from tokens by (document, topic)."""
    topics, lengths = [_histogram(column) for column in doc_counts.T], _histogram(doc_counts.sum(1))
    for _ in range(N_STEPS):
        pulls = np.array([_pull(topic, prior) for topic, prior in zip(topics, alpha, strict=True)])
        alpha = np.clip(alpha * pulls / _pull(lengths, alpha.sum()), LOWEST, HIGHEST)
    return alpha


def learn_beta(word_counts: ndarray, beta: float, vocabulary: int) -> float:
    """One value for all words, from tokens by (word, topic)."""
    cells, totals = _histogram(word_counts), _histogram(word_counts.sum(0))
    for _ in range(N_STEPS):
        beta = min(max(beta * _pull(cells, beta) / (vocabulary * _pull(totals, vocabulary * beta)), 1e-5), HIGHEST)
    return beta
