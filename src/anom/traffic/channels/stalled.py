"""Standing where and when traffic keeps moving."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import take_or
from anom.traffic.channels.base import (
    PATH_S,
    Offender,
    VehicleChannel,
    Verdict,
    passing,
)
from anom.traffic.channels.situation import LONGEST_SPAN_S, Situation
from anom.traffic.model import TrafficModel
from anom.traffic.tracking.points import TICKS_PER_S
from anom.traffic.words.moments import Moments

STOPPING_SHARE = 0.05  # of the vehicles that pass a place, that stop there if it is a place to wait
ANY_PHASE = 0.1  # added to a stop's lift, since queues outlast their phase
PRIOR_STOPS, PRIOR_PASSING = 0.1, 1.0  # vehicles added to those that stopped, and to those that passed
MOST_CREDIT = 0.5  # nats a second, for waiting where others do
QUEUED_SHARE = 0.3  # of the worst value, from which a vehicle may be in the same queue
QUEUE_S = 50.0  # how far back a queue's order is traced


@dataclass(frozen=True)
class Stalled(VehicleChannel):
    kind = "stalled"
    prior = Prior(share=1, scale=3.5, floor=5.0)
    span_s = LONGEST_SPAN_S

    expected_stops: ndarray  # that a place to wait would have had, given its traffic

    def check(self, model: TrafficModel) -> None:
        super().check(model)
        if self.expected_stops.min() <= 0:
            raise ValueError("the expected stops are not positive")

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        return cls(STOPPING_SHARE * (passing(model).ravel() + PRIOR_PASSING))

    def surprise(self, situation: Situation) -> ndarray:
        """log(expected stops / stops seen there in this phase)"""
        stops = situation.model.usage.support[situation.word] * (situation.lift + ANY_PHASE) + PRIOR_STOPS
        return (situation.tokens.standing * np.log(self.expected_stops[situation.word] / stops)).clip(-MOST_CREDIT)

    def measure(self, situation: Situation) -> ndarray:
        return super().measure(situation) * situation.tokens.standing[situation.moments.last]

    def culprit(self, situation: Situation, values: ndarray, moment: int) -> int:
        """Those who wait behind a stalled vehicle look stalled too. The one that stopped first is at fault."""
        moments, least = situation.moments, min(QUEUED_SHARE * values[moment], values[moment])
        queued = np.flatnonzero((moments.second == moments.second[moment]) & (values >= least))
        trails = moments.token_trails(moments.last[queued], QUEUE_S, int((TICKS_PER_S + 1) * QUEUE_S))
        slow = take_or(~situation.tokens.travelling, trails, False)
        return int(queued[np.logical_and.accumulate(slow, 1).sum(1).argmax()])

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        n_stood = max(int(np.logical_and.accumulate(~situation.tokens.travelling[offender.path]).sum()), 1)
        stood_s = situation.moments.token_s[offender.path[:n_stood]].sum()
        length = f"over {PATH_S - 1:.0f}" if stood_s >= PATH_S - 1 else f"{max(stood_s, 1):.0f}"
        reason = f"stood for {length} s where and when traffic keeps moving"
        return Verdict(self.kind, reason, offender.usual_flow(), float(offender.times_s[n_stood - 1]))
