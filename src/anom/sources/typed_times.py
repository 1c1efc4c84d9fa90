"""Times as people type them, which is as the report shows them."""

import re
from datetime import datetime

from anom.errors import InputError

_CLOCK = re.compile(r"(-?)(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(s|min|h|)")
_SECONDS_IN = {"": 1, "s": 1, "min": 60, "h": 3600}


def seconds_in(text: str) -> float:
    """From 8, 8.5 s, 2 min, 1.5 h, 0:08 or 1:03:07."""
    if clock := _CLOCK.fullmatch(text.strip()):
        sign, hours, minutes, seconds = clock.groups("0")
        return (-1 if sign else 1) * (3600 * int(hours) + 60 * int(minutes) + float(seconds))
    if length := _LENGTH.fullmatch(text.strip().lower()):
        return float(length[1]) * _SECONDS_IN[length[2]]
    raise InputError(f"{text!r} is not a time such as 8, 0:08, 1:03:07 or 2 min")


def moment_in(text: str) -> float | datetime:
    """The same, or a date and time such as 2026-03-01 08:00:04."""
    if not re.match(r"\s*\d{4}-\d\d-", text):
        return seconds_in(text)
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{text!r} is not a date and time such as 2026-03-01 08:00:04") from None
