"""Words for directions, places and lengths of time."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Protocol

NOTABLE = 0.4  # of a unit vector
_PICTURE = ("right", "bottom right", "bottom", "bottom left", "left", "top left", "top", "top right")
_MAP = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


def direction(dx: float, dy: float, north_up: bool = False) -> str:
    """Such as "left to right". Roads are seldom square to the picture, so the four main directions are wider."""
    eighths = math.atan2(dy, dx) / (math.pi / 4)
    nearest_main = 2 * round(eighths / 2)
    index = nearest_main if abs(eighths - nearest_main) < 0.7 else round(eighths)
    names = _MAP if north_up else _PICTURE
    return f"{names[(index + 4) % 8]} to {names[index % 8]}"


def slanted_direction(across: float, nearer: float) -> str:
    """Such as "near left to far right". Both are shares of its speed: across the picture, and towards the camera."""
    depths = ("far", "near")[:: 1 if nearer > 0 else -1] if abs(nearer) > NOTABLE else ("", "")
    sides = ("left", "right")[:: 1 if across > 0 else -1] if abs(across) > NOTABLE or not depths[0] else ("", "")
    return " to ".join(f"{depth} {side}".strip() for depth, side in zip(depths, sides, strict=True))


def region(across: float, down: float) -> str:
    """Such as "at the top left", for a place in 0-1 coordinates."""
    row = "top" if down < 1 / 3 else "bottom" if down > 2 / 3 else ""
    column = "left" if across < 1 / 3 else "right" if across > 2 / 3 else ""
    return f"at the {row} {column}".replace("  ", " ").strip() if row or column else "in the centre"


def duration(seconds: float) -> str:
    if seconds < 119.5:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{round(seconds / 3600, 1):g} h"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def clock(seconds: float) -> str:
    """Such as 3:07 or 1:03:07."""
    minutes, whole = divmod(int(abs(seconds)), 60)
    text = f"{minutes // 60}:{minutes % 60:02d}:{whole:02d}" if minutes >= 60 else f"{minutes}:{whole:02d}"
    return f"-{text}" if seconds <= -1 else text


def dated(wall_time: str) -> str:
    """From ISO 8601, such as 2026-03-01 08:00:04."""
    return wall_time[:19].replace("T", " ")


def when(offset_s: float, wall_time: str | None) -> str:
    """The wall clock where that is known, and otherwise the time within the file. `--start` takes both."""
    return dated(wall_time) if wall_time else clock(offset_s)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, with as many folders before it as tell it from the others."""
    parts = {path: PurePath(path).parts for path in paths}
    endings = Counter(own[-n:] for own in set(parts.values()) for n in range(1, len(own) + 1))
    lengths = {path: next((n for n in range(1, len(own)) if endings[own[-n:]] == 1), 0) for path, own in parts.items()}
    return {path: "/".join(parts[path][-n:]) if n else path for path, n in lengths.items()}


def rarity(score: float) -> str:
    """How often normal footage would reach a score. Far out, the tail is only a guess."""
    hours = 10 ** min(score, 4)
    if hours > 24 * 30:
        return "far beyond normal"
    if hours >= 48:
        return f"normal once in {round(hours / 24)} days"
    return f"normal once in {duration(3600 * (hours if hours < 5 else round(hours)))}"


class Trained(Protocol):
    @property
    def trained_s(self) -> float: ...


def seen_in(model: Trained) -> str:
    return f"{duration(model.trained_s)} of training"
