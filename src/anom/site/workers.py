"""Running jobs on workers that may die, and the workers of this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

from anom.common.threads import n_workers
from anom.errors import InputError

CHECK_S = 0.5  # of no job ending, before the workers are checked on

Job = Callable[[], str | None]  # returns what went wrong


class NoWorkersError(InputError):
    """No more jobs can be run."""


@dataclass(frozen=True)
class Workers:
    """`check` raises NoWorkersError if waiting any longer is pointless."""

    executor: Executor
    check: Callable[[], None] = lambda: None


Hire = Callable[[], AbstractContextManager[Workers]]


@contextmanager
def local_workers(n_jobs: int | None) -> Iterator[Workers]:
    pool = ProcessPoolExecutor(n_workers(n_jobs), multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield Workers(pool)
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def run_jobs(jobs: list[Job], hire: Hire) -> Iterator[tuple[int, str | None]]:
    """Each job's index and error, as it ends.

    A dead worker fails every job near it, so they are tried again: together, then each alone to find the killer.
    """
    waiting = dict(enumerate(jobs))
    for alone in (False, False, True):
        for group in [[index] for index in waiting] if alone else filter(None, [list(waiting)]):
            with hire() as workers:
                for index, future in _as_they_end({index: jobs[index] for index in group}, workers):
                    if not future.cancelled() and future.exception() is None:
                        del waiting[index]
                        yield index, future.result()
                    elif alone:
                        cause = "cancelled" if future.cancelled() else type(future.exception()).__name__
                        yield index, f"its worker failed ({cause})"
                if waiting:
                    workers.check()


def _as_they_end(jobs: dict[int, Job], workers: Workers) -> Iterator[tuple[int, Future[str | None]]]:
    running = {}
    with suppress(BrokenExecutor):
        for index, job in jobs.items():
            running[workers.executor.submit(_attempt, job)] = index
    while running:
        ended = wait(running, CHECK_S, FIRST_COMPLETED).done
        yield from ((running.pop(future), future) for future in ended)
        if not ended:
            workers.check()


def _attempt(job: Job) -> str | None:
    """Runs in a worker. Nothing is raised, since Dask would log the job, and with it any password."""
    try:
        error = job()
    except (InputError, OSError) as failure:
        error = str(failure)
    except Exception as failure:
        error = f"its worker failed ({type(failure).__name__})"
    return error and " ".join(error.split())


def _follow_parent() -> None:
    """A worker whose parent was killed would otherwise wait for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
