"""A site's index.html, made from the results on disk."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from anom.common import phrases
from anom.outputs.clips import PREVIEWS, media_stem
from anom.outputs.report import pages
from anom.outputs.report.cards import Card, Media, footage_address, review, teach_command
from anom.outputs.report.lanes import Recorded, lanes
from anom.site.cameras import Camera
from anom.site.folders import Placed, display_names, records_of
from anom.site.records import Record

NOTHING = Record(inputs="")
TO_THE_SECOND = len("2026-03-01T08:00:04")


@dataclass(frozen=True)
class Row:
    """One recording."""

    folder: Path
    name: str
    record: Record
    problem: str
    is_purged: bool

    @property
    def address(self) -> str:
        """Of its folder."""
        return quote(f"{self.folder.parent.name}/{self.folder.name}")

    @cached_property
    def link(self) -> str | None:
        there = (name for name in ("report.html", "events.csv") if (self.folder / name).exists())
        return next((f"{self.address}/{name}" for name in there if self.record is not NOTHING), None)


def render_index(
    title: str, cameras: list[Camera], placed: list[Placed], problems: dict[Path, str], errors: list[str], output: Path
) -> str:
    """`problems` are this run's, by folder."""
    listed, recorded = {}, {}
    for camera in cameras:
        records = records_of(camera, output)
        current = {item.folder: item.label for item in placed if item.camera is camera}
        sources = current | {folder: records[folder].source for folder in _outlived(records, current)}
        names = display_names(sources)
        listed[camera.name] = [_row(own, names[own], records.get(own, NOTHING), problems.get(own)) for own in sources]
        recorded[camera.name] = _recorded(camera, listed[camera.name], output)
    cards = [card for own in recorded.values() for recording in own for card in recording.cards]
    content = {"cameras": listed, "n_events": len(cards), "review": review(cards), "lanes": lanes(recorded)}
    return pages.render("index.html", name=title, errors=errors, **content)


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


def _row(folder: Path, name: str, record: Record, problem: str | None) -> Row:
    purged = "footage was purged; its results are kept" if record.purged else ""
    return Row(folder, name, record, problem or record.error or purged, bool(purged))


def _recorded(camera: Camera, rows: list[Row], output: Path) -> list[Recorded]:
    """Joined recordings of a folder that is purged as it fills overlap. An event that is in several shows once."""
    names = phrases.short_names(event["file"] for row in rows for event in row.record.events if "file" in event)
    found, seen = [], set()
    for row in (own for own in rows if own.record.analysed_s):
        cards, n_alike, record = [], Counter[object](), row.record
        for rank, event in enumerate(record.events, 1):
            may_recur = camera.reading.get("join") and event.get("start_time")
            identity = (event["start_time"][:TO_THE_SECOND], event["kind"]) if may_recur else (row.folder, rank)
            n_alike[identity] += 1  # its peak and place depend on what came before it
            if (identity, n_alike[identity]) not in seen:
                seen.add((identity, n_alike[identity]))
                name = row.name if event.get("file", record.source) == record.source else names[event["file"]]
                cards.append(_card(camera, row, name, event, rank, output))
        first_s, last_s = record.span_s or (0.0, record.analysed_s + record.blind_s)
        cards.sort(key=lambda card: card.event["start_s"])
        found.append(Recorded(first_s, last_s - first_s, record.start_time, cards))
    return found


def _card(camera: Camera, row: Row, name: str, event: dict[str, Any], rank: int, output: Path) -> Card:
    """Version 0.1.0 knew an event by its rank, and wrote no previews."""
    is_numbered, event = "event" in event, {"event": rank, "offset_s": event["start_s"]} | event
    stem = f"{PREVIEWS}/{media_stem(event['event'], event['kind'])}"
    has_preview, is_playable = (row.folder / f"{stem}.jpg").exists(), row.record.is_playable
    media = Media(
        poster=f"{row.address}/{stem}.jpg" if has_preview else None,
        preview=f"{row.address}/{stem}.mp4" if has_preview else None,
        footage=footage_address(Path(event["file"]), event["offset_s"], output) if is_playable else None,
    )
    teach = teach_command(row.folder, has_model_file=True) if is_numbered and not row.is_purged else None
    report = row.link and f"{row.link}#event-{event['event']}"
    return Card(f"{camera.name}/{row.folder.name}/{event['event']}", event, name, media, teach, camera.name, report)
