"""The record of how an input was read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from anom.errors import InputError, describe

MAX_RECORDS = 10_000  # gaps or conditions listed for one source; the totals go on counting
MERGE_S = 1.0  # like conditions closer than this are one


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
    dropped_frames: int = 0
    gaps: list[Stretch] = field(default_factory=list)
    conditions: list[Stretch] = field(default_factory=list)
    n_conditions: int = 0
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # particular to the kind of input

    def add_gap(self, kind: str, start_s: float, end_s: float) -> None:
        self.blind_s += max(end_s - start_s, 0.0)
        self.gaps.append(Stretch(kind, start_s, end_s))
        del self.gaps[:-MAX_RECORDS]

    def add_condition(self, kind: str, start_s: float, end_s: float) -> None:
        for known in self.conditions[-4:]:
            if known.kind == kind and start_s - known.end_s <= MERGE_S:
                known.end_s = end_s
                return
        self.conditions.append(Stretch(kind, start_s, end_s))
        self.n_conditions += 1
        del self.conditions[:-MAX_RECORDS]

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """What stops this source is noted here, so that other sources still run."""
        try:
            yield
        except (InputError, OSError) as error:
            self.error = self.error or describe(error)

    def wall_time(self, time_s: float) -> str | None:
        """ISO 8601, where the wall clock is known."""
        if self.start_time is None:
            return None
        return (self.start_time + timedelta(seconds=time_s)).isoformat(timespec="milliseconds")
