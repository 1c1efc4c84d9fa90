"""A video file or camera as a recording: each second is given as frames, or logged as a gap."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.secrets import is_url
from anom.sources.video.decoder import NOMINAL_FPS, Decoder
from anom.sources.video.frames import LONGEST_STEP_S, MAX_PIXELS, Frame, Sampler, check_size
from anom.sources.video.names import time_in_name
from anom.sources.video.opening import PLAYLIST_FORMATS, is_device, is_endless, open_video, video_streams
from anom.sources.video.pixels import luma_of, quarter_turns, upright_rgb

LONGEST_SMEAR_S = 20.0  # streams without keyframes heal by themselves
LONGEST_SEAM_S = 0.5  # of failures, where a file starts or two were glued together
MOST_HELD_BACK = 18  # packets that a sound decoder may take without giving a frame
LENGTH_SLACK_S = 1.0  # by which a whole file may fall short of its header
EARLIEST_YEAR = 1990  # a clock that was never set gives 1904 or 1970
FOR_EVER_S = 1e11  # a duration that never runs out


class Video:
    """One file, URL or device."""

    def __init__(self, location: str, options: ReadOptions, log: SourceLog, keep_pictures: bool = False) -> None:
        self.location, self.options, self.log, self.keep_pictures = location, options, log, keep_pictures
        self.live = is_url(location) or is_device(location)
        self.end_s = 0.0  # how far it has been read
        self.endless = False  # it has turned out to be a camera, and not a file
        self.lost: str | None = None  # why the connection ended, if not at the end of the video
        self._errors: dict[str, str] = {}  # by kind

    @contextmanager
    def _opened(self, fps: float | None, sampler: Sampler) -> Iterator[tuple[Decoder, Any, Any]]:
        with open_video(self.location, self.options.stream, self.options.source_certificate) as (container, stream):
            decoder = Decoder(container, stream, fps, sampler, self.live, is_endless(self.location))
            # A recorder's pieces share one clock, on which each starts later.
            decoder.starts_at_zero = not (self.options.join or time_in_name(Path(self.location)))
            yield decoder, container, stream

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        """Frames for analysis. Damaged stretches are left out, and logged."""
        with self._opened(self.options.fps, sampler) as (decoder, container, stream):
            self.endless, self.end_s, self.log.duration_s = decoder.endless, 0.0, decoder.stated_s
            self._describe(container, stream)
            start_s, end_s = self.options.span(self.log)
            if self.endless and end_s == math.inf:
                raise InputError("a camera never ends: give --duration, or use watch")
            with closing(decoder.frames(start_s)) as decoded:
                for time_s, frame in self._sound_frames(decoded, decoder, sampler):
                    if time_s >= start_s and sampler.wants(time_s):
                        self.log.fps = decoder.fps
                        yield self._sample(frame, time_s, sampler)
        if decoder.first_s is None:
            raise InputError(decoder.lost or "no frame could be decoded")

    def _describe(self, container: Any, stream: Any) -> None:
        self.log.details["codec"] = stream.codec_context.name
        self.log.start_time = self.log.start_time or _creation_time(container)
        streams = video_streams(container)
        if len(streams) > 1 and container.format.name not in PLAYLIST_FORMATS:  # those are one view in several sizes
            self.log.details["stream"] = which = f"{streams.index(stream) + 1} of {len(streams)}"
            if self.options.stream is None:
                self._fail("streams", f"only video stream {which} was analysed: choose each with --stream")

    def _sound_frames(
        self, decoded: Iterator[tuple[float, Any] | None], decoder: Decoder, sampler: Sampler
    ) -> Iterator[tuple[float, Any]]:
        """Those that are not smeared, up to the end of the stretch. The time between them is logged."""
        (start_s, end_s), clock = self.options.span(self.log), decoder.clock
        damaged_s: float | None = None
        restarts = 0
        for timed in decoded:
            if timed is None or timed[1].is_corrupt:
                self.log.decode_errors += self.end_s >= start_s
                damaged_s = self.end_s if damaged_s is None else damaged_s
            if timed is None:
                continue
            time_s, frame = timed
            previous_s, self.end_s = self.end_s, min(time_s + clock.period_s, end_s)
            if damaged_s is not None:
                healed = not frame.is_corrupt and (frame.key_frame or time_s - damaged_s > LONGEST_SMEAR_S)
                if not healed and time_s < end_s:
                    continue
                if restarts == clock.restarts or time_s - damaged_s > LONGEST_SEAM_S:
                    self._report_damage(damaged_s, time_s)
                damaged_s = None
                sampler.interrupt()
            elif time_s == decoder.first_s:
                self._report_lead_in(decoder, time_s)
            elif time_s - previous_s > max(LONGEST_STEP_S - clock.period_s, clock.period_s / 2):
                self._add_gap("no_frames", previous_s, time_s)
            if time_s >= end_s:
                return
            if restarts != clock.restarts:
                restarts = clock.restarts
                self.log.add_gap("clock_restart", time_s, time_s)
                sampler.interrupt()
            yield time_s, frame
        self.lost = decoder.lost
        if decoder.first_s is not None:
            self._check_ending(decoder, damaged_s)

    def _sample(self, frame: Any, time_s: float, sampler: Sampler) -> Frame:
        turns = quarter_turns(frame)
        size = (frame.height, frame.width) if turns % 2 else (frame.width, frame.height)
        if self.log.size is None:
            check_size(*size)
            self.log.size = size
        luma = luma_of(frame)
        taken = sampler.take(time_s, luma[::2] if frame.interlaced_frame else luma, size, turns)
        return taken._replace(picture=partial(upright_rgb, frame)) if self.keep_pictures else taken

    def _add_gap(self, kind: str, start_s: float, end_s: float) -> bool:
        """Whether any of it lies in the stretch that was asked for."""
        first_s, last_s = self.options.span(self.log)
        start_s, end_s = max(start_s, first_s), min(end_s, last_s)
        if start_s < end_s:
            self.log.add_gap(kind, start_s, end_s)
        return start_s < end_s

    def _fail(self, kind: str, cause: str) -> None:
        """A later cause of one kind takes the place of the earlier, and others stay."""
        earlier, self._errors[kind] = self._errors.get(kind), cause
        told = [known for known in (self.log.error or "").split("; ") if known and known != earlier]
        self.log.error = "; ".join([*told, cause])

    def _report_lead_in(self, decoder: Decoder, first_s: float) -> None:
        if self._add_gap("no_keyframe", 0.0, first_s):
            how = "between keyframes" if decoder.n_before_keyframe else "before its video"
            self.log.notes.append(f"starts {how}; analysed from the first keyframe, at {first_s:.1f} s")

    def _report_damage(self, start_s: float, end_s: float) -> None:
        if self._add_gap("damaged", start_s, end_s) and end_s >= LONGEST_SEAM_S:
            total_s = sum(gap.end_s - gap.start_s for gap in self.log.gaps if gap.kind == "damaged")
            self._fail("damaged", f"damaged: {total_s:.1f} s could not be decoded")

    def _check_ending(self, decoder: Decoder, damaged_s: float | None) -> None:
        clock, asked_s = decoder.clock, self.options.span(self.log)[1]
        if decoder.n_fruitless > MOST_HELD_BACK:
            damaged_s = self.end_s if damaged_s is None else damaged_s
            self.end_s += decoder.n_fruitless * clock.period_s
        good_s = self.end_s if damaged_s is None else damaged_s
        on_own_clock = not (clock.counting or clock.restarts or self.endless)
        reached_s = max(self.end_s, decoder.reached_s if on_own_clock else 0.0)
        stated_s = min(decoder.promised_s() or 0, asked_s) if on_own_clock else 0.0
        if stated_s - reached_s > LENGTH_SLACK_S + clock.period_s:
            self._add_gap("cut_short", good_s, stated_s)
            self._fail("ending", f"cut short: the video ends at {self.end_s:.1f} s of {stated_s:.1f} s")
            return
        if damaged_s is not None:
            self._report_damage(damaged_s, max(self.end_s, damaged_s + clock.period_s))
        if self.lost or (self.endless and asked_s < FOR_EVER_S and asked_s - self.end_s > LENGTH_SLACK_S):
            self._fail("ending", f"{self.lost or 'the stream stopped'}, at {self.end_s:.1f} s")
            if self.endless and asked_s < FOR_EVER_S:
                self._add_gap("outage", self.end_s, asked_s)
        elif reached_s - self.end_s > LONGEST_STEP_S and self._add_gap("no_frames", self.end_s, reached_s):
            self.log.notes.append(f"the video ends at {self.end_s:.1f} s, and the file goes on to {reached_s:.1f} s")
            self.end_s = reached_s
        self.log.duration_s = self.end_s

    def header(self) -> tuple[float | None, datetime | None]:
        """Its length in seconds and its `creation_time`, where it states them."""
        with suppress(InputError, OSError), self._opened(None, Sampler(None, 0)) as (decoder, container, _):
            return decoder.stated_s, _creation_time(container)
        return None, None

    def pictures(self, start_s: float, end_s: float, rate: float, width: int) -> Iterator[tuple[float, ndarray]]:
        """Upright RGB pictures of a stretch, at most `width` wide and `rate` a second, to show people."""
        if self.live:
            return
        ticks, shown_s = Sampler(rate, MAX_PIXELS), -math.inf
        restarts = any(gap.kind == "clock_restart" for gap in self.log.gaps)
        with self._opened(self.options.fps, ticks) as (decoder, *_):
            decoder.assumed_fps = NOMINAL_FPS  # a backdrop may be a single picture
            for time_s, frame in filter(None, decoder.frames(0 if restarts else start_s)):
                if time_s > max(end_s, decoder.first_s or 0):
                    return
                if time_s >= start_s and ticks.opens_tick(time_s, shown_s):
                    shown_s = time_s
                    yield time_s, upright_rgb(frame, width)


def _creation_time(container: Any) -> datetime | None:
    with suppress(ValueError):
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
        return created if created.year > EARLIEST_YEAR else None
    return None
