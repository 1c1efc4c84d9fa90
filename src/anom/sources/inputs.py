"""From what a user names to a list of recordings."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from anom.common import forms
from anom.common.phrases import counted
from anom.errors import InputError
from anom.sources.folders import Contents, contents_of, files_at, is_picture, is_table, picture_series
from anom.sources.log import SourceLog, printable_name
from anom.sources.options import ReadOptions
from anom.sources.secrets import is_url, public_part, redacted
from anom.sources.tables.track_table import TrackTable, tables_in
from anom.sources.video.decoding import Video
from anom.sources.video.names import by_camera, time_in_name
from anom.sources.video.series import VideoSeries
from anom.sources.video.stills import Stills

Footage = Video | Stills | VideoSeries
Recording = Footage | TrackTable

MOST_NAMED = 5  # files, in a note
_MISTYPED_ADDRESS = re.compile(r":.*@|\?.*=", re.DOTALL)


def recordings(sources: Any, options: ReadOptions, wanted: str | None = None) -> list[Recording]:
    """Paths, globs, folders, URLs, arrays of frames and DataFrames, or a list of them. Nothing is decoded yet.

    From a folder of both, the `wanted` kind is taken: "video" or "tracks".
    """
    items = [sources] if _is_one(sources) else list(sources)
    if not items:
        raise InputError("no input was given")
    if all(isinstance(item, np.ndarray) and _is_frame(item) for item in items):
        items = [items]
    results = [item for item in items if _is_path(item) and _is_result(Path(item))]
    kept = [(place, item) for place, item in enumerate(items, 1) if not (_is_path(item) and item in results)]
    found: list[Recording] = []
    for kind, run in groupby(kept, lambda entry: _kind_of_file(entry[1])):
        if kind == "table":
            found += tables_in([Path(item) for _, item in run], options)
        elif kind == "picture":
            found += _named_pictures([Path(item) for _, item in run], options)
        else:
            for place, item in run:
                found += _recordings_of(item, f"-{place}" if len(items) > 1 else "", options, wanted)
    if not found:
        raise InputError(_only_results(os.fspath(items[0]) + " and others" * (len(items) > 1)))
    if results:
        found[0].log.notes.append(f"passed over as anom's own results: {_listed([Path(item) for item in results])}")
    _tell_addresses_apart(found)
    return _joined(found, options) if options.join and len(found) > 1 else found


def _is_one(source: Any) -> bool:
    single = isinstance(source, str | os.PathLike | np.ndarray) or hasattr(source, "columns")
    return single or not isinstance(source, Iterable)


def _is_frame(array: np.ndarray) -> bool:
    return array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) and not is_url(item)


def _is_result(path: Path) -> bool:
    try:
        return forms.is_result(path)
    except OSError:
        return False  # its reader will say why


def _only_results(name: str) -> str:
    return f"{printable_name(name)}: there are only anom's own results, which are never taken for input"


def _kind_of_file(item: Any) -> str | None:
    """For files that are read together when they are named in a row, as a shell's glob names them."""
    if not (_is_path(item) and os.path.isfile(item)):  # noqa: PTH113 - never raises
        return None
    return "table" if is_table(Path(item)) else "picture" if is_picture(Path(item)) else None


def _recordings_of(item: Any, suffix: str, options: ReadOptions, wanted: str | None) -> list[Recording]:
    if isinstance(item, Recording):
        return [item]
    if hasattr(item, "columns"):
        return [TrackTable([item], options, SourceLog(f"table{suffix}", "tracks"))]
    if isinstance(item, np.ndarray | list | tuple):
        return [Stills(item, options, SourceLog(f"frames{suffix}"))]
    if is_url(item):
        return [Video(item, options, SourceLog(redacted(item)))]
    if not _is_path(item):
        raise InputError(f"a source must be a path, URL, array of frames or DataFrame, not {type(item).__name__}")
    name = os.fspath(item)
    files = files_at(name)
    if files is None:
        return [*tables_in([Path(name)], options)] if is_table(Path(name)) else [_video(name, options)]
    others = [file for file in files if not _is_result(file)]
    found = _opened(contents_of(others, options.fps is not None and not options.join, wanted), options)
    return found or ([] if len(others) < len(files) else [_video(name, options)])


def _named_pictures(pictures: list[Path], options: ReadOptions) -> list[Recording]:
    series = picture_series(pictures)
    return _opened(Contents(series=series, passed_over=sorted(set(pictures).difference(*series))), options)


def _opened(contents: Contents, options: ReadOptions) -> list[Recording]:
    found: list[Recording] = [_video(str(path), options) for path in contents.videos]
    for paths in contents.series:
        name = paths[0].parent if len(paths) > 1 else paths[0]
        found.append(Stills(paths, options, SourceLog(printable_name(str(name)))))
    found += tables_in(contents.tables, options) if contents.tables else []
    if found and contents.passed_over:
        found[0].log.notes.append(f"passed over beside it: {_listed(contents.passed_over)}")
    return found


def _listed(paths: list[Path]) -> str:
    """Every kind of file is named before a second one of any kind."""
    one_of_each = {path.suffix.lower(): path for path in reversed(paths)}.values()
    named = list(dict.fromkeys([*sorted(one_of_each), *paths]))[: max(MOST_NAMED, len(one_of_each))]
    more = f" and {counted(len(paths) - len(named), 'other')}" if len(paths) > len(named) else ""
    return printable_name(", ".join(path.name for path in named)) + more


def _video(name: str, options: ReadOptions) -> Video:
    shown = public_part(name) if _MISTYPED_ADDRESS.search(name) and not os.path.lexists(name) else name
    return Video(name, options, SourceLog(printable_name(shown), start_time=time_in_name(Path(name))))


def _tell_addresses_apart(found: list[Recording]) -> None:
    """Two may differ only in what is hidden."""
    seen: Counter[str] = Counter()
    for log in (recording.log for recording in found if is_url(recording.log.source)):
        seen[log.source] += 1
        if seen[log.source] > 1:
            log.source += f" ({seen[log.source]})"


def _joined(found: list[Recording], options: ReadOptions) -> list[Recording]:
    """One recording, or one for each camera."""
    videos = [recording for recording in found if isinstance(recording, Video)]
    tables = [recording for recording in found if isinstance(recording, TrackTable)]
    if len(videos) == len(found):
        cameras = by_camera([Path(video.location) for video in videos])
        return [VideoSeries([videos[index] for index in camera], options) for camera in cameras]
    if len(tables) == len(found):
        log = SourceLog(found[0].log.source, "tracks", notes=[note for table in tables for note in table.log.notes])
        return [TrackTable([part for table in tables for part in table.parts], options, log)]
    raise InputError("only video files, or only track tables, can be joined into one recording")
