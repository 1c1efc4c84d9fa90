"""What `anom watch` says, as JSON objects, for one camera or many."""

import re
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anom.alarms.events import Update
from anom.common import forms, guard
from anom.detector import Detector
from anom.errors import InputError
from anom.outputs.drawing.encoding import jpeg
from anom.outputs.senders import Message
from anom.pipeline.watching import wall_now
from anom.site.cameras import read_site
from anom.site.jobs import load_camera, train_camera


def relay(
    detector: Detector,
    source: str,
    camera: str,
    emit: Callable[[Message], None],
    stop: threading.Event,
    folder: Path | None,
    **settings: Any,
) -> None:
    """Watch one source, and pass on each event and notice. With a `folder`, each event leaves a snapshot there."""
    run = uuid.uuid4().hex[:8]  # so that ids are not reused after a restart

    def notify(notice: Message) -> None:
        emit({"type": notice["type"], "camera": camera} | notice)

    for update in detector.watch(source, notify=notify, stop=stop, snapshots=folder is not None, **settings):
        now = wall_now()
        message = {"type": "event", "camera": camera, "id": f"{run}-{update.id}", "state": update.state, "time": now}
        message |= update.event.record()
        if folder and update.snapshot is not None:
            message |= _save_snapshot(update, folder, f"{camera}-{now[:19]}-{message['id']}")
        emit(message)


def _save_snapshot(update: Update, folder: Path, name: str) -> Message:
    """A full disk must not stop the alarms."""
    assert update.snapshot is not None
    path = folder / (re.sub(r"[^\w-]+", "_", name)[-150:] + ".jpg")
    try:
        with guard.replacing({path: forms.SNAPSHOT}) as (draft,):
            draft.write_bytes(jpeg(update.snapshot))
    except OSError as error:
        return {"snapshot_error": error.strerror}
    return {"snapshot": str(path)}


def site_cameras(
    site: Path, folder: Path | None, n_jobs: int | None, settings: Message
) -> list[tuple[Detector, str, str, Message]]:
    """The detector, source, name and settings of each camera that has a source. Models are trained if need be."""
    cameras = [camera for camera in read_site(site) if camera.source]
    if not cameras:
        raise InputError(f"{site}: no camera has a source to watch")
    for camera in cameras:
        if camera.train:
            if folder is None:
                raise InputError(f"{site}: camera {camera.name} must be trained: give -o DIR to keep its model in")
            train_camera(camera, folder.resolve())
    return [
        (
            load_camera(camera, folder or Path(), n_jobs),
            str(camera.source),
            camera.name,
            {"false_alarms_per_hour": camera.false_alarms_per_hour, **camera.reading, **settings},
        )
        for camera in cameras
    ]
