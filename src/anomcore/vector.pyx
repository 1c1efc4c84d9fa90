"""Which form of the inner loops this process runs."""

import os

cdef extern from "vector.h":
    bint has_avx2()


def use_avx2():
    """Whether the processor has AVX2 and `ANOM_PORTABLE` is unset. Kernels ask once, at import."""
    return has_avx2() and not os.environ.get("ANOM_PORTABLE")
