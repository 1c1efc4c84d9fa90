"""How many threads run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from threadpoolctl import threadpool_limits

from anom.errors import InputError


def n_workers(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    return n_jobs


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """On arrays this small the libraries' own threads only burn time, and they sum in no fixed order."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
