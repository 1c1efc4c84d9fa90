"""The record of how an input was read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from anom.common.spans import Spans
from anom.errors import InputError, describe

MAX_RECORDS = 10_000  # gaps or conditions listed for one source; the totals go on counting
SEAM_S = 1e-3  # the starts of joined files are rounded to this
MERGE_S = 1.0  # like conditions closer than this are one

_ACCOUNTING = threading.Lock()  # decoding and analysis write from two threads


def printable_name(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return name.encode("utf-8", "replace").decode()


@dataclass
class Stretch:
    """A gap in the input, or a camera condition."""

    kind: str
    start_s: float
    end_s: float


@dataclass
class SourceLog:
    """One source's entry in summary.json. Each stage adds what it did, and takes only the wall clock."""

    source: str
    kind: str = "video"  # or "tracks"
    error: str | None = None
    analysed_s: float = 0.0
    blind_s: float = 0.0
    duration_s: float | None = None
    start_time: datetime | None = None  # the wall clock at second 0
    fps: float | None = None
    size: tuple[int, int] | None = None
    decode_errors: int = 0
    dropped_frames: int = 0  # because analysis fell behind a camera
    torn_frames: int = 0  # these three are bridged, and count only frames that would have been analysed
    repeated_frames: int = 0
    lost_frames: int = 0
    gaps: list[Stretch] = field(default_factory=list)
    conditions: list[Stretch] = field(default_factory=list)
    n_conditions: int = 0
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # particular to the kind of input

    def __post_init__(self) -> None:
        self.blinded_s: dict[str, float] = {}  # by the condition that kept input from being judged
        self._covered, self._blind = Spans(), Spans()

    def add_analysed(self, start_s: float, end_s: float) -> None:
        self._account(start_s, end_s, blind=False)

    def add_gap(self, kind: str, start_s: float, end_s: float) -> None:
        """Time for which there is no usable input."""
        self._account(start_s, end_s, blind=True)
        self.gaps.append(Stretch(kind, start_s, end_s))
        del self.gaps[:-MAX_RECORDS]

    def add_condition(self, kind: str, start_s: float, end_s: float, blind: bool = False) -> None:
        """If `blind`, there is input but it is not judged."""
        if blind:
            self._account(start_s, end_s, blind=True)
            self.blinded_s[kind] = self.blinded_s.get(kind, 0.0) + end_s - start_s
        for known in self.conditions[-4:]:
            if known.kind == kind and start_s - known.end_s <= MERGE_S:
                known.end_s = end_s
                return
        self.conditions.append(Stretch(kind, start_s, end_s))
        self.n_conditions += 1
        del self.conditions[:-MAX_RECORDS]

    def _account(self, start_s: float, end_s: float, blind: bool) -> None:
        """A second counts once, and as blind if it is ever called so."""
        with _ACCOUNTING:
            self._covered.add(start_s, end_s)
            if blind:
                self._blind.add(start_s, end_s)
            self.blind_s = self._blind.total_s
            self.analysed_s = round(max(self._covered.total_s - self.blind_s, 0.0), 6)

    def unaccounted(self, start_s: float, end_s: float, least_s: float) -> list[tuple[float, float]]:
        """The parts of a stretch, `least_s` or longer, that are neither analysed, blind nor a gap."""
        return [(first, last) for first, last in self._covered.holes(start_s, end_s) if last - first >= least_s]

    def fail(self, cause: str) -> None:
        """Some input could not be analysed. The first cause is the one that is told."""
        self.error = self.error or cause

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """What stops this source is noted here, so that other sources still run."""
        try:
            yield
        except (InputError, OSError) as error:
            self.fail(describe(error))

    def wall_time(self, time_s: float) -> str | None:
        """ISO 8601, where the wall clock is known."""
        if self.start_time is None:
            return None
        return (self.start_time + timedelta(seconds=time_s)).isoformat(timespec="milliseconds")

    @property
    def midnight_s(self) -> float:
        """When the day of second 0 began, or 0 without a wall clock."""
        return (
            self.time_at(self.start_time.replace(hour=0, minute=0, second=0, microsecond=0)) if self.start_time else 0.0
        )

    @property
    def zero_s(self) -> float:
        """Where offsets count from. In a table of Unix times, that is its first row."""
        return self.details.get("first_s", 0.0) if self.start_time else 0.0

    def time_at(self, wall: datetime) -> float:
        """The reverse. Without a zone, it is on the clock that the input's times are shown on."""
        if self.start_time is None:
            raise InputError("its wall clock is not known: give the start in seconds, or as 0:08")
        if wall.tzinfo and self.start_time.tzinfo:
            return (wall - self.start_time).total_seconds()
        return (wall.replace(tzinfo=None) - self.start_time.replace(tzinfo=None)).total_seconds()

    def file_at(self, time_s: float) -> tuple[str, float]:
        """The file that holds a moment of a recording, which may be joined from several, and its time in that file."""
        earlier = [file for file in self.details.get("files", []) if file["start_s"] <= time_s + SEAM_S]
        if not earlier:
            return self.source, time_s - self.zero_s
        return earlier[-1]["source"], max(time_s - earlier[-1].get("zero_s", earlier[-1]["start_s"]), 0.0)
