"""The collapsed Gibbs samplers of LDA and MRF-LDA (traffic paper, Eq. 7): one for few topics, and one for many."""

import numpy as np

from anomcore.vector import use_avx2

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport uint16_t

include "common.pxi"

cdef extern from "draws.h" nogil:
    ctypedef const float* Row "const float*"
    int draw_portable(Row, Row, Row, Row, float, Row, Row, int, float, float*)
    int draw_avx2(Row, Row, Row, Row, float, Row, Row, int, float, float*)
    int draw_listed_portable(const int32_t*, Row, int, int, Row, float, float, float*, int*)
    int draw_listed_avx2(const int32_t*, Row, int, int, Row, float, float, float*, int*)
    int draw_plain_portable(Row, int, float, float*)
    int draw_plain_avx2(Row, int, float, float*)
    float quick_exp(float)
    void prefetch(const void*)

cdef extern from * nogil:
    """
    static void sweep_dense(void*, int), sweep_sparse(void*, int);
    WITH_AVX2(sweep_dense_avx2, sweep_dense)
    WITH_AVX2(sweep_sparse_avx2, sweep_sparse)
    """
    void sweep_dense_avx2(void*)
    void sweep_sparse_avx2(void*)

cdef bint HAS_AVX2 = use_avx2()

cdef enum:
    EXACT_FLOAT = 16777216  # 2 ** 24: float32 counts are exact below it
    AHEAD = 8  # tokens, whose word's counts are fetched early
    SAFE_PULL = 40  # a sum of W n that cannot overflow as an exponent


cdef class Chain:
    """One Markov chain over the topics of a corpus's tokens. `DenseChain` and `SparseChain` run it.

    p(z = k) ~ (m_kw + beta) / (m_k + V beta) * (n_dk + alpha_k) * exp(sum_j W_dj n_jk), the token itself left out.

    Parameters
    ----------
    words, offsets : (n_tokens,) int32, (n_docs + 1,) int64
        Document d is `words[offsets[d]:offsets[d + 1]]`.
    link_offsets, link_docs, link_weights : the symmetric matrix W, times lambda, in CSR form
    first_topics : (n_docs,) int32, optional
        The topic in which each document's tokens start. Without it they start at random.
    """

    cdef int64_t[::1] offsets, link_offsets, totals
    cdef int32_t[::1] link_docs
    cdef float[::1] link_weights, alpha, sums
    cdef float beta, prior_mass
    cdef int n_topics, width
    cdef uint64_t state
    cdef bint ready

    def __init__(self, const int32_t[::1] words not None, const int64_t[::1] offsets not None, int n_words,
                 int n_topics, const int64_t[::1] link_offsets not None, const int32_t[::1] link_docs not None,
                 const float[::1] link_weights not None, uint64_t seed, const int32_t[::1] first_topics=None):
        require(self.n_topics == 0, "a chain cannot be started twice")
        require(0 < n_topics <= 65536 and n_words > 0, "there must be a word, and 1 to 65536 topics")
        require_offsets(offsets, words.shape[0])
        require_indices(words, n_words)
        require_offsets(link_offsets, link_docs.shape[0])
        require_indices(link_docs, offsets.shape[0] - 1)
        require(link_offsets.shape[0] == offsets.shape[0] and link_weights.shape[0] == link_docs.shape[0],
                "links need a row for each document and a weight for each link")
        require(np.isfinite(link_weights).all(), "link weights must be finite")
        require(words.shape[0] < EXACT_FLOAT or max(np.bincount(words).max(), np.diff(offsets).max()) < EXACT_FLOAT,
                "no word or document may have 2 ** 24 tokens")
        if first_topics is not None:
            require(first_topics.shape[0] == offsets.shape[0] - 1, "each document needs a first topic")
            require_indices(first_topics, n_topics)
        self.n_topics, self.state, self.width = n_topics, seed, padded(n_topics)
        self.link_offsets, self.link_docs = np.array(link_offsets), np.array(link_docs)
        self.link_weights, self.offsets = np.array(link_weights), np.array(offsets)
        self.alpha, self.sums = aligned_rows(2, self.width)
        self.totals = np.zeros(n_topics, np.int64)
        cdef int32_t[::1] topics = np.empty(words.shape[0], np.int32)
        cdef Py_ssize_t doc, i
        with nogil:
            for doc in range(offsets.shape[0] - 1):
                for i in range(offsets[doc], offsets[doc + 1]):
                    topics[i] = <int>(random_uniform(&self.state) * n_topics)
                    if first_topics is not None:
                        topics[i] = first_topics[doc]
                    self.totals[topics[i]] += 1
        self.start(words, topics, n_words)
        self.ready = True

    cdef start(self, const int32_t[::1] words, int32_t[::1] topics, int n_words):
        raise NotImplementedError("use DenseChain or SparseChain")

    cdef void sweep_once(self) noexcept nogil:
        pass

    cdef token_topics(self):
        pass

    def sweep(self, const double[::1] alpha not None, double beta, double vocabulary, int n_sweeps=1):
        """Redraw every token's topic `n_sweeps` times. `vocabulary` is V, which may count words not in the corpus."""
        cdef Py_ssize_t k, _sweep
        require(self.ready and alpha.shape[0] == self.n_topics, "alpha needs one value for each topic")
        require(1e-9 <= beta <= 1e6 and 1 <= vocabulary <= 1e12, "beta or the vocabulary size is out of range")
        for k in range(self.n_topics):
            require(1e-9 <= alpha[k] <= 1e6, "alpha must lie between 1e-9 and 1e6")
            self.alpha[k] = alpha[k]
        self.beta, self.prior_mass = beta, beta * vocabulary
        with nogil:
            for _sweep in range(n_sweeps):
                self.sweep_once()

    def assignments(self):
        """The topic of each token, in the order of `words`."""
        require(self.ready, "the chain was not started")
        return np.array(self.token_topics(), np.int32)


cdef inline void exponentiate(Chain chain, Py_ssize_t doc, float* field) noexcept nogil:
    """Turn a document's sum of W n into its MRF factor. Only the factor's ratios matter."""
    cdef Py_ssize_t k, link, other
    cdef float pull = 0, top = 0
    for link in range(chain.link_offsets[doc], chain.link_offsets[doc + 1]):
        other = chain.link_docs[link]
        pull += chain.link_weights[link] * (chain.offsets[other + 1] - chain.offsets[other])
    if pull > SAFE_PULL:
        for k in range(chain.n_topics):
            top = max(top, field[k])
    for k in range(chain.width):
        field[k] = quick_exp(max(field[k] - top, -SAFE_PULL))


cdef inline float as_uniform(uint64_t bits) noexcept nogil:
    """From the lowest 24."""
    return <int32_t>(bits & (EXACT_FLOAT - 1)) * <float>(1.0 / EXACT_FLOAT)


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + 7) // 8 * 8


cdef aligned_rows(Py_ssize_t n_rows, Py_ssize_t width):
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(n_rows * width + 16, np.float32)
    cdef float[::1] view = memory
    start = -<size_t>&view[0] % 64 // 4
    return memory[start:start + n_rows * width].reshape(n_rows, width)


include "gibbs_dense.pxi"
include "gibbs_sparse.pxi"
