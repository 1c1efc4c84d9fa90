"""What is rare over all the training input but came again and again for a while, such as a diversion.

In footage that the user vouches for, that is normal. A random sample would miss it, and its first sight in a left-out
fold would pass for incidents. So its blocks are marked familiar: kept, learnt from, and taught as a lesson's are.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.alarms.caution import RELEASE
from anom.common.arrays import run_starts
from anom.pipeline.blocks import concatenated, grouped
from anom.pipeline.fitted import Fitted
from anom.pipeline.sample import Spool

LEAST_ALIKE, SPELL_S = 5, 1800.0  # so many separate alarms, or near ones, that are alike, within this time
BURST = 3.0  # times their rate over all the input. What comes steadily is sampled and calibrated as it is
SHORTEST_INPUT_S = BURST * SPELL_S
LEAD_IN = 3.0  # times `merge_s`, kept before each alarm


class Alarm(NamedTuple):
    kind: str
    clock_s: float  # on all the input, laid end to end
    traits: ndarray
    blocks: range


def recurring_blocks(fitted: Fitted, spool: Spool, indices: list[int]) -> set[int]:
    """Those among the spool's `indices` that hold an alarm of a recurring sort."""
    from scipy.spatial import cKDTree

    (alarms, total_s), recurring = _alarms(fitted, spool, indices), set()
    for kind in {alarm.kind for alarm in alarms}:
        own = [alarm for alarm in alarms if alarm.kind == kind]
        tree, clock_s = cKDTree([alarm.traits for alarm in own]), np.array([alarm.clock_s for alarm in own])
        for index, alike in enumerate(map(np.array, tree.query_ball_tree(tree, 1.0))):
            spell = alike[np.abs(clock_s[alike] - clock_s[index]) <= SPELL_S / 2]
            if len(spell) >= max(LEAST_ALIKE, BURST * len(alike) * SPELL_S / total_s):
                recurring |= {indices[position] for member in spell for position in own[member].blocks}
    return recurring


def _alarms(fitted: Fitted, spool: Spool, indices: list[int]) -> tuple[list[Alarm], float]:
    """The peak of each alarm or near one, whose `blocks` are positions in `indices`; and the length of all."""
    pipeline, alarms, clock_s, first = fitted.pipeline, [], 0.0, 0
    for group in grouped(spool.read(indices)):
        batch, starts_s = concatenated(group), [block.start_s for block in group]
        if batch.fresh:
            scorer = pipeline.scorer(fitted.model)
        if evidence := scorer.push(batch):
            scores = fitted.calibration.scores(evidence)
            for kind in (kind for kind, channel in fitted.model.channels.items() if channel.may_be_permitted):
                high = np.flatnonzero(scores[kind] >= -RELEASE)
                times_s = evidence.suspect_s[high]
                number = np.cumsum(np.diff(times_s, prepend=-np.inf) > pipeline.merge_s)
                traits = evidence.traits(kind) if len(high) else np.zeros(0)
                for own in np.split(np.arange(len(high)), np.flatnonzero(run_starts(number)))[1:]:
                    span_s = times_s[own[0]] - LEAD_IN * pipeline.merge_s, times_s[own[-1]] + pipeline.merge_s
                    low, end = np.searchsorted(starts_s, span_s, "right")
                    peak = high[own[scores[kind][high[own]].argmax()]]
                    at_s = clock_s + times_s[own[0]] - batch.start_s
                    alarms.append(Alarm(kind, at_s, traits[peak], range(first + max(low - 1, 0), first + end)))
        clock_s, first = clock_s + batch.end_s - batch.start_s, first + len(group)
    return alarms, clock_s
