"""When each of a camera's files began, although their names may be in a local time that was put back or forward."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from anom.sources.video.decoding import Video

SEAM_S = 6.0  # by which a file may miss the end of the one that it follows
NEAR_CHANGE = timedelta(hours=2)
ZONE_STEP_S, LARGEST_OFFSET_S = 900, 14 * 3600  # of any zone from UTC
STAMP_SLACK_S = 120.0  # between a file's name and its own stamp
# The recorder's zone need not be this computer's. Nearly all zones change at the same local time as one of these.
OTHER_ZONES = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York", "America/Santiago"),
    *("Australia/Sydney", "Pacific/Auckland", "Asia/Jerusalem", "Asia/Beirut", "Africa/Cairo"),
)


class _File(NamedTuple):
    named: datetime
    length_s: float
    stamp_s: float | None  # when it began, by its tag or by when it was last written


def start_times(videos: list[Video]) -> list[datetime]:
    """For videos that all have a time in their names. Across a change of the clocks, each has a fixed offset."""
    names = [start for video in videos if (start := video.log.start_time)]
    if any(name.tzinfo for name in names):
        return names
    zones = [zone for zone in (None, *map(ZoneInfo, OTHER_ZONES)) if any(_near_change(name, zone) for name in names)]
    if not zones:
        return names
    files = [_file(video, name) for video, name in zip(videos, names, strict=True)]
    if stamped := _by_stamps(files):
        return stamped
    # The reading under which most files follow on from one another. On a tie, this computer's.
    readings = [_in_zone(files, zone) for zone in dict.fromkeys([None, *zones])]
    best = max(readings, key=lambda starts: _continuity(starts, files))
    if best is readings[0]:
        return [datetime.fromtimestamp(start_s).astimezone() for start_s in best] if None in zones else names
    first = best.index(min(best))  # the zone is a guess, so times go on from the first name
    return [datetime.fromtimestamp(names[first].timestamp() + start_s - best[first]) for start_s in best]


def _near_change(name: datetime, zone: tzinfo | None) -> bool:
    before, after = ((name + step).replace(tzinfo=zone).timestamp() for step in (-NEAR_CHANGE, NEAR_CHANGE))
    return abs(after - before - 2 * NEAR_CHANGE.total_seconds()) > 1


def _file(video: Video, named: datetime) -> _File:
    length_s, created = video.header()
    if length_s is None:
        return _File(named, 0.0, None)
    return _File(named, length_s, created.timestamp() if created else Path(video.location).stat().st_mtime - length_s)


def _by_stamps(files: list[_File]) -> list[datetime] | None:
    """If the stamps agree with the names under two offsets an hour apart. Copying often loses them."""
    offsets = []
    for file in files:
        offset_s = file.named.replace(tzinfo=UTC).timestamp() - (file.stamp_s or 0)
        offsets.append(round(offset_s / ZONE_STEP_S) * ZONE_STEP_S)
        if abs(offset_s - offsets[-1]) > STAMP_SLACK_S or abs(offsets[-1]) > LARGEST_OFFSET_S:
            return None
    stamps = [file.stamp_s or 0 for file in files]
    copied_at_once = max(stamps) - min(stamps) < max(file.length_s for file in files) / 2
    if max(offsets) - min(offsets) != 3600 or len(set(offsets)) > 2 or copied_at_once:
        return None
    zones = [timezone(timedelta(seconds=offset_s)) for offset_s in offsets]
    return [file.named.replace(tzinfo=zone) for file, zone in zip(files, zones, strict=True)]


def _in_zone(files: list[_File], zone: tzinfo | None) -> list[float]:
    """Unix times. Of the files in a repeated hour, those that follow on from the change are in its second pass."""
    early, late = ([file.named.replace(tzinfo=zone, fold=fold).timestamp() for file in files] for fold in (0, 1))
    doubtful = {index for index in range(len(files)) if late[index] > early[index]}

    def second_pass(last: int) -> set[int]:
        found, end_s = set[int](), early[last] + files[last].length_s
        while left := doubtful - found - {last}:
            misses = {index: abs(late[index] - end_s) for index in left}
            following = min(misses, key=misses.__getitem__)
            if misses[following] > SEAM_S:
                break
            found.add(following)
            end_s = late[following] + files[following].length_s
        return found

    passes = [set[int](), *filter(None, map(second_pass, range(len(files)) if doubtful else ()))]
    readings = [[late[i] if i in second else early[i] for i in range(len(files))] for second in passes]
    return max(readings, key=lambda starts: _continuity(starts, files))


def _continuity(starts: list[float], files: list[_File]) -> float:
    """How many files start where the one before ends. A near miss counts for less."""
    spans = sorted((start_s, start_s + file.length_s) for start_s, file in zip(starts, files, strict=True))
    return sum(max(1 - abs(following[0] - span[1]) / SEAM_S, 0) for span, following in pairwise(spans))
