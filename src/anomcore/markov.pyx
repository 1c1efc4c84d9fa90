"""The forward pass of a hidden Markov model."""

import numpy as np

include "common.pxi"


def forward(const double[::1] start not None, const double[:, ::1] transitions not None,
            const double[:, ::1] likelihoods not None):
    """Beliefs b_t ~ (b_{t-1} @ transitions) * likelihoods[t], each summing to 1, from b_{-1} = `start`.

    With time reversed and `transitions` transposed, this is the backward pass.
    """
    cdef Py_ssize_t t, source, state, n_states = start.shape[0]
    require(0 < n_states == transitions.shape[0] == transitions.shape[1] == likelihoods.shape[1],
            "all arguments need the same number of states")
    result = np.zeros((likelihoods.shape[0], n_states))
    cdef double[:, ::1] beliefs = result
    cdef const double* before = &start[0]
    cdef const double* row
    cdef double* now
    cdef double total, share
    with nogil:
        for t in range(likelihoods.shape[0]):
            now, total = &beliefs[t, 0], 0
            for source in range(n_states):
                share, row = before[source], &transitions[source, 0]
                for state in range(n_states):
                    now[state] += share * row[state]
            for state in range(n_states):
                now[state] *= likelihoods[t, state]
                total += now[state]
            for state in range(n_states):
                now[state] /= total
            before = now
    return result
