"""What a recording's path says: when it starts, and which camera made it."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path

_TIME = re.compile(
    r"""
    (?<!\d) (?P<year>20\d\d) [-_.]? (?P<month>\d\d) [-_.]? (?P<day>\d\d) (?:\ at\ |,\ |[-_.T\ ])?
    (?P<hour>\d\d|\d(?=[-_.:h]\d\d[-_.:m])) [-_.:h]? (?P<minute>\d\d) [-_.:m]? (?P<second>\d\d) s?
    (?P<fraction>[.,]\d{3}(?:\d{3})?(?!\d))?
    (?:[-_.\s]? (?P<half>[AaPp])\.?[Mm](?![A-Za-z]))?
    (?P<utc>Z(?![A-Za-z]) | [-_\s]?(?:UTC|GMT))?
    (?:[_\ ]? (?P<offset>
        \+(?:1[0-4]|0?\d) (?:[-_:.]?(?:[03]0|45))?
        # A dash also comes before counters, so it must look just like an offset.
        | (?(utc) -(?:1[0-2]|0?\d)(?:[-_:.]?[03]0)? | -(?:0[1-9]|1[0-2]):?[03]0)
    )(?!\d))?
    """,
    re.VERBOSE,
)
_DAY_AND_HOUR = re.compile(r"20\d\d[-_./]?\d\d[-_./]?\d\d(?:/?\d\d(?=/))?")
# Frigate's DATE/HH/camera/MM.SS.mp4, in UTC.
_FRIGATE = re.compile(r"(.*)/(\d{4}-\d\d-\d\d)/(\d\d)/([^/]+)/(\d\d)\.(\d\d)\.\w+", re.DOTALL)


def time_in_name(path: Path) -> datetime | None:
    """With its zone, if the name gives one."""
    try:
        if frigate := _frigate(path):
            return datetime.fromisoformat("{}T{}:{}:{}Z".format(*frigate.group(2, 3, 5, 6)))
        return _time_of(match) if (match := _TIME.search(path.name)) else None
    except ValueError:
        return None


def _frigate(path: Path) -> re.Match[str] | None:
    return _FRIGATE.fullmatch(path.absolute().as_posix())


def _time_of(match: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second = map(int, match.group("year", "month", "day", "hour", "minute", "second"))
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] in "Pp")
    zone = _zone(match["offset"]) if match["offset"] else UTC if match["utc"] else None
    microsecond = int((match["fraction"] or ".")[1:].ljust(6, "0"))
    return datetime(year, month, day, hour, minute, second, microsecond, zone)


def _zone(offset: str) -> timezone:
    digits = re.sub(r"\D", "", offset)
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if offset[0] == "-" else 1))


def by_camera(paths: list[Path]) -> list[list[int]]:
    """The indices of each camera's files.

    Paths that differ in more than their time are of different cameras only if they run side by side, since the
    difference may be a counter or the folder of a day.
    """
    alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
    starts: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for index, path in enumerate(paths):
        start = time_in_name(path)
        key = _without_time(path) if start else ()
        alike[key].append(index)
        if start:
            starts[key].append(start.timestamp())
    spans = sorted((min(times), max(times)) for times in starts.values())
    side_by_side = any(following[0] <= span[1] for span, following in pairwise(spans))
    return list(alike.values()) if side_by_side or any(map(_frigate, paths)) else [list(range(len(paths)))]


def _without_time(path: Path) -> tuple[str, ...]:
    if frigate := _frigate(path):
        return frigate.group(1, 4)
    return _DAY_AND_HOUR.sub("", f"{path.parent.as_posix()}/"), _TIME.sub("", path.stem)
