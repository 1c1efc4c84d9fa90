"""Video files and streams, decoded by PyAV."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.secrets import expanded, is_url
from anom.sources.video.frames import MAX_PIXELS, Frame, Sampler, check_size

TIMEOUT_S = 5.0
LONGEST_SMEAR_S = 20.0  # streams without keyframes heal by themselves
CLOCK_JUMP_S = 1.1
MOST_HELD_BACK = 18  # packets that a sound decoder may take without giving a frame
# Tags need not be UTF-8. PyAV 19 always allows for that, and no longer takes the option.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
PLANAR_BYTES = re.compile(r"gray|nv\d\d|yuv[aj]?4\d\dp")


def is_device(location: str) -> bool:
    return not is_url(location) and Path(location).is_char_device()


def is_endless(location: str) -> bool:
    """Whether it is surely a camera. An HTTP address may be a file."""
    return is_device(location) or (is_url(location) and not location.lower().startswith(("http", "file")))


@contextmanager
def open_video(location: str) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream. Errors give only the cause, since PyAV's own hold the whole URL."""
    settings: dict[str, Any]
    if is_url(location):
        options = {"rtsp_transport": "tcp", "analyzeduration": "1000000"}
        settings = {"file": expanded(location), "timeout": TIMEOUT_S, "options": options}
    elif is_device(location):
        settings = {"file": location, "format": "v4l2"}
    elif Path(location).stat().st_size == 0 and Path(location).is_file():
        raise InputError("the file is empty")
    else:
        # The prefix keeps a colon in the name from being read as a protocol.
        settings = {"file": f"file:{location}", "options": {"pattern_type": "none", "max_pixels": str(MAX_PIXELS)}}
    cause = None
    try:
        container = av.open(**settings, **LENIENT_TAGS)
    except av.InvalidDataError:
        cause = "not a video, or its index is missing because the recording was cut short"
    except av.ExitError:
        cause = f"no answer within {TIMEOUT_S:g} s"
    except (av.FFmpegError, OSError) as error:
        cause = error.strerror or "cannot be opened"
    if cause:  # raised out here, so that the first error is not kept as its context
        raise InputError(cause)
    with container:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None or container.format.name == "tty":
            raise InputError("it holds no video that can be decoded")
        yield container, stream


def luma_of(frame: Any) -> ndarray:
    """The picture's brightness, without a copy where the format allows."""
    if PLANAR_BYTES.fullmatch(frame.format.name):
        plane = frame.planes[0]
        if plane.line_size > 0:
            return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]
    return frame.to_ndarray(format="gray16le" if frame.format.components[0].bits > 8 else "gray")


def _timestamp(frame: Any, container: Any) -> float | None:
    """AVI stores only the order of decoding, and frames come out in the order of showing."""
    if container.format.name != "avi":
        return frame.time
    return None if frame.dts is None else float(frame.dts * frame.time_base)


def quarter_turns(frame: Any) -> int:
    return round(frame.rotation / 90) % 4


def upright_rgb(frame: Any, width: int) -> ndarray:
    turns = quarter_turns(frame)
    scale = min(1, width / (frame.height if turns % 2 else frame.width))
    size = {"width": round(frame.width * scale), "height": round(frame.height * scale)}
    return np.rot90(frame.to_ndarray(format="rgb24", interpolation="AREA", **size), turns)


class Clock:
    """Seconds from the first frame, rising whatever the timestamps do."""

    def __init__(self, period_s: float, counting: bool) -> None:
        self.period_s, self.counting = period_s, counting
        self.origin: float | None = None  # the timestamp of second 0
        self.now_s = -period_s
        self.restarts = 0

    def advance(self, timestamp: float | None) -> float:
        following = self.now_s + self.period_s
        if timestamp is None or self.counting:
            self.now_s = following
            return following
        if self.origin is None or timestamp - self.origin < self.now_s - CLOCK_JUMP_S / 2:
            self.restarts += self.origin is not None
            self.origin = timestamp - following
        time_s = round(timestamp - self.origin, 6)
        self.now_s = time_s if time_s > self.now_s else self.now_s + self.period_s / 8
        return self.now_s


