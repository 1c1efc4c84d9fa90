# The sampler for many topics, of which each word is in few.


@cython.final
cdef class SparseChain(Chain):
    """With s_k = (n_dk + alpha_k) exp(sum_j W_dj n_jk) / (m_k + V beta), a topic's weight is m_kw s_k + beta s_k.

    The first part is summed over a list of the topics that the word is in. The second's total is kept up to date, so
    all topics are weighed only when the draw falls there. This is the split of Yao, Mimno and McCallum (2009).
    """

    cdef int32_t[::1] words, topics, listed, list_lengths
    cdef int64_t[::1] list_starts
    cdef float[::1] list_counts, doc_counts, field, scale
    cdef double scale_sum

    cdef start(self, const int32_t[::1] words, int32_t[::1] topics, int n_words):
        cdef Py_ssize_t i
        self.words, self.topics = np.append(words, np.zeros(AHEAD, np.int32)), topics
        longest = np.minimum(np.bincount(words, minlength=n_words), self.n_topics)
        self.list_starts = np.append(0, np.cumsum(longest // 8 * 8 + 8))  # with room for one more
        # An empty place holds the topic after the last, whose scale is 0.
        self.listed = np.full(self.list_starts[n_words], self.n_topics, np.int32)
        self.list_counts = aligned_rows(1, self.listed.shape[0])[0]
        self.list_lengths = np.zeros(n_words, np.int32)
        self.doc_counts, self.field, self.scale = aligned_rows(3, self.width + 8)
        with nogil:
            for i in range(words.shape[0]):
                self.list_counts[self.list_starts[words[i]] + self.place_for(words[i], topics[i])] += 1

    cdef token_topics(self):
        return self.topics

    cdef void sweep_once(self) noexcept nogil:
        if HAS_AVX2:
            sweep_sparse_avx2(<void*>self)
        else:
            sweep_sparse(<void*>self, False)

    cdef inline void sweep_all(self, bint avx2) noexcept nogil:
        cdef Py_ssize_t doc, i
        cdef bint linked, was_linked = True
        for doc in range(self.offsets.shape[0] - 1):
            linked = self.link_offsets[doc] < self.link_offsets[doc + 1]
            if linked or was_linked:
                self.set_field(doc)
            was_linked = linked
            for i in range(self.offsets[doc], self.offsets[doc + 1]):
                self.count(self.topics[i], 1, 0)
            for i in range(self.offsets[doc], self.offsets[doc + 1]):
                self.redraw(i, avx2)
            for i in range(self.offsets[doc], self.offsets[doc + 1]):
                self.count(self.topics[i], -1, 0)

    cdef inline void set_field(self, Py_ssize_t doc) noexcept nogil:
        """The MRF factor of a document, and the scales that follow before its own tokens are counted."""
        cdef Py_ssize_t k, i, link
        for k in range(self.width):
            self.field[k] = 0
        for link in range(self.link_offsets[doc], self.link_offsets[doc + 1]):
            for i in range(self.offsets[self.link_docs[link]], self.offsets[self.link_docs[link] + 1]):
                self.field[self.topics[i]] += self.link_weights[link]
        exponentiate(self, doc, &self.field[0])
        cdef double total = 0
        for k in range(self.n_topics):
            self.scale[k] = self.scale_of(k)
            total += self.scale[k]
        self.scale_sum = total

    cdef inline float scale_of(self, Py_ssize_t k) noexcept nogil:
        return (self.doc_counts[k] + self.alpha[k]) * self.field[k] / (self.totals[k] + self.prior_mass)

    cdef inline void count(self, Py_ssize_t topic, int in_doc, int in_total) noexcept nogil:
        self.doc_counts[topic] += in_doc
        self.totals[topic] += in_total
        cdef float scale = self.scale_of(topic)
        self.scale_sum += <double>scale - self.scale[topic]
        self.scale[topic] = scale

    cdef inline void redraw(self, Py_ssize_t token, bint avx2) noexcept nogil:
        cdef int word = self.words[token], old = self.topics[token], new, place, old_place = 0
        cdef Py_ssize_t k, start = self.list_starts[self.words[token + AHEAD]]
        for k in range(start, start + 32, 16):
            prefetch(&self.listed[0] + k)
            prefetch(&self.list_counts[0] + k)
        cdef int32_t* listed = &self.listed[self.list_starts[word]]
        cdef float* counts = &self.list_counts[self.list_starts[word]]
        cdef int length = self.list_lengths[word]
        cdef uint64_t bits = random_bits(&self.state)
        cdef float* scale = &self.scale[0]
        cdef float* sums = &self.sums[0]
        self.count(old, -1, -1)
        cdef float rest = self.beta * self.scale_sum
        if avx2:
            place = draw_listed_avx2(listed, counts, length, old, scale, rest, as_uniform(bits), sums, &old_place)
        else:
            place = draw_listed_portable(listed, counts, length, old, scale, rest, as_uniform(bits), sums, &old_place)
        if place < 0:
            if avx2:
                new = draw_plain_avx2(scale, self.width, as_uniform(bits >> 40), sums)
            else:
                new = draw_plain_portable(scale, self.width, as_uniform(bits >> 40), sums)
            place = self.place_for(word, new) if new < self.n_topics else old_place
        elif place >= length:  # rounding, once in millions of draws
            place = old_place
        self.topics[token] = new = listed[place]
        self.count(new, 1, 1)
        counts[place] += 1
        counts[old_place] -= 1
        if counts[old_place] == 0:
            self.list_lengths[word] = length = self.list_lengths[word] - 1
            listed[old_place], counts[old_place] = listed[length], counts[length]
            listed[length], counts[length] = self.n_topics, 0

    cdef inline int place_for(self, int word, int topic) noexcept nogil:
        """The topic's place in the word's list, to which it is added if need be."""
        cdef int32_t* listed = &self.listed[self.list_starts[word]]
        cdef int k, found = 0, length = self.list_lengths[word]
        for k in range(padded(length)):
            found += (listed[k] == topic) * (k + 1)
        if found:
            return found - 1
        listed[length], self.list_lengths[word] = topic, length + 1
        return length


cdef void sweep_sparse "sweep_sparse"(void* chain, bint avx2) noexcept nogil:
    (<SparseChain>chain).sweep_all(avx2)
