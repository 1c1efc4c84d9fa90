"""The second half of the streaming path: blocks of features become scored rows and events."""

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import LOWEST_SCORE
from anom.alarms.caution import RELEASE, told
from anom.alarms.events import Update
from anom.alarms.evidence import Evidence, Scores, ToInput
from anom.alarms.policy import Policy
from anom.alarms.tracking import EventRules, EventTracker, Row, Sighting
from anom.common.arrays import group_max
from anom.pipeline.blocks import Block
from anom.pipeline.fitted import Fitted
from anom.pipeline.matching import InputCheck
from anom.pipeline.stages import Scorer
from anom.sources.log import SourceLog

ROW = np.dtype([("start_s", "f8"), ("end_s", "f8"), ("score", "f8"), ("alarm", "?")])


class Judge:
    """Scores one source. It changes nothing in the model."""

    def __init__(self, fitted: Fitted, policy: Policy, log: SourceLog) -> None:
        self._fitted, self._log = fitted, log
        self._scorer: Scorer | None = None
        self._scored_s = 0.0
        self.check = InputCheck(fitted.pipeline, fitted.model, log)
        self.tracker = EventTracker(log, event_rules(fitted, policy))

    def push(self, block: Block) -> tuple[ndarray, list[Update]]:
        if not self.check.admitted([block]):
            self._scorer = None
            return np.zeros(0, ROW), self.tracker.close()
        if block.resumes:
            self.tracker.wait(block.start_s - self._scored_s)
        if self._scorer is None or (block.fresh and not block.resumes):
            self._scorer = self._fitted.pipeline.scorer(self._fitted.model)
        self.tracker.caution.note(block.doubts)
        evidence, self._scored_s = self._scorer.push(block), block.end_s
        if evidence is None:
            return np.zeros(0, ROW), []
        self._log.add_analysed(float(evidence.start_s[0]), float(evidence.end_s[-1]))
        scores, pictured = self._fitted.calibration.scores(evidence), self._fitted.model.pictured
        return judge(evidence, scores, self.tracker, lambda places: block.to_input(pictured(places)))


def event_rules(fitted: Fitted, policy: Policy) -> EventRules:
    model = fitted.model
    return EventRules(policy.threshold, fitted.pipeline.merge_s, model.reach, model.channels, policy.ignored)


def judge(
    evidence: Evidence, scores: Scores, tracker: EventTracker, to_input: ToInput = np.asarray
) -> tuple[ndarray, list[Update]]:
    """Rows with their worst suspect's score, and what that means for `tracker`'s events."""
    rows, rules = np.zeros(len(evidence.start_s), ROW), tracker.rules
    rows["start_s"], rows["end_s"] = evidence.start_s, evidence.end_s
    rows["score"] = group_max(evidence.row, scores.worst, len(rows), LOWEST_SCORE)
    updates: list[Update] = []
    for index, (start_s, end_s, score, _) in enumerate(rows.tolist()):
        proof = tracker.caution.proof_in(start_s, end_s, score)
        if score >= rules.threshold or tracker.active:
            row = Row(start_s, end_s, float(evidence.known_s[index]), proof)
            updates += tracker.close(start_s - rules.merge_s)
            sightings = _sightings(evidence, scores, index, tracker, proof.doubt)
            rows["alarm"][index], news = tracker.observe(row, sightings, to_input)
            updates += news
            if tracker.is_ignoring and not rows["alarm"][index]:
                rows["score"][index] = min(score, rules.threshold - RELEASE)
    if rules.ignored:
        heeded = group_max(evidence.row, scores.worst_but(rules.ignored), len(rows), LOWEST_SCORE)
        rows["score"] = np.minimum(rows["score"], heeded)
    return rows, updates


def _sightings(
    evidence: Evidence, scores: Scores, row: int, tracker: EventTracker, doubt: str | None
) -> list[Sighting]:
    """The row's suspects that score high enough to keep an event open, or that still stand where one is."""
    suspects = slice(*np.searchsorted(evidence.row, (row, row + 1)).tolist())
    found = set(scores.reaching(tracker.rules.threshold - RELEASE, suspects))
    for kind in tracker.swallowed_kinds(evidence.start_s[row]):  # explaining is slow, and the worst speaks for all
        found -= set(sorted((own for own in found if own[1] == kind), key=lambda own: (-own[2], own[0]))[1:])
    for kind, reading in evidence.readings.items():
        if reading.lasting is not None:
            there = reading.lasting[suspects] & tracker.standing_at(kind, reading.places[suspects])
            found |= {(int(one), kind, float(scores[kind][one])) for one in suspects.start + np.flatnonzero(there)}
    return [Sighting(score, told(evidence.explain(suspect, kind), doubt)) for suspect, kind, score in sorted(found)]
