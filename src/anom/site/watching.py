"""What `anom watch` says, as JSON objects, for one camera or many."""

import errno
import re
import threading
import uuid
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from anom.alarms.events import Update
from anom.common import forms, guard
from anom.detector import Detector
from anom.errors import InputError, describe
from anom.outputs.delivery.dispatch import Dispatch
from anom.outputs.delivery.receiver import Message, Warn
from anom.outputs.drawing.encoding import jpeg
from anom.pipeline.watching import wall_now
from anom.site.cameras import read_site
from anom.site.models import load_camera, train_camera
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions

LONGEST_NAME_BYTES = 150  # of a snapshot
NOT_FOR_WATCHING = ("start", "duration")  # in a site file these cut recordings, and must not end the watch


@dataclass(frozen=True)
class Watched:
    """A camera to watch. `settings` are keywords of `Detector.watch`."""

    name: str
    detector: Detector
    source: str
    settings: dict[str, Any]

    @property
    def live(self) -> bool:
        reading = {
            field.name: self.settings[field.name] for field in fields(ReadOptions) if field.name in self.settings
        }
        return recordings(self.source, ReadOptions(**reading))[0].live


def relay(camera: Watched, dispatch: Dispatch, stop: threading.Event, folder: Path | None) -> None:
    """Watch one source, and pass on each event and notice. With a `folder`, each event leaves a snapshot there."""
    run = uuid.uuid4().hex[:8]  # so that ids are not reused after a restart
    live = camera.live

    def emit(message: Message) -> None:
        if not live:
            dispatch.wait_for_room()
        dispatch.put({"type": message["type"], "camera": camera.name} | message)
        if message["type"] == "outage":
            news = f"{message['reason']}; reconnecting" if message["reason"] else "reconnected"
            dispatch.warn(f"{camera.name}: {news}")
        elif message["type"] == "problem":
            dispatch.warn(f"{camera.name}: {message['reason']}")
        if dispatch.unheard:
            stop.set()

    snapshots = folder is not None
    for update in camera.detector.watch(camera.source, notify=emit, stop=stop, snapshots=snapshots, **camera.settings):
        now = wall_now()
        message = {"type": "event", "id": f"{run}-{update.id}", "state": update.state, "time": now}
        message |= update.event.record()
        if folder and update.snapshot is not None:
            message |= _save_snapshot(update, folder, f"{camera.name}-{now[:19]}-{message['id']}")
        emit(message)


def require_snapshot_folder(folder: Path) -> None:
    """A disk that is merely full must not keep the watch from starting."""
    try:
        guard.require_writable({folder / f"{uuid.uuid4().hex}.jpg": forms.SNAPSHOT})
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(f"{folder}: {describe(error)}") from None


def _save_snapshot(update: Update, folder: Path, name: str) -> Message:
    """A full disk must not stop the alarms."""
    assert update.snapshot is not None
    stem = re.sub(r"[^\w-]+", "_", name).encode()[-LONGEST_NAME_BYTES:].decode(errors="ignore")
    path = folder / f"{stem}.jpg"
    try:
        with guard.replacing({path: forms.SNAPSHOT}) as (draft,):
            draft.write_bytes(jpeg(update.snapshot))
    except OSError as error:
        return {"snapshot_error": error.strerror}
    return {"snapshot": str(path)}


def site_cameras(
    site: Path, folder: Path | None, n_jobs: int | None, settings: dict[str, Any], warn: Warn
) -> list[Watched]:
    """The cameras that have a source. Models are trained if need be."""
    watched, settings = [], dict(settings)
    for camera in (camera for camera in read_site(site, settings.pop("ignore", ())) if camera.source):
        if camera.train:
            if folder is None:
                raise InputError(f"{site}: camera {camera.name} must be trained: give -o DIR to keep its model in")
            if error := train_camera(camera, folder.resolve()):
                warn(f"{camera.name}: training: {error}")
        reading = {key: value for key, value in camera.reading.items() if key not in NOT_FOR_WATCHING}
        detector = load_camera(camera, folder or Path(), n_jobs)
        own = camera.alarm_settings(detector) | reading | settings
        watched.append(Watched(camera.name, detector, str(camera.source), own))
    if not watched:
        raise InputError(f"{site}: no camera has a source to watch")
    return watched
