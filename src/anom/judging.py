"""The second half of the streaming path: blocks of features become scored rows and events."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import LOWEST_SCORE, Calibration
from anom.alarms.events import RELEASE, EventTracker, Update
from anom.alarms.evidence import Cause, Evidence
from anom.arrays import group_max
from anom.blocks import Block
from anom.sources.log import SourceLog
from anom.stages import Model, Scorer, Stages

ROW = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("score", "f8"), ("alarm", "?")])
MOST_SUSPECTS = 4  # explained in one row


class Judge:
    """Scores one source. It changes nothing in the model."""

    def __init__(
        self, stages: Stages, model: Model, calibration: Calibration, threshold: float, log: SourceLog
    ) -> None:
        self._new_scorer = partial(stages._scorer, model)
        self._scorer: Scorer | None = None
        self._calibration, self._reach, self._log = calibration, model.reach, log
        self.tracker = EventTracker(log.source, threshold, stages.merge_s, model.reach, log.wall_time)

    def push(self, block: Block) -> tuple[ndarray, list[Update]]:
        if block.fresh or self._scorer is None:
            self._scorer = self._new_scorer()
        evidence = self._scorer.push(block)
        if evidence is None:
            return np.zeros(0, ROW), []
        rows, updates = judge(evidence, self._calibration.scores(evidence, self._reach), self.tracker, block.to_input)
        self._log.analysed_s += float((evidence.end_s - evidence.start_s).sum())
        return rows, updates


def judge(
    evidence: Evidence, scores: ndarray, tracker: EventTracker, to_input: Callable[[ndarray], ndarray] = np.asarray
) -> tuple[ndarray, list[Update]]:
    """Rows with their worst suspect's score, and what that means for `tracker`'s events."""
    worst = scores.max(1)
    rows = np.zeros(len(evidence.start_s), ROW)
    rows["start_s"], rows["end_s"] = evidence.start_s, evidence.end_s
    rows["score"] = group_max(evidence.row, worst, len(rows), LOWEST_SCORE)
    raising = (rows["score"] >= tracker.threshold).tolist()
    updates: list[Update] = []
    for index in range(len(rows)):
        if not (raising[index] or tracker.active):
            continue
        span = float(evidence.start_s[index]), float(evidence.end_s[index]), float(evidence.known_s[index])
        updates += tracker.close(span[0] - tracker.merge_s)
        first, end = np.searchsorted(evidence.row, (index, index + 1))
        suspects: list[tuple[float, Cause]] = [
            (float(worst[suspect]), evidence.explain(suspect, int(scores[suspect].argmax())))
            for suspect in first + np.argsort(-worst[first:end], kind="stable")[:MOST_SUSPECTS]
            if worst[suspect] >= tracker.threshold - RELEASE
        ]
        rows["alarm"][index], news = tracker.observe(span, suspects, to_input)
        updates += news
    return rows, updates
