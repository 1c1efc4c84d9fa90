"""The first half of the streaming path: timed input becomes blocks of features."""

import math
import queue
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.camera import CameraMonitor
from anom.alarms.view import View
from anom.blocks import IDENTITY, Block
from anom.sources.frames import Frame, Sampler
from anom.sources.inputs import Recording
from anom.sources.log import SourceLog
from anom.sources.tracks import Points, TrackTable
from anom.stages import Extractor, Stages

HANDOVER = 16  # frames passed between threads at once


class Extraction:
    """One source's features, in blocks of `block_s`. With `block_s` 0, each push gives what it can."""

    def __init__(
        self,
        stages: Stages,
        log: SourceLog,
        view: View | None,
        ignored: ndarray | None,
        block_s: float,
        learning: bool = False,
    ) -> None:
        self.stages, self.log, self.ignored, self.block_s = stages, log, ignored, block_s
        self.sampler = Sampler(stages.rate, stages.area, view.size if view else None)
        self.monitor = CameraMonitor(log, view, learning)
        self._extractor: Extractor | None = None
        self._start_s = self._end_s = 0.0
        self._fresh = True
        self._placement = IDENTITY

    def push_frame(self, frame: Frame) -> list[Block]:
        step = self.monitor.check(frame)
        if step is None:
            return self.finish() if self.monitor.blind else []
        blocks = self.finish(step.time_s) if step.before is None else []
        if self._extractor is None:
            self._begin(step.time_s)
            self._placement = step.placement
        elif self.block_s and step.time_s // self.block_s > self._start_s // self.block_s:
            blocks.append(self._take(step.time_s))
        assert self._extractor is not None
        self._extractor.push(step)
        self._end_s = step.time_s + min(step.step_s, 1 / (self.stages.rate or 1))
        return blocks if self.block_s else [*blocks, self._take(step.time_s)]

    def push_points(self, points: Points, until_s: float) -> Block:
        """`points` are all that there will be from before `until_s`."""
        if self._extractor is None:
            self._begin(float(points.time_s[0]) if len(points) else until_s)
        assert self._extractor is not None
        self._extractor.push_points(points)
        self._end_s = until_s
        return self._take(until_s)

    def finish(self, latest_s: float = math.inf) -> list[Block]:
        """End the segment. More input may follow, as a new one."""
        if self._extractor is None:
            return []
        block = self._take(min(self._end_s, latest_s), last=True)
        self._extractor = None
        return [block]

    def _begin(self, time_s: float) -> None:
        self._extractor, self._start_s, self._fresh = self.stages._extractor(self.ignored), time_s, True

    def _take(self, end_s: float, last: bool = False) -> Block:
        assert self._extractor is not None
        arrays, names = self._extractor.take(end_s, last)
        axes = self.log.details.get("axes", "video")
        block = Block(self._start_s, end_s, arrays, self._fresh, last, self._placement, axes, names)
        self._start_s, self._fresh = end_s, False
        return block

    def read(self, recording: Recording, threaded: bool = False) -> Iterator[Block]:
        """All of a recording's blocks. With `threaded`, another thread decodes."""
        if isinstance(recording, TrackTable):
            yield from self._read_points(recording.points())
        else:
            frames = recording.frames(self.sampler)
            with closing(_ahead(frames) if threaded else (frame for frame in frames)) as stream:
                for frame in stream:
                    yield from self.push_frame(frame)
        yield from self.finish(math.inf if isinstance(recording, TrackTable) else recording.end_s)

    def _read_points(self, points: Points) -> Iterator[Block]:
        first, block_s = 0, self.block_s or self.stages.block_s
        while first < len(points):
            # Empty blocks are never made, so a day between two rows costs nothing.
            self._start_s = max(self._start_s, points.time_s[first] // block_s * block_s) if first else self._start_s
            until_s = float(points.time_s[first] // block_s + 1) * block_s
            end = max(int(np.searchsorted(points.time_s, until_s)), first + 1)
            yield self.push_points(points[first:end], until_s if end < len(points) else float(points.time_s[-1]) + 1e-6)
            first = end


def _ahead(frames: Iterable[Frame]) -> Generator[Frame]:
    """`frames`, made on another thread behind a bounded queue."""
    batches: queue.Queue[Any] = queue.Queue(4)
    stop = threading.Event()

    def send(item: Any) -> None:
        while not stop.is_set():
            with suppress(queue.Full):
                return batches.put(item, timeout=0.1)

    def produce() -> None:
        batch: list[Frame] = []
        ending: BaseException = StopIteration()
        try:
            for frame in frames:
                batch.append(frame)
                if stop.is_set():
                    break
                if len(batch) == HANDOVER:
                    send(batch)
                    batch = []
        except BaseException as error:
            ending = error
        send(batch)
        send(ending)

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while isinstance(item := batches.get(), list):
            yield from item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        stop.set()
        thread.join(0.5)
