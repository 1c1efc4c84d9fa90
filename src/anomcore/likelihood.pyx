"""Unseen documents under fixed topics."""

import numpy as np

from libc.math cimport log
from libc.string cimport memset

include "common.pxi"


cdef int require_corpus(const int32_t[::1] words, const int64_t[::1] offsets, const double[:, ::1] word_topic,
                        const double[::1] alpha) except -1:
    require_offsets(offsets, words.shape[0])
    require_indices(words, word_topic.shape[0])
    return require(0 < alpha.shape[0] == word_topic.shape[1], "alpha needs one value for each topic")


def log_likelihood(const int32_t[::1] words not None, const int64_t[::1] offsets not None,
                   const double[:, ::1] word_topic not None, const double[::1] alpha not None, int n_particles,
                   uint64_t seed):
    """log p(words | topics, alpha) of each document, with its topic mixture integrated out (crowd paper, Eq. 6).

    A particle filter over topic counts, unbiased in p. Every document starts from `seed`, so its value does not
    depend on its neighbours. `word_topic[w, k]` is p(w | k).
    """
    require_corpus(words, offsets, word_topic, alpha)
    require(n_particles > 0, "there must be a particle")
    cdef Py_ssize_t doc, i, k, parent, child, now, n_topics = alpha.shape[0]
    cdef double[:, :, ::1] counts = np.empty((2, n_particles, n_topics))
    cdef double[::1] result = np.zeros(offsets.shape[0] - 1)
    cdef double total, step, target, reached, alpha_sum = np.sum(alpha)
    cdef uint64_t state
    with nogil:
        for doc in range(result.shape[0]):
            state, now = seed, 0
            for parent in range(n_particles):
                for k in range(n_topics):
                    counts[now, parent, k] = alpha[k]
            for i in range(offsets[doc], offsets[doc + 1]):
                total = 0
                for parent in range(n_particles):
                    for k in range(n_topics):
                        total += counts[now, parent, k] * word_topic[words[i], k]
                result[doc] += log(total / n_particles / (alpha_sum + i - offsets[doc]))
                # Stratified resampling over (particle, topic) pairs draws a parent and its next topic at once.
                step, parent, k = total / n_particles, 0, 0
                reached = counts[now, 0, 0] * word_topic[words[i], 0]
                for child in range(n_particles):
                    target = (child + random_uniform(&state)) * step
                    while reached < target and (parent < n_particles - 1 or k < n_topics - 1):
                        k += 1
                        if k == n_topics:
                            parent, k = parent + 1, 0
                        reached += counts[now, parent, k] * word_topic[words[i], k]
                    copy_row(&counts[now, parent, 0], &counts[1 - now, child, 0], n_topics)
                    counts[1 - now, child, k] += 1
                now = 1 - now
    return np.asarray(result)


cdef inline void copy_row(const double* source, double* target, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(n):
        target[k] = source[k]


def fold_in(const int32_t[::1] words not None, const int64_t[::1] offsets not None,
            const double[:, ::1] word_topic not None, const double[::1] alpha not None, int n_passes):
    """Topic mixtures by collapsed variational passes (CVB0), which draw no random numbers.

    Returns
    -------
    mixtures : (n_docs, n_topics)
    predicted : (n_tokens,) the probability of each word given the rest of its document
    """
    require_corpus(words, offsets, word_topic, alpha)
    cdef Py_ssize_t doc, i, k, _pass, start, length, longest = 0, n_topics = alpha.shape[0]
    cdef double total, alpha_sum = 0
    for doc in range(offsets.shape[0] - 1):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    for k in range(n_topics):
        alpha_sum += alpha[k]
    result = np.empty((offsets.shape[0] - 1, n_topics)), np.zeros(words.shape[0])
    cdef double[:, ::1] mixtures = result[0], shares = np.empty((longest + 1, n_topics))
    cdef double[::1] predicted = result[1]
    cdef double* counts = &shares[longest, 0]
    cdef double* mixture
    cdef double* share
    cdef const double* chance
    with nogil:
        for doc in range(mixtures.shape[0]):
            start, length, mixture = offsets[doc], offsets[doc + 1] - offsets[doc], &mixtures[doc, 0]
            copy_row(&alpha[0], mixture, n_topics)
            memset(&shares[0, 0], 0, length * n_topics * sizeof(double))
            for _pass in range(n_passes):
                # All tokens see the last pass's counts, so that none waits for the one before.
                copy_row(mixture, counts, n_topics)
                copy_row(&alpha[0], mixture, n_topics)
                for i in range(length):
                    share, chance, total = &shares[i, 0], &word_topic[words[start + i], 0], 0
                    for k in range(n_topics):
                        share[k] = (counts[k] - share[k]) * chance[k]
                        total += share[k]
                    predicted[start + i] = total
                    total = 1 / total if total > 0 else 0
                    for k in range(n_topics):
                        share[k] *= total
                        mixture[k] += share[k]
            total = 1 / (alpha_sum + length - 1)
            for i in range(length):
                predicted[start + i] *= total
            for k in range(n_topics):
                mixture[k] /= alpha_sum + length
    return result
