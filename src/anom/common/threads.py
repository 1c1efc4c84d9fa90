"""How many threads run."""

import os
import queue
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from itertools import takewhile
from typing import Any, TypeVar

import cv2
from numpy import ndarray
from threadpoolctl import ThreadpoolController, threadpool_limits

from anom.errors import InputError

HANDOVER = 16  # items passed between threads at once
MOST_AHEAD = 4  # handovers
TURN = 64  # items

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def n_workers(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    return n_jobs


@cache
def shared_cores(n_cores: int) -> threading.Semaphore:
    """Held while analysing by all in this process that were given `n_cores`, such as a site's cameras."""
    return threading.Semaphore(n_cores)


def map_in_threads(work: Callable[[Item], Outcome], items: Sequence[Item], n_threads: int) -> list[Outcome]:
    """Outcomes in order. An error or Ctrl-C does not wait for the other threads."""
    if min(n_threads, len(items)) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_batches(items: Iterable[Item], length: int) -> Generator[list[Item]]:
    """What came before a failure is still given."""
    batch: list[Item] = []
    try:
        for item in items:
            batch.append(item)
            if len(batch) == length:
                yield batch
                batch = []
    except Exception:
        yield batch
        raise
    yield batch


def made_in_turns(items: Iterable[Item]) -> Generator[Item]:
    """`items`, made many at a time, so that making them and using them each keep the processor's caches."""
    for batch in in_batches(items, TURN):
        yield from batch


def made_ahead(items: Iterable[Item]) -> Generator[Item]:
    """`items`, made on another thread behind a bounded queue."""
    batches: queue.Queue[Any] = queue.Queue(MOST_AHEAD)
    stop = threading.Event()

    def send(item: Any) -> None:
        while not stop.is_set():
            with suppress(queue.Full):
                return batches.put(item, timeout=0.1)

    def produce() -> None:
        ending: BaseException = StopIteration()
        try:
            for batch in in_batches(takewhile(lambda _: not stop.is_set(), items), HANDOVER):
                send(batch)
        except BaseException as error:
            ending = error
        send(ending)

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while isinstance(item := batches.get(), list):
            yield from item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        stop.set()
        thread.join(0.5)


class _SingleThreadedLibraries:
    """On arrays this small the libraries' own threads only burn time. The settings are global: count users."""

    def __init__(self) -> None:
        self._lock, self._n_users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._n_users += 1
            if self._n_users == 1:
                self._undo.callback(cv2.setNumThreads, cv2.getNumThreads())
                self._undo.enter_context(threadpool_limits(1, "blas"))
                cv2.setNumThreads(1)

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._n_users -= 1
            if not self._n_users:
                self._undo.close()


single_threaded_libraries = _SingleThreadedLibraries()


def kmeans(vectors: ndarray, n_clusters: int, **settings: int) -> Any:
    """scikit-learn's, fitted on one thread, since several sum in no fixed order."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with _openmp().limit(limits=1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(n_clusters, **settings).fit(vectors)  # the warning is of fewer distinct vectors than clusters


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
