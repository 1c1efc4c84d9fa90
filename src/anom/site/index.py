"""A site's index.html, made from the results on disk."""

import os
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from anom.outputs.report import pages
from anom.site.cameras import Camera
from anom.site.folders import DIGEST_DIGITS, Placed, records_of
from anom.site.records import Record
from anom.sources.secrets import is_url

NOTHING = Record(inputs="")
TO_THE_SECOND = len("2026-03-01T08:00:04")


def display_name(source: str, folder: Path) -> str:
    """Addresses may differ only in what is hidden."""
    return Path(source).name + (f" ({folder.name[-DIGEST_DIGITS:]})" if is_url(source) else "")


def render_index(
    title: str, cameras: list[Camera], placed: list[Placed], problems: dict[Path, str], errors: list[str], output: Path
) -> str:
    """`problems` are this run's, by folder."""
    listed: dict[str, list[dict[str, Any]]] = {}
    events: list[dict[str, Any]] = []
    for camera in cameras:
        records = records_of(camera, output)
        current = {item.folder: item.label for item in placed if item.camera is camera}
        sources = current | {folder: records[folder].source for folder in _outlived(records, current)}
        rows = [_row(folder, source, records.get(folder), problems.get(folder)) for folder, source in sources.items()]
        listed[camera.name] = rows
        events += _events(camera, rows)
    events.sort(key=lambda event: -event["score"])
    return pages.render("index.html", name=title, cameras=listed, events=events, errors=errors)


def _outlived(records: dict[Path, Record], current: dict[Path, str]) -> list[Path]:
    """The results of footage that could not be found this time, but for those that a joined recording holds too."""
    good = {folder: record for folder, record in records.items() if record.analysed_s}
    series = [record.files.keys() for record in good.values() if len(record.files) > 1 and record.purged]
    return [
        folder
        for folder, record in good.items()
        if folder not in current
        and (record.purged or not current or not all(os.access(Path(name).parent, os.R_OK) for name in record.files))
        and not any(record.files.keys() < files for files in series)
    ]


def _row(folder: Path, source: str, record: Record | None, problem: str | None) -> dict[str, Any]:
    page = next((name for name in ("report.html", "events.csv") if record and (folder / name).exists()), None)
    record = record or NOTHING
    return vars(record) | {
        "name": display_name(source, folder),
        "link": page and quote(f"{folder.parent.name}/{folder.name}/{page}"),
        "problem": problem or record.error or ("footage was purged; its results are kept" if record.purged else ""),
    }


def _events(camera: Camera, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Joined recordings of a folder that is purged as it fills overlap, so an event may be in several."""
    events: dict[object, dict[str, Any]] = {}
    for number, row in enumerate(rows):
        n_alike: Counter[object] = Counter()
        for rank, event in enumerate(row["events"], 1):
            may_recur = camera.reading.get("join") and event.get("start_time")
            identity = (event["start_time"][:TO_THE_SECOND], event["kind"]) if may_recur else (number, rank)
            n_alike[identity] += 1  # its peak and place depend on what came before it
            place = {"camera": camera.name, "file": row["name"], "link": f"{row['link'] or ''}#event-{rank}"}
            events.setdefault((identity, n_alike[identity]), event | place)
    return list(events.values())
