"""How many threads run."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from anom.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def n_workers(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    return n_jobs


def map_in_threads(work: Callable[[Item], Outcome], items: Sequence[Item], n_threads: int) -> list[Outcome]:
    """Outcomes in order. An error or Ctrl-C does not wait for the other threads."""
    if min(n_threads, len(items)) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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
