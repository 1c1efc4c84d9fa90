"""A camera's frames, read on their own thread, through stalls and restarts."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from anom.errors import InputError, describe
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.video.decoding import FOR_EVER_S, Video
from anom.sources.video.frames import Frame, Sampler

MOST_WAITING = 8  # frames; older ones are dropped, which bounds the delay
LONGEST_LAG_S = 5.0  # of decoding behind the camera, before a new connection skips the backlog
FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 10.0
CLOCK_DRIFT = 1e-3


class Feed:
    """Frame times are seconds since the first frame, across all connections.

    `on_outage` hears the cause when the camera is lost, and None when it is back.
    """

    def __init__(
        self,
        location: str,
        options: ReadOptions,
        log: SourceLog,
        sampler: Sampler,
        on_outage: Callable[[str | None], None],
        keep_pictures: bool,
    ) -> None:
        self._location, self._options, self._log, self._sampler = location, options, log, sampler
        self._on_outage, self._keep_pictures = on_outage, keep_pictures
        self._frames: deque[Frame] = deque(maxlen=MOST_WAITING)
        self._change = threading.Condition()
        self._stop = threading.Event()
        self._first_at: float | None = None  # on the monotonic clock
        self._latest_s = 0.0
        self.connected = self.ended = self._lost = False
        self._failure: BaseException | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def next(self, wait_s: float) -> Frame | None:
        with self._change:
            self._change.wait_for(lambda: self._frames or self._failure, wait_s)
            if self._failure:
                raise self._failure
            frame = self._frames.popleft() if self._frames else None
            self._change.notify_all()
            return frame

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        wait_s = FIRST_WAIT_S
        while not self._stop.is_set() and not self.ended:
            began = time.monotonic()
            try:
                cause = self._read()
            except (InputError, OSError) as error:
                cause = describe(error)
            except BaseException as error:
                self._failure = error
                return
            self.connected = False
            if not (self._lost or self.ended or self._stop.is_set()):
                self._lost = True
                self._on_outage(cause)
            wait_s = (
                FIRST_WAIT_S if time.monotonic() - began > 3 * LONGEST_WAIT_S else min(1.6 * wait_s, LONGEST_WAIT_S)
            )
            self._stop.wait(wait_s)

    def _read(self) -> str:
        """One connection, and why it ended."""
        own = SourceLog(self._log.source)
        video = Video(self._location, replace(self._options, start=None, duration=FOR_EVER_S), own, self._keep_pictures)
        self._sampler.restart()
        offset_s, least_lag_s, previous_s = None, math.inf, 0.0
        for frame in video.frames(self._sampler):
            if self._stop.is_set():
                return "stopped"
            if offset_s is None:
                offset_s = self._connect(own) - frame.time_s
            self._latest_s = offset_s + frame.time_s
            self._absorb(own, offset_s)
            lag_s = time.monotonic() - (self._first_at or 0) - self._latest_s
            least_lag_s = min(least_lag_s + CLOCK_DRIFT * (frame.time_s - previous_s), lag_s)
            previous_s = frame.time_s
            if video.endless:
                if lag_s > least_lag_s + LONGEST_LAG_S:
                    return "the picture fell behind the clock"
                self._set_wall_clock(lag_s - least_lag_s)
            self._put(frame._replace(time_s=self._latest_s), wait=not video.endless)
        if offset_s is not None and not (video.endless or video.lost):
            self._absorb(own, offset_s)
            with self._change:
                self._change.wait_for(lambda: not self._frames or self._stop.is_set(), 60)
            self.ended = True
        return video.lost or "the stream stopped"

    def _connect(self, own: SourceLog) -> float:
        """The time that this connection's first frame gets."""
        self._log.size, self.connected = own.size, True
        start_s = 0.0
        if self._first_at is None:
            self._first_at, self._log.start_time = time.monotonic(), datetime.now().astimezone()
        else:
            # On a whole second, so that the sampler's ticks stay the scorer's.
            start_s = math.ceil(max(time.monotonic() - self._first_at, self._latest_s + 1))
            self._log.add_gap("outage", self._latest_s, start_s)
        if self._lost:
            self._lost = False
            self._on_outage(None)
        return start_s

    def _absorb(self, own: SourceLog, offset_s: float) -> None:
        self._log.fps, self._log.error = own.fps, self._log.error or own.error
        self._log.decode_errors += own.decode_errors
        for gap in own.gaps:
            self._log.add_gap(gap.kind, offset_s + gap.start_s, offset_s + gap.end_s)
        own.decode_errors, own.gaps = 0, []

    def _set_wall_clock(self, late_s: float) -> None:
        """A camera's clock drifts from ours, by minutes over months."""
        origin = datetime.now().astimezone() - timedelta(seconds=self._latest_s + late_s)
        if self._log.start_time is None or abs((origin - self._log.start_time).total_seconds()) > 0.2:
            self._log.start_time = origin

    def _put(self, frame: Frame, wait: bool) -> None:
        with self._change:
            while wait and len(self._frames) == MOST_WAITING and not self._stop.is_set():
                self._change.wait(0.2)
            if len(self._frames) == MOST_WAITING:
                self._log.dropped_frames += 1
                if self._frames.popleft().fresh:
                    self._frames[0] = self._frames[0]._replace(fresh=True)
            self._frames.append(frame)
            self._change.notify_all()
