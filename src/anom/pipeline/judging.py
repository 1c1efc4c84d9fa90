"""The second half of the streaming path: blocks of features become scored rows and events."""

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import LOWEST_SCORE
from anom.alarms.events import RELEASE, EventTracker, Update
from anom.alarms.evidence import Evidence, Scores, ToInput
from anom.common.arrays import group_max
from anom.pipeline.blocks import Block
from anom.pipeline.fitted import Fitted
from anom.pipeline.stages import Scorer
from anom.sources.log import SourceLog

ROW = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("score", "f8"), ("alarm", "?")])
MOST_SUSPECTS = 4  # explained in one row


class Judge:
    """Scores one source. It changes nothing in the model."""

    def __init__(self, fitted: Fitted, threshold: float, log: SourceLog) -> None:
        self._fitted, self._log = fitted, log
        self._scorer: Scorer | None = None
        self.tracker = EventTracker(log.source, threshold, fitted.pipeline.merge_s, fitted.model.reach, log.wall_time)

    def push(self, block: Block) -> tuple[ndarray, list[Update]]:
        if block.fresh or self._scorer is None:
            self._scorer = self._fitted.pipeline.scorer(self._fitted.model)
        evidence = self._scorer.push(block)
        if evidence is None:
            return np.zeros(0, ROW), []
        self._log.analysed_s += float((evidence.end_s - evidence.start_s).sum())
        return judge(evidence, self._fitted.calibration.scores(evidence), self.tracker, block.to_input)


def judge(
    evidence: Evidence, scores: Scores, tracker: EventTracker, to_input: ToInput = np.asarray
) -> tuple[ndarray, list[Update]]:
    """Rows with their worst suspect's score, and what that means for `tracker`'s events."""
    worst = scores.worst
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
        suspects = [
            (float(worst[suspect]), evidence.explain(suspect, scores.worst_kind(suspect)))
            for suspect in first + np.argsort(-worst[first:end], kind="stable")[:MOST_SUSPECTS]
            if worst[suspect] >= tracker.threshold - RELEASE
        ]
        rows["alarm"][index], news = tracker.observe(span, suspects, to_input)
        updates += news
    return rows, updates
