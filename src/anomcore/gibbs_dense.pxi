# The sampler for few topics, which weighs them all for each token.

cdef enum:
    GROUP = 16  # documents whose tokens take turns
    RUN = 8  # tokens that are drawn before any of them moves


cdef float LOOSE = 1.25  # times the true value, from which a bound is worth renewing within a sweep


cdef struct Token:
    int32_t word
    int32_t doc
    uint16_t topic
    uint8_t run_length  # of the run that it starts, if any
    uint8_t slot  # its document's place in its group


cdef struct Loop:  # what the compiler can know of the inner loop, and so builds one for each case
    Py_ssize_t width
    bint linked
    bint avx2


cdef struct Proposal:
    int topic
    float chance  # uniform, for the rejection step


@cython.final
cdef class DenseChain(Chain):
    """Two devices keep each draw from waiting for the one before, and neither changes the distribution.

    Tokens of unlinked documents take turns, so that a run of them shares no count but m_k. And 1 / (m_k + V beta) is
    replaced by an upper bound that seldom changes, which a rejection step corrects.
    """

    cdef Token[::1] tokens
    cdef int64_t[::1] order, barred_from, position, group_docs, group_tokens
    cdef float[::1] bound, one_hot, totals_floor
    cdef float[:, ::1] word_counts, doc_counts, field

    cdef start(self, const int32_t[::1] words, int32_t[::1] topics, int n_words):
        cdef Py_ssize_t n_groups, n_docs = self.offsets.shape[0] - 1
        if self.n_topics <= 4:
            self.width = 4
        self.word_counts, self.doc_counts = aligned_rows(n_words, self.width), aligned_rows(n_docs, self.width)
        self.field = aligned_rows(GROUP, self.width)
        self.bound, self.totals_floor = aligned_rows(2, self.width)
        self.one_hot = (np.arange(2 * self.width) == self.width).astype(np.float32)
        self.tokens = np.zeros(words.shape[0] + AHEAD, TOKEN)
        self.position = np.zeros(words.shape[0], np.int64)
        self.group_docs, self.group_tokens = np.zeros((2, n_docs + 1), np.int64)
        self.order = np.argsort(-np.diff(self.offsets), kind="stable")
        self.barred_from = np.full(n_docs, -1, np.int64)
        with nogil:
            n_groups = self.deal(words, topics)
        self.group_docs = self.group_docs[:n_groups + 1]

    cdef token_topics(self):
        return np.asarray(self.tokens)["topic"][np.asarray(self.position)]

    cdef Py_ssize_t deal(self, const int32_t[::1] words, const int32_t[::1] topics) noexcept nogil:
        """Order the tokens in groups of unlinked documents of like length, and count them."""
        cdef Py_ssize_t first = 0, last, place, doc, turn, longest, i, n_groups = 0, n = 0
        while first < self.order.shape[0]:
            last, longest = self.gather(first, n_groups), 0
            for place in range(first, last):
                longest = max(longest, self.offsets[self.order[place] + 1] - self.offsets[self.order[place]])
            for turn in range(longest):
                for place in range(first, last):
                    doc = self.order[place]
                    i = self.offsets[doc] + turn
                    if i < self.offsets[doc + 1]:
                        self.tokens[n], self.position[i] = Token(words[i], doc, topics[i], 0, place - first), n
                        self.word_counts[words[i], topics[i]] += 1
                        self.doc_counts[doc, topics[i]] += 1
                        n += 1
            self.mark_runs(self.group_tokens[n_groups], n)
            n_groups += 1
            self.group_docs[n_groups], self.group_tokens[n_groups] = last, n
            first = last
        return n_groups

    cdef void mark_runs(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Cut a group's tokens into runs in which no word or document comes twice."""
        cdef Py_ssize_t i, other
        cdef Token* tokens = &self.tokens[0]
        for i in range(first, end):
            for other in range(first, i):
                if i - first == RUN or tokens[other].word == tokens[i].word or tokens[other].doc == tokens[i].doc:
                    first = i
                    break
            tokens[first].run_length += 1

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

    cdef void sweep_once(self) noexcept nogil:
        if HAS_AVX2:
            sweep_dense_avx2(<void*>self)
        else:
            sweep_dense(<void*>self, False)

    cdef inline void sweep_all(self, bint avx2) noexcept nogil:
        cdef Py_ssize_t k, group
        for k in range(self.n_topics):
            self.renew_bound(k, self.totals[k])
        for group in range(self.group_docs.shape[0] - 1):
            if self.width == 4:
                self.sweep_width(group, 4, avx2)
            elif self.width == 32:  # the papers' 4 and 30 topics
                self.sweep_width(group, 32, avx2)
            else:
                self.sweep_width(group, self.width, avx2)

    cdef inline void sweep_width(self, Py_ssize_t group, Py_ssize_t width, bint avx2) noexcept nogil:
        if self.link_docs.shape[0]:
            self.sweep_group(group, Loop(width, True, avx2))
        else:
            self.sweep_group(group, Loop(width, False, avx2))

    cdef inline void renew_bound(self, Py_ssize_t topic, int64_t total) noexcept nogil:
        # More slack means more rejections, and less means more renewals. This is about the least of both.
        cdef int64_t slack = <int64_t>(sqrtf(total + self.prior_mass) / 3)
        self.totals_floor[topic] = max(0, total - 1 - slack) + self.prior_mass
        self.bound[topic] = 1 / self.totals_floor[topic]

    cdef inline void set_field(self, Py_ssize_t slot, Py_ssize_t doc) noexcept nogil:
        """The MRF factor of a document, which is constant while its own tokens move."""
        cdef Py_ssize_t k, link
        cdef float* field = &self.field[slot, 0]
        cdef const float* counts
        cdef float weight
        for k in range(self.width):
            field[k] = 0
        for link in range(self.link_offsets[doc], self.link_offsets[doc + 1]):
            counts, weight = &self.doc_counts[self.link_docs[link], 0], self.link_weights[link]
            for k in range(self.width):
                field[k] += weight * counts[k]
        exponentiate(self, doc, field)

    cdef inline void sweep_group(self, Py_ssize_t group, Loop loop) noexcept nogil:
        cdef Py_ssize_t i, place, first = self.group_tokens[group]
        cdef Proposal proposals[RUN]
        cdef Token* run
        cdef bint is_stale
        if loop.linked:
            for place in range(self.group_docs[group], self.group_docs[group + 1]):
                self.set_field(place - self.group_docs[group], self.order[place])
        while first < self.group_tokens[group + 1]:
            run, is_stale = &self.tokens[first], False
            for i in range(run.run_length):
                proposals[i] = self.propose(run + i, loop)
            for i in range(run.run_length):
                is_stale = self.settle(run + i, proposals[i], is_stale, loop)
            first += run.run_length

    cdef inline Proposal propose(self, const Token* token, Loop loop) noexcept nogil:
        """A topic, drawn with the bound in place of 1 / (m_k + V beta)."""
        cdef const float* word = &self.word_counts[0, 0] + loop.width * token.word
        cdef const float* doc = &self.doc_counts[0, 0] + loop.width * token.doc
        cdef const float* own = &self.one_hot[loop.width - token.topic]
        cdef const float* field = NULL
        cdef uint64_t bits = random_bits(&self.state)
        cdef Py_ssize_t k
        cdef Proposal drawn
        for k in range(0, loop.width, 16):
            prefetch(&self.word_counts[0, 0] + loop.width * token[AHEAD].word + k)
        if loop.linked:
            field = &self.field[token.slot, 0]
        if loop.avx2:
            drawn.topic = draw_avx2(word, doc, own, &self.alpha[0], self.beta, &self.bound[0], field, loop.width,
                                    as_uniform(bits >> 40), &self.sums[0])
        else:
            drawn.topic = draw_portable(word, doc, own, &self.alpha[0], self.beta, &self.bound[0], field, loop.width,
                                        as_uniform(bits >> 40), &self.sums[0])
        if drawn.topic >= self.n_topics:  # rounding, once in millions of draws
            drawn.topic = token.topic
        drawn.chance = as_uniform(bits)
        return drawn

    cdef inline bint settle(self, Token* token, Proposal new, bint is_stale, Loop loop) noexcept nogil:
        """Move a token to the first proposal that is accepted. Returns whether its run's bounds have changed."""
        cdef int old = token.topic
        cdef int64_t* totals = &self.totals[0]
        cdef float* floors = &self.totals_floor[0]
        if totals[old] - 1 + self.prior_mass < floors[old]:
            self.renew_bound(old, totals[old])
            is_stale = True
        if is_stale:
            new = self.propose(token, loop)
        while new.chance * (totals[new.topic] - (new.topic == old) + self.prior_mass) > floors[new.topic]:
            if totals[new.topic] + self.prior_mass > LOOSE * floors[new.topic]:
                self.renew_bound(new.topic, totals[new.topic] + (new.topic != old))
                is_stale = True
            new = self.propose(token, loop)
        move(&self.word_counts[0, 0] + loop.width * token.word, old, new.topic)
        move(&self.doc_counts[0, 0] + loop.width * token.doc, old, new.topic)
        totals[old] -= 1
        totals[new.topic] += 1
        token.topic = new.topic
        return is_stale


cdef inline void move(float* counts, int old, int new) noexcept nogil:
    counts[old] -= 1
    counts[new] += 1


cdef object TOKEN = np.dtype([("word", "i4"), ("doc", "i4"), ("topic", "u2"), ("run_length", "u1"), ("slot", "u1")])


cdef void sweep_dense "sweep_dense"(void* chain, bint avx2) noexcept nogil:
    (<DenseChain>chain).sweep_all(avx2)
