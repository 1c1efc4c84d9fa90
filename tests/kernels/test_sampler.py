"""The Gibbs sampler against exact enumeration, and the likelihood against an exact value."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from anomcore.gibbs import DenseChain, SparseChain
from anomcore.likelihood import fold_in, log_likelihood

WORDS, OFFSETS, DOCS = np.int32([0, 1, 0, 1, 2, 2, 0]), np.array([0, 3, 5, 7]), np.array([0, 0, 0, 1, 1, 2, 2])
ALPHA, BETA = 0.6, 0.1
FIELD = 0.7 * np.array([[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]])
STATES = np.array(list(itertools.product((0, 1), repeat=7)))
SAMPLERS = pytest.mark.parametrize("sampler", [DenseChain, SparseChain])


def counts_of(topics, words, docs, n_topics):
    by_doc, by_word = np.zeros((3, n_topics)), np.zeros((3, n_topics))
    np.add.at(by_doc, (docs, topics), 1)
    np.add.at(by_word, (words, topics), 1)
    return by_doc, by_word


def exact(field, alpha, states=STATES, words=WORDS, docs=DOCS):
    def log_joint(topics):
        n, m = counts_of(topics, words, docs, len(alpha))
        plain = gammaln(n + alpha).sum() + gammaln(m + BETA).sum() - gammaln(m.sum(0) + 3 * BETA).sum()
        return plain + (field * (n @ n.T)).sum() / 2

    return softmax([log_joint(state) for state in states])


def sampled(sampler, field, alpha, words=WORDS, offsets=OFFSETS, n=100_000):
    rows, columns = np.nonzero(field)
    links = np.searchsorted(rows, np.arange(4)), columns.astype(np.int32), field[rows, columns].astype(np.float32)
    chain = sampler(words, offsets, 3, len(alpha), *links, 1)
    digits, seen = len(alpha) ** np.arange(len(words))[::-1], np.zeros(len(alpha) ** len(words))
    for _ in range(n):
        chain.sweep(alpha, BETA, 3, 4)
        seen[chain.assignments() @ digits] += 1
    return seen / n


def agrees(distribution, truth):
    return np.abs(distribution - truth).sum() / 2 < 0.03


def test_the_enumeration_gives_the_known_figures():
    chances = exact(FIELD, np.full(2, ALPHA))
    figures = chances @ (STATES[:, 0] == STATES[:, 3]), chances @ (STATES[:, 3] == STATES[:, 5]), chances[0]
    assert figures == pytest.approx((0.68963, 0.50373, 0.11783), abs=1e-5)


@SAMPLERS
@pytest.mark.parametrize("field", [FIELD, FIELD * (FIELD > 0.5), 0 * FIELD], ids=["mrf-lda", "one link", "lda"])
def test_the_sampler_matches_the_enumeration(sampler, field):
    assert agrees(sampled(sampler, field, np.full(2, ALPHA)), exact(field, np.full(2, ALPHA)))


@SAMPLERS
@pytest.mark.parametrize("n_topics", [4, 7, 11, 19])
def test_every_width_of_vector_matches_the_enumeration(sampler, n_topics):
    words, alpha = np.int32([1, 1]), np.linspace(0.1, 2, n_topics)
    states = np.array(list(itertools.product(range(n_topics), repeat=2)))
    truth = exact(FIELD, alpha, states, words, np.array([0, 1]))
    assert agrees(sampled(sampler, FIELD, alpha, words, np.array([0, 1, 2, 2])), truth)


@SAMPLERS
def test_a_word_in_many_topics_is_spread_as_its_prior_says(sampler):
    """With a vocabulary of one word, the words say nothing. Its list of topics is several vectors long."""
    alpha, no_links = np.linspace(0.2, 3, 40), (np.zeros(31, np.int64), np.int32([]), np.float32([]))
    chain = sampler(np.zeros(60, np.int32), np.arange(0, 61, 2), 1, len(alpha), *no_links, 1)
    pairs = np.vstack([chain.sweep(alpha, BETA, 1, 20) or chain.assignments().reshape(-1, 2) for _ in range(4000)])
    np.testing.assert_allclose(np.bincount(pairs.ravel()) / pairs.size, alpha / alpha.sum(), atol=0.002)
    same = alpha @ (alpha + 1) / (alpha.sum() * (alpha.sum() + 1))
    assert np.mean(pairs[:, 0] == pairs[:, 1]) == pytest.approx(same, abs=0.003)


def slow_sampler(field, leaves_itself_out=True):
    """Where a plain sampler settles, from its exact transition matrix."""
    sweep = np.eye(len(STATES))
    for token, (word, doc) in enumerate(zip(WORDS, DOCS, strict=True)):
        step, bit = np.zeros_like(sweep), 1 << 6 - token
        for index, state in enumerate(STATES):
            rest = (np.arange(7) != token) | (not leaves_itself_out)
            n, m = counts_of(state[rest], WORDS[rest], DOCS[rest], 2)
            weights = (m[word] + BETA) / (m.sum(0) + 3 * BETA) * (n[doc] + ALPHA) * np.exp(field[doc] @ n)
            step[index, [index & ~bit, index | bit]] = weights / weights.sum()
        sweep = sweep @ step
    return np.linalg.matrix_power(sweep, 4096)[0]


def test_the_check_rejects_faulty_samplers():
    truth = exact(FIELD, np.full(2, ALPHA))
    assert agrees(slow_sampler(FIELD), truth)
    assert not agrees(slow_sampler(np.triu(FIELD)), truth)
    assert not agrees(slow_sampler(FIELD, leaves_itself_out=False), truth)
    assert not agrees(slow_sampler(FIELD / 2), truth)


def exact_likelihood(words, word_topic, alpha):
    """A dynamic programme over topic counts."""
    chances = {(0,) * len(alpha): 1.0}
    for n, word in enumerate(words):
        after = defaultdict(float)
        for (counts, chance), k in itertools.product(chances.items(), range(len(alpha))):
            grown = (*counts[:k], counts[k] + 1, *counts[k + 1 :])
            after[grown] += chance * (counts[k] + alpha[k]) / (n + alpha.sum()) * word_topic[word, k]
        chances = after
    return np.log(sum(chances.values()))


def test_the_likelihood_matches_the_exact_value():
    random = np.random.default_rng(0)
    word_topic, alpha = random.dirichlet(np.full(12, 0.4), 4).T.copy(), np.array([0.2, 0.5, 1.0, 0.3])
    offsets = np.array([0, 0, 1, 8, 28])
    words = random.integers(12, size=28, dtype=np.int32)
    expected = [exact_likelihood(words[a:b], word_topic, alpha) for a, b in itertools.pairwise(offsets)]
    np.testing.assert_allclose(log_likelihood(words, offsets, word_topic, alpha, 4000, 0), expected, atol=0.08)


def test_folding_in_is_exact_when_topics_share_no_word():
    word_topic, alpha = np.array([[0.5, 0], [0.5, 0], [0, 1.0]]), np.array([0.5, 0.5])
    mixtures, predicted = fold_in(np.int32([0, 1, 0, 2]), np.array([0, 4, 4]), word_topic, alpha, 3)
    np.testing.assert_allclose(mixtures, [[0.7, 0.3], [0.5, 0.5]])
    np.testing.assert_allclose(predicted, [0.3125, 0.3125, 0.3125, 0.125])
