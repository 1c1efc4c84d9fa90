"""How to read an input."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.typed_times import moment_in, seconds_in


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments that `fit`, `detect`, `scan` and `watch` take."""

    fps: float | None = None  # overrides a video's timestamps; needed for pictures, arrays and frame numbers
    columns: Mapping[str, str] | str | None = None  # role -> column, or "id=car,x=east,y=north"
    start: float | datetime | None = None  # seconds on the clock of the output files, or the wall clock
    duration: float | None = None  # both may also be text: see `typed_times`
    join: bool = False  # the inputs are consecutive files of one recording
    stream: int | None = None  # which of a file's video streams, from 1
    source_certificate: str | os.PathLike[str] | None = None  # a PEM file: a camera's own, or its authority's

    def __post_init__(self) -> None:
        for name, read in (("start", moment_in), ("duration", seconds_in)):
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, read(text))
        for name in ("fps", "duration"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above 0")
        if not isinstance(self.start, datetime | None) and not math.isfinite(self.start):
            raise InputError("start must be a number of seconds")
        if self.stream is not None and not (isinstance(self.stream, int) and self.stream >= 1):
            raise InputError("stream must be a whole number from 1")

    def span(self, log: SourceLog, first_s: float = 0.0) -> tuple[float, float]:
        """The stretch to read, of an input whose clock starts at `first_s`."""
        start = first_s if self.start is None else self.start
        start_s = log.time_at(start) if isinstance(start, datetime) else start
        if log.zero_s and start_s < log.zero_s / 2:  # an offset, and not a Unix time
            start_s += log.zero_s
        return start_s, start_s + (self.duration or math.inf)
