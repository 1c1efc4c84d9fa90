"""Which folder holds each recording's results."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from anom.common.phrases import short_names
from anom.site.cameras import Camera
from anom.site.records import Record, digest, disguised, locations, stamps
from anom.sources.inputs import Recording, recordings
from anom.sources.options import ReadOptions
from anom.sources.secrets import is_url, redacted

RECORD_NAME = "done.json"
LONGEST_STEM = 60  # characters
DIGEST_DIGITS = 8


@dataclass(frozen=True)
class Placed:
    """A recording, not yet opened, and the folder for its results."""

    camera: Camera
    recording: Recording
    label: str  # without secrets
    folder: Path
    site: str = ""
    name: str = ""  # short, but unlike those of the camera's other recordings


def read_record(folder: Path) -> Record | None:
    """Version 0.1.0 noted the source only in summary.json."""
    record = Record.read(folder / RECORD_NAME)
    if record and not record.source and (summary := read_summary(folder)):
        return replace(record, source=summary.source, files=summary.files)
    return record


def read_summary(folder: Path) -> Record | None:
    """As much of a record as the results themselves hold."""
    try:
        entry = json.loads((folder / "summary.json").read_bytes())["sources"][0]
        files = {} if is_url(entry["source"]) else {entry["source"]: ""}
        return Record(source=entry["source"], analysed_s=entry["analysed_s"], files=files, inputs="")
    except (OSError, ValueError, LookupError, TypeError):
        return None


def records_of(camera: Camera, output: Path) -> dict[Path, Record]:
    """All that earlier runs left, by folder."""
    folders = sorted(path.parent for path in (output / camera.name).glob(f"*/{RECORD_NAME}"))
    return {folder: record for folder in folders if (record := read_record(folder))}


def place_recordings(site: str, camera: Camera, output: Path) -> list[Placed]:
    wanted = "video" if camera.detector == "crowd" else None
    found = recordings(camera.recordings, ReadOptions(**camera.reading), wanted) if camera.recordings else []
    earlier = records_of(camera, output)
    placed: dict[Path, Placed] = {}
    for names, recording in {tuple(locations(recording)): recording for recording in found}.items():
        # In its log, an address may be numbered by its place in the list, which changes.
        label, identity = (redacted(names[0]), disguised(names[0])) if is_url(names[0]) else (recording.log.source,) * 2
        usual = output / camera.name / _folder_name(label, identity)
        is_series = len(names) > 1 or camera.reading.get("join")
        folder = _folder_of_series(usual, stamps(names), earlier) if is_series else usual
        if folder is None or folder in placed:
            folder = output / camera.name / _folder_name(label, tuple(map(disguised, names)))
        placed[folder] = Placed(camera, recording, label, folder, site)
    shown = display_names({folder: item.label for folder, item in placed.items()})
    return [replace(item, name=shown[folder]) for folder, item in placed.items()]


def display_names(sources: dict[Path, str]) -> dict[Path, str]:
    """By folder. Addresses may differ only in what is hidden."""
    short = short_names(sources.values())
    return {
        folder: f"{Path(source).name} ({folder.name[-DIGEST_DIGITS:]})" if is_url(source) else short[source]
        for folder, source in sources.items()
    }


def _folder_name(label: str, identity: object) -> str:
    stem = re.sub(r"[^\w.-]+", "_", Path(label).stem)[:LONGEST_STEM]
    return f"{stem}-{digest(identity)[:DIGEST_DIGITS]}"


def _folder_of_series(usual: Path, files: dict[str, str], earlier: dict[Path, Record]) -> Path | None:
    """Files come and go in a series. One that has both lost and gained some needs a new folder, to erase nothing."""
    related = {path: record for path, record in earlier.items() if files.keys() & record.files.keys()}
    covering = [path for path, record in related.items() if record.covers(files)]
    replaceable = [path for path, record in related.items() if not record.purged]
    if usual not in earlier or not earlier[usual].purged:
        replaceable.append(usual)
    return next(iter(covering + replaceable), None)
