"""From what a user names to a list of recordings."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from anom.errors import InputError
from anom.sources.log import SourceLog, printable_name
from anom.sources.options import ReadOptions
from anom.sources.secrets import is_url, redacted
from anom.sources.tables.track_table import TABLE_SUFFIXES, TrackTable, tables_in
from anom.sources.video.decoding import Video
from anom.sources.video.series import VideoSeries
from anom.sources.video.stills import PICTURE_SUFFIXES, Stills

Footage = Video | Stills | VideoSeries
Recording = Footage | TrackTable

# What recorders and file managers leave beside the footage.
SIDECAR_SUFFIXES = {".db", ".ini", ".json", ".xml", ".log", ".idx", ".srt", ".md", ".html", ".anom", ".toml", ".yaml"}
_TIME_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_.T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)")


def recordings(sources: Any, options: ReadOptions) -> list[Recording]:
    """Paths, globs, folders, URLs, arrays of frames and DataFrames, or a list of them. Nothing is opened yet."""
    items = [sources] if _is_one(sources) else list(sources)
    if items and all(isinstance(item, np.ndarray) and _is_picture(item) for item in items):
        items = [items]
    found: list[Recording] = []
    for index, item in enumerate(items):
        suffix = f"-{index + 1}" if len(items) > 1 else ""
        if hasattr(item, "columns"):
            found.append(TrackTable([item], options, SourceLog(f"table{suffix}", "tracks")))
        elif isinstance(item, np.ndarray | list | tuple):
            found.append(Stills(item, options, SourceLog(f"frames{suffix}")))
        elif is_url(item):
            found.append(Video(item, options, SourceLog(redacted(item))))
        elif isinstance(item, str | os.PathLike):
            found += _at_path(os.fspath(item), options)
        else:
            raise InputError(f"a source must be a path, URL, array of frames or DataFrame, not {type(item).__name__}")
    if not found:
        raise InputError("no input was given")
    return [_join(found, options)] if options.join and len(found) > 1 else found


def _is_one(source: Any) -> bool:
    single = isinstance(source, str | os.PathLike | np.ndarray) or hasattr(source, "columns")
    return single or not isinstance(source, Iterable)


def _is_picture(array: np.ndarray) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)


def _natural_order(path: Path) -> list[Any]:
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", str(path)))]


def _at_path(name: str, options: ReadOptions) -> Iterator[Recording]:
    path = Path(name)
    if path.is_dir():
        members = [member for member in path.rglob("*") if not _hidden(member.relative_to(path))]
    elif not path.exists() and (matches := glob.glob(name, recursive=True)):  # noqa: PTH207 - may be absolute
        members = [Path(match) for match in matches]
        for folder in sorted(filter(Path.is_dir, members), key=_natural_order) if "**" not in name else ():
            yield from _at_path(str(folder), options)
        if not any(map(Path.is_file, members)):
            return
    else:
        yield _file(name, options)
        return
    files = sorted((m for m in members if m.is_file() and m.suffix.lower() not in SIDECAR_SUFFIXES), key=_natural_order)
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    tables = [file for file in files if _is_table(file)]
    videos = sorted(set(files) - set(pictures) - set(tables), key=_natural_order)
    # One kind is taken, since recorders leave thumbnails and notes beside their videos.
    if videos:
        yield from (_file(str(file), options) for file in videos)
    elif len(tables) > len(pictures):
        yield from tables_in(tables, options)
    elif pictures:
        for folder in dict.fromkeys(picture.parent for picture in pictures):
            yield Stills([p for p in pictures if p.parent == folder], options, SourceLog(printable_name(str(folder))))
    else:
        yield _file(name, options)


def _hidden(path: Path) -> bool:
    return any(part.startswith((".", "@")) for part in path.parts)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def _file(name: str, options: ReadOptions) -> Recording:
    if _is_table(Path(name)):
        return TrackTable([Path(name)], options, SourceLog(printable_name(name), "tracks"))
    log = SourceLog(printable_name(name))
    if match := _TIME_IN_NAME.search(Path(name).name):
        with suppress(ValueError):
            log.start_time = datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S")
    return Video(name, options, log)


def _join(found: list[Recording], options: ReadOptions) -> Recording:
    name = found[0].log.source
    videos = [recording for recording in found if isinstance(recording, Video)]
    tables = [recording for recording in found if isinstance(recording, TrackTable)]
    if len(videos) == len(found):
        return VideoSeries(videos, options, SourceLog(name))
    if len(tables) == len(found):
        return TrackTable([part for table in tables for part in table.parts], options, SourceLog(name, "tracks"))
    raise InputError("only video files, or only track tables, can be joined into one recording")
