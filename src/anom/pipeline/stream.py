"""Pushing frames or a tracker's output in as they come."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.events import Update
from anom.alarms.policy import Policy
from anom.common.arrays import join_records
from anom.errors import InputError
from anom.picture.pairs import LONGEST_BRIDGE_S
from anom.pipeline.blocks import Block
from anom.pipeline.extraction import INSTANT_S, Extraction
from anom.pipeline.fitted import Fitted
from anom.pipeline.holes import SHORTEST_HOLE_S
from anom.pipeline.judging import ROW, Judge
from anom.sources.inputs import Recording
from anom.sources.log import SourceLog
from anom.sources.tables.cleaning import FrameCleaner
from anom.sources.tables.detections import LARGEST, Detections, Labels
from anom.sources.video.frames import Frame, grey_of


class Stream:
    """One camera's live state, from `detector.stream()`. Each call returns the news that its input brought.

    Work is done while holding `core`, which several streams may share.

    Attributes
    ----------
    log : seconds analysed, gaps and camera conditions so far
    rows : the scored rows that the last call completed
    """

    def __init__(self, fitted: Fitted, policy: Policy, log: SourceLog, core: AbstractContextManager[Any]) -> None:
        self._axes, self._core = fitted.basis.axes, core
        self._extraction = Extraction(fitted.pipeline, log, fitted.basis.view, self._axes, live=True)
        self._judge, self._cleaner = Judge(fitted, policy, log), FrameCleaner(log)
        self._now_s = -math.inf
        self._untold: list[Update] = []
        self.log, self.sampler, self.require_kind = log, self._extraction.sampler, self._extraction.require_kind
        self.rows = np.zeros(0, ROW)

    def push_frame(self, time_s: float, picture: ndarray) -> list[Update]:
        """A grey or RGB picture, with its time in seconds."""
        self.require_kind(tracks=False)
        self._advance(time_s)
        if not self.sampler.wants(time_s):
            return self._judge_blocks([])
        grey = grey_of(picture)
        size = self.log.size = grey.shape[1], grey.shape[0]
        return self.push_sampled(self.sampler.take(time_s, grey, size))

    def push_sampled(self, frame: Frame) -> list[Update]:
        """A frame that `sampler` has already shrunk."""
        with self._core:
            updates = self._judge_blocks(self._extraction.push_frame(frame))
        if self._extraction.picture.blind:
            updates += self._judge.tracker.close(frame.time_s - self._judge.tracker.rules.merge_s - LONGEST_BRIDGE_S)
        return updates

    def push_tracks(
        self, time_s: float, ids: Sequence[Any], positions: Any, classes: Sequence[Any] | None = None
    ) -> list[Update]:
        """One frame of a tracker's output: (n, 2) points or (n, 4) boxes x0, y0, x1, y1. Push empty frames too."""
        self.require_kind(tracks=True)
        places = np.asarray(positions, float) if len(ids) else np.zeros((0, 2))
        if places.shape not in ((len(ids), 2), (len(ids), 4)) or (classes is not None and len(classes) != len(ids)):
            raise InputError("each id needs a point or a box, and a class if any has one")
        previous_s, was_matching = self._now_s, self._judge.check.cause is None
        self._advance(time_s)
        x, y = places.reshape(len(ids), places.shape[1] // 2, 2).mean(1).T
        users = None if classes is None else Labels.one_each(classes)
        size = places[:, 2:] - places[:, :2] if places.shape[1] == 4 else None
        pushed = Detections.of(np.full(len(ids), float(time_s)), Labels.one_each(ids), x, y, users, self._axes, size)
        blocks = []
        if SHORTEST_HOLE_S <= time_s - previous_s < math.inf:
            self.log.add_gap("no_rows", previous_s, time_s)
            blocks = self._extraction.finish()
        blocks.append(self._extraction.push_detections(self._cleaner.push(pushed), time_s + INSTANT_S))
        return self._refusing(self._judge_blocks(blocks), was_matching)

    def read(self, recording: Recording) -> Iterator[list[Update]]:
        """Push all of a recording, a block at a time."""
        for block in self._extraction.read(recording):
            with self._core:
                updates = self._judge_blocks([block])
            yield updates

    def pause(self) -> list[Update]:
        """Score what is pending, while no input comes. Tracks and open events go on if it is back soon."""
        self.sampler.interrupt()
        return self._judge_blocks(self._extraction.finish())

    def close(self, end_s: float | None = None) -> list[Update]:
        """Score what is pending and end open events. Input may go on afterwards, as after an outage."""
        self.sampler.interrupt()
        was_matching = self._judge.check.cause is None and self._now_s > -math.inf
        updates = self._judge_blocks(self._extraction.finish(end_s or math.inf)) + self._judge.tracker.close()
        return self._refusing(updates, was_matching)

    def _refusing(self, updates: list[Update], was_matching: bool) -> list[Update]:
        """Pushed tracks that stop matching the model are refused once. The next call gives the ends of open events."""
        updates, self._untold = self._untold + updates, []
        if was_matching and (cause := self._judge.check.cause):
            self._untold = updates
            raise InputError(f"{self.log.source}: {cause}")
        return updates

    def _advance(self, time_s: float) -> None:
        if not self._now_s <= time_s < LARGEST:
            raise InputError(f"time must not run backwards, but {time_s} follows {self._now_s}")
        self._now_s = time_s

    def _judge_blocks(self, blocks: Iterable[Block]) -> list[Update]:
        judged = [self._judge.push(block) for block in blocks]
        self.rows = join_records([rows for rows, _ in judged], ROW)
        return [update for _, updates in judged for update in updates]
