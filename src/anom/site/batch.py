"""A batch: train a site's cameras, analyse their recordings, and write its index page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from anom.alarms.policy import Kinds
from anom.common import forms, guard
from anom.common.progress import Progress, silent
from anom.errors import InputError
from anom.site.analysis import analyse
from anom.site.cameras import read_site
from anom.site.cluster import cluster_workers
from anom.site.folders import Placed, place_recordings
from anom.site.index import render_index
from anom.site.models import train_camera
from anom.site.workers import Hire, NoWorkersError, local_workers, run_jobs

NOT_RUN = "not analysed in this run"


def run_site(
    site: Path,
    output: Path,
    scheduler: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda text: None,
    ignore: Kinds = (),
) -> list[str]:
    """Returns what went wrong. The index is written even if the workers are lost."""
    cameras, output = read_site(site, ignore), output.resolve()
    guard.require_writable({output / "index.html": forms.PAGE})
    hire: Hire = partial(cluster_workers, scheduler, warn) if scheduler else partial(local_workers, n_jobs)
    errors: list[str] = []
    placed: list[Placed] = []
    for camera in cameras:
        try:
            placed += place_recordings(site.stem, camera, output)
        except (InputError, OSError) as error:
            errors.append(f"{camera.name}: {error}")
    problems = {item.folder: NOT_RUN for item in placed}

    try:
        learners = [camera for camera in cameras if camera.train]
        jobs = run_jobs([partial(train_camera, camera, output) for camera in learners], hire)
        for n_done, (index, problem) in enumerate(jobs, 1):
            progress("training", n_done, len(learners))
            if problem:
                errors.append(f"{learners[index].name}: training: {problem}")
        ready = [item for item in placed if item.camera.model or item.camera.model_path(output).exists()]
        jobs = run_jobs([partial(analyse, item, output) for item in ready], hire)
        for n_done, (index, problem) in enumerate(jobs, 1):
            progress("recordings", n_done, len(ready))
            item = ready[index]
            problems[item.folder] = problem or ""
            if problem:
                errors.append(f"{item.camera.name}: {item.name}: {problem}")
    except NoWorkersError as error:
        errors.append(str(error))

    errors.sort()  # jobs end in no fixed order
    page = render_index(site.stem, cameras, placed, problems, errors, output)
    guard.write_text(output / "index.html", forms.PAGE, page.encode(errors="replace").decode())
    return errors
