# Helpers that several kernels include.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    """SplitMix64: any seed gives a good stream, and the next state never waits for the output."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline double random_uniform(uint64_t* state) noexcept nogil:
    return (random_bits(state) >> 11) * (1.0 / 9007199254740992.0)


cdef inline float clamp(float value, float low, float high) noexcept nogil:
    """NaN becomes `low`, so the result is always safe to turn into an index."""
    return (value if value < high else high) if value > low else low


cdef inline int require(bint condition, str message) except -1:
    if not condition:
        raise ValueError(message)
    return 0


cdef inline int require_offsets(const int64_t[::1] offsets, Py_ssize_t total) except -1:
    cdef Py_ssize_t i, n = offsets.shape[0]
    require(n > 0 and offsets[0] == 0 and offsets[n - 1] == total, "offsets must run from 0 to the number of items")
    for i in range(1, n):
        require(offsets[i - 1] <= offsets[i], "offsets must not decrease")
    return 0


cdef inline int require_indices(const int32_t[::1] indices, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    for i in range(indices.shape[0]):
        require(0 <= indices[i] < limit, "an index is out of range")
    return 0
