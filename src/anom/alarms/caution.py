"""Asking for more evidence while the picture is in doubt: it must last, as the effect of one bad step cannot."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from anom.alarms.evidence import Cause

RELEASE = 1.0  # an open event lasts while its score stays within this of the threshold
CONFIRM_S = 0.75  # for which a doubtful row's score must have held
AFTER_S = 0.8  # a doubtful stretch, for which rows still draw on it
# What an event's reason adds, by the condition.
PHRASES = {"precipitation": "seen through rain or snow", "obstructed": "seen past something on the lens"}


class Doubt(NamedTuple):
    kind: str
    start_s: float
    end_s: float


class Proof(NamedTuple):
    """How long a row's score has held."""

    up_s: float  # within RELEASE of the threshold, to the row's end
    high_s: float  # since it first passed the threshold in that time, to the row's start
    doubt: str | None

    def needed_s(self, usual_s: float) -> float:
        return usual_s if self.doubt is None else CONFIRM_S


class Caution:
    """For one source, whose rows and doubts come in order of time."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._doubts: deque[Doubt] = deque()
        self._up_since_s = self._high_since_s = math.inf  # within RELEASE of the threshold, and over it

    def note(self, doubts: Iterable[Doubt]) -> None:
        self._doubts += doubts

    def _doubt_in(self, start_s: float, end_s: float) -> str | None:
        """The kind of any doubt that bears on a row."""
        while self._doubts and self._doubts[0].end_s + AFTER_S <= start_s:
            self._doubts.popleft()
        return self._doubts[0].kind if self._doubts and self._doubts[0].start_s < end_s else None

    def proof_in(self, start_s: float, end_s: float, score: float) -> Proof:
        """For each row in turn."""
        self._up_since_s = min(self._up_since_s, start_s) if score >= self._threshold - RELEASE else math.inf
        if score >= self._threshold:
            self._high_since_s = min(self._high_since_s, start_s)
        elif score < self._threshold - RELEASE:
            self._high_since_s = math.inf
        return Proof(end_s - self._up_since_s, start_s - self._high_since_s, self._doubt_in(start_s, end_s))


def told(cause: Cause, doubt: str | None) -> Cause:
    """With a reason that says what it was seen through."""
    return replace(cause, reason=f"{cause.reason}, {PHRASES[doubt]}") if doubt in PHRASES else cause
