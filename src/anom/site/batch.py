"""Running a site's recordings on local processes or a Dask cluster, and writing its index page."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from anom.common import forms, guard
from anom.common.progress import Progress, silent
from anom.common.threads import n_workers
from anom.errors import InputError
from anom.outputs.report import pages
from anom.site.cameras import Camera, read_site
from anom.site.jobs import Outcome, detect_file, files_of, train_camera
from anom.sources.secrets import redacted

Job = Callable[[], Outcome]
Executors = Callable[[], AbstractContextManager[Executor]]


def _follow_parent() -> None:
    """A worker whose parent was killed would otherwise wait for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _local(n_jobs: int | None) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(n_workers(n_jobs), multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install the [cluster] extra") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"{redacted(scheduler)}: no Dask scheduler answers there") from None
    with client:
        yield client.get_executor(pure=False)


def _attempt(job: Job) -> Outcome:
    """Runs in a worker. What can be foreseen comes back as an outcome."""
    try:
        return job()
    except (InputError, OSError) as error:
        return {"error": " ".join(str(error).split()), "failed": True}


def run_jobs(jobs: list[Job], executors: Executors, tell: Callable[[int], None]) -> list[Outcome]:
    """A dead worker fails every job near it, so they are tried again: together, then each alone to find the killer."""
    outcomes: dict[int, Outcome] = {}
    for alone in (False, False, True):
        waiting = [index for index in range(len(jobs)) if index not in outcomes]
        for group in [[index] for index in waiting] if alone else filter(None, [waiting]):
            with executors() as executor:
                futures = {}
                for index in group:
                    try:
                        futures[executor.submit(_attempt, jobs[index])] = index
                    except BrokenExecutor:
                        break
                for future in as_completed(futures):
                    if not future.cancelled() and future.exception() is None:
                        outcomes[futures[future]] = future.result()
                    elif alone:
                        cause = "cancelled" if future.cancelled() else type(future.exception()).__name__
                        outcomes[futures[future]] = {"error": f"its worker failed ({cause})", "failed": True}
                    tell(len(outcomes))
    return [outcomes[index] for index in range(len(jobs))]


def run_site(
    site: Path, folder: Path, scheduler: str | None = None, n_jobs: int | None = None, progress: Progress = silent
) -> list[str]:
    """Train the cameras that need it, analyse every recording, and write index.html. Returns what went wrong."""
    cameras, folder = read_site(site), folder.resolve()
    executors: Executors = partial(_cluster, scheduler) if scheduler else partial(_local, n_jobs)

    def run(name: str, jobs: list[Job]) -> list[Outcome]:
        return run_jobs(jobs, executors, lambda done: progress(name, done, len(jobs)))

    untrained = [camera for camera in cameras if camera.train]
    trained = run("training", [partial(train_camera, camera, folder) for camera in untrained])
    training = {camera.name: outcome for camera, outcome in zip(untrained, trained, strict=True)}
    errors = [f"{name}: training: {outcome['error']}" for name, outcome in training.items() if outcome["error"]]
    ready = [camera for camera in cameras if not training.get(camera.name, {}).get("failed")]
    files = [(camera, source) for camera in ready for source in files_of(camera, camera.recordings)]
    outcomes = run("recordings", [partial(detect_file, camera, source, folder) for camera, source in files])
    done = [
        (camera, Path(redacted(source)).name, outcome)
        for (camera, source), outcome in zip(files, outcomes, strict=True)
    ]
    errors += [f"{camera.name}: {name}: {outcome['error']}" for camera, name, outcome in done if outcome["error"]]
    guard.write_text(folder / "index.html", forms.PAGE, _index(site.stem, cameras, done, errors))
    return errors


def _index(name: str, cameras: list[Camera], done: list[tuple[Camera, str, Outcome]], errors: list[str]) -> str:
    listed: dict[str, list[dict[str, Any]]] = {camera.name: [] for camera in cameras}
    events = []
    for camera, file, outcome in done:
        link = quote(outcome.get("report", ""))
        listed[camera.name].append({"events": [], "analysed_s": 0, "blind_s": 0, **outcome, "name": file, "link": link})
        for rank, event in enumerate(outcome.get("events", []), 1):
            events.append(event | {"camera": camera.name, "file": file, "link": f"{link}#event-{rank}"})
    events.sort(key=lambda event: -event["score"])
    return pages.render("index.html", name=name, cameras=listed, events=events, errors=errors)
