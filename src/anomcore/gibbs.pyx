"""The collapsed Gibbs sampler of LDA and MRF-LDA (traffic paper, Eq. 7)."""

import numpy as np

from anomcore.vector import use_avx2

from libc.stdint cimport uint16_t

include "common.pxi"

cdef extern from "vector.h" nogil:
    void exponentiate_portable(float*, int, float)
    void exponentiate_avx2(float*, int, float)
    ctypedef const float* Row "const float*"
    int draw_portable(Row, Row, Row, Row, float, Row, Row, int, float, float*)
    int draw_avx2(Row, Row, Row, Row, float, Row, Row, int, float, float*)

cdef bint AVX2 = use_avx2()

cdef enum:
    GROUP = 16  # documents whose tokens take turns
    EXACT_FLOAT = 16777216  # 2 ** 24: float32 counts are exact below it


cdef struct Token:
    int32_t word
    int32_t doc
    uint16_t topic
    uint16_t slot  # its document's place in its group


cdef class Chain:
    """One Markov chain over the topics of a corpus's tokens.

    p(z = k) ~ (m_kw + beta) / (m_k + V beta) * (n_dk + alpha_k) * exp(sum_j W_dj n_jk), the token itself left out.

    Two devices keep each draw from waiting for the one before, and neither changes the distribution. Tokens of
    unlinked documents take turns. And 1 / (m_k + V beta) is replaced by an upper bound that seldom changes,
    which a rejection step corrects.

    Parameters
    ----------
    words, offsets : (n_tokens,) int32, (n_docs + 1,) int64
        Document d is `words[offsets[d]:offsets[d + 1]]`.
    link_offsets, link_docs, link_weights : the symmetric matrix W, times lambda, in CSR form
    first_topics : (n_docs,) int32, optional
        The topic in which each document's tokens start. Without it they start at random.
    """

    cdef Token[::1] tokens
    cdef int64_t[::1] offsets, order, barred_from, position, group_docs, group_tokens, link_offsets
    cdef int32_t[::1] link_docs
    cdef float[::1] link_weights, alpha, bound, one_hot, sums, totals_floor
    cdef float[:, ::1] word_counts, doc_counts, field
    cdef int64_t[::1] totals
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
        self.n_topics, self.state = n_topics, seed
        self.width = 4 if n_topics <= 4 else (n_topics + 7) // 8 * 8
        self.link_offsets, self.link_docs = np.array(link_offsets), np.array(link_docs)
        self.link_weights, self.offsets = np.array(link_weights), np.array(offsets)
        self.word_counts = aligned_rows(n_words, self.width)
        self.doc_counts = aligned_rows(offsets.shape[0] - 1, self.width)
        self.field = aligned_rows(GROUP, self.width)
        self.alpha, self.bound, self.sums, self.totals_floor = aligned_rows(4, self.width)
        self.one_hot = (np.arange(2 * self.width) == self.width).astype(np.float32)
        self.totals = np.zeros(n_topics, np.int64)
        self.tokens = np.zeros(words.shape[0], [("word", "i4"), ("doc", "i4"), ("topic", "u2"), ("slot", "u2")])
        self.position = np.zeros(words.shape[0], np.int64)
        self.group_docs, self.group_tokens = np.zeros((2, offsets.shape[0]), np.int64)
        self.order = np.argsort(-np.diff(offsets), kind="stable")
        self.barred_from = np.full(offsets.shape[0], -1, np.int64)
        cdef Py_ssize_t n_groups
        with nogil:
            n_groups = self.deal(words, offsets, first_topics)
        self.group_docs = self.group_docs[:n_groups + 1]
        self.ready = True

    cdef Py_ssize_t deal(self, const int32_t[::1] words, const int64_t[::1] offsets,
                         const int32_t[::1] first_topics) noexcept nogil:
        """Order the tokens in groups of unlinked documents of like length, and give each its first topic."""
        cdef Py_ssize_t first = 0, last, place, doc, turn, longest, n_groups = 0, n = 0
        cdef Token token
        while first < self.order.shape[0]:
            last, longest = self.gather(first, n_groups), 0
            for place in range(first, last):
                longest = max(longest, offsets[self.order[place] + 1] - offsets[self.order[place]])
            for turn in range(longest):
                for place in range(first, last):
                    doc = self.order[place]
                    if offsets[doc] + turn < offsets[doc + 1]:
                        token.word, token.doc, token.slot = words[offsets[doc] + turn], doc, place - first
                        token.topic = <uint16_t>(random_uniform(&self.state) * self.n_topics)
                        if first_topics is not None:
                            token.topic = first_topics[doc]
                        self.word_counts[token.word, token.topic] += 1
                        self.doc_counts[doc, token.topic] += 1
                        self.totals[token.topic] += 1
                        self.tokens[n] = token
                        self.position[offsets[doc] + turn] = n
                        n += 1
            n_groups += 1
            self.group_docs[n_groups], self.group_tokens[n_groups] = last, n
            first = last
        return n_groups

    cdef Py_ssize_t gather(self, Py_ssize_t first, Py_ssize_t group) noexcept nogil:
        """Move the next group's documents to `order[first:last]`, and return `last`."""
        cdef Py_ssize_t place, doc, link, last = first
        for place in range(first, min(self.order.shape[0], first + 4 * GROUP)):
            doc = self.order[place]
            if self.barred_from[doc] != group and last < first + GROUP:
                self.order[place], self.order[last] = self.order[last], doc
                last += 1
                for link in range(self.link_offsets[doc], self.link_offsets[doc + 1]):
                    self.barred_from[self.link_docs[link]] = group
        return last

    def sweep(self, const double[::1] alpha not None, double beta, double vocabulary, int n_sweeps=1):
        """Redraw every token's topic `n_sweeps` times. `vocabulary` is V, which may count words not in the corpus."""
        cdef Py_ssize_t k, group, _sweep
        require(self.ready and alpha.shape[0] == self.n_topics, "alpha needs one value for each topic")
        require(1e-9 <= beta <= 1e6 and 1 <= vocabulary <= 1e12, "beta or the vocabulary size is out of range")
        for k in range(self.n_topics):
            require(1e-9 <= alpha[k] <= 1e6, "alpha must lie between 1e-9 and 1e6")
            self.alpha[k] = alpha[k]
        self.beta, self.prior_mass = beta, beta * vocabulary
        with nogil:
            for k in range(self.n_topics):
                self.renew_bound(k, self.totals[k])
            for _sweep in range(n_sweeps):
                for group in range(self.group_docs.shape[0] - 1):
                    self.sweep_group(group)

    cdef void renew_bound(self, Py_ssize_t topic, int64_t total) noexcept nogil:
        self.totals_floor[topic] = max(0, total - 1 - total // 256) + self.prior_mass
        self.bound[topic] = 1 / self.totals_floor[topic]

    cdef void set_field(self, Py_ssize_t slot, Py_ssize_t doc) noexcept nogil:
        """The MRF factor of a document, which is constant while its own tokens move."""
        cdef Py_ssize_t k, link
        cdef float* field = &self.field[slot, 0]
        cdef const float* counts
        cdef float weight, pull = 0, top = 0
        for k in range(self.width):
            field[k] = 0
        for link in range(self.link_offsets[doc], self.link_offsets[doc + 1]):
            counts, weight = &self.doc_counts[self.link_docs[link], 0], self.link_weights[link]
            for k in range(self.width):
                field[k] += weight * counts[k]
            pull += weight * (self.offsets[self.link_docs[link] + 1] - self.offsets[self.link_docs[link]])
        if pull > 40:  # the factor might overflow, and only its ratios matter
            for k in range(self.n_topics):
                top = max(top, field[k])
        if AVX2:
            exponentiate_avx2(field, self.width, top)
        else:
            exponentiate_portable(field, self.width, top)

    cdef void sweep_group(self, Py_ssize_t group) noexcept nogil:
        cdef Py_ssize_t i, place, first = self.group_docs[group]
        cdef int old, new, width = self.width, n_topics = self.n_topics
        cdef bint linked = self.link_docs.shape[0] > 0
        cdef uint64_t bits, state = self.state
        cdef float uniform, mass, beta = self.beta, prior_mass = self.prior_mass
        cdef float* word_row
        cdef float* doc_row
        cdef float* scale = &self.bound[0]
        cdef float* field = NULL
        cdef float* floors = &self.totals_floor[0]
        cdef float* one_hot = &self.one_hot[width]
        cdef int64_t* totals = &self.totals[0]
        cdef Token* token
        if linked:
            for place in range(first, self.group_docs[group + 1]):
                self.set_field(place - first, self.order[place])
        for i in range(self.group_tokens[group], self.group_tokens[group + 1]):
            token = &self.tokens[i]
            old = token.topic
            word_row, doc_row = &self.word_counts[token.word, 0], &self.doc_counts[token.doc, 0]
            if linked:
                field = &self.field[token.slot, 0]
            if totals[old] - 1 + prior_mass < floors[old]:
                self.renew_bound(old, totals[old])
            while True:
                bits = random_bits(&state)
                uniform = <int32_t>(bits >> 40) * <float>(1.0 / EXACT_FLOAT)
                if AVX2:
                    new = draw_avx2(word_row, doc_row, one_hot - old, &self.alpha[0], beta, scale, field, width,
                                    uniform, &self.sums[0])
                else:
                    new = draw_portable(word_row, doc_row, one_hot - old, &self.alpha[0], beta, scale, field, width,
                                        uniform, &self.sums[0])
                if new >= n_topics:  # rounding, once in millions of draws
                    new = old
                mass = totals[new] - (new == old) + prior_mass
                if <int32_t>(bits & (EXACT_FLOAT - 1)) * <float>(1.0 / EXACT_FLOAT) * mass <= floors[new]:
                    break
                self.renew_bound(new, totals[new] + (new != old))
            token.topic = new
            word_row[old] -= 1
            word_row[new] += 1
            doc_row[old] -= 1
            doc_row[new] += 1
            totals[old] -= 1
            totals[new] += 1
        self.state = state

    def assignments(self):
        """The topic of each token, in the order of `words`."""
        require(self.ready, "the chain was not started")
        return np.asarray(self.tokens)["topic"][np.asarray(self.position)].astype(np.int32)

    def counts(self):
        """Tokens by (document, topic) and by (word, topic)."""
        require(self.ready, "the chain was not started")
        return np.array(self.doc_counts[:, :self.n_topics]), np.array(self.word_counts[:, :self.n_topics])


cdef aligned_rows(Py_ssize_t n_rows, Py_ssize_t width):
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(n_rows * width + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start:start + n_rows * width].reshape(n_rows, width)
