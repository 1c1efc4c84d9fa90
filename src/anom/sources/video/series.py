"""A recorder's consecutive video files, read as one recording."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import cv2
from numpy import ndarray

from anom.errors import InputError, describe
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.video.decoding import Video
from anom.sources.video.frames import LONGEST_STEP_S, Frame, Sampler
from anom.sources.video.timeline import start_times

NAME_ERROR_S = 1.0  # file names give the time only to the second
SLACK_S = 2 * NAME_ERROR_S
LONGEST_OVERLAP_S = 120.0
SAME_TIME_S = 1e-3
NOISE_LEVELS = 2.0  # the root mean square difference between two encodings of one picture
CLEARLY_CLOSER = 0.7  # one difference between pictures, as a share of another


class VideoSeries:
    """Each file follows the one before, or starts at its own wall-clock time where that leaves a gap or an overlap."""

    live = False

    def __init__(self, parts: list[Video], options: ReadOptions) -> None:
        for part in parts:
            part.options = replace(options, start=None, duration=None)
        if len(parts) > 1 and all(part.log.start_time for part in parts):
            starts = dict(zip(parts, start_times(parts), strict=True))
            parts = sorted(parts, key=lambda part: starts[part].timestamp())
            for part in parts:
                part.log.start_time = starts[part]
        self.parts, self.options, self.log = parts, options, SourceLog(parts[0].log.source)
        self.end_s = 0.0
        self._starts: list[float] = []
        self._recent: deque[tuple[float, ndarray]] = deque()  # the times and smallest pictures of the latest frames

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        self.log.details["files"] = []
        for part in self.parts:
            for frame in self._frames_of(part, sampler):
                start_s, end_s = self.options.span(self.log)  # the first file gives the wall clock
                if frame.time_s >= end_s:
                    return
                if frame.time_s >= start_s:
                    yield frame

    def _frames_of(self, part: Video, sampler: Sampler) -> Iterator[Frame]:
        """Those that no earlier file has shown."""
        own = Sampler(sampler.rate, sampler.area, sampler.size)
        offset_s, at_seam = None, True
        try:
            for frame in part.frames(own):
                if offset_s is None:
                    offset_s, sampler.size = self._place(part, frame), own.size
                frame = frame._replace(time_s=offset_s + frame.time_s)
                if frame.time_s < self.end_s - SAME_TIME_S:
                    continue
                if at_seam:
                    step_s = frame.time_s - self._recent[-1][0] if self._recent else math.inf
                    seamless = step_s <= LONGEST_STEP_S and part.log.size == self.log.size
                    frame, at_seam = frame._replace(fresh=not seamless), False
                    self.log.size, self.log.fps = part.log.size, part.log.fps
                self._remember(frame)
                yield frame
            if part.log.error:
                self._recent.clear()
        except (InputError, OSError) as error:
            part.log.error = describe(error)
            self._recent.clear()
        finally:
            self._absorb(part, self._place(part, None) if offset_s is None else offset_s)

    def _remember(self, frame: Frame) -> None:
        self._recent.append((frame.time_s, frame.pyramid[-1]))
        while frame.time_s - self._recent[0][0] > LONGEST_OVERLAP_S:
            self._recent.popleft()

    def _place(self, part: Video, first: Frame | None) -> float:
        """The time of the part's second 0, which is noted at once, for the events that begin in it."""
        self._starts.append(offset_s := self._start_of(part, first))
        self.log.details["files"].append({"source": part.log.source, "start_s": round(offset_s, 3)})
        return offset_s

    def _start_of(self, part: Video, first: Frame | None) -> float:
        if not self._starts:
            self.log.start_time = part.log.start_time
        if not (self.log.start_time and part.log.start_time):
            return self.end_s
        stated_s = part.log.start_time.timestamp() - self.log.start_time.timestamp()
        if stated_s > self.end_s + SLACK_S:
            self._add_gap("no_frames", self.end_s, stated_s)
            return stated_s
        if first and stated_s < self.end_s - NAME_ERROR_S:
            if (seen_s := self._when_seen(first, stated_s + first.time_s)) is not None:
                return seen_s - first.time_s
            if stated_s < self.end_s - SLACK_S and "out_of_step" not in self.log.details:
                self.log.details["out_of_step"] = part.log.source
                part.log.notes.append("its time lies before the end of the last file, which it does not repeat")
        return self.end_s

    def _when_seen(self, frame: Frame, stated_s: float) -> float | None:
        """The time of the same picture near `stated_s`, unless it rather follows on. Names and rates can be wrong."""

        def difference(entry: tuple[float, ndarray]) -> float:
            return cv2.norm(entry[1], frame.pyramid[-1], cv2.NORM_L2) / math.sqrt(entry[1].size)

        near = [entry for entry in self._recent if abs(entry[0] - stated_s) <= SLACK_S]
        if not near:
            return None
        best = min(near, key=lambda entry: (difference(entry), abs(entry[0] - stated_s)))
        latest = self._recent[-1]
        if best is latest or difference(latest) < CLEARLY_CLOSER * difference(best):
            return None
        return best[0] if difference(best) < max(CLEARLY_CLOSER * difference(latest), NOISE_LEVELS) else None

    def _add_gap(self, kind: str, start_s: float, end_s: float) -> None:
        first_s, last_s = self.options.span(self.log)
        if end_s >= first_s and start_s < last_s:
            self.log.add_gap(kind, max(start_s, first_s), min(end_s, last_s))

    def _absorb(self, part: Video, offset_s: float) -> None:
        for gap in part.log.gaps:
            if offset_s + gap.end_s >= self.end_s:  # else the file before has covered it
                self._add_gap(gap.kind, max(offset_s + gap.start_s, self.end_s), offset_s + gap.end_s)
        own_end_s = max([part.end_s, *(gap.end_s for gap in part.log.gaps)])
        self.end_s = self.log.duration_s = max(self.end_s, offset_s + own_end_s)
        self.log.decode_errors += part.log.decode_errors
        self.log.notes += [f"{part.log.source}: {note}" for note in part.log.notes]
        if part.log.error:
            self.log.error = "; ".join(filter(None, [self.log.error, f"{part.log.source}: {part.log.error}"]))

    def pictures(self, start_s: float, end_s: float, rate: float, width: int) -> Iterator[tuple[float, ndarray]]:
        shown_s = -math.inf
        for part, offset_s in zip(self.parts, self._starts, strict=False):
            if offset_s < end_s and start_s < offset_s + part.end_s:
                for time_s, picture in part.pictures(start_s - offset_s, end_s - offset_s, rate, width):
                    if offset_s + time_s > shown_s and time_s <= end_s - offset_s:
                        shown_s = offset_s + time_s
                        yield shown_s, picture
