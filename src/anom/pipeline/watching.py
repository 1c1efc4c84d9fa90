"""Following one source as it comes."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from numpy import ndarray

from anom.alarms.events import Event, Update
from anom.common.threads import single_threaded_libraries
from anom.errors import InputError
from anom.picture.pairs import LONGEST_BRIDGE_S
from anom.pipeline.account import settle
from anom.pipeline.stream import Stream
from anom.sources.inputs import Footage, Recording
from anom.sources.log import SourceLog, Stretch
from anom.sources.secrets import expanded
from anom.sources.tables.track_table import TrackTable
from anom.sources.video.decoding import Video
from anom.sources.video.feed import Feed
from anom.sources.video.frames import LONGEST_STEP_S, Frame, Sampler

HEARTBEAT_S = 10.0
POLL_S = 0.2
CONDITION_OVER_S = 1.5
RECEIVING_S = 2.0  # since the last frame
SNAPSHOT_FRAMES = 12  # kept, to find the one at an event's peak

Notify = Callable[[dict[str, Any]], None]
Snapshot = Callable[[Frame, Event], ndarray]


def follow(
    stream: Stream, recording: Recording, notify: Notify, stop: threading.Event, snapshot: Snapshot | None
) -> Iterator[Update]:
    """Push a recording through a stream until it ends or `stop` is set. Open events then end."""
    log, end_s = recording.log, None
    with log.catching_errors(), single_threaded_libraries:
        stream.require_kind(isinstance(recording, TrackTable))
        if isinstance(recording, TrackTable):
            yield from _replay(stream, recording, stop)
        else:
            frames = _frames(recording, stream.sampler, notify, snapshot is not None)
            yield from _Watch(stream, notify, snapshot, recording.live).run(frames, stop)
            end_s = None if recording.live else recording.end_s
    yield from stream.close(end_s)
    if not stop.is_set():
        if recording.live and not (log.analysed_s or log.blind_s):
            log.fail("no picture was received")
        settle(recording)
    if log.error and not (recording.live and stop.is_set()):
        raise InputError(f"{log.source}: {log.error}")


def _replay(stream: Stream, table: TrackTable, stop: threading.Event) -> Iterator[Update]:
    for updates in stream.read(table):
        yield from updates
        if stop.is_set():
            return


def _frames(recording: Footage, sampler: Sampler, notify: Notify, snapshots: bool) -> Iterator[Frame | None]:
    """Frames, and None now and then while a camera gives none."""
    if isinstance(recording, Video):
        recording.keep_pictures = snapshots
    if not (isinstance(recording, Video) and recording.live):
        yield from recording.frames(sampler)
        return
    expanded(recording.location)  # a missing password will not mend itself, so fail now

    def on_outage(cause: str | None) -> None:
        notify({"type": "outage", "state": "start" if cause else "end", "time": wall_now(), "reason": cause})

    own_sampler = Sampler(sampler.rate, sampler.area, sampler.size)
    feed = Feed(recording.location, recording.options, recording.log, own_sampler, on_outage, snapshots)
    deadline = time.monotonic() + (recording.options.duration or float("inf"))
    try:
        while not feed.ended and time.monotonic() < deadline:
            yield feed.next(POLL_S)
    finally:
        feed.close()


def wall_now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class _Watch:
    """Pushes frames into a stream, and tells of everything that is not an event."""

    def __init__(self, stream: Stream, notify: Notify, snapshot: Snapshot | None, is_live: bool) -> None:
        self._stream, self._notify, self._snapshot, self._is_live = stream, notify, snapshot, is_live
        self._log: SourceLog = stream.log
        self._recent: deque[Frame] = deque(maxlen=SNAPSHOT_FRAMES if snapshot else 0)
        self._lasting: list[Stretch] = []
        self._n_told, self._told_error = 0, False

    def run(self, frames: Iterator[Frame | None], stop: threading.Event) -> Iterator[Update]:
        beat_at = seen_at = time.monotonic()
        for frame in frames:
            now = time.monotonic()
            if frame is not None:
                seen_at = now
                self._recent.append(frame)
                yield from map(self._illustrated, self._stream.push_sampled(frame))
                self._tell_conditions(frame.time_s)
                self._tell_problem()
            elif now - seen_at > 2 * LONGEST_STEP_S:
                is_over = now - seen_at > LONGEST_BRIDGE_S
                yield from map(self._illustrated, self._stream.close() if is_over else self._stream.pause())
            if now - beat_at >= HEARTBEAT_S:
                beat_at, log = now, self._log
                figures = {"analysed_s": round(log.analysed_s, 1), "blind_s": round(log.blind_s, 1)}
                counts = {"dropped_frames": log.dropped_frames, "decode_errors": log.decode_errors}
                counts |= {"bridged_frames": log.torn_frames + log.repeated_frames + log.lost_frames}
                self._notify(
                    {
                        "type": "heartbeat",
                        "time": wall_now(),
                        "receiving": now - seen_at < RECEIVING_S,
                        **figures,
                        **counts,
                    }
                )
            if stop.is_set():
                break
        self._tell_conditions(float("inf"))

    def _tell_conditions(self, now_s: float) -> None:
        log = self._log
        begun = log.conditions[len(log.conditions) - (log.n_conditions - self._n_told) :]
        self._n_told = log.n_conditions
        self._lasting += begun
        over = [condition for condition in self._lasting if now_s - condition.end_s > CONDITION_OVER_S]
        for state, conditions in (("start", begun), ("end", over)):
            for condition in conditions:
                span = {"start_s": round(condition.start_s, 3), "end_s": round(condition.end_s, 3)}
                time_text = log.wall_time(condition.start_s if state == "start" else condition.end_s) or wall_now()
                self._notify({"type": "condition", "state": state, "time": time_text, "kind": condition.kind, **span})
        self._lasting = [condition for condition in self._lasting if condition not in over]

    def _tell_problem(self) -> None:
        """A camera has no end at which its error could be raised."""
        if self._is_live and self._log.error and not self._told_error:
            self._told_error = True
            self._notify({"type": "problem", "time": wall_now(), "reason": self._log.error})

    def _illustrated(self, update: Update) -> Update:
        if update.state != "start" or not (self._snapshot and self._recent):
            return update
        frame = min(self._recent, key=lambda frame: abs(frame.time_s - update.event.peak_s))
        return replace(update, snapshot=self._snapshot(frame, update.event))
