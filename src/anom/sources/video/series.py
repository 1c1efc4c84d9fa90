"""A recorder's consecutive video files, read as one recording."""

from collections.abc import Iterator
from dataclasses import replace

from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.video.decoding import Video
from anom.sources.video.frames import Frame, Sampler

SLACK_S = 2.0  # file names give the time only to the second


class VideoSeries:
    """Each file follows the one before, or starts at its own wall-clock time where that leaves a gap."""

    live = False

    def __init__(self, parts: list[Video], options: ReadOptions, log: SourceLog) -> None:
        self.parts, self.options, self.log = parts, options, log
        self.end_s = 0.0
        self._starts: list[float] = []
        for part in parts:
            part.options = replace(options, start=None, duration=None)

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        start_s, end_s = self.options.span()
        continuing = False
        self.log.details["files"] = []
        for part in self.parts:
            own = Sampler(sampler.rate, sampler.area, sampler.size)
            offset_s = None
            try:
                for frame in part.frames(own):
                    if offset_s is None:
                        offset_s = self._place(part)
                        seamless = continuing and offset_s == self.end_s and part.log.size == self.log.size
                        frame, sampler.size = frame._replace(fresh=not seamless), own.size
                        self.log.size, self.log.fps = part.log.size, part.log.fps
                    if offset_s + frame.time_s >= end_s:
                        return
                    if offset_s + frame.time_s >= start_s:
                        yield frame._replace(time_s=offset_s + frame.time_s)
            except (InputError, OSError) as error:
                part.log.error = str(error)
            finally:
                self._absorb(part, self.end_s if offset_s is None else offset_s)
            continuing = part.log.error is None

    def _place(self, part: Video) -> float:
        if not self._starts:
            self.log.start_time = part.log.start_time
        first, own = self.log.start_time, part.log.start_time
        if first and own and (stated_s := own.timestamp() - first.timestamp()) > self.end_s + SLACK_S:
            self.log.add_gap("no_frames", self.end_s, stated_s)
            return stated_s
        return self.end_s

    def _absorb(self, part: Video, offset_s: float) -> None:
        self._starts.append(offset_s)
        self.end_s = self.log.duration_s = offset_s + part.end_s
        self.log.details["files"].append({"source": part.log.source, "start_s": round(offset_s, 3)})
        self.log.decode_errors += part.log.decode_errors
        self.log.notes += [f"{part.log.source}: {note}" for note in part.log.notes]
        for gap in part.log.gaps:
            self.log.add_gap(gap.kind, offset_s + gap.start_s, offset_s + gap.end_s)
        if part.log.error:
            self.log.error = "; ".join(filter(None, [self.log.error, f"{part.log.source}: {part.log.error}"]))

    def pictures(self, start_s: float, end_s: float, rate: float, width: int) -> Iterator[tuple[float, ndarray]]:
        for part, offset_s in zip(self.parts, self._starts, strict=False):
            if offset_s < end_s and start_s < offset_s + part.end_s:
                for time_s, picture in part.pictures(start_s - offset_s, end_s - offset_s, rate, width):
                    yield offset_s + time_s, picture
