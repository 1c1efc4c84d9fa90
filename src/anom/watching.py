"""Following one source as it comes."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from anom.alarms.events import Update
from anom.errors import InputError
from anom.outputs.annotation import annotated
from anom.outputs.canvas import Canvas
from anom.sources.feed import Feed
from anom.sources.frames import LONGEST_STEP_S, Frame, Sampler
from anom.sources.inputs import Footage, recordings
from anom.sources.log import ReadOptions, SourceLog, Stretch
from anom.sources.secrets import expanded
from anom.sources.tracks import TrackTable
from anom.sources.video import Video
from anom.stream import Stream
from anom.threads import single_threaded_libraries

if TYPE_CHECKING:
    from anom.detector import Detector

HEARTBEAT_S = 10.0
POLL_S = 0.2
CONDITION_OVER_S = 1.5
SNAPSHOT_WIDTH = 1280

Notify = Callable[[dict[str, Any]], None]


def watch(
    detector: "Detector",
    source: Any,
    false_alarms_per_hour: float | None = None,
    *,
    notify: Notify = lambda notice: None,
    stop: threading.Event | None = None,
    snapshots: bool = False,
    **reading: Any,
) -> Iterator[Update]:
    """Yield news of events until a file ends, `duration` has passed or `stop` is set. Open events then end.

    `notify` hears of camera conditions, outages and heartbeats, perhaps from another thread. With `snapshots`, each
    event's `start` carries an annotated picture.
    """
    options, stop = ReadOptions(**reading), stop or threading.Event()
    recording, *others = recordings(source, options)
    if others:
        raise InputError("watch follows one source: join consecutive files with --join, or use a site file")
    log = recording.log
    stream = detector._stream(log, false_alarms_per_hour)
    with log.catching_errors():
        detector._check_kind(log, detector.memory_.axes)
        with single_threaded_libraries:
            if isinstance(recording, TrackTable):
                yield from _replay(stream, recording, stop)
            else:
                yield from _Watch(stream, notify, snapshots).run(
                    _frames(recording, stream.sampler, notify, snapshots), stop
                )
    yield from stream.close(None if isinstance(recording, TrackTable) or recording.live else recording.end_s)
    if log.error and not (recording.live and (log.analysed_s or stop.is_set())):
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

    def __init__(self, stream: Stream, notify: Notify, snapshots: bool) -> None:
        self._stream, self._notify = stream, notify
        self._log: SourceLog = stream.log
        self._recent: deque[Frame] = deque(maxlen=12 if snapshots else 0)
        self._lasting: list[Stretch] = []
        self._n_told = 0

    def run(self, frames: Iterator[Frame | None], stop: threading.Event) -> Iterator[Update]:
        beat_at = seen_at = time.monotonic()
        for frame in frames:
            now = time.monotonic()
            if frame is not None:
                seen_at = now
                self._recent.append(frame)
                yield from map(self._illustrated, self._stream.push_sampled(frame))
                self._tell_conditions(frame.time_s)
            elif now - seen_at > 2 * LONGEST_STEP_S:
                yield from map(self._illustrated, self._stream.close())
            if now - beat_at >= HEARTBEAT_S:
                beat_at, log = now, self._log
                figures = {"analysed_s": round(log.analysed_s, 1), "blind_s": round(log.blind_s, 1)}
                counts = {"dropped_frames": log.dropped_frames, "decode_errors": log.decode_errors}
                self._notify(
                    {"type": "heartbeat", "time": wall_now(), "receiving": now - seen_at < 2, **figures, **counts}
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

    def _illustrated(self, update: Update) -> Update:
        if update.state != "start" or not self._recent:
            return update
        frame = min(self._recent, key=lambda frame: abs(frame.time_s - update.event.peak_s))
        picture = frame.picture(SNAPSHOT_WIDTH) if frame.picture else frame.pyramid[0][..., None].repeat(3, 2)
        height, width = frame.pyramid[0].shape
        canvas = Canvas((0, 0, width * frame.scale[0], height * frame.scale[1]))
        return replace(update, snapshot=annotated(picture, update.event, frame.time_s, canvas, caption=True))
