"""The workers of a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from anom.errors import InputError
from anom.site.workers import NoWorkersError, Workers
from anom.sources.secrets import redacted

CONNECT_S = 10.0
ANSWER_S = 30.0  # before a scheduler is taken for dead
WORKERS_S = 30.0  # for one to join a cluster that has none
CLOSE_S = 2.0


@contextmanager
def cluster_workers(scheduler: str, warn: Callable[[str], None]) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install the [cluster] extra") from None
    name = redacted(scheduler)
    try:
        client = Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise NoWorkersError(f"{name}: no Dask scheduler answers there") from None
    try:
        yield Workers(client.get_executor(pure=False), _Health(client, name, warn).check)
    except Exception:
        if client.status == "running":
            raise
        raise NoWorkersError(f"{name}: the Dask scheduler was lost") from None
    finally:
        with suppress(OSError):
            client.close(timeout=CLOSE_S)


class _Health:
    """Dask itself waits for ever for a worker, and for a scheduler that has frozen."""

    def __init__(self, client: Any, name: str, warn: Callable[[str], None]) -> None:
        self._client, self._name, self._warn = client, name, warn
        self._empty_since: float | None = None

    def check(self) -> None:
        if self._has_workers():
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            self._warn(f"{self._name}: the Dask scheduler has no workers; waiting {WORKERS_S:g} s for one")
        elif time.monotonic() - self._empty_since > WORKERS_S:
            raise NoWorkersError(f"{self._name}: the Dask scheduler has no workers")

    def _has_workers(self) -> bool:
        if self._client.status == "running":
            with suppress(OSError):
                return bool(self._client.nthreads(callback_timeout=ANSWER_S))
        raise NoWorkersError(f"{self._name}: the Dask scheduler was lost")
