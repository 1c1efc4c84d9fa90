"""From an open container's packets to timed frames."""

import math
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any

import av

from anom.errors import InputError
from anom.sources.video import opening, packets
from anom.sources.video.clocks import ArrivalClock, Clock
from anom.sources.video.frames import MAX_PIXELS, Sampler, check_size

NOMINAL_FPS = 25.0  # until the true rate is known
MOST_FAILURES = 100  # to read a file's packets
SHORTEST_LEAD_IN_S = 0.5  # sound that starts sooner than the picture by less is only the muxer's doing
LONGEST_LEAD_IN_S = 3600.0  # by more, it has a clock of its own
LONGEST_CUT_S = 30.0  # a copy that was cut between keyframes may leave its clock empty up to the first one
LEAST_SHRINKING = 16  # in area, from which a codec's blocks vanish, and need no smoothing
SHORTEST_SEEK_S, SEEK_EARLY_S = 2.0, 1.0
NO_TIMES = "it carries no times: give its rate with --fps"


class Decoder:
    """`remote` sources can stall. Those that are `endless` have no start of their own, so second 0 is a frame's."""

    def __init__(
        self, container: Any, stream: Any, fps: float | None, sampler: Sampler, remote: bool, endless: bool
    ) -> None:
        self._container, self._stream, self._sampler, self._remote = container, stream, sampler, remote
        self._format, codec = container.format.name, stream.codec_context
        if codec.width:
            check_size(codec.width, codec.height)
        codec.thread_count = 1
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        if codec.width * codec.height >= LEAST_SHRINKING * sampler.area:
            # Not in frames that others build on: the error would grow, and each keyframe would look like a shake.
            codec.options["skip_loop_filter"] = "noref"
        unstamped = container.format.flags & av.format.Flags.no_timestamps.value
        self._raw = bool(unstamped or re.search("image2|_pipe$", self._format))
        self._is_indexed = re.match("mov|matroska", self._format) is not None  # and its clock never restarts
        self._stamps_showing = re.match("mov|matroska|mpegts|rtsp", self._format) is not None
        self._codec, self._unit_s = codec, float(stream.time_base or 0)
        self.stated_s = None if self._raw else _stated_length_s(container, stream)
        self.endless = endless or (remote and self.stated_s is None and (container.size or 0) <= 0)
        self._fps = fps or (codec.framerate if self._raw else stream.guessed_rate or stream.average_rate or NOMINAL_FPS)
        self._arrivals = ArrivalClock() if self.endless and not self._fps else None
        self._arrived_s: float | None = None
        counting = not self._arrivals and (self._raw or fps is not None)
        self.clock = Clock(1 / float(self._fps or NOMINAL_FPS), counting)
        self.assumed_fps: float | None = None  # for a file without times, which is otherwise refused
        self.starts_at_zero = False  # whether timestamp 0 may be taken for the start of the recording
        self.first_s: float | None = None  # the time of the first frame
        self.n_before_keyframe = 0  # packets
        self.n_fruitless = 0  # packets since the last frame
        self.lost: str | None = None  # why a connection ended, if not at the end of the video
        self._started = self._is_skipping = False
        self._earliest, self._latest = math.inf, -math.inf  # timestamps, in any stream

    @property
    def fps(self) -> float:
        return float(self._fps) if self._fps else round(1 / self.clock.period_s, 2)

    @property
    def reached_s(self) -> float:
        """How far any stream has been read, sound included."""
        return 0.0 if self.clock.origin is None else self._latest - self.clock.origin

    def frames(self, seek_s: float = 0.0) -> Generator[tuple[float, Any] | None]:
        """Times and frames, and None for each failure. Most of those before `seek_s` may be left out."""
        doubted = False  # multipart JPEG ends with a boundary, which FFmpeg takes for damage
        for _ in range(MOST_FAILURES):
            try:
                with closing(self._packets()) as own_packets:
                    for packet in own_packets:
                        if doubted and packet.size:
                            doubted = False
                            yield None
                        yield from self._decode(packet, seek_s)
                break
            except (av.FFmpegError, OSError) as error:
                if self._format == "mpjpeg" and isinstance(error, av.InvalidDataError):
                    doubted = True
                    continue
                if self._remote:
                    self.lost = "the stream stopped"
                    break
            yield None
        else:
            self.lost = "the rest cannot be read"
        if self._arrivals and self._started and self.first_s is None and not self.lost:
            raise InputError(NO_TIMES)  # it all came at once, so it is a file

    def _packets(self) -> Generator[Any]:
        """The video's, from its first keyframe. The other streams show how far the file's clock runs."""
        heard_at = time.monotonic()
        with closing((packets.as_they_arrive if self._arrivals else packets.on_demand)(self._container)) as arriving:
            for packet, arrived_at in arriving:
                self._note_span(packet)
                if packet.stream is self._stream:
                    self._started = self._started or packet.is_keyframe or not packet.size
                    if self._arrivals and packet.size:
                        self._arrived_s = self._arrivals.advance(arrived_at)
                    if self._started:
                        yield packet
                    else:
                        self.n_before_keyframe += 1
                    heard_at = time.monotonic()
                elif self.endless and arrived_at - heard_at > opening.TIMEOUT_S:
                    self.lost = f"no video for {opening.TIMEOUT_S:g} s, though the connection is alive"
                    return

    def _note_span(self, packet: Any) -> None:
        stamp = packet.dts if packet.pts is None or self._format == "avi" else packet.pts
        unit_s = self._unit_s if packet.stream is self._stream else float(packet.time_base or 0)
        if stamp is not None and unit_s and not packet.is_discard:
            self._earliest = min(self._earliest, stamp * unit_s)
            self._latest = max(self._latest, (stamp + (packet.duration or 0)) * unit_s)

    def _decode(self, packet: Any, seek_s: float) -> Iterator[tuple[float, Any] | None]:
        self._skip_if_unwanted(packet)
        self.n_fruitless += 1
        try:
            frames = packet.decode()
        except av.FFmpegError:
            yield None
            return
        if frames and packet.size:  # the last, empty packet only drains the decoder
            self.n_fruitless = 0
        for frame in frames:
            timestamp = self._timestamp(frame)
            if self._arrivals:
                if timestamp is None:
                    continue
                self.clock.period_s = self._arrivals.period_s or self.clock.period_s
            if self.first_s is not None:
                yield self.clock.advance(timestamp), frame
                continue
            self.first_s = self._start_clock(timestamp)
            yield self.first_s, frame
            if packet.size:
                self._seek(seek_s)

    def _skip_if_unwanted(self, packet: Any) -> None:
        """AVI and the like stamp packets in decoding order, which says nothing of when their frames are shown."""
        origin = self.clock.origin
        if origin is not None and self._stamps_showing and (stamp := packet.pts) is not None:
            due_s = stamp * self._unit_s - origin
            wanted = self._sampler.opens_tick(due_s, due_s - self.clock.period_s)
            if wanted == self._is_skipping:
                self._codec.skip_frame, self._is_skipping = "DEFAULT" if wanted else "NONREF", not wanted

    def _timestamp(self, frame: Any) -> float | None:
        if self._arrivals:
            return self._arrived_s
        if self._format == "avi":  # it stores only the order of decoding, and frames come in the order of showing
            return None if frame.dts is None else float(frame.dts * frame.time_base)
        return frame.time

    def _start_clock(self, timestamp: float | None) -> float:
        """A file's clock starts with its first packet, whether or not that gives a picture."""
        if not (self._fps or self._arrivals):
            # A raw stream states its rate with its first keyframe.
            self._fps = self._stream.codec_context.framerate or self.assumed_fps
            if not self._fps:
                raise InputError(NO_TIMES)
            self.clock.period_s = 1 / float(self._fps)
        if self.clock.counting or timestamp is None:
            lead_in_s = self.n_before_keyframe * self.clock.period_s
        else:
            cut = self.starts_at_zero and self._is_indexed and 0 < self._earliest < LONGEST_CUT_S
            lead_in_s = timestamp - (0.0 if cut and not self.n_before_keyframe else self._earliest)
        shortest_s = 0 if self.n_before_keyframe else SHORTEST_LEAD_IN_S
        if self.endless or not shortest_s < lead_in_s < LONGEST_LEAD_IN_S:
            lead_in_s = 0.0
        self.clock.now_s = lead_in_s - self.clock.period_s
        return self.clock.advance(timestamp)

    def _seek(self, time_s: float) -> None:
        """To the keyframe before."""
        origin = self.clock.origin
        far = time_s - self.clock.now_s > SHORTEST_SEEK_S
        if far and origin is not None and not self._remote and self._is_indexed:
            with suppress(av.FFmpegError):  # then it is decoded all the way
                target = (origin + time_s - SEEK_EARLY_S) / self._stream.time_base
                self._container.seek(int(target), stream=self._stream)

    def promised_s(self) -> float | None:
        """Where the header says that the file ends. MPEG streams have no header, so their length is a guess."""
        if self._format.startswith("mpeg"):
            return None
        if self.stated_s is None or self.clock.origin is None or self._format == "avi":
            return self.stated_s
        if self._format.startswith("matroska"):
            end_s = (self._container.duration or 0) / av.time_base - self.clock.origin
            return end_s if end_s > 0 else self.stated_s
        if not self._stream.duration:
            return self.stated_s
        own_start = float((self._stream.start_time or 0) * self._stream.time_base)
        return self.stated_s + min(max(own_start - self.clock.origin, 0.0), self.first_s or 0.0)


def _stated_length_s(container: Any, stream: Any) -> float | None:
    if container.format.name == "avi" and stream.frames:  # its duration is scaled down to what is left of the file
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if not container.duration:
        return None
    first = container.start_time or 0  # Matroska gives the time of the end, wherever the clock started
    return (container.duration - (first if container.duration > first else 0)) / av.time_base
