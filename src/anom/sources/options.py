"""How to read an input."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

from anom.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments that `fit`, `detect`, `scan` and `watch` take."""

    fps: float | None = None  # overrides a video's timestamps; needed for pictures, arrays and frame numbers
    columns: Mapping[str, str] | str | None = None  # role -> column, or "id=car,x=east,y=north"
    start: float | None = None  # seconds, on the clock of the output files
    duration: float | None = None
    join: bool = False  # the inputs are consecutive files of one recording
    stream: int | None = None  # which of a file's video streams, from 1
    source_certificate: str | os.PathLike[str] | None = None  # a PEM file: a camera's own, or its authority's

    def __post_init__(self) -> None:
        for name in ("fps", "duration"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above 0")
        if self.start is not None and not math.isfinite(self.start):
            raise InputError("start must be a number of seconds")
        if self.stream is not None and not (isinstance(self.stream, int) and self.stream >= 1):
            raise InputError("stream must be a whole number from 1")

    def span(self, first_s: float = 0.0) -> tuple[float, float]:
        """The stretch to read, of an input whose clock starts at `first_s`."""
        start = first_s if self.start is None else self.start
        return start, start + (self.duration or math.inf)
