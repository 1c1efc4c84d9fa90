"""The first half of the streaming path: timed input becomes blocks of features."""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

import numpy as np

from anom.alarms.caution import Doubt
from anom.common import phrases
from anom.common.progress import Progress
from anom.common.threads import made_ahead, made_in_turns
from anom.errors import InputError
from anom.picture.pairs import FramePair, Placement
from anom.picture.stage import PictureStage
from anom.picture.view import View
from anom.pipeline.blocks import Block
from anom.pipeline.holes import BREAK_S, rows_after_holes
from anom.pipeline.stages import Extractor, Pipeline
from anom.sources.inputs import Footage, Recording
from anom.sources.log import SourceLog
from anom.sources.tables.detections import Detections
from anom.sources.tables.track_table import TrackTable
from anom.sources.video.frames import Frame, Sampler

INSTANT_S = 1e-6  # takes a time just past a row's own
NOTHING_THERE = "nothing lies in the stretch asked for"


class Extraction:
    """One source's features, in blocks of the pipeline's length. If `live`, each push gives what it can.

    `axes` are those of the model's features, or None while the first input is learnt. `PictureStage` explains
    `learning` and `any_view`.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        log: SourceLog,
        view: View | None,
        axes: str | None,
        *,
        live: bool = False,
        learning: bool = False,
        any_view: bool = False,
    ) -> None:
        self.pipeline, self.axes, self._live = pipeline, axes, live
        self.sampler = Sampler(pipeline.frame_rate, pipeline.area, view.size if view else None)
        self.picture = PictureStage(log, view, learning, any_view)
        self._extractor: Extractor | None = None
        self._ended: Extractor | None = None  # the last segment's, which goes on if the next one resumes it
        self._start_s = self._end_s = 0.0
        self._fresh, self._resumes = True, False
        self._placement = Placement()
        self._doubts: list[Doubt] = []

    def require_kind(self, tracks: bool) -> None:
        if tracks and not self.pipeline.takes_tracks:
            raise InputError("crowds are judged from video, and this is a track table")
        if self.axes is not None and tracks == (self.axes == "video"):
            raise InputError(f"the model is learnt from {'video' if tracks else 'tracks'}, and this is not")

    def push_frame(self, frame: Frame) -> list[Block]:
        self.axes = "video"
        blocks = [block for pair in self.picture.push(frame) for block in self._push_pair(pair)]
        return blocks + self.finish() if self.picture.blind else blocks

    def _push_pair(self, pair: FramePair) -> list[Block]:
        blocks, block_s = self.finish(pair.time_s) if pair.movers is None else [], self.pipeline.block_s
        if self._extractor is None:
            self._begin(pair.time_s, resumes=pair.before is not None)
        elif pair.placement != self._placement or (
            not self._live and pair.time_s // block_s > self._start_s // block_s
        ):
            blocks.append(self._take(pair.time_s))
        self._placement = pair.placement
        assert self._extractor is not None
        self._extractor.push(pair)
        if kind := pair.doubt:
            self._doubts.append(Doubt(kind, pair.time_s - pair.step_s, pair.time_s))
        self._end_s = pair.time_s + min(pair.step_s, 1 / (self.pipeline.frame_rate or 1))
        return [*blocks, self._take(pair.time_s)] if self._live else blocks

    def push_detections(self, detections: Detections, until_s: float) -> Block:
        """`detections` are all that there will be from before `until_s`."""
        self.axes = self.axes or detections.axes
        if (detections.axes == "degrees") != (self.axes == "degrees"):
            raise InputError("its positions and the model's must both be degrees, or neither")
        if self._extractor is None:
            self._begin(float(detections.time_s[0]) if len(detections) else until_s)
        assert self._extractor is not None
        self._extractor.push_detections(detections)
        self._end_s = until_s
        return self._take(until_s)

    def finish(self, latest_s: float = math.inf) -> list[Block]:
        """End the segment. More input may follow, as a new one."""
        if self._extractor is None:
            return []
        block = self._take(min(self._end_s, latest_s), last=True)
        self._extractor, self._ended = None, self._extractor
        return [block]

    def _begin(self, time_s: float, resumes: bool = False) -> None:
        self._extractor = self._ended if resumes and self._ended else self.pipeline.extractor()
        self._start_s, self._fresh, self._resumes = time_s, True, resumes

    def _take(self, end_s: float, last: bool = False) -> Block:
        assert self._extractor is not None and self.axes is not None
        arrays, names = self._extractor.take(end_s, last)
        block = Block(
            *(self._start_s, end_s, arrays, self._fresh, last, self._placement, self.axes, names),
            resumes=self._fresh and self._resumes,
            doubts=tuple(self._doubts),
        )
        self._start_s, self._fresh, self._doubts = end_s, False, []
        return block

    def read(self, recording: Recording, threaded: bool = False) -> Iterator[Block]:
        """All of a recording's blocks. With `threaded`, another thread decodes."""
        self.require_kind(isinstance(recording, TrackTable))
        if isinstance(recording, TrackTable):
            yield from self._read_table(recording)
        else:
            yield from self._read_footage(recording, threaded)

    def _read_footage(self, footage: Footage, threaded: bool) -> Iterator[Block]:
        frames, frame = footage.frames(self.sampler), None
        with closing(made_ahead(frames) if threaded else made_in_turns(frames)) as stream:
            for frame in stream:
                yield from self.push_frame(frame)
        if frame is None:
            raise InputError(NOTHING_THERE)
        yield from self.finish(footage.end_s)

    def _read_table(self, table: TrackTable) -> Iterator[Block]:
        detections = table.detections()
        if detections is None:
            return
        if not len(detections):
            raise InputError(NOTHING_THERE)
        time_s, edges = detections.time_s, [0, *rows_after_holes(detections).tolist(), len(detections)]
        for first, end in pairwise(edges):
            if first:
                _report_hole(table.log, float(time_s[first - 1]), float(time_s[first]))
            yield from self._read_rows(detections[first:end])

    def _read_rows(self, detections: Detections) -> Iterator[Block]:
        first, time_s, block_s = 0, detections.time_s, self.pipeline.block_s
        while first < len(time_s):
            if first:  # empty blocks are never made, so a quiet night costs nothing
                self._start_s = max(self._start_s, time_s[first] // block_s * block_s)
            until_s = float(time_s[first] // block_s + 1) * block_s
            end = max(int(np.searchsorted(time_s, until_s)), first + 1)
            yield self.push_detections(
                detections[first:end], until_s if end < len(time_s) else float(time_s[-1]) + INSTANT_S
            )
            first = end
        yield from self.finish()


def _report_hole(log: SourceLog, start_s: float, end_s: float) -> None:
    log.add_gap("no_rows", start_s, end_s)
    if end_s - start_s < BREAK_S:
        hole = f"{phrases.duration(end_s - start_s)} from {log.wall_time(start_s) or phrases.clock(start_s)}"
        log.fail(f"it has no rows for {hole}, with busy traffic on both sides: that time was not judged")


def read_blocks(recording: Recording, extraction: Extraction, threaded: bool, progress: Progress) -> Iterator[Block]:
    """A recording's blocks. What goes wrong is put in its log, so that other inputs still run."""
    log, first_s = recording.log, math.inf
    with log.catching_errors():
        for block in extraction.read(recording, threaded):
            first_s = min(first_s, block.start_s)
            progress(log.source, block.end_s - first_s, recording.options.duration or log.duration_s)
            yield block
    yield from extraction.finish()
    progress(log.source, 1, 1)
