"""Running the Gibbs sampler, and choosing the number of topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.topics.priors import learn_alpha, learn_beta
from anomcore.gibbs import DenseChain, SparseChain

FIRST_ALPHA, FIRST_BETA = 0.1, 0.01
SWEEPS_PER_PRIOR_UPDATE = 20
SPARSE_FROM = 150  # topics, from which the sparse sampler is the faster
WORK_PER_CALL = 50_000_000  # tokens times topics; Ctrl-C is heard between calls


class Field(NamedTuple):
    """The symmetric matrix lambda W between documents, in CSR form."""

    offsets: ndarray
    docs: ndarray
    weights: ndarray


@dataclass(frozen=True)
class Sample:
    """The state in which a chain ended."""

    corpus: Corpus
    assignments: ndarray  # the topic of each token
    alpha: ndarray
    beta: float

    @property
    def doc_counts(self) -> ndarray:
        """Tokens by (document, topic)."""
        return self._counts(self.corpus.docs, len(self.corpus))

    @property
    def word_counts(self) -> ndarray:
        """Tokens by (word, topic)."""
        return self._counts(self.corpus.words, self.corpus.n_words)

    def _counts(self, rows: ndarray, n_rows: int) -> ndarray:
        cells = rows.astype(np.int64) * len(self.alpha) + self.assignments
        return np.bincount(cells, minlength=n_rows * len(self.alpha)).reshape(n_rows, len(self.alpha))

    @property
    def topics(self) -> Topics:
        smoothed = self.word_counts + self.beta
        smoothed /= smoothed.sum(0)
        return Topics(smoothed, self.alpha)


def sample(
    corpus: Corpus,
    n_topics: int,
    *,
    alpha: Any = None,
    beta: float | None = None,
    n_sweeps: int,
    seed: int,
    field: Field | None = None,
    vocabulary: int | None = None,
    first_topics: ndarray | None = None,
) -> Sample:
    """Run one chain. A prior given as None is learnt. `vocabulary` may count words that the corpus leaves out."""
    field = field or Field(np.zeros(len(corpus) + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
    sampler = SparseChain if n_topics >= SPARSE_FROM else DenseChain
    chain = sampler(corpus.words, corpus.offsets, corpus.n_words, n_topics, *field, seed, first_topics)
    vocabulary = vocabulary or corpus.n_words
    alphas = np.full(n_topics, FIRST_ALPHA if alpha is None else alpha, float)
    word_prior = FIRST_BETA if beta is None else beta
    learning = (alpha is None or beta is None) and len(corpus.words) > 0
    per_round = SWEEPS_PER_PRIOR_UPDATE if learning else max(n_sweeps, 1)
    per_call = max(1, WORK_PER_CALL // (1 + len(corpus.words) * max(n_topics, 16)))
    for done in range(0, n_sweeps, per_round):
        this_round = min(per_round, n_sweeps - done)
        for swept in range(0, this_round, per_call):
            chain.sweep(alphas, word_prior, vocabulary, min(per_call, this_round - swept))
        if learning:
            state = Sample(corpus, chain.assignments(), alphas, word_prior)
            alphas = learn_alpha(state.doc_counts, alphas) if alpha is None else alphas
            word_prior = learn_beta(state.word_counts, word_prior, vocabulary) if beta is None else word_prior
    return Sample(corpus, chain.assignments(), alphas, word_prior)


def choose_n_topics(corpus: Corpus, candidates: Sequence[int], *, seed: int, gain: float = 0.02, **priors: Any) -> int:
    """The first candidate that the next one beats by less than `gain` nats a token, on left-out documents.

    Documents are left out in runs, because neighbours in time are alike.
    """
    left_out = np.arange(len(corpus)) * 12 // max(len(corpus), 1) % 4 == 1
    train, test = corpus.select(~left_out), corpus.select(left_out)
    best, best_fit = candidates[0], -np.inf
    if len(candidates) == 1 or not len(train.words) or not len(test.words):
        return best
    for n_topics in candidates:
        topics = sample(train, n_topics, n_sweeps=60, seed=seed, **priors).topics
        fit = topics.log_likelihood(test, n_particles=8).sum() / len(test.words)
        if fit < best_fit + gain:
            break
        best, best_fit = n_topics, fit
    return best
