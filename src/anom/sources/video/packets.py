"""A container's packets, with the time at which each arrived."""

import queue
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

MOST_WAITING = 256  # packets
POLL_S = 0.1


def on_demand(container: Any) -> Generator[tuple[Any, float]]:
    for packet in container.demux():
        yield packet, time.monotonic()


def as_they_arrive(container: Any) -> Generator[tuple[Any, float]]:
    """Read on another thread, so that the times are the camera's and not the analysis's."""
    waiting: queue.Queue[Any] = queue.Queue(MOST_WAITING)
    stop = threading.Event()

    def send(item: Any) -> None:
        while not stop.is_set():
            with suppress(queue.Full):
                return waiting.put(item, timeout=POLL_S)

    def read() -> None:
        try:
            for item in on_demand(container):
                send(item)
                if stop.is_set():
                    return
            send(None)
        except Exception as error:
            send(error)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        while isinstance(item := waiting.get(), tuple):
            yield item
        if item is not None:
            raise item
    finally:
        stop.set()
        thread.join()  # the container must not be closed under it