class Video:
    """One file, URL or device."""

    def __init__(self, location: str, options: ReadOptions, log: SourceLog, keep_pictures: bool = False) -> None:
        self.location, self.options, self.log, self.keep_pictures = location, options, log, keep_pictures
        self.live = is_url(location) or is_device(location)
        self.end_s = 0.0  # how far it has been read
        self._n_fruitless = 0  # packets since the last frame

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        """Frames for analysis. Damaged stretches are left out, and logged."""
        start_s, end_s = self.options.span()
        with open_video(self.location) as (container, stream):
            clock = self._prepare(container, stream, sampler)
            if self.live and end_s == math.inf and (is_endless(self.location) or self.log.duration_s is None):
                raise InputError("a camera never ends: give --duration, or use watch")
            if re.match("mov|matroska", container.format.name):  # their clocks never restart
                self._skip_to(start_s, container, stream, clock, sampler)
            damaged_s: float | None = None
            restarts = 0
            for frame in self._decode(container, stream, clock, sampler):
                if frame is None or frame.is_corrupt:
                    if self.end_s >= start_s:
                        self.log.decode_errors += 1
                    damaged_s = self.end_s if damaged_s is None else damaged_s
                    if frame is None:
                        continue
                time_s = clock.advance(_timestamp(frame, container))
                if time_s >= end_s:
                    break
                previous_s, self.end_s = self.end_s, time_s + clock.period_s
                if damaged_s is not None:
                    if frame.is_corrupt or not (frame.key_frame or time_s - damaged_s > LONGEST_SMEAR_S):
                        continue
                    if restarts == clock.restarts or time_s - damaged_s > 0.5:  # else it is the seam of two files
                        self._report_damage(max(damaged_s, start_s), time_s)
                    damaged_s = None
                    sampler.interrupt()
                elif time_s - previous_s > CLOCK_JUMP_S and time_s > start_s:
                    self.log.add_gap("no_frames", max(previous_s, start_s), time_s)
                if restarts != clock.restarts:
                    restarts = clock.restarts
                    self.log.add_gap("clock_restart", time_s, time_s)
                    sampler.interrupt()
                if time_s >= start_s and sampler.wants(time_s):
                    yield self._sample(frame, time_s, sampler)
            else:
                self._check_ending(container, clock, damaged_s)
                return
            if damaged_s is not None:
                self._report_damage(max(damaged_s, start_s), end_s)

    def _prepare(self, container: Any, stream: Any, sampler: Sampler) -> Clock:
        codec, log = stream.codec_context, self.log
        if codec.width:
            check_size(codec.width, codec.height)
        codec.thread_count = 1
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        if codec.width * codec.height >= 16 * sampler.area:  # blocks vanish in so small a copy
            codec.options["skip_loop_filter"] = "all"
        log.fps = self.options.fps or float(stream.guessed_rate or stream.average_rate or 25)
        raw = bool(container.format.flags & av.format.Flags.no_timestamps.value)
        if container.format.name == "avi" and stream.frames:  # its duration is scaled down to what is left of the file
            log.duration_s = float(stream.frames * stream.time_base)
        elif stream.duration and not raw:
            log.duration_s = float(stream.duration * stream.time_base)
        elif container.duration and not raw:
            # Matroska gives the time of the end, wherever the clock started.
            first = container.start_time or 0
            log.duration_s = (container.duration - (first if container.duration > first else 0)) / av.time_base
        log.details["codec"] = codec.name
        if log.start_time is None:
            with suppress(ValueError):
                created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
                log.start_time = created if created.year > 1990 else None
        return Clock(1 / log.fps, raw or self.options.fps is not None)

    def _skip_to(self, start_s: float, container: Any, stream: Any, clock: Clock, sampler: Sampler) -> None:
        """Seek to the keyframe before `start_s`, once the first frame has shown where the clock starts."""
        if start_s <= 2 or clock.counting or self.live:
            return
        first = next(filter(None, self._decode(container, stream, clock, sampler)), None)
        if first is not None and (first_s := _timestamp(first, container)) is not None:
            clock.advance(first_s)
            with suppress(av.FFmpegError):  # then it is decoded all the way
                container.seek(int((first_s + start_s - 1) / stream.time_base), stream=stream)

    def _decode(self, container: Any, stream: Any, clock: Clock, sampler: Sampler) -> Iterator[Any]:
        """Decoded frames, and None for each packet that failed."""
        codec, started, failures = stream.codec_context, False, 0
        time_base = float(stream.time_base or 0)
        # AVI and the like stamp packets in decoding order, which says nothing of when their frames are shown.
        may_skip = not clock.counting and re.match("mov|matroska|mpegts|rtsp", container.format.name) is not None
        while failures < 100:
            try:
                for packet in container.demux(stream):
                    if not started and not packet.is_keyframe and packet.size:
                        if not self.log.notes and not self.live:
                            self.log.notes.append("starts between keyframes; analysed from the first one")
                        continue
                    started = True
                    if may_skip and clock.origin is not None and packet.pts is not None:
                        due_s = packet.pts * time_base - clock.origin
                        wanted = sampler.opens_tick(due_s, due_s - clock.period_s)
                        codec.skip_frame = "DEFAULT" if wanted else "NONREF"
                    self._n_fruitless += 1
                    try:
                        for frame in packet.decode():
                            if packet.size:  # the last, empty packet only drains the decoder
                                self._n_fruitless = 0
                            yield frame
                    except av.FFmpegError:
                        yield None
                return
            except (av.FFmpegError, OSError):
                failures += 100 if self.live else 1
            yield None

    def _sample(self, frame: Any, time_s: float, sampler: Sampler) -> Frame:
        turns = quarter_turns(frame)
        size = (frame.height, frame.width) if turns % 2 else (frame.width, frame.height)
        if self.log.size is None:
            check_size(*size)
            self.log.size = size
        luma = luma_of(frame)
        taken = sampler.take(time_s, luma[::2] if frame.interlaced_frame else luma, size, turns)
        return taken._replace(picture=partial(upright_rgb, frame)) if self.keep_pictures else taken

    def _report_damage(self, start_s: float, end_s: float) -> None:
        if start_s <= 0 < end_s < 0.5 or end_s < start_s:
            return
        self.log.add_gap("damaged", start_s, end_s)
        self.log.error = f"damaged: {sum(gap.end_s - gap.start_s for gap in self.log.gaps):.1f} s could not be decoded"

    def _check_ending(self, container: Any, clock: Clock, damaged_s: float | None) -> None:
        if self.end_s == 0:
            raise InputError("no frame could be decoded")
        if self._n_fruitless > MOST_HELD_BACK:
            damaged_s = self.end_s if damaged_s is None else damaged_s
            self.end_s += self._n_fruitless * clock.period_s
        stated_s = min(self.log.duration_s or 0, self.options.span()[1])
        guessed = self.live or clock.counting or clock.restarts or container.format.name.startswith("mpeg")
        if not guessed and stated_s - self.end_s > 1 + clock.period_s:
            self.log.add_gap("cut_short", self.end_s if damaged_s is None else damaged_s, stated_s)
            self.log.error = f"cut short: the video ends at {self.end_s:.1f} s of {stated_s:.1f} s"
            return
        if damaged_s is not None:
            self._report_damage(damaged_s, self.end_s)
        self.log.duration_s = self.end_s

    def pictures(self, start_s: float, end_s: float, rate: float, width: int) -> Iterator[tuple[float, ndarray]]:
        """Upright RGB pictures of a stretch, at most `width` wide and `rate` a second, to show people."""
        if self.live:
            return
        with open_video(self.location) as (container, stream):
            sampler = Sampler(rate, MAX_PIXELS)
            spare = Video(self.location, self.options, SourceLog(""))
            clock, shown_s = spare._prepare(container, stream, sampler), -math.inf
            if not any(gap.kind == "clock_restart" for gap in self.log.gaps):
                spare._skip_to(start_s, container, stream, clock, sampler)
            for frame in filter(None, spare._decode(container, stream, clock, sampler)):
                time_s = clock.advance(_timestamp(frame, container))
                if time_s > end_s:
                    return
                if time_s >= start_s and sampler.opens_tick(time_s, shown_s):
                    shown_s = time_s
                    yield time_s, upright_rgb(frame, width)
