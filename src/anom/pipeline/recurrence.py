"""What is rare over all the training input but came again and again for a while, such as a diversion.

In footage that the user vouches for, that is normal: it must be neither sampled away nor taken for incidents.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_starts
from anom.pipeline.blocks import concatenated, grouped
from anom.pipeline.fitted import Fitted
from anom.pipeline.sample import Spool

LEAST_ALIKE, WITHIN_S = 10, 1800.0  # so many separate alarms that are alike, this near in time to one of them
LEAD_IN = 3.0  # times `merge_s`, kept before each alarm


class Alarm(NamedTuple):
    kind: str
    clock_s: float  # on all the input, laid end to end
    traits: ndarray
    blocks: range


def recurring_blocks(fitted: Fitted, spool: Spool, indices: list[int]) -> set[int]:
    """Those among the spool's `indices` that hold an alarm of a recurring sort."""
    from sklearn.cluster import DBSCAN

    alarms, recurring = _alarms(fitted, spool, indices), set()
    for kind in {alarm.kind for alarm in alarms}:
        own = [alarm for alarm in alarms if alarm.kind == kind]
        points = np.array([[alarm.clock_s / WITHIN_S, *alarm.traits] for alarm in own])
        for alarm, sort in zip(own, DBSCAN(1.0, min_samples=LEAST_ALIKE).fit_predict(points), strict=True):
            if sort >= 0:
                recurring |= {indices[position] for position in alarm.blocks}
    return recurring


def _alarms(fitted: Fitted, spool: Spool, indices: list[int]) -> list[Alarm]:
    """The peak of each spell in which a channel scores 0 or more. Its `blocks` are positions in `indices`."""
    pipeline, alarms, clock_s, first = fitted.pipeline, [], 0.0, 0
    for group in grouped(spool.read(indices)):
        batch, starts_s = concatenated(group), [block.start_s for block in group]
        if batch.fresh:
            scorer = pipeline.scorer(fitted.model)
        if evidence := scorer.push(batch):
            scores = fitted.calibration.scores(evidence)
            for kind in scores.kinds:
                high = np.flatnonzero(scores[kind] >= 0)
                times_s = evidence.suspect_s[high]
                spell = np.cumsum(np.diff(times_s, prepend=-np.inf) > pipeline.merge_s)
                traits = evidence.traits(kind) if len(high) else np.zeros(0)
                for own in np.split(np.arange(len(high)), np.flatnonzero(run_starts(spell)))[1:]:
                    span_s = times_s[own[0]] - LEAD_IN * pipeline.merge_s, times_s[own[-1]] + pipeline.merge_s
                    low, end = np.searchsorted(starts_s, span_s, "right")
                    peak = high[own[scores[kind][high[own]].argmax()]]
                    at_s = clock_s + times_s[own[0]] - batch.start_s
                    alarms.append(Alarm(kind, at_s, traits[peak], range(first + max(low - 1, 0), first + end)))
        clock_s, first = clock_s + batch.end_s - batch.start_s, first + len(group)
    return alarms
