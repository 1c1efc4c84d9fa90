"""The nearest codeword to each vector."""

import numpy as np

include "common.pxi"


def nearest(const float[:, ::1] vectors not None, const float[:, ::1] codewords not None):
    """The index of each vector's nearest codeword, and the squared distance to it.

    Unlike a matrix product's, a row's result does not depend on how many rows come with it.
    """
    cdef Py_ssize_t i, word, axis, best, n = vectors.shape[0], n_words = codewords.shape[0]
    require(n_words > 0 and 0 < vectors.shape[1] == codewords.shape[1], "vectors and codewords must have one length")
    cdef const float[:, ::1] by_axis = np.ascontiguousarray(np.asarray(codewords).T)
    cdef float[::1] scratch = np.empty(n_words, np.float32), distances = np.empty(n, np.float32)
    cdef int32_t[::1] words = np.empty(n, np.int32)
    cdef float* totals = &scratch[0]
    cdef const float* row
    cdef float value, least
    with nogil:
        for i in range(n):
            for word in range(n_words):
                totals[word] = 0
            for axis in range(vectors.shape[1]):
                row, value = &by_axis[axis, 0], vectors[i, axis]
                for word in range(n_words):
                    totals[word] += (row[word] - value) * (row[word] - value)
            best, least = 0, totals[0]
            for word in range(n_words):
                if totals[word] < least:
                    best, least = word, totals[word]
            words[i], distances[i] = best, least
    return np.asarray(words), np.asarray(distances)
