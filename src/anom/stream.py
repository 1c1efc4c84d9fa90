"""Pushing frames or track points in as they come."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from anom.alarms.events import Update
from anom.blocks import Block
from anom.errors import InputError
from anom.extraction import Extraction
from anom.judging import ROW, Judge
from anom.sources.frames import Frame, grey_of
from anom.sources.inputs import Recording
from anom.sources.tracks import LARGEST, NO_ID, Points, id_text, road_user, to_mercator


class Stream:
    """One camera's live state, from `detector.stream()`. Each call returns the news that its input brought.

    Attributes
    ----------
    log : seconds analysed, gaps and camera conditions so far
    rows : the scored rows that the last call completed
    """

    def __init__(self, extraction: Extraction, judge: Judge, axes: str) -> None:
        self.log, self.sampler = extraction.log, extraction.sampler
        self.rows = np.zeros(0, ROW)
        self._extraction, self._judge, self._axes = extraction, judge, axes
        self._now_s = -math.inf
        if axes != "video":
            self.log.kind, self.log.details["axes"] = "tracks", axes

    def push_frame(self, time_s: float, picture: ndarray) -> list[Update]:
        """A grey or RGB picture, with its time in seconds."""
        if self._axes != "video":
            raise InputError("the model was learnt from tracks, so it cannot take frames")
        self._advance(time_s)
        if not self.sampler.wants(time_s):
            return self._judge_blocks([])
        grey = grey_of(picture)
        self.log.size = grey.shape[1], grey.shape[0]
        return self.push_sampled(self.sampler.take(time_s, grey, self.log.size))

    def push_sampled(self, frame: Frame) -> list[Update]:
        """A frame that `sampler` has already shrunk."""
        updates = self._judge_blocks(self._extraction.push_frame(frame))
        if self._extraction.monitor.blind:
            updates += self._judge.tracker.close(frame.time_s - self._judge.tracker.merge_s)
        return updates

    def push_tracks(
        self, time_s: float, ids: Sequence[Any], positions: Any, classes: Sequence[Any] | None = None
    ) -> list[Update]:
        """One frame of a tracker's output: (n, 2) points or (n, 4) boxes x0, y0, x1, y1. Push empty frames too."""
        if self._axes == "video":
            raise InputError("the model was learnt from video, so it cannot take tracks")
        places = np.asarray(positions, float) if len(ids) else np.zeros((0, 2))
        if places.shape not in ((len(ids), 2), (len(ids), 4)) or (classes is not None and len(classes) != len(ids)):
            raise InputError("each id needs a point or a box, and a class if any has one")
        self._advance(time_s)
        x, y = places.reshape(len(ids), places.shape[1] // 2, 2).mean(1).T
        if self._axes == "degrees":
            x, y = to_mercator(x, y)
        names, track, counts = np.unique([id_text(value) for value in ids], return_inverse=True, return_counts=True)
        usable = np.array([name not in NO_ID for name in names], bool)[track] & (counts[track] == 1)
        users = np.array([road_user(label) for label in ([""] * len(ids) if classes is None else classes)], np.int8)
        points = Points(np.full(len(ids), float(time_s)), track, x, y, users, names.astype(object))
        usable &= (np.abs(x) < LARGEST) & (np.abs(y) < LARGEST)
        return self._judge_blocks([self._extraction.push_points(points[usable], time_s + 1e-6)])

    def read(self, recording: Recording) -> Iterator[list[Update]]:
        """Push all of a recording, a block at a time."""
        return (self._judge_blocks([block]) for block in self._extraction.read(recording))

    def close(self, end_s: float | None = None) -> list[Update]:
        """Score what is pending and end open events. Input may go on afterwards, as after an outage."""
        self.sampler.interrupt()
        return self._judge_blocks(self._extraction.finish(end_s or math.inf)) + self._judge.tracker.close()

    def _advance(self, time_s: float) -> None:
        if not self._now_s <= time_s < LARGEST:
            raise InputError(f"time must not run backwards, but {time_s} follows {self._now_s}")
        self._now_s = time_s

    def _judge_blocks(self, blocks: Iterable[Block]) -> list[Update]:
        judged = [self._judge.push(block) for block in blocks]
        self.rows = judged[0][0] if len(judged) == 1 else np.concatenate([np.zeros(0, ROW), *(r for r, _ in judged)])
        return [update for _, updates in judged for update in updates]
