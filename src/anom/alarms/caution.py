"""Asking for more evidence while the picture is in doubt: it must last, as the effect of one bad step cannot."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from anom.alarms.evidence import Cause

CONFIRM_S = 0.75  # for which a doubtful row's score must have held
AFTER_S = 0.8  # a doubtful stretch, for which rows still draw on it
# What an event's reason adds, by the condition.
PHRASES = {"precipitation": "seen through rain or snow", "obstructed": "seen past something on the lens"}


class Doubt(NamedTuple):
    kind: str
    start_s: float
    end_s: float


class Caution:
    """For one source, whose rows and doubts come in order of time."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._doubts: deque[Doubt] = deque()
        self._high_since_s = math.inf

    def note(self, doubts: Iterable[Doubt]) -> None:
        self._doubts += doubts

    def doubt_in(self, start_s: float, end_s: float) -> str | None:
        """The kind of any doubt that bears on a row."""
        while self._doubts and self._doubts[0].end_s + AFTER_S <= start_s:
            self._doubts.popleft()
        return self._doubts[0].kind if self._doubts and self._doubts[0].start_s < end_s else None

    def is_proven(self, start_s: float, end_s: float, score: float) -> bool:
        """Whether a row is an alarm. One in doubt is not, until the score has been high for CONFIRM_S."""
        is_high, is_doubtful = score >= self._threshold, self.doubt_in(start_s, end_s) is not None
        self._high_since_s = min(self._high_since_s, start_s) if is_high else math.inf
        return is_high and (not is_doubtful or end_s - self._high_since_s >= CONFIRM_S)


def told(cause: Cause, doubt: str | None) -> Cause:
    """With a reason that says what it was seen through."""
    return replace(cause, reason=f"{cause.reason}, {PHRASES[doubt]}") if doubt in PHRASES else cause
