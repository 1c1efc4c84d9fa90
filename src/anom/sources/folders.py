"""Which of a folder's files are its input."""

import glob
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import av

from anom.errors import InputError
from anom.sources.tables.track_table import TABLE_SUFFIXES
from anom.sources.video.opening import open_video
from anom.sources.video.stills import PICTURE_SUFFIXES

# What recorders and file managers leave beside the footage.
SIDECAR_SUFFIXES = {".db", ".ini", ".json", ".xml", ".log", ".idx", ".srt", ".md", ".html", ".anom", ".toml", ".yaml"}
# These are footage even if they cannot be opened. Other files are judged by their content.
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".asf", ".wmv", ".flv", ".dav", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg"),
}
# FFmpeg may take the pictures inside these for a video.
DOCUMENT_SUFFIXES = {".pdf", ".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx", ".odt", ".ods", ".zip", ".tar"}
COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz"}
GLANCE_BYTES = 16_384
FEWEST_FRAMES = 10  # pictures, for each video beside them; fewer are taken for illustrations or thumbnails
LEAST_SERIES_SHARE = 0.25  # of a folder's pictures; below it, their names follow no pattern
_ROW_OF_NUMBERS = re.compile(rb"""(?:[,;\t |]["']?-?\d[\d.eE+-]*["']?(?=[,;\t |\r\n]|\Z)[^\n]*?){2}""")


@dataclass
class Contents:
    """Tables or footage, never both, and the files that were left out although they might be input."""

    videos: list[Path] = field(default_factory=list)
    series: list[list[Path]] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)


def natural_order(path: Path) -> list[Any]:
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", str(path)))]


def files_at(name: str) -> list[Path] | None:
    """The files in a folder, or that a glob matches. None if `name` is neither."""
    path = Path(name)
    if path.is_dir():
        return _files_under(path)
    matches = [] if path.exists() else glob.glob(name, recursive=True)  # noqa: PTH207 - may be absolute
    if not matches:
        return None
    files: set[Path] = set()
    for match in map(Path, matches):
        if not match.is_dir():
            files.add(match)
        elif "**" not in name:
            files.update(_files_under(match))
    return list(files)


def _files_under(folder: Path) -> list[Path]:
    """A folder that is not entered is listed in place of its files, so that it can be said."""
    return [
        member
        for member in folder.rglob("*")
        if not any(part.startswith((".", "@")) for part in member.relative_to(folder).parts)
        and (not member.is_dir() or member.is_symlink() or not os.access(member, os.R_OK))
    ]


def contents_of(files: list[Path], has_rate: bool, wanted: str | None) -> Contents:
    """One kind is taken, since recorders and trackers leave thumbnails, previews and notes beside their output."""
    files = sorted((file for file in files if file.suffix.lower() not in SIDECAR_SUFFIXES), key=natural_order)
    pictures = [file for file in files if is_picture(file)]
    tables = [file for file in files if is_table(file) and not _is_packed_stray(file)]
    videos = [file for file in files if not (is_picture(file) or is_table(file)) and _is_video(file)]
    series = picture_series(pictures)
    playable = [frames for frames in series if has_rate and len(frames) >= FEWEST_FRAMES * max(len(videos), 1)]
    numeric = set(filter(_holds_numbers, tables))
    n_footage = len(videos) + sum(map(len, playable))
    if len(numeric) > (0 if wanted == "tracks" else n_footage) and not (wanted == "video" and n_footage):
        found = Contents(tables=[file for file in tables if file in numeric or not _is_note(file)])
    elif videos or playable:
        found = Contents(videos, playable)
    elif len(tables) > len(pictures):
        found = Contents(tables=tables)
    elif pictures:
        found = Contents(series=series)
    else:
        found = Contents(videos=files)  # each will say why it cannot be read
    taken = {*found.videos, *found.tables, *(picture for frames in found.series for picture in frames)}
    found.passed_over = [file for file in files if file not in taken]
    return found


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def picture_series(pictures: list[Path]) -> list[list[Path]]:
    """For each folder, the most pictures whose names differ only in their numbers."""
    folders: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for picture in pictures:
        folders[picture.parent][re.sub(r"\d+", "0", picture.name.lower())].append(picture)
    found = []
    for named_alike in folders.values():
        everything = [picture for alike in named_alike.values() for picture in alike]
        longest = max(named_alike.values(), key=_merit)
        patterned = len(longest) > 1 and len(longest) >= LEAST_SERIES_SHARE * len(everything)
        found.append(sorted(longest if patterned else everything, key=natural_order))
    return found


def _merit(series: list[Path]) -> tuple[int, bool, int]:
    """Of two as long, not ZoneMinder's marked copies, nor thumbnails."""
    first = series[0]
    return len(series), not first.stem.endswith("-analyse"), first.stat().st_size if first.exists() else 0


def _is_video(path: Path) -> bool:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return True
    if path.is_file() and path.suffix.lower() not in DOCUMENT_SUFFIXES:
        with suppress(InputError, OSError, av.FFmpegError), open_video(str(path)) as (container, stream):
            return sum(packet.size > 0 for packet in islice(container.demux(stream), 2)) == 2
    return False


def _is_packed_stray(path: Path) -> bool:
    """Such as a backup or a rotated log."""
    inner = Path(path.stem).suffix.lower()
    return path.suffix.lower() in COMPRESSED_SUFFIXES and inner in SIDECAR_SUFFIXES | DOCUMENT_SUFFIXES


def _holds_numbers(table: Path) -> bool:
    if table.suffix.lower() not in (".csv", ".tsv", ".tab", ".txt"):
        return True  # it is not plain text
    try:
        with table.open("rb") as file:
            return _ROW_OF_NUMBERS.search(file.read(GLANCE_BYTES).replace(b"\0", b"")) is not None
    except OSError:
        return True  # its reader will say why


def _is_note(table: Path) -> bool:
    """A tracker may write an empty file for an empty frame."""
    return table.suffix.lower() == ".txt" and table.stat().st_size > 0
